"""What tickprof's own code costs is one row, and its hooks are no frames of the program's."""

import re

import pytest

from accuracy import about
from profiles import INCOMPLETE

OWN = "[tickprof]"
THREADING = ["--collect", "threading"]


@pytest.fixture
def record_calls(tickprof, program):
    def record(ms, *calls, build=(), flags=(), **options):
        command = [program("hooked_calls.c", *build), ms, *calls]
        return tickprof.record(*command, flags=flags, **options).profile

    return record


def own_modules(profile):
    return profile.column("SELECT path FROM modules WHERE path LIKE '%/libtickprof%'")


def callees(profile, caller):
    """What was sampled directly under `caller`, but for the PLT and the program's looks at the clock."""
    names = {stack[stack.index(caller) + 1] for stack in profile.stacks if caller in stack[:-1]}
    return {name for name in names if not re.search("@plt|clock|thread_cpu_us", name)}


@pytest.mark.parametrize("call", ["signal", "waitid", "waitpid", "syscall", "sigprocmask", "execvp"])
def test_a_call_keeps_its_name_and_the_rest_is_one_label(record_calls, call):
    profile = record_calls(200, call)

    names = callees(profile, f"use_{call}")
    assert call in names and names <= {call, OWN}
    assert not any(OWN in frames[:-1] for frames in profile.stacks)
    assert profile.seconds(f"use_{call}") == about(0.2, profile)
    assert own_modules(profile) == []


def test_the_label_is_one_row_of_each_view(tickprof, record_calls):
    profile = record_calls(150, "syscall", "signal", "execvp")

    modules = [name for name, in tickprof.rows("report", "modules", profile.path, fields="module")]
    functions = [name for name, in tickprof.rows("report", "hotspots", profile.path, fields="function")]

    assert modules.count(OWN) == functions.count(OWN) == 1
    assert not any("libtickprof" in name for name in modules)
    assert profile.self_seconds(OWN) > 0.02


def test_a_lock_is_not_named_for_the_try_that_its_hook_makes(record_calls):
    profile = record_calls(200, "mutex", flags=THREADING)

    assert profile.seconds("use_mutex", "pthread_mutex_lock") > 0.02
    assert not any("trylock" in name for name in profile.functions)
    assert own_modules(profile) == []


@pytest.mark.heavy
def test_our_own_system_is_named_system_under_two_hooks(record_calls):
    profile = record_calls(150, "system", flags=THREADING)

    names = callees(profile, "use_system")
    assert "system" in names and names <= {"system", OWN}
    assert own_modules(profile) == []


@pytest.mark.parametrize("build", [[], ["-static"]], ids=["dynamic", "static"])
@pytest.mark.parametrize("call", ["handler", "handler_on_stack", "sigprof"])
def test_a_handler_keeps_its_time_and_its_callers(record_calls, call, build):
    profile = record_calls(150, call, build=build)

    assert profile.seconds("main", f"use_{call}", "handle", "work") > 0.07
    assert own_modules(profile) == []


def test_a_tick_that_the_placed_samplers_hook_held_goes_to_the_call(record_calls):
    profile = record_calls(200, "mmap", build=["-static"])

    assert profile.self_seconds(OWN) <= 0.04
    assert profile.seconds("use_mmap") == about(0.2, profile)


def test_stacks_are_whole_on_a_spare_stack_and_in_a_trampoline(record_calls):
    profile = record_calls(200, "execvp", "syscall", build=["-static"])

    assert profile.seconds("use_execvp", OWN) > 0 and profile.seconds(INCOMPLETE) <= 2 * profile.interval
    assert not any(name.startswith("[anonymous") for name in profile.functions)
    assert own_modules(profile) == []


def test_a_crash_in_a_hook_shows_where_it_was(record_calls):
    profile = record_calls(1, "crash", status=None)

    frames = [line.split()[1] for line in profile.report("summary").splitlines() if line.lstrip()[:1] == "#"]
    assert frames[:4] == [OWN, "sigaction", "use_crash", "main"]


def test_a_library_of_the_programs_may_have_a_name_like_ours(tickprof, program):
    library = program("namesake_library.c", "-shared", "-fPIC", name="libtickprof-demo.so")

    profile = tickprof.record("env", f"LD_PRELOAD={library}", "true").profile

    assert profile.self_seconds("mask_change_real") >= 0.07


def test_the_taking_of_large_samples_is_in_the_row_and_in_the_total(tickprof, program):
    profile = tickprof.record(program("large_stack.c"), 5000, 16, 100, flags=["--interval", "0.1"]).profile

    # A sample copies 160 KB, which takes over a hundredth of this interval. Pacing keeps samples to half
    # of the time, and the kernel takes up to a third of the rest to deliver their signals.
    assert 0.005 < profile.self_seconds(OWN) / profile.sampled_seconds() < 0.75
    assert profile.seconds("descend", OWN) > 0
    assert profile.seconds() == pytest.approx(0.1, abs=0.03)
