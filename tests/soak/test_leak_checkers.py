"""A checker that looks for pointers in all of a process's memory finds none in tickprof's."""

import pytest

CHECKED = ["env", "LD_PRELOAD=libtcmalloc.so.4", "HEAPCHECK=normal", "HEAP_CHECK_DUMP_DIRECTORY=."]


@pytest.mark.parametrize("flags", [[], ["--collect", "memory"], ["--collect", "memory-access"]])
def test_tcmallocs_checker_finds_the_same_leaks(tickprof, shell, program, flags):
    built = program("allocators/forgets.c", "-fno-builtin")
    command = ["sh", "-c", '"$@" 2>&1 | grep "Leak check"', "sh", *CHECKED, built]

    result = tickprof.record(*command, flags=flags)

    assert "in 5 objects" in result.stdout and result.stdout == shell.run(*command).stdout


def test_a_conservative_collector_collects(tickprof, program):
    built = program("allocators/collected.c", "-Wl,--no-as-needed", "-l:libgc.so.1")

    # Of 20. A stale word on the stack holds one or two, without tickprof too.
    assert int(tickprof.record(built, flags=["--collect", "memory"]).stdout) >= 15
