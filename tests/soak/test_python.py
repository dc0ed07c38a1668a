"""Samples CPython while it builds and frees frames, code and threads: reading them must never fault."""

import pytest

from python_driver import build_driver
from pythons import SUPPORTED, script

RUNS = 20


@pytest.mark.parametrize("python", SUPPORTED, ids=str)
def test_churn(tickprof, workdir, python):
    command = [python.path, "-B", script("churn.py", workdir), 1]
    for run in range(RUNS):
        # With malloc, freed objects go back to the kernel at other times.
        allocator = {"PYTHONMALLOC": "malloc"} if run % 2 else {}
        result = python.record(tickprof, *command, env=allocator)

        assert result.stdout == "done\n"
        assert result.profile.seconds("work") > 0
        assert "[unknown Python function]" not in result.profile.functions


@pytest.mark.parametrize("python", SUPPORTED, ids=str)
def test_every_instruction(shell, program, workdir, python):
    stepper = build_driver(program, "stepper.c")

    result = shell.run(python.path, "-B", script("stepped.py", workdir), stepper, as_root=python.is_private)

    steps, whole_steps = map(int, result.stdout.split())
    print(steps, whole_steps)
    assert steps > 10000 and whole_steps > 0.98 * steps
