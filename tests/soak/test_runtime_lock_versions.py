"""The GIL and the locks of Python and Java, on each version and with each collector."""

from pathlib import Path

import pytest

from jdks import JDKS, compile_classes, version_of
from pythons import SUPPORTED, SYSTEM
from runtime_locks import (
    THREADING,
    check_busy_threads,
    check_java_locks,
    check_python_locks,
    contended_rows,
    copy_scenes,
    findings_of,
    gils_of,
    record_scene,
    seconds_by_function,
)

WITH_GIL = [python for python in SUPPORTED if not python.is_free_threaded]
FREE_THREADED = [python for python in SUPPORTED if python.is_free_threaded]

# Each with the first release that has it.
JAVA_OPTIONS = {
    "-XX:+UseG1GC": 8,
    "-XX:+UseParallelGC -XX:-UseCompressedOops": 8,
    "-XX:+UnlockExperimentalVMOptions -XX:+UseZGC": 11,
    "-XX:+UseShenandoahGC": 17,
    "-XX:+UseCompactObjectHeaders": 25,
}


@pytest.mark.parametrize("python", WITH_GIL, ids=str)
def test_the_gil(tickprof, workdir, python):
    check_busy_threads(tickprof, record_scene(tickprof, python, workdir, "busy"))


@pytest.mark.parametrize("python", SUPPORTED, ids=str)
def test_pythons_own_locks(tickprof, workdir, python):
    check_python_locks(tickprof, record_scene(tickprof, python, workdir, "locks"))


@pytest.mark.parametrize("python", FREE_THREADED, ids=str)
def test_a_free_threaded_build_has_no_gil(tickprof, workdir, python):
    profile = record_scene(tickprof, python, workdir, "busy")

    assert "gil" not in findings_of(tickprof, profile)
    assert all(gil["wait_seconds"] < 0.05 for gil in gils_of(contended_rows(tickprof, profile)))


@pytest.mark.parametrize("python", [python for python in WITH_GIL if python.minor >= 14], ids=str)
def test_each_interpreter_has_its_own_gil(tickprof, workdir, python):
    rows = contended_rows(tickprof, record_scene(tickprof, python, workdir, "interpreters"))

    assert sum(seconds_by_function(rows, gil, "holder")["work"] > 0 for gil in gils_of(rows)) == 2


def test_an_embedded_interpreter_beside_conditions_like_its_own(tickprof, program, workdir):
    host = program("threading/python_host.c", *static_flags(SYSTEM))

    profile = tickprof.record(host, copy_scenes(workdir), "busy", flags=THREADING).profile

    check_busy_threads(tickprof, profile)


def static_flags(python):
    (archive,) = Path("/usr/lib").glob(f"python3.{python.minor}/config-*/libpython3.{python.minor}.a")
    return [archive, "-no-pie", "-rdynamic", "-lm", "-lz", "-lexpat"]


@pytest.mark.parametrize(
    "jdk, options",
    [
        pytest.param(jdk, options, id=f"{version_of(jdk)}{options}")
        for jdk in JDKS
        for options, first in JAVA_OPTIONS.items()
        if version_of(jdk) >= first
    ],
)
def test_java_locks(tickprof, pytestconfig, jdk, options):
    classes = compile_classes(pytestconfig.programs_folder)

    check_java_locks(tickprof, jdk / "bin/java", *options.split(), "-Xmx64m", "-cp", classes)
