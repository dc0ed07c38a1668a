"""Samples CPython while it builds and frees frames, code and threads: reading them must never fault.

The newest versions also have their hard cases here, which would take CI too long.
"""

import pytest

from accuracy import about, whole_share
from conda import conda_prefix
from e2e import test_python as in_ci
from e2e.test_python import record  # noqa: F401
from harness import NO_LEAK_CHECK
from python_driver import build_driver
from pythons import NEWEST, SUPPORTED, describe, script

RUNS = 20
ONLY_HERE = ["python-freethreading=3.13"]
WITH_GREENLET = ["python=3.10 greenlet=1.1", "python=3.14 greenlet", "python-freethreading=3.14 greenlet"]
SAMPLERS = {"preload": [], "placed": ["--sampler", "ptrace"]}

each_sampler = pytest.mark.parametrize("flags", SAMPLERS.values(), ids=SAMPLERS)


@pytest.fixture
def python(request):
    """One that is here, or the packages of one that has to be fetched."""
    wanted = request.param
    return describe(conda_prefix(wanted) / "bin/python") if isinstance(wanted, str) else wanted


def each(pythons):
    return pytest.mark.parametrize("python", pythons, ids=str, indirect=True)


@each(SUPPORTED + ONLY_HERE)
def test_churn(tickprof, workdir, python):
    command = [python.path, "-B", script("churn.py", workdir), 1]
    for run in range(RUNS):
        # With malloc, freed objects go back to the kernel at other times.
        allocator = {"PYTHONMALLOC": "malloc"} if run % 2 and not python.is_free_threaded else {}
        flags = SAMPLERS["placed" if run % 5 == 4 else "preload"]
        result = python.record(tickprof, *command, env=allocator, flags=flags)

        assert result.stdout == "done\n"
        assert result.profile.seconds("work") > 0
        assert "[unknown Python function]" not in result.profile.functions


@each(SUPPORTED + ONLY_HERE)
def test_every_instruction(shell, program, workdir, python):
    stepper = build_driver(program, "stepper.c")

    result = shell.run(python.path, "-B", script("stepped.py", workdir), stepper, as_root=python.is_private)

    steps, whole_steps = map(int, result.stdout.split())
    print(steps, whole_steps)
    assert steps > 10000 and whole_steps > 0.98 * steps


@each(ONLY_HERE)
def test_what_ci_has_for_other_builds(record, workdir, tmp_path, python):  # noqa: F811
    in_ci.test_offsets_agree_with_the_headers(python, tmp_path)
    in_ci.test_functions_lines_and_native_frames(record, python, workdir)


@each(NEWEST + ONLY_HERE)
def test_what_ci_has_for_older_versions(record, shell, program, workdir, python):  # noqa: F811
    in_ci.test_recursion_5000_deep(record, python)
    in_ci.test_unwinds_through_perf_trampolines(record, python)
    in_ci.test_the_same_walk_reads_another_process(shell, program, workdir, python)


@each(SUPPORTED + ONLY_HERE)
def test_threads_have_their_names_under_the_placed_sampler(tickprof, workdir, python):
    in_ci.assert_threads_have_their_names(tickprof, workdir, python, flags=SAMPLERS["placed"])


@each(NEWEST)
def test_lines_of_threads_need_no_process_vm_readv(record, program, python):  # noqa: F811
    """Each thread of a free-threaded build has its own copy of the instructions."""
    profile, _ = record(python, "threads", under=[program("confine.c")], env=NO_LEAK_CHECK)

    lines = in_ci.lines_of(profile, "compress")
    assert in_ci.line_of("compress") in lines and None not in lines and 0 not in lines


@each(NEWEST)
@each_sampler
def test_subinterpreters_continue_the_stack_and_the_name(tickprof, workdir, python, flags):
    command = [python.path, "-B", script("subinterpreters.py", workdir), 0.3]

    profile = python.record(tickprof, *command, flags=flags).profile

    assert profile.seconds("Py_RunMain", "outside", "Interpreter.exec", "inside") == about(0.3, profile, 2)
    assert profile.seconds("Thread._bootstrap", "WorkerContext.run", "inside") == about(0.3, profile, 2)
    assert "isolated_0" in profile.column("SELECT name FROM threads") and whole_share(profile) > 0.99


@each([python for python in NEWEST if not python.is_free_threaded])
def test_the_jits_code_counts_for_its_function(record, python):  # noqa: F811
    options = {"seconds": 0.5, "env": {"PYTHON_JIT": "1"}}
    native, _ = record(python, "plain", flags=["--no-runtimes"], **options)
    assert any(name.startswith("[anonymous") for name in native.functions)

    profile, used = record(python, "plain", "callback", **options)

    assert in_ci.seconds_ending_in(profile, "<module>", "plain", "spin") == about(used["plain"], profile)
    assert in_ci.seconds_ending_in(profile, "callback", "key", "spin") == about(used["callback"], profile)
    generated = sum(profile.seconds(name) for name in profile.functions if name.startswith("[anonymous"))
    assert generated < 0.02 * profile.sampled_seconds() and whole_share(profile) > 0.98


@each(WITH_GREENLET)
@each_sampler
def test_greenlets(tickprof, workdir, python, flags):
    in_ci.assert_greenlets_are_whole(tickprof, workdir, python, 0.4, flags=flags)


@pytest.mark.parametrize("change", ["a word more", "an alpha"])
def test_debug_offsets_of_unknown_shape_or_meaning_get_a_note(record, workdir, change):  # noqa: F811
    profile = in_ci.record_altered(record, workdir, change)

    assert "spin" not in profile.functions and in_ci.notes(profile) == {"python_unsupported"}


def test_a_release_candidate_is_read(record, workdir):  # noqa: F811
    profile = in_ci.record_altered(record, workdir, "a release candidate")

    assert "spin" in profile.functions and not in_ci.notes(profile)


@pytest.mark.parametrize(
    "flags",
    [
        "-DEXPORTED -fno-plt",
        "-fno-omit-frame-pointer -fcf-protection -fstack-protector-all",
        "-mtls-dialect=gnu2",
        "-mtls-dialect=gnu2 -DLARGE",
        "-ftls-model=initial-exec",
    ],
)
def test_other_ways_to_reach_thread_local_storage(shell, program, flags):
    in_ci.test_the_state_is_found_in_a_librarys_thread_local_storage(shell, program, f"gcc {flags}")
