"""Resident memory over time, against what the program has read of itself."""

import pytest
from harness import wait_until

IN_PID_NAMESPACE = "unshare --user --map-root-user --pid --fork".split()
SLACK = 1 << 20  # For the code that it runs after its reading, and changes too small for a row.
LEVELS = """SELECT sum(value) OVER (PARTITION BY thread_id ORDER BY time_ns) FROM all_samples
    WHERE metric_id IN (SELECT id FROM metrics WHERE name = 'resident') ORDER BY time_ns"""


@pytest.mark.parametrize(
    "linkage, around",
    [([], []), (["-static"], []), ([], IN_PID_NAMESPACE * 2)],
    ids=["preloaded", "static", "pid_namespaces"],
)
def test_it_can_be_read_while_a_process_runs_and_after_its_kill(tickprof, program, workdir, linkage, around):
    command = *around, program("stay_resident.c", *linkage)
    recording = tickprof.start("record", "--collect", "memory", "-o", "a.db", "--", *command)
    wait_until(lambda: recording.output()[0].endswith(b"\n"), "its reading")
    expected = pytest.approx(int(recording.output()[0]), abs=SLACK)
    wait_until(lambda: max(tickprof.profile("a.db").column(LEVELS), default=0) == expected, "the row")
    (workdir / "done").touch()
    recording.wait()

    levels = tickprof.profile("a.db").column(LEVELS)
    assert (max(levels), levels[-1]) == (expected, 0) and len(levels) < 40
    rows = tickprof.data("report", "processes", "--metric", "resident", "a.db")["rows"]
    assert max(row["resident_bytes"] for row in rows) == expected


def test_other_analyses_do_not_read_it(tickprof):
    assert tickprof.record("true").profile.column("SELECT name FROM metrics") == ["cpu"]
