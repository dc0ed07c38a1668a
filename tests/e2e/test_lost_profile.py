"""The command deletes, moves or overwrites the profile, and at the end the profile is whole all the same."""

import os
import re
import signal

import pytest

from accuracy import about
from file_systems import file_system, names_in
from harness import wait_until

AWAIT_GO = 'until [ -e "$HOME/go" ]; do sleep 0.01; done'


@pytest.fixture
def tree(shell, workdir):
    """The folder to work in. It has a folder `out`, and beside it lies the one for temporary files."""
    shell.run("mkdir", "-p", "tree/out", "tmp")
    shell.environment["TMPDIR"] = str(workdir / "tmp")
    return workdir / "tree"


def check_whole(tickprof, path):
    profile = tickprof.profile(path)
    assert profile.value("PRAGMA integrity_check") == "ok" and profile.value("SELECT finished FROM runs")
    # A virtual machine that stands still can make the work overshoot. The kernel's clocks then show that too.
    clocks = sum(process["cpu_ns"] for process in profile.processes() if process["name"] == "phases") / 1e9
    parse, solve = profile.seconds("parse"), profile.seconds("solve")
    assert min(parse, solve) == about(0.1, profile) and max(parse, solve) == about(clocks - 0.1, profile)
    assert profile.seconds() == about(profile.value("SELECT cpu_ns FROM runs") / 1e9, profile, 2)


def files_below(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


# What the command does, where the profile is then, and the files of the command's own.
ACTS = [
    ("rm out/run.db", "out/run.db", []),
    ("rm out/run.db-wal", "out/run.db", []),
    (": >out/run.db-wal", "out/run.db", []),
    ("find out -name '*-shm' -exec truncate -s0 {} +", "out/run.db", []),
    ("rm -r out", "out/run.db", []),
    ("rm -r out; sleep 0.6; mkdir out", "out/run.db", []),
    ("find out -type f -delete; sleep 0.6; rmdir out", "out/run.db", []),
    ("cd out; for _ in 1 2 3; do rm -f run.db*; sleep 0.5; done", "out/run.db", []),
    ("mv out/run.db kept.db", "kept.db", []),
    ("mv out old; mkdir out", "old/run.db", []),
    ("mv out old; sleep 0.6; rm -r old", "out/run.db", []),
    ("rm out/run.db; echo theirs >out/run.db", "out/run.saved.db", ["out/run.db"]),
    ("echo theirs >out/run.db", "out/run.saved.db", ["out/run.db"]),
    (
        "echo theirs | tee out/run.db >out/run.saved.db",
        "out/run.saved2.db",
        ["out/run.db", "out/run.saved.db"],
    ),
]


@pytest.mark.parametrize("act, path, theirs", ACTS, ids=[act[0] for act in ACTS])
@pytest.mark.parametrize("when, system", [("first", "local"), ("between", "nothing"), ("last", "local")])
def test_profile_outlives_its_files(tickprof, program, tree, act, path, theirs, when, system):
    steps = [f"{program('phases.c')} 100 0 0", f"{program('phases.c')} 0 100 0"]
    steps.insert(["first", "between", "last"].index(when), act)
    command = ["sh", "-ec", "; ".join(steps)]

    result = tickprof.run("record", "-o", "out/run.db", *command, cwd=tree, env=file_system(program, system))

    check_whole(tickprof, tree / path)
    assert tree / re.search(r"^Profile: +(.*)", result.stderr, re.MULTILINE)[1] == tree / path
    assert files_below(tree) == sorted([path, *theirs]) and names_in(tree.parent / "tmp") == []
    assert all((tree / name).read_text() == "theirs\n" for name in theirs)


@pytest.mark.parametrize("act", [": >run.db-shm", "echo theirs >run.db-shm"])
def test_the_logs_index_is_overwritten_after_a_checkpoint(tickprof, program, tree, act):
    phases = program("phases.c")
    await_checkpoint = "touch ../now; until [ run.db -nt ../now ]; do sleep 0.01; done; sleep 0.05"
    script = f"{phases} 100 0 0; {await_checkpoint}; {act}; sleep 0.6; {phases} 0 100 0"

    # SQLite would try such an index for ten seconds.
    result = tickprof.run("record", "-q", "-o", "run.db", "sh", "-c", script, cwd=tree, timeout=9)

    assert result.stderr == "" and files_below(tree) == ["run.db"]
    check_whole(tickprof, tree / "run.db")


def test_quiet_speaks_only_of_another_place(tickprof, tree):
    assert tickprof.run("record", "-q", "-o", "out/a.db", "rm", "-r", "out", cwd=tree).stderr == ""
    moved = tickprof.run("record", "-q", "-o", "b.db", "mv", "b.db", "c.db", cwd=tree)
    assert str(tree / "c.db") in moved.stderr


def test_the_working_directory_is_removed(tickprof, tree):
    result = tickprof.run("record", "rm", "-r", tree, cwd=tree)

    assert f"Profile:    {tree}/tickprof-000.db" in result.stderr
    assert names_in(tree) == ["tickprof-000.db"]


def test_a_file_takes_the_folders_place(tickprof, tree):
    result = tickprof.run("record", "-q", "-o", "out/run.db", "sh", "-c", "rm -r out; touch out", cwd=tree)

    (path,) = tree.parent.glob("tmp/*/run.db")
    assert str(path) in result.stderr and tickprof.profile(path).value("SELECT finished FROM runs")


def test_another_recording_takes_the_name(tickprof, tree):
    script = f"rm -f tickprof-000.db* .tickprof-*; {tickprof.path} record -q true"
    assert "tickprof-001.db" in tickprof.run("record", "-q", "sh", "-ec", script, cwd=tree).stderr

    assert tickprof.profile(tree / "tickprof-000.db").value("SELECT command FROM runs") == "true"
    assert "rm -f" in tickprof.profile(tree / "tickprof-001.db").value("SELECT command FROM runs")


def test_a_large_profile_is_overwritten(tickprof, program, tree):
    script = f"{program('staged.c')} varied1200; echo theirs >run.db"
    tickprof.run("record", "-o", "run.db", "sh", "-c", script, cwd=tree)

    profile = tickprof.profile(tree / "run.saved.db")
    assert profile.value("PRAGMA integrity_check") == "ok" and profile.seconds() == about(1.2, profile, 2)


@pytest.mark.parametrize("act, path", [("rm run.db", "run.db"), ("mv run.db kept.db", "kept.db")])
def test_loss_after_the_collection_has_ended(tickprof, program, tree, act, path):
    phases = program("phases.c")
    script = f"{phases} 100 0 0; {phases} 0 100 0; {tickprof.path} control stop; {act}"

    result = tickprof.run("record", "-o", "run.db", "sh", "-ec", script, cwd=tree)

    check_whole(tickprof, tree / path)
    assert re.search(f"Profile: .*{path}", result.stderr) and files_below(tree) == [path]


@pytest.mark.parametrize("act", ["rm run.db*", "cd ..; rm -r out"])
def test_kill_after_the_loss(tickprof, program, tree, act):
    script = f"{program('phases.c')} 100 0 0; {act}; {AWAIT_GO}"
    record = tickprof.start("record", "-o", "run.db", "sh", "-c", script, cwd=tree / "out")
    notice = re.compile(r"for now the profile is (.*)\n")
    path = wait_until(lambda: notice.search(record.output()[1].decode()), "a notice")[1]
    if act == "rm run.db*":  # The command works in that folder, so the profile returns there.
        wait_until(lambda: not os.path.exists(path), "the profile to return")
        path = tree / "out/run.db"

    os.kill(record.pid, signal.SIGKILL)
    record.wait(status=-signal.SIGKILL)

    assert "parse" in tickprof.run("report", "hotspots", path).stdout


def test_control_reaches_a_recording_without_its_file(tickprof, tree, workdir):
    record = tickprof.start("record", "-o", "out/run.db", "sh", "-c", f"rm -r out; {AWAIT_GO}", cwd=tree)
    wait_until(lambda: b"for now" in record.output()[1], "a notice")

    tickprof.run("control", "stop", "out/run.db", cwd=tree)

    assert tickprof.profile(tree / "out/run.db").value("SELECT finished FROM runs")
    (workdir / "go").touch()
    record.wait()
