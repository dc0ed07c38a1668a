"""How allocations are sampled and counted, and that no free is lost on its way to the runner."""

import os
import signal

import pytest

from harness import IS_ROOT, wait_until
from heaps import KEEP_ALL, MB, MEMORY, OF_METRIC, by_thread, own_values

LEAKED = 100 * 1000  # By leak_some in ledger.c.
PER_THREAD = 1000  # More than libc allocates for one.


@pytest.fixture
def ledger(program):
    return program("ledger.c", "-lm")


def by_caller(tickprof, profile, metric):
    """By the function that called the program's wrapper."""
    sums = {}
    folded = tickprof.run("export", "--format", "folded", "--metric", metric, "-o", "-", profile.path)
    for line in folded.stdout.splitlines():
        stack, value = line.rsplit(" ", 1)
        frames = stack.split(";")
        name = frames[frames.index("xmalloc") - 1] if "xmalloc" in frames else None
        sums[name] = sums.get(name, 0) + int(value)
    return {name: value for name, value in sums.items() if name and value}


def counts_of(result):
    return [tuple(map(int, line.split())) for line in result.stdout.splitlines()]


def total(profile, metric):
    return sum(by_thread(profile, metric).values())


def notes_of(profile):
    names = (name for (name,) in profile.rows("SELECT name FROM notes"))
    return {name for name in names if name.startswith(("heap", "damaged"))}


def assert_exact(result):
    sizes, calls = by_thread(result.profile, "allocated"), by_thread(result.profile, "allocations")
    assert sorted((pid, sizes[pid], calls[pid]) for pid in sizes) == sorted(counts_of(result))


@pytest.mark.heavy
@pytest.mark.parametrize(
    "leaked, size, churn", [(5 * MB, 64, 50), (5 * MB, 4000, 2000), (150 * MB, 100_000, 1000)]
)
def test_a_leak_through_the_wrapper_and_of_the_size_of_the_churn(tickprof, ledger, leaked, size, churn):
    result = tickprof.record(ledger, "beside_churn", leaked, size, churn, flags=MEMORY)

    assert by_caller(tickprof, result.profile, "leaked")["leak"] == pytest.approx(leaked, rel=0.05)
    assert list(by_caller(tickprof, result.profile, "leaked")) == ["leak"]


def test_the_churn_of_huge_blocks_is_thinned(tickprof, ledger):
    result = tickprof.record(ledger, "beside_churn", 20 * 300_000, 300_000, 50_000, flags=MEMORY)

    assert_exact(result)
    assert result.profile.value("SELECT count(*) FROM all_samples") < 100_000  # Of a million blocks.
    assert by_caller(tickprof, result.profile, "leaked")["leak"] > 0


def test_the_interval_is_the_mean_distance(tickprof, ledger):
    interval, size, count = 100_000, 5000, 4000
    flags = [*MEMORY, "--memory-interval", str(interval)]
    result = tickprof.record(ledger, "beside_churn", count * size, size, 0, flags=flags)

    # Each window has one, and all but the last are whole.
    leaked = by_caller(tickprof, result.profile, "leaked")["leak"]
    assert leaked == pytest.approx(count * size, abs=2 * interval)


def test_blocks_without_bytes_are_sampled(tickprof, ledger):
    result = tickprof.record(ledger, "tiny", 200_000, flags=[*MEMORY, "--memory-interval", "2000"])

    assert_exact(result)
    calls = by_caller(tickprof, result.profile, "allocations")
    assert calls["churn"] == pytest.approx(200_000, rel=0.02)
    assert calls["leak"] == pytest.approx(20_000, rel=0.05)


def test_only_a_free_that_comes_next_is_temporary(tickprof, ledger):
    result = tickprof.record(ledger, "temporaries", 100_000, flags=MEMORY)

    assert list(by_caller(tickprof, result.profile, "temporary")) == ["churn"]


@pytest.mark.heavy
def test_all_are_kept_though_the_pool_fills(tickprof, ledger):
    result = tickprof.record(ledger, "many", 30_000, flags=KEEP_ALL)

    assert_exact(result)
    assert by_caller(tickprof, result.profile, "allocations") == {"hold": 30_000, "leak": 100}
    assert by_caller(tickprof, result.profile, "leaked") == {"leak": LEAKED}


@pytest.mark.heavy
def test_frees_reach_a_runner_that_was_stopped(tickprof, ledger):
    profile = tickprof.profile("stopped.db")
    runner = tickprof.start("record", "-o", profile.path, *KEEP_ALL, "--", ledger, "stopped_runner", 20_000)
    wait_until(lambda: runner.output()[0], "the program's end")
    os.kill(runner.pid, signal.SIGCONT)
    result = runner.wait()

    result.profile = profile
    assert_exact(result)
    assert by_caller(tickprof, profile, "leaked") == {"leak": LEAKED}
    assert notes_of(profile) == {"heap_unseen_unkept"}


def test_the_program_outlives_the_runner(tickprof, ledger):
    runner = tickprof.start("record", "-o", "killed.db", *KEEP_ALL, "--", ledger, "killed_runner", 100_000)

    runner.wait(-signal.SIGKILL)
    assert wait_until(lambda: runner.output()[0], "the program's end").split()[2] == b"101000"


def test_a_pause_counts_frees_and_no_allocation_on_any_thread(tickprof, ledger):
    result = tickprof.record(ledger, "paused", flags=KEEP_ALL)

    ((pid, size, _),) = counts_of(result)
    sizes = by_thread(result.profile, "allocated")
    assert 0 <= sizes.pop(pid) - (size - 3) < PER_THREAD and list(sizes.values()) == [3]
    assert by_caller(tickprof, result.profile, "leaked") == {"leak": LEAKED}


@pytest.mark.parametrize("case", ["new_user", "memory_limit", "locked_memory"])
def test_blocks_are_followed_when_the_pool_changes(tickprof, ledger, case):
    if case == "new_user" and not IS_ROOT:
        pytest.skip("needs root")
    result = tickprof.record(ledger, case, flags=KEEP_ALL, as_root=IS_ROOT)
    result.profile.path.chmod(0o644)

    assert_exact(result)
    assert by_caller(tickprof, result.profile, "leaked") == {"leak": LEAKED}
    assert notes_of(result.profile) == set()


@pytest.mark.parametrize("limit", ["--fsize=8000000", "--fsize=60000000"])
def test_a_limit_on_files(tickprof, ledger, limit):
    result = tickprof.record(ledger, "many", 2000, flags=KEEP_ALL, under=["prlimit", limit])

    assert_exact(result)
    assert by_caller(tickprof, result.profile, "leaked") == {"leak": LEAKED}


def test_nothing_is_leaked_in_a_program_that_has_lost_its_link(tickprof, ledger):
    result = tickprof.record(ledger, "lost_link", flags=MEMORY)

    assert total(result.profile, "leaked") == 0
    assert "heap_unseen_frees" in notes_of(result.profile)


@pytest.mark.parametrize(
    "threads, turns, rounds, flags", [(4, 2000, 1, KEEP_ALL), (4, 200_000, 1, MEMORY), (50, 20, 10, MEMORY)]
)
def test_threads_that_free_each_others_blocks(tickprof, ledger, threads, turns, rounds, flags):
    result = tickprof.record(ledger, "threads", threads, turns, rounds, flags=flags)

    ((pid, size, _),) = counts_of(result)
    sizes = by_thread(result.profile, "allocated")
    del sizes[pid]
    assert list(sizes.values()) == [(size - LEAKED) // (threads * rounds)] * threads * rounds
    assert set(by_caller(tickprof, result.profile, "leaked")) <= {"leak"}
    assert "trade" not in own_values(tickprof, result.profile, "leaked")


def test_no_kind_of_child_touches_its_parents_counts_or_blocks(tickprof, ledger):
    result = tickprof.record(ledger, "forks", flags=KEEP_ALL)

    assert_exact(result)
    assert by_caller(tickprof, result.profile, "leaked") == {"leak": LEAKED}


def test_a_kill_at_any_moment_leaves_at_most_the_block_in_hand(tickprof, ledger):
    result = tickprof.record(ledger, "kills", 30, flags=KEEP_ALL)

    query = f"SELECT sum(value) FROM {OF_METRIC} WHERE metrics.name = 'leaked' GROUP BY tid"
    assert {size for (size,) in result.profile.rows(query)} - {0, 100} == {LEAKED}
    assert notes_of(result.profile) == set()


def test_a_fork_in_a_handler_stops_nobodys_sampling(tickprof, ledger):
    result = tickprof.record(ledger, "handler_forks", 8, flags=KEEP_ALL)

    assert by_caller(tickprof, result.profile, "leaked")["leak"] == 9 * LEAKED


def test_mappings_are_followed_where_signals_cannot_be_blocked(tickprof, ledger):
    result = tickprof.record(ledger, "unblockable", flags=MEMORY)

    assert_exact(result)
    assert total(result.profile, "leaked") == 0


def test_blocks_that_outlive_their_thread_stay_in_the_peak(tickprof, ledger):
    result = tickprof.record(ledger, "relay", 50_000, flags=[*MEMORY, "--memory-interval", "100000"])

    assert by_caller(tickprof, result.profile, "peak")["replace_all"] == pytest.approx(5_000_000, rel=0.1)
