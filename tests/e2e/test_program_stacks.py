"""Samples on stacks that a program makes or changes have their callers, with process_vm_readv or not."""

import pytest

from gauntlet import CASES
from harness import NO_LEAK_CHECK

# A case of the gauntlet, a function in it, and a caller beyond the hazard.
CALLERS = [
    ("stack_inner_guard", "below_work", "guard"),
    ("stack_small_altstack", "on_signal", "main"),
    ("signal_stack_contract", "handler_work", "main"),
]


def record(tickprof, program, name, is_confined):
    options = {"under": [program("confine.c")], "env": NO_LEAK_CHECK} if is_confined else {}
    return tickprof.record(program(CASES / f"{name}.c"), **options)


@pytest.mark.parametrize("is_confined", [False, True])
@pytest.mark.parametrize("name, function, caller", CALLERS)
def test_callers_are_found(tickprof, program, name, function, caller, is_confined):
    profile = record(tickprof, program, name, is_confined).profile

    assert profile.seconds(function, caller) == profile.seconds(function) > 0
    assert profile.seconds(function, "[incomplete stack]") == 0


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["stack_coroutine_freed", "stack_guard_by_other_thread"])
def test_holes_do_no_harm_without_process_vm_readv(tickprof, program, name):
    assert record(tickprof, program, name, is_confined=True).stdout == "ok\n"
