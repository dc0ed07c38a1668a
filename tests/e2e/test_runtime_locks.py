"""--collect threading: the GIL, and the locks of Python and Java. The soak has the other versions."""

import sqlite3
from contextlib import closing

import pytest

from jdks import JDKS, compile_classes
from pythons import SUPPORTED, SYSTEM
from runtime_locks import (
    check_busy_threads,
    check_java_locks,
    check_python_locks,
    contended_rows,
    findings_of,
    gils_of,
    record_scene,
    seconds_by_function,
)

NEWEST = max((python for python in SUPPORTED if not python.is_free_threaded), key=lambda python: python.minor)
system_and_newest = pytest.mark.parametrize("python", [SYSTEM, NEWEST], ids=str)


@pytest.fixture
def scene(tickprof, workdir):
    return lambda name, python=SYSTEM: record_scene(tickprof, python, workdir, name)


@system_and_newest
def test_busy_threads_contend_for_the_gil(tickprof, scene, python):
    check_busy_threads(tickprof, scene("busy", python))


@pytest.mark.heavy
def test_the_gil_is_held_by_what_runs_and_not_by_what_drops_it(tickprof, scene):
    rows = contended_rows(tickprof, scene("polite"))

    holders = seconds_by_function(rows, *gils_of(rows), "holder")
    assert holders["heavy"] > holders["rest"] and holders["heavy"] > 0.3 * holders["work_and_rest"]


def test_a_holder_that_blocks_is_charged_and_a_long_wait_is_one(tickprof, scene):
    profile = scene("blocking")

    rows = contended_rows(tickprof, profile)
    (gil,) = gils_of(rows)
    assert gil["longest_seconds"] > 0.3
    assert seconds_by_function(rows, gil, "holder")["keep"] > 0.3


@pytest.mark.heavy
def test_each_child_has_its_own_gil(tickprof, scene):
    rows = contended_rows(tickprof, scene("children"))

    busy = [gil for gil in gils_of(rows) if seconds_by_function(rows, gil, "holder")["work"]]
    assert len({gil["pid"] for gil in busy}) == len(busy) == 2


def test_threads_that_sleep_are_not_held_back_by_the_gil(tickprof, scene):
    assert "gil" not in findings_of(tickprof, scene("sleepers"))


@pytest.mark.heavy
@pytest.mark.parametrize("name, is_hinted", [("busy", True), ("relay", False)])
def test_a_plain_run_hints_at_the_gil_only_for_threads_of_one_process(tickprof, workdir, name, is_hinted):
    profile = record_scene(tickprof, SYSTEM, workdir, name, flags=[])
    # As on a quiet machine.
    with closing(sqlite3.connect(profile.path)) as database, database:
        database.execute("UPDATE runs SET elapsed_ns = cpu_ns")
        database.execute("UPDATE figures SET value = 0 WHERE name GLOB 'run_queue*' OR name GLOB 'thrott*'")
        database.execute("UPDATE figures SET value = 2 WHERE name IN ('cores_available', 'idle_cores')")

    summary = " ".join(tickprof.run("report", "summary", profile.path).stdout.split())
    assert "Serial" in summary and ("at the GIL" in summary) == is_hinted


@system_and_newest
def test_pythons_own_locks_are_not_the_gil(tickprof, scene, python):
    profile = scene("locks", python)

    check_python_locks(tickprof, profile)
    for frames in "all", "language":
        text = tickprof.run("report", "locks", profile.path, "--frames", frames).stdout
        assert "first used in locks.<locals>.want (" in text and "waited in locks.<locals>.want (" in text


@pytest.mark.heavy
def test_a_java_lock_is_one_row_with_its_holders(tickprof, pytestconfig):
    classes = compile_classes(pytestconfig.programs_folder)

    check_java_locks(tickprof, JDKS[0] / "bin/java", "-Xmn8m", "-cp", classes)
