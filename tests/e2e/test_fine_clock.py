"""The fine clock, under an interval below the tick. tests/soak runs the whole gauntlet on it."""

import math
import os
import signal

import pytest

from accuracy import about
from gauntlet import check_on_fine_clock
from harness import NO_LEAK_CHECK, wait_until
from targets import cpu_seconds, statuses

ATTEMPTS = 8
FINEST = ["--interval", 0.1]
FORMS = pytest.mark.parametrize("linkage", [[], ["-static"]], ids=["preloaded", "static"])
IN_PID_NAMESPACE = "unshare --user --map-root-user --pid --fork".split()


def sample_count(profile):
    return profile.value("SELECT count(*) FROM samples")


def notes(profile):
    return dict(map(tuple, profile.rows("SELECT name, message FROM notes")))


def assert_finely_sampled(tickprof, command, seconds):
    """`seconds` of fine_work.c's work: 8,000 samples for each, and the right shares.

    While a busy host makes a signal cost more than the period, samples are spaced out. That never adds any,
    so the first recording that has enough counts.
    """
    count = 8000 * seconds
    for _ in range(ATTEMPTS):
        profile = tickprof.record(*command, flags=FINEST).profile
        if sample_count(profile) >= count:
            break
    assert profile.interval == 0.0001 and sample_count(profile) >= count
    minor, major = profile.seconds("minor"), profile.seconds("major")
    assert minor + major == pytest.approx(seconds, rel=0.2)
    assert minor / (minor + major) == pytest.approx(0.25, abs=5 * math.sqrt(0.25 * 0.75 / count))


@FORMS
def test_a_program_of_50_ms_gets_400_samples(tickprof, program, linkage):
    assert_finely_sampled(tickprof, [program("fine_work.c", *linkage), 50], 0.05)


@FORMS
@pytest.mark.parametrize("around", [[], IN_PID_NAMESPACE], ids=["plain", "pid_namespace"])
def test_threads_and_children_get_it(tickprof, program, linkage, around):
    assert_finely_sampled(tickprof, [*around, program("fine_work.c", *linkage), 40, "thread", "child"], 0.12)


@FORMS
def test_time_in_the_kernel_counts_once(tickprof, program, linkage):
    result = tickprof.record(program("fine_work.c", *linkage), 200, "reads", flags=FINEST)

    profile = result.profile
    assert profile.seconds() == pytest.approx(int(result.stdout) / 1e6, abs=0.01)
    assert profile.seconds("work") == pytest.approx(0.2, abs=0.02)
    # What the kernel has used since the last tick that found it there is left without a sample.
    assert profile.seconds("reads") + profile.seconds("[unsampled]") == pytest.approx(0.2, abs=0.02)
    assert profile.seconds("reads") > 0.1


def test_time_in_a_pause_is_left_out(tickprof, program):
    profile = tickprof.record(program("fine_work.c"), 100, flags=[*FINEST, "--start-paused"]).profile

    assert profile.seconds() < 0.005


def test_costly_samples_leave_the_program_half_its_time(tickprof, program):
    result = tickprof.record(program("fine_hazard.c"), "large_stack", flags=FINEST)

    small, large = (int(word) / 1e6 for word in result.stdout.split()[:2])
    assert large < 5 * small  # Twice, and what the signals themselves and a noisy machine add.
    assert result.profile.seconds("on_large_stack") > small / 2


@FORMS
@pytest.mark.parametrize("name", ["own_perf_signal", "full_queue", "blocked_exec"])
def test_its_signal_never_reaches_the_program(tickprof, program, linkage, name):
    result = tickprof.record(program("fine_hazard.c", *linkage), name, flags=FINEST)

    assert result.stdout == "ok\n"
    assert result.profile.seconds("before") > 0.01


@FORMS
@pytest.mark.parametrize("name", ["blocked_exec", "exec_after_close"])
def test_no_signal_of_it_is_left_to_a_program_that_is_not_sampled(tickprof, program, linkage, name, workdir):
    (workdir / "unsampled").write_bytes(program("fine_hazard.c").read_bytes())
    (workdir / "unsampled").chmod(0o755)
    command = [program("fine_hazard.c", *linkage), name, "./unsampled"]

    assert tickprof.record(*command, flags=[*FINEST, "--exclude", "unsampled"]).stdout == "ok\n"


@FORMS
@pytest.mark.idle
def test_a_thread_may_confine_itself_while_the_runner_is_stopped(tickprof, program, linkage):
    command = [program("fine_hazard.c", *linkage), "dispatch_with_stopped_runner"]

    assert tickprof.record(*command, flags=FINEST).stdout == "ok\n"


@FORMS
def test_few_signals_queue_up_while_the_runner_is_stopped(tickprof, program, linkage):
    result = tickprof.record(program("fine_hazard.c", *linkage), "long_block", flags=FINEST)

    queued, verdict = result.stdout.split()
    assert verdict == "ok"
    assert int(queued) < 4000  # Of 5,200. The count is that of all the user's processes.


def test_a_small_signal_queue_leaves_the_ticks_and_a_note(tickprof, program):
    command = [program("fine_hazard.c", "-static"), "crowded_queue"]

    profile = tickprof.record(*command, flags=FINEST).profile

    assert "ulimit -i" in notes(profile)["no_fine_clock"]
    assert profile.seconds("in_child") > 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda ending: ending.name)
def test_an_attached_process_outlives_the_runner(tickprof, target, program, ending):
    process = target(program("fine_work.c"), 60000)
    wait_until(lambda: cpu_seconds(process.pid) > 0.02, "its start")
    handled = statuses(process.pid, "SigCgt")
    recorder = tickprof.start("record", "-o", "attached.db", *FINEST, "--target-pid", process.pid)
    wait_until(lambda: statuses(process.pid, "SigCgt") != handled, "the sampler")
    began = cpu_seconds(process.pid)
    wait_until(lambda: cpu_seconds(process.pid) > began + 0.2, "its work")

    os.kill(recorder.pid, ending)
    recorder.wait(status=None)

    ended = cpu_seconds(process.pid)
    wait_until(lambda: not process.is_running() or cpu_seconds(process.pid) > ended + 0.05, "more work")
    assert process.is_running()
    if ending == signal.SIGINT:
        assert statuses(process.pid, "SigCgt") == handled
        assert sample_count(tickprof.profile("attached.db")) > 400


def test_a_refusal_leaves_the_tick_and_names_its_cause(tickprof, program):
    refused = {"under": [program("confine.c")], "env": NO_LEAK_CHECK}
    result = tickprof.record(program("burn.c"), 100, flags=["--interval", 0.5], **refused)

    assert "rather than 0.5 ms" in result.stderr and "a seccomp filter forbids" in result.stderr
    assert result.profile.value("SELECT interval_ns = tick_ns FROM runs")
    assert result.profile.seconds("inner") == about(0.1, result.profile)


def test_an_interval_below_the_least_gets_a_notice(tickprof):
    result = tickprof.record("true", flags=["--interval", 0.01])

    assert "goes down to 0.1 ms" in result.stderr
    assert result.profile.interval == 0.0001


@pytest.mark.heavy
@pytest.mark.parametrize(
    "name",
    [
        "confine_seccomp_strict",
        "confine_syscall_dispatch",
        "dl_namespace",
        "exec_inherits_signals",
        "signal_descriptor",
        "signal_none_pending",
        "signal_own_sampler",
        "signal_sigwait",
        "thread_foreign_pointer",
        "static-rlimit_sigpending",
        "musl-thread_cancel",
        "attached-confine_seccomp_strict",
    ],
)
def test_the_gauntlet_is_unharmed_and_seen(name, tickprof, pytestconfig):
    check_on_fine_clock(name, tickprof, pytestconfig.shared_folder / "gauntlet")
