"""`record` ends with the main process; what is left of the tree lives on."""

import time

from accuracy import about
from harness import wait_until


def start_and_await_main_exit(tickprof, program, *flags):
    later = f"{program('burn.c')} 100 && env -i env"
    record = tickprof.start("record", "-o", "run.db", *flags, "--", program("survivor.c"), later)
    # The main process's output is buffered until it exits.
    wait_until(lambda: record.output()[0] or not record.is_running(), "the main process to exit")
    return record


def test_record_returns_and_the_grandchild_finishes_later(tickprof, program, workdir):
    record = start_and_await_main_exit(tickprof, program)
    main_exit = time.monotonic()
    result = record.wait(status=7)
    assert time.monotonic() - main_exit < 1

    profile = tickprof.profile("run.db")
    (survivor,) = [process for process in profile.processes() if process["state"] == "running"]
    assert str(survivor["pid"]) in result.stderr
    assert profile.seconds("early_work") == about(0.2, profile)
    contents = profile.path.read_bytes()

    (workdir / "go").touch()
    wait_until(lambda: b"finished" in record.output()[0], "the grandchild to finish", timeout=20)

    assert record.output() == [b"leaving\nburned\nfinished\n", result.stderr_bytes]
    assert profile.path.read_bytes() == contents
    assert sorted(path.name for path in workdir.iterdir()) == ["go", "run.db"]


def test_survivor_stops_being_sampled(tickprof, program, workdir):
    record = tickprof.start("record", "-q", program("survivor_timers.c"))
    record.wait()

    (workdir / "go").touch()

    wait_until(lambda: any(record.output()), "the survivor's verdict", timeout=20)
    assert record.output() == [b"no timer is running\n", b""]


def test_wait_all_waits_for_the_whole_tree(tickprof, program, workdir):
    record = start_and_await_main_exit(tickprof, program, "--wait-all")
    time.sleep(0.5)
    assert record.is_running()

    (workdir / "go").touch()
    result = record.wait(status=7)

    profile = tickprof.profile("run.db")
    assert result.stdout == "leaving\nburned\nfinished\n"
    assert {process["state"] for process in profile.processes()} == {"exited"}
    assert profile.seconds("early_work") == about(0.2, profile)
    assert profile.seconds("late_work") == about(0.2, profile, stretches=2)
    assert profile.seconds("inner") == about(0.1, profile)


def test_wait_all_follows_a_daemon_into_its_own_session(tickprof, program):
    result = tickprof.record("setsid", "--fork", program("burn.c"), 200, flags=["--wait-all"])

    assert result.stdout == "burned\n"
    assert result.profile.seconds("inner") == about(0.2, result.profile)


def test_the_middle_of_a_double_fork_may_end_before_its_child_begins(tickprof):
    profile = tickprof.record("sh", "-c", "for _ in $(seq 200); do (: &); done").profile

    assert len(profile.processes()) > 200
