"""The shield of system calls, on this kernel posing as an old one. scripts/soak has kernels that need it."""

import re

import pytest

from gauntlet import CASES, Case

AS_OLD_KERNEL = ["setarch", "--uname-2.6"]
NAMES = """call_busy_waits call_own_sigprof call_own_sigprof_behind_tick call_true_interruptions
           call_whole_transfers exec_fails exec_from_handler fork_threaded signal_masked_waits
           signal_behind_tick_masked_wait signal_behind_tick_nested signal_behind_tick_no_restart
           signal_pending_before_descriptor signal_raised_while_blocked signal_sigwait signal_stack_contract
           signal_suspend_handler thread_cancel""".split()


@pytest.mark.heavy
@pytest.mark.parametrize("name", NAMES)
def test_it_changes_nothing(tickprof, shell, program, name):
    source = CASES / f"{name}.c"
    case = program(source)

    result = tickprof.record(case, under=AS_OLD_KERNEL)

    assert result.stdout == shell.run(case).stdout
    Case(source).assert_seen(result.profile)


def test_time_in_a_shielded_call_counts_for_that_function(tickprof):
    # Few calls that each span a tick. Among thousands, a tick would now and then land in the shield itself.
    copy = ["dd", "if=/dev/zero", "of=/dev/null", "bs=128M", "count=16"]

    profile = tickprof.record(*copy, under=AS_OLD_KERNEL).profile

    in_read = sum(seconds for stack, seconds in profile.stacks.items() if "read" in stack[-1])
    assert in_read > 0.8 * profile.sampled_seconds() > 0
    assert not {"shield_stub", "[incomplete stack]"} & profile.functions


def test_a_thread_whose_timer_rests_in_each_call_is_still_sampled(tickprof, program):
    profile = tickprof.record(program(CASES / "call_own_sigprof.c"), under=AS_OLD_KERNEL).profile

    assert profile.seconds("between_calls") > 0.1  # Of nearly 0.2.


@pytest.mark.heavy
def test_doctor_tells_of_it(tickprof, workdir):
    doctor = [*AS_OLD_KERNEL, tickprof.path, "doctor"]

    report = tickprof.shell.run(*doctor, env={"TMPDIR": str(workdir)}).stdout

    assert re.search(r"the calls are shielded: 0 of \d\d+ were cut short", report)
