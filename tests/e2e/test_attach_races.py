"""`record --target-pid` begins or ends at an awkward moment."""

import os
import signal
from pathlib import Path

import pytest

from harness import wait_until
from targets import YAMA_SCOPE, attach_briefly, cpu_seconds, statuses

pytestmark = pytest.mark.skipif(YAMA_SCOPE > 1, reason="Yama forbids ptrace")


@pytest.mark.heavy
def test_a_fault_is_handled_where_it_happened(tickprof, target, program, workdir):
    faulter = target(program("faulter.c"), is_ready=True)

    attach_briefly(tickprof, faulter.pid, 25)

    (workdir / "stop").touch()
    faulter.wait(status=0)


@pytest.mark.heavy
def test_no_timer_stays_in_a_parent_of_vforks(tickprof, target, program):
    spawner = target(program("spawner.c"), is_ready=True)

    attach_briefly(tickprof, spawner.pid, 40)

    wait_until(lambda: not Path(f"/proc/{spawner.pid}/timers").read_text(), "the timers to go", timeout=5)


@pytest.mark.heavy
@pytest.mark.parametrize("threads", [1, 4])
def test_of_two_runs_that_attach_at_once_only_one_places_its_sampler(tickprof, target, program, threads):
    for _ in range(20):
        process = target(program("dozers.c"), threads)
        flags = ["-q", "--force", "--target-pid", process.pid, "--duration", 0.1]

        runners = [tickprof.start("record", "-o", name, *flags) for name in ("a.db", "b.db")]

        assert 0 in [runner.wait(status=None).status for runner in runners]
        os.kill(process.pid, signal.SIGTERM)
        process.wait(status=-signal.SIGTERM)


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
def test_a_process_that_stays_stopped_through_many_attaches(tickprof, target, program, workdir, flags):
    process = target(program("odd_sites.c", *flags), is_ready=True)
    os.kill(process.pid, signal.SIGSTOP)

    attach_briefly(tickprof, process.pid, 12)

    (workdir / "stop").touch()
    os.kill(process.pid, signal.SIGCONT)
    process.wait(status=0, timeout=20)


@pytest.mark.parametrize("call", ["pause", "read", "epoll", "sleep"])
@pytest.mark.parametrize("is_continued_first", [False, True])
def test_a_signal_ends_the_wait_of_a_stopped_process(tickprof, target, program, call, is_continued_first):
    process = target(program("until_term.c"), call, is_ready=True)
    wait_until(lambda: statuses(process.pid, "State") == {"S"}, "its wait")
    os.kill(process.pid, signal.SIGSTOP)
    wait_until(lambda: statuses(process.pid, "State") == {"T"}, "the stop")

    attach_briefly(tickprof, process.pid, 2)

    if is_continued_first:
        os.kill(process.pid, signal.SIGCONT)
        wait_until(lambda: statuses(process.pid, "State") <= {"S", "Z"}, "its wait again")
    os.kill(process.pid, signal.SIGTERM)
    os.kill(process.pid, signal.SIGCONT)
    process.wait(status=0, timeout=20)


def test_a_handler_that_outlasts_the_run_returns_to_its_own_signal_stack(tickprof, target, program, workdir):
    process = target(program("long_handler.c"), is_ready=True)
    runner = tickprof.start("record", "--target-pid", process.pid)
    wait_until(lambda: tickprof.run("control", "status", status=None).status == 0, "the recording")
    wait_until(lambda: Path(f"/proc/{process.pid}/timers").read_text(), "the sampler")
    os.kill(process.pid, signal.SIGUSR1)
    wait_until(lambda: b"handling" in process.output()[0], "the handler")

    os.kill(runner.pid, signal.SIGINT)
    runner.wait(status=0)

    (workdir / "stop").touch()
    process.wait(status=0)


@pytest.mark.heavy
def test_a_target_that_execs_all_the_time(tickprof, target, program):
    process = target(program("exec_chain.c", "-static"))

    for _ in range(20):
        tickprof.run("record", "-q", "--force", "-o", "a.db", "--target-pid", process.pid, "--duration", 0.02)

    assert process.is_running()


@pytest.mark.heavy
def test_no_first_tick_overruns_a_small_stack(tickprof, target, program, workdir):
    process = target(program("small_stacks.c"), is_ready=True)
    runner = tickprof.start("record", "-o", "a.db", "--target-pid", process.pid)
    wait_until(lambda: tickprof.run("control", "status", status=None).status == 0, "the recording")

    (workdir / "wake").touch()
    until = cpu_seconds(process.pid) + 2
    wait_until(lambda: not process.is_running() or cpu_seconds(process.pid) > until, "some work")
    tickprof.run("control", "stop", status=None)
    (workdir / "stop").touch()

    process.wait(status=0)
    runner.wait(status=0)
    profile = tickprof.profile("a.db")
    assert profile.seconds("late_work") > 0.5 and profile.sampled_seconds() > 0.9 * profile.seconds()
