"""How close a profile must come to the CPU clocks."""

import os
import time

import pytest

from profiles import INCOMPLETE

CLOCK_MONOTONIC_COARSE = 6
TICK = time.clock_getres(CLOCK_MONOTONIC_COARSE)

# What no hook reports runs unsampled until the runner gets to it. With the runner under the first of these
# and the program under the second, it cannot run on while the runner waits for a CPU.
ON_ONE_CPU = ["taskset", "-c", max(os.sched_getaffinity(0))]
YIELDING = ["/usr/bin/nice", "-n", 10]


def about(seconds, profile, stretches=1):
    """Matches the sampled time of work that took `seconds` in so many unbroken stretches.

    Each end of a stretch can fall anywhere between two samples. A busy machine delays a timer by a few ticks,
    which moves that much time to the next sample.
    """
    return pytest.approx(seconds, abs=0.03 * seconds + 5 * stretches * profile.interval)


def whole_share(profile):
    """The share of sampled time whose stacks the profile shows as reaching their thread's entry point."""
    return 1 - profile.seconds(INCOMPLETE) / profile.sampled_seconds()
