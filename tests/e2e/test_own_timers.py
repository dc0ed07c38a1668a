"""A program's own CPU timer expires together with ours. Its handler gets none of the time for that."""

import signal

import pytest

from accuracy import about
from targets import YAMA_SCOPE

PLACED = pytest.param("ptrace", marks=pytest.mark.skipif(YAMA_SCOPE > 1, reason="Yama forbids ptrace"))


# The kernel delivers the lowest signal first.
@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGPROF, signal.SIGRTMAX], ids=lambda s: s.name)
@pytest.mark.parametrize("stack", ["plain", "onstack"])
@pytest.mark.parametrize("sampler", ["preload", PLACED])
def test_the_time_goes_to_the_interrupted_code(tickprof, program, sampler, stack, number):
    command = [program("own_timer.c"), int(number), stack, 200]

    profile = tickprof.record(*command, flags=["--sampler", sampler]).profile

    assert profile.self_seconds("work") == about(0.2, profile)


@pytest.mark.parametrize("stack", ["plain", "onstack"])
@pytest.mark.parametrize("sampler", ["preload", PLACED])
def test_neither_of_two_handlers_gets_the_time(tickprof, program, sampler, stack):
    command = [program("own_timer.c"), int(signal.SIGVTALRM), "onstack", int(signal.SIGPROF), stack, 200]

    profile = tickprof.record(*command, flags=["--sampler", sampler]).profile

    assert profile.self_seconds("work") == about(0.2, profile)
