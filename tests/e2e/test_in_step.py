"""Work that is in step with the tick. tests/soak/test_in_step_matrix.py has all rates, offsets and kinds."""

import pytest

from harness import NO_LEAK_CHECK
from paced import margin_percent, marks, minor_percent, moves, true_minor_percent
from paced import record_paced, record_until_noticed

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param("hz=50 minor=30", id="busy"),  # Ticks alone give 20 or 40%.
        pytest.param("hz=125 duty=20 offset=800 minor=30 wait=timerfd", id="never meets a tick"),
        pytest.param("hz=50 duty=15 offset=3400 minor=30", id="always meets a tick"),
        pytest.param("hz=700 duty=15 minor=50 wait=relative", id="short bursts at another rate"),
    ],
)
def test_shares_of_a_paced_loop(tickprof, program, settings):
    profile, truth = record_until_noticed(tickprof, program, f"{settings} ms=1000")
    assert len(moves(profile)) == 1 and not marks(profile)
    assert minor_percent(profile) == pytest.approx(true_minor_percent(truth), abs=margin_percent(profile))


def test_without_perf_the_thread_is_marked(tickprof, program):
    refused = {"under": [program("confine.c")], "env": NO_LEAK_CHECK}
    profile, _ = record_until_noticed(tickprof, program, "hz=50 duty=15 offset=500 ms=1000", **refused)
    assert len(marks(profile)) == 1 and not moves(profile)
    note = profile.value("SELECT message FROM notes WHERE name = 'in_step_with_tick'")
    assert "seccomp" in note and "--cap-add PERFMON" in note


def test_a_loop_at_another_rate_stays_on_the_tick(tickprof, program):
    profile, _ = record_paced(tickprof, program, "hz=271 ms=1200")
    assert not moves(profile) and not marks(profile)
