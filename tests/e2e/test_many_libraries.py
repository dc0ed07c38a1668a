"""Loading and unloading libraries costs little more under tickprof, however many there are."""

import shutil

import pytest

USES = ["dlsym", "dlopen", "oldest-first", "newest-first", "cycles", "reopen"]


@pytest.fixture
def add_libraries(program, workdir):
    def add(numbers, *flags):
        small = ["-s", "-Wl,-z,noseparate-code"]
        library = program("many_libraries.c", "-DLIBRARY", "-shared", "-fPIC", *small, *flags)
        for number in numbers:
            shutil.copyfile(library, workdir / f"lib{number}.so")

    return add


@pytest.mark.parametrize(
    "how, count", [("dlsym", 1000), *(pytest.param(how, 5000, marks=pytest.mark.soak) for how in USES)]
)
def test_cpu_time_stays_near_the_programs_own(tickprof, shell, program, add_libraries, how, count):
    add_libraries(range(count + 1))
    command = [program("many_libraries.c"), how, count]

    # Other work on the machine can slow either run.
    ratios = (int(tickprof.record(*command).stdout) / int(shell.run(*command).stdout) for _ in range(3))

    assert any(ratio < 2 for ratio in ratios)


@pytest.mark.soak
def test_libraries_after_thousands_are_named(tickprof, program, add_libraries):
    add_libraries(range(5000))
    add_libraries([5000], "-DNAME=first")
    add_libraries([5001], "-DNAME=second")

    profile = tickprof.record(program("many_libraries.c"), "run", 5000).profile

    assert [profile.seconds(name) for name in ("first", "second")] == [pytest.approx(0.04, abs=0.02)] * 2
