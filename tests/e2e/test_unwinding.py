"""Stacks are whole where .eh_frame does not do: in Go and assembly, on fibers, and by a debug file."""

import re

import pytest

from compiler import WITH_CGO
from go_stacks import assert_go_callers

INCOMPLETE = "[incomplete stack]"


@pytest.mark.heavy
@pytest.mark.parametrize("flags", [[], [WITH_CGO]], ids=["static", "cgo"])
def test_stripped_go(tickprof, shell, program, flags):
    shell.run("strip", "-o", "app", program("stacks.go", *flags))

    assert_go_callers(tickprof.record("./app").profile)


@pytest.mark.heavy
def test_fibers_are_whole_at_their_entry_point(tickprof, program):
    profile = tickprof.record(program("fibers.cc", "-lboost_context")).profile

    for kind in ("fiber", "continuation", "coroutine", "ucontext", "planted_return", "trampoline"):
        assert profile.seconds(f"on_{kind}") > 0
        assert profile.seconds(f"on_{kind}", INCOMPLETE) == profile.seconds(f"on_{kind}", "main") == 0
    assert profile.seconds("jump_fcontext", INCOMPLETE) < 0.1 * profile.seconds("jump_fcontext")


@pytest.fixture
def split(shell, program):
    """Makes `app` and `app.debug`, which has all the unwind data. Returns the build id."""
    binary = program("unreadable_frames.c", "-fno-asynchronous-unwind-tables", "-fno-omit-frame-pointer")
    shell.run("objcopy", "--only-keep-debug", "--compress-debug-sections", binary, "app.debug")
    shell.run("objcopy", "--strip-debug", binary, "app")
    return re.search(r"Build ID: (\w+)", shell.run("readelf", "-n", "app").stdout)[1]


@pytest.mark.parametrize("place", ["debuglink", "search-dir", "build-id", "package"])
def test_unwind_data_in_a_separate_debug_file(tickprof, shell, split, place):
    if place == "debuglink":
        shell.run("objcopy", "--add-gnu-debuglink=app.debug", "app")
    else:
        path = "app.debug" if place == "search-dir" else f".build-id/{split[:2]}/{split[2:]}.debug"
        shell.run("install", "-D", "app.debug", f"debug/{'usr/lib/debug/' * (place == 'package')}{path}")
    flags = [] if place == "debuglink" else ["--search-dir", "debug"]

    profile = tickprof.record("./app", flags=flags).profile

    assert profile.seconds("inner", "outer", "main") == profile.seconds("inner") > 0
    assert profile.seconds("inner", INCOMPLETE) == 0


def test_a_stack_that_may_lack_a_caller_is_not_whole(tickprof, split):
    result = tickprof.record("./app")

    assert result.profile.seconds("inner", "main", INCOMPLETE) > 0.9 * result.profile.seconds("inner")
    assert "a caller of code without unwind data may be missing" in result.stderr


def test_assembly_keeps_its_callers_though_its_library_is_gone(tickprof, shell, program):
    binary = program("factorial.c", "-lgmp")
    shell.run("cp", shell.run("cc", "-print-file-name=libgmp.so.10").stdout.strip(), ".")

    profile = tickprof.record("env", "LD_LIBRARY_PATH=.", binary, "libgmp.so.10").profile

    assert profile.seconds("__gmpz_fac_ui", "main") > 0.8 * profile.sampled_seconds()
    assert profile.seconds(INCOMPLETE) < 0.1 * profile.sampled_seconds()
