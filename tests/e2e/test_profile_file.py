"""The profile's file under races, kills and power cuts, and on file systems that lack features."""

import itertools
import os
import re
import signal
import time

import pytest

from accuracy import about
from file_systems import FILE_SYSTEMS, file_system, names_in
from harness import wait_until

AWAIT_GO = "until [ -e go ]; do sleep 0.01; done"


def record_and_kill(tickprof, name, env):
    record = tickprof.start("record", "-o", name, "sh", "-c", "echo old; exec sleep 60", env=env)
    wait_until(lambda: record.output()[0], "the program to start")
    wait_until(lambda: tickprof.data("report", "processes", name, env=env)["rows"], "a commit")
    os.killpg(record.pid, signal.SIGKILL)
    record.wait(status=-signal.SIGKILL)


@pytest.mark.parametrize("system", ["local", "nothing"])
@pytest.mark.parametrize("before", ["none", "none, without --force", "finished", "killed"])
def test_one_of_racing_runs_wins(tickprof, program, workdir, system, before):
    env = file_system(program, system)
    if before == "finished":
        tickprof.run("record", "-o", "run.db", "true", env=env)
    if before == "killed":
        record_and_kill(tickprof, "run.db", env)
    flags = ["-o", "run.db", *["--force"] * ("without" not in before), "sh", "-c"]

    runs = [tickprof.start("record", *flags, f"echo job{n}; {AWAIT_GO}", env=env) for n in range(5)]
    wait_until(lambda: all(run.output()[0] or not run.is_running() for run in runs), "the race")
    (workdir / "go").touch()

    winner, *losers = sorted((run.wait(status=None) for run in runs), key=lambda result: result.status)
    assert winner.status == 0 and re.search(f"Command: .*{winner.stdout.strip()}", winner.stderr)
    assert winner.stdout.strip() in tickprof.profile("run.db").value("SELECT command FROM runs")
    for loser in losers:
        assert (loser.status, loser.stdout) == (125, "")
        assert re.search("another tickprof is recording|already exists", loser.stderr)
    assert names_in(workdir) == ["go", "run.db"]


@pytest.mark.parametrize("system", ["local", "nothing"])
@pytest.mark.parametrize("rank", [{}, {"PMI_RANK": "0", "PMI_SIZE": "2"}], ids=["plain", "rank"])
def test_racing_runs_get_default_names_of_their_own(tickprof, program, workdir, system, rank):
    runs = [tickprof.start("record", "echo", n, env=file_system(program, system) | rank) for n in range(5)]

    for number, run in enumerate(runs):
        name = re.search(r"Profile: +(.*)", run.wait().stderr)[1]
        assert tickprof.profile(name).value("SELECT command FROM runs") == f"echo {number}"
    assert len(names_in(workdir)) == 5


@pytest.mark.parametrize("system", ["local", "nothing"])
def test_racing_merges(tickprof, program, workdir, system):
    tickprof.run("record", "-o", "a.db", "true")
    env = file_system(program, system)

    merges = [tickprof.start("merge", "-o", "all.db", *["a.db"] * count, env=env) for count in range(20, 24)]

    (winner,) = [result for result in (merge.wait(status=None) for merge in merges) if result.status == 0]
    assert f"merged {tickprof.profile('all.db').value('SELECT count(*) FROM runs')} runs" in winner.stderr
    assert names_in(workdir) == ["a.db", "all.db"]


def test_a_run_that_outlives_its_replaced_profile_prints_its_own_summary(tickprof):
    script = f"{tickprof.path} control stop; {tickprof.path} record -q --force -o run.db true"
    result = tickprof.run("record", "-o", "run.db", "sh", "-ec", script)

    assert "Command:    sh -ec" in result.stderr and "run.saved.db" in result.stderr
    assert tickprof.profile("run.db").value("SELECT command FROM runs") == "true"


def test_another_hosts_lock_file_holds_until_it_is_stale(tickprof, program, workdir):
    env = file_system(program, "no locks")
    record_and_kill(tickprof, "run.db", env)
    (lock_file,) = workdir.glob(".tickprof-*")
    owner = lock_file.read_bytes()
    lock_file.write_bytes(owner[:8] + b"far away" + owner[16:])

    command = "record", "--force", "-o", "run.db", "true"
    assert "another tickprof" in tickprof.run(*command, env=env, status=125).stderr
    os.utime(lock_file, (0, time.time() - 60))
    tickprof.run(*command, env=env)
    assert names_in(workdir) == ["run.db"]


@pytest.mark.parametrize("system", ["local", "nothing"])
@pytest.mark.parametrize("replaces", [False, True])
def test_a_kill_at_any_step_leaves_a_readable_profile(tickprof, shell, program, workdir, system, replaces):
    env = file_system(program, system)
    if replaces:
        record_and_kill(tickprof, "old.db", env)
    for step in itertools.count(1):
        shell.run("sh", "-c", "rm -f run.db*; for end in '' -wal; do cp old.db$end run.db$end; done; true")
        killer = env | {"FS_KILL_AT": str(step)}
        status = tickprof.run("record", "--force", "-o", "run.db", "true", env=killer, status=None).status
        if replaces or (workdir / "run.db").exists():
            is_new = "Command:    true" in tickprof.run("report", "run.db", env=env).stdout
            assert is_new or tickprof.data("report", "processes", "run.db", env=env)["rows"]
        if status == 0:
            break
    assert step > 4


def test_a_kill_by_the_programs_first_act(tickprof):
    tickprof.run("record", "-o", "run.db", "sh", "-c", "kill -9 $PPID", status=-signal.SIGKILL)

    assert re.search("Command: .*kill -9(.|\n)*cut short", tickprof.run("report", "run.db").stdout)
    for view in "hotspots", "processes", "threads", "top-down":
        tickprof.run("report", view, "run.db")
    for kind in "folded", "html", "trace":
        tickprof.run("export", "--format", kind, "-o", "exported", "run.db")


def test_force_brings_the_old_profile_back_when_exec_fails(tickprof, workdir):
    tickprof.run("record", "-o", "run.db", "true")
    old = workdir / "run.db"
    old.chmod(0o640)
    before = old.read_bytes(), old.stat().st_mode, old.stat().st_mtime_ns
    (workdir / "script").write_text("#!/no/such/interpreter\n")
    (workdir / "script").chmod(0o755)

    tickprof.run("record", "--force", "-o", "run.db", "./script", status=127)

    assert (old.read_bytes(), old.stat().st_mode, old.stat().st_mtime_ns) == before
    assert names_in(workdir) == ["run.db", "script"]


@pytest.mark.parametrize(
    "command",
    [
        "record -o new.db true",
        "record --force -o run.db true",
        "merge -o new.db run.db",
        "merge --force -o run.db other.db",
        "symbolize run.db --search-dir build",
    ],
)
def test_a_finished_profile_is_synced(tickprof, shell, program, workdir, command):
    shell.run("sh", "-ec", f"mkdir build; cp {program('burn.c')} build/burn; strip -o burn build/burn")
    tickprof.run("record", "-o", "run.db", "./burn", 50)
    shell.run("cp", "run.db", "other.db")

    tickprof.run(*command.split(), env=file_system(program, FS_LOG=workdir / "log"))

    calls = (workdir / "log").read_text().splitlines()
    path = workdir / ("new.db" if "new.db" in command else "run.db")
    assert calls[-3:] == [f"rename {path}", f"sync {path}", f"sync {workdir}"]
    assert path.name == "new.db" or calls[-4].startswith(f"sync {workdir}/.tickprof-")


@pytest.mark.parametrize("system", [name for name in FILE_SYSTEMS if name != "local"])
def test_recording_and_reading_on_a_lesser_file_system(tickprof, shell, program, workdir, system):
    shell.run("sh", "-ec", f"mkdir build tmp; cp {program('burn.c')} build/burn; strip -o burn build/burn")
    env = file_system(program, system) | {"TMPDIR": str(workdir / "tmp")}
    record = tickprof.start("record", "-o", "run.db", "sh", "-c", f"./burn 100; {AWAIT_GO}", env=env)

    def read(name):
        tickprof.run("export", "--format", "folded", name, env=env)
        tickprof.run("diff", name, name, env=env)
        tickprof.run("merge", "--force", "-o", "all.db", name, env=env)
        return tickprof.run("report", name, env=env).stdout

    assert tickprof.run("control", "status", env=env).stdout.startswith("running: run.db")
    wait_until(lambda: record.output()[0], "the program's work")
    wait_until(lambda: "burn" in tickprof.run("report", "hotspots", "run.db", env=env).stdout, "samples")
    assert "still being recorded" in read("run.db")
    assert "still being recorded" in tickprof.run("symbolize", "run.db", env=env, status=125).stderr
    tickprof.run("control", "stop", env=env)
    assert "State:" not in read("run.db")
    tickprof.run("symbolize", "run.db", "--search-dir", "build", env=env)
    (workdir / "go").touch()
    assert "Profile:    run.db" in record.wait().stderr
    profile = tickprof.profile("run.db")
    assert profile.seconds("inner") == about(0.1, profile)
    assert names_in(workdir) == ["all.db", "build", "burn", "go", "run.db", "tmp"]
    assert names_in(workdir / "tmp") == []

    record_and_kill(tickprof, "killed.db", env)
    assert "cut short" in read("killed.db")


@pytest.mark.parametrize("writer, reader", [("nothing", "nothing"), ("local", "no maps")])
def test_reading_a_growing_profile_without_sharing_it(tickprof, program, writer, reader):
    command = program("staged.c"), "varied1000"
    record = tickprof.start("record", "-o", "run.db", *command, env=file_system(program, writer))
    tickprof.run("control", "status", "run.db")

    seconds = []
    while record.is_running():
        summary = tickprof.data("report", "run.db", env=file_system(program, reader))
        seconds.append(summary["selected_seconds"])

    record.wait()
    assert max(seconds) > 0.3
