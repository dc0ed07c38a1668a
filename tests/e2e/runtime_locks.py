"""Checks of the GIL and of runtimes' locks, which CI runs on a few versions and the soak on all."""

from collections import Counter

import pytest

from compiler import PROGRAMS

THREADING = ["--collect", "threading"]


def copy_scenes(folder):
    (folder / "gil.py").write_bytes((PROGRAMS / "threading/gil.py").read_bytes())
    return folder / "gil.py"


def record_scene(tickprof, python, folder, scene, flags=THREADING):
    return python.record(tickprof, python.path, copy_scenes(folder), scene, flags=flags).profile


def contended_rows(tickprof, profile):
    rows = tickprof.data("report", "locks", profile.path)["rows"]
    return [row for row in rows if row["kind"] == "runtime lock"]


def findings_of(tickprof, profile):
    return tickprof.data("report", "summary", profile.path)["findings"].split()


def gils_of(rows):
    return [row for row in rows if (row["role"], row["lock"]) == ("lock", "GIL")]


def seconds_by_function(rows, lock, role):
    """Each function, by the last part of its name, has the time of all stacks that hold it."""
    seconds = Counter()
    for row in rows:
        if (row["pid"], row["address"], row["role"]) == (lock["pid"], lock["address"], role):
            for function in {name.rsplit(".", 1)[-1] for name in row["stack"].split(";")}:
                seconds[function] += row["wait_seconds"]
    return seconds


def check_busy_threads(tickprof, profile):
    rows = contended_rows(tickprof, profile)
    (gil,) = gils_of(rows)
    assert gil is rows[0] and not gil["is_idle"]
    assert seconds_by_function(rows, gil, "waiter")["work"] > 0.5 * gil["wait_seconds"]
    assert seconds_by_function(rows, gil, "holder")["work"] > 0.3 * gil["wait_seconds"]
    findings = findings_of(tickprof, profile)
    assert "gil" in findings and "serial" not in findings


def check_python_locks(tickprof, profile):
    """A Lock and an RLock are a row each, and neither a queue nor a join is one."""
    rows = contended_rows(tickprof, profile)
    locks = [row for row in rows if row["role"] == "lock" and row["lock"] != "GIL"]
    waiters = [seconds_by_function(rows, lock, "waiter") for lock in locks]
    assert sum("want" in each for each in waiters) == sum("want_other" in each for each in waiters) == 1
    assert not any({"consume", "join"} & each.keys() for each in waiters)


def check_java_locks(tickprof, *command):
    profile = tickprof.record(*command, "Tills", flags=THREADING).profile

    rows = contended_rows(tickprof, profile)
    found = []
    # Two threads may also meet at the lock under which the JVM initialises a class, which is an array.
    for lock in (row for row in rows if row["role"] == "lock" and "monitor of [I" not in row["lock"]):
        waiters, holders = (seconds_by_function(rows, lock, role) for role in ("waiter", "holder"))
        assert waiters["awaitBell"] < 0.2 and "awaitLatch" not in waiters
        for user in {"useFirst", "useSecond", "useClass", "useOne", "useOther"} & waiters.keys():
            found.append((user, lock["lock"].split(",")[0]))
            assert holders[user] == pytest.approx(lock["wait_seconds"], rel=0.5)
    assert sorted(found) == [
        ("useClass", "monitor of class Tills"),
        ("useFirst", "monitor of Tills$Till"),
        ("useOne", "ReentrantLock"),
        ("useOther", "ReentrantLock"),
        ("useSecond", "monitor of Tills$Till"),
    ]
