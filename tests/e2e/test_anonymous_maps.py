"""Anonymous mappings count as allocations, to the byte, as tests/programs/anonymous_maps.c has counted."""

from collections import Counter

import pytest

KEEP_ALL = ["--collect", "memory", "--memory-interval", "0"]
ALLOCATORS = ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"]


def claims_of(result):
    """The bytes that the program has allocated and leaked, each by function."""
    allocated, leaked = Counter(), Counter()
    for function, made, left in map(str.split, result.stdout.splitlines()):
        allocated[function] += int(made)
        leaked[function] += int(left)
    return {"allocated": allocated, "leaked": leaked}


def bytes_by_function(tickprof, profile, metric, functions):
    """A stack counts for the innermost of `functions`, unless it is only printing."""
    found = Counter()
    folded = tickprof.run("export", "--format", "folded", "--metric", metric, profile.path).stdout
    for line in folded.splitlines():
        stack, value = line.rsplit(" ", 1)
        names = [name for name in stack.split(";") if name in functions or name == "tell"]
        found[names[-1] if names else "other"] += int(value)
    del found["tell"]
    return found


def assert_agrees(tickprof, result):
    for metric, claimed in claims_of(result).items():
        found = bytes_by_function(tickprof, result.profile, metric, claimed)

        assert found.pop("other", 0) < 2**20  # What libc and the allocator need for themselves.
        assert found == claimed, metric


@pytest.mark.parametrize("allocator", ["", *ALLOCATORS])
def test_each_form_counts_once(allocator, tickprof, program):
    result = tickprof.record("env", f"LD_PRELOAD={allocator}", program("anonymous_maps.c"), flags=KEEP_ALL)

    assert_agrees(tickprof, result)
    notes = result.profile.column("SELECT name FROM notes WHERE name LIKE 'heap_unseen%'")
    assert set(notes) <= {"heap_unseen_sparse"}  # It writes to a reservation, perhaps in huge pages.


def test_an_unseen_unmap_is_no_leak_after_sigkill(tickprof, program):
    flags = ["--collect", "memory,threading", "--memory-interval", "0"]

    assert_agrees(tickprof, tickprof.record(program("anonymous_maps.c"), "kill", flags=flags, status=137))


def test_thousands_at_once(tickprof, program):
    assert_agrees(tickprof, tickprof.record(program("anonymous_maps.c"), "many", 6000, flags=KEEP_ALL))


@pytest.mark.soak
def test_a_million_that_are_sampled(tickprof, program):
    result = tickprof.record(program("anonymous_maps.c"), "many", 1200000, flags=["--collect", "memory"])

    claimed = claims_of(result)["leaked"]
    found = bytes_by_function(tickprof, result.profile, "leaked", claimed)
    assert found["many"] == pytest.approx(claimed["many"], rel=0.05)
