"""Huge frames and deep recursion keep their callers."""

import pytest

from accuracy import about, whole_share
from profiles import INCOMPLETE

MB = 1 << 20


def seconds_at_depth(profile, depth):
    stacks = [stack for stack in profile.stacks if stack.count("descend") == depth and "main" in stack]
    return sum(profile.stacks[stack] for stack in stacks)


def test_fortran_routines_with_large_arrays(tickprof, program):
    profile = tickprof.record(program("large_arrays.f90", "-fno-inline", "-g0")).profile

    # Three such stacks fill the pool, so some may be cut until the runner has said which parts it needs.
    assert profile.seconds("_start", "main", "solve_", "relax_") == about(0.5, profile, stretches=4)
    assert profile.seconds(INCOMPLETE) <= 15 * profile.interval


# The pool holds seven samples of the larger stack, and they must span a busy machine's delay of the runner.
@pytest.mark.parametrize("frame_bytes, interval_ms", [(16, 4), (400, 24)])
def test_recursion_5000_deep(tickprof, program, frame_bytes, interval_ms):
    work_ms, flags = 75 * interval_ms, ["--interval", str(interval_ms)]

    profile = tickprof.record(program("large_stack.c"), 5000, frame_bytes, work_ms, flags=flags).profile

    assert seconds_at_depth(profile, 5000) == about(work_ms / 1000, profile)
    assert whole_share(profile) == 1


@pytest.mark.parametrize("frame_bytes, depth", [(400, 1500), (60000, 10)])
def test_a_recursion_that_gets_much_deeper_keeps_its_callers(tickprof, program, frame_bytes, depth):
    steps = [depth, frame_bytes, 300, 3 * depth, frame_bytes, 100]

    profile = tickprof.record(program("large_stack.c"), *steps, flags=["--interval", "24"]).profile

    assert seconds_at_depth(profile, depth) and seconds_at_depth(profile, 3 * depth)
    assert whole_share(profile) == 1


@pytest.mark.heavy
def test_stacks_whose_shape_changes_or_that_are_too_large_to_copy(tickprof, program):
    unlimited = ["prlimit", f"--stack={256 * MB}"]
    shapes = [(2, 30 * MB), (3, MB), (5000, 400)]
    steps = [number for shape in shapes for number in (*shape, 700)]

    profile = tickprof.record(*unlimited, program("large_stack.c"), *steps).profile

    for depth, _ in shapes:
        # The runner needs a round or two to learn each huge frame.
        assert seconds_at_depth(profile, depth) == about(0.7, profile, stretches=6)
