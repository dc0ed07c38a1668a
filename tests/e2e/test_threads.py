"""Each thread's samples add up to its own CPU clock."""

import pytest

from accuracy import TICK, about, whole_share


@pytest.mark.heavy
@pytest.mark.parametrize("interval_ms", [1, 4, pytest.param(20, marks=pytest.mark.slow)])
def test_threads_get_their_shares(tickprof, program, interval_ms):
    # 3% of the lightest thread must cover a sample at each end, and a last one that is a few ticks late.
    unit_ms = round(max(100 * interval_ms, 200 * TICK * 1000))

    result = tickprof.record(program("threads_weighted.c"), unit_ms, flags=["--interval", interval_ms])

    profile = result.profile
    clocks = {name: float(seconds) for name, seconds in map(str.split, result.stdout.splitlines())}
    assert set(clocks) == {"one_part", "two_parts", "four_parts"}
    assert {name: profile.seconds(name) for name in clocks} == pytest.approx(clocks, rel=0.03)
    assert profile.seconds("four_parts", "read_zeros") == about(2 * unit_ms / 1000, profile)
    assert whole_share(profile) >= 0.99


@pytest.mark.heavy
def test_thousands_of_short_threads_are_sampled(tickprof, program):
    # A sample stands for a tick. 800 of them put 15% at more than four standard deviations.
    threads = round(800 * TICK / 0.0005)

    result = tickprof.record(program("threads_short.c"), threads, timeout=120)

    assert result.profile.seconds("short_work") == pytest.approx(float(result.stdout), rel=0.15)


@pytest.mark.parametrize("requested_ms", [None, 10.5, 20])
def test_interval_is_a_whole_number_of_ticks(tickprof, program, requested_ms):
    flags = ["--interval", requested_ms] if requested_ms else []

    profile = tickprof.record(program("burn.c"), 300, flags=flags).profile

    ticks = profile.interval / TICK
    assert ticks == pytest.approx(max(1, round(ticks)))
    assert abs(profile.interval - (requested_ms or 4) / 1000) < TICK
    assert profile.seconds("inner") == about(0.3, profile)


def test_sleep_is_not_counted(tickprof):
    profile = tickprof.record("sleep", 0.5).profile

    assert profile.value("SELECT elapsed_ns FROM runs") >= 0.5e9
    assert profile.seconds() < 0.1


def test_a_handler_that_has_not_run_yet_is_not_charged(tickprof, program):
    profile = tickprof.record(program("stacked_signals.c")).profile
    assert profile.self_seconds("real_work") == about(0.3, profile)
