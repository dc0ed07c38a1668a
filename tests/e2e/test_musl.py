"""Stacks and names in musl's libc, which has neither unwind data nor frame pointers."""

import pytest
from profiles import INCOMPLETE

MS = 300
CALLED_BY_VFPRINTF = {"memcpy", "memset", "frexpl", "__fpclassifyl", "__signbitl"}  # For "%f".
linkings = pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])


@pytest.fixture
def record(tickprof, program):
    def run(mode, *flags):
        return tickprof.record(program("libc_work.c", *flags, compiler="musl-gcc"), mode, MS).profile

    return run


def assert_whole_through(profile, *names):
    assert profile.seconds(*names) > 0.9 * profile.sampled_seconds() > 0
    assert profile.seconds(INCOMPLETE) < 0.05 * profile.sampled_seconds()


@linkings
def test_time_in_libc_has_its_callers(record, flags):
    assert_whole_through(record("main", *flags), "_start", "main", "sort")


@linkings
def test_a_thread_is_complete_at_its_entry(record, flags):
    assert_whole_through(record("thread", *flags), "sort")


@pytest.mark.parametrize("flags, trampoline", [([], "[signal frame]"), (["-static"], "__restore_rt")])
def test_a_handler_leads_to_the_code_that_it_interrupted(record, flags, trampoline):
    assert_whole_through(record("handler", *flags), "main", "raise", trampoline, "handle", "sort")


def test_a_stripped_program_has_whole_stacks(record):
    assert_whole_through(record("main", "-static", "-s"))


def test_a_static_function_of_libc_is_not_taken_for_its_exported_neighbour(record):
    profile = record("format")
    assert_whole_through(profile, "format", "snprintf", "vfprintf")
    below = [stack[stack.index("vfprintf") + 1:] for stack in profile.stacks if "vfprintf" in stack]
    names = {name for stack in below for name in stack}
    unnamed = {name for name in names if name.startswith("func@") and name.endswith("[libc.so]")}
    assert names - unnamed <= CALLED_BY_VFPRINTF or "fmt_fp" in names  # The second with musl's debug file.
    static = sum(time for stack, time in profile.stacks.items() if {"fmt_fp", *unnamed} & set(stack))
    assert static > 0.9 * profile.sampled_seconds()


@linkings
def test_a_function_without_a_size_has_its_name(record, flags):
    profile = record("copy", *flags)
    assert_whole_through(profile, "main", "copy")
    copying = profile.self_seconds("memcpy") + profile.self_seconds("__memcpy_fwd")
    assert copying > 0.9 * profile.sampled_seconds()
