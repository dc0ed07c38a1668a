"""Whatever happens to tickprof or its disk, the program runs on and the profile so far is readable."""

import os
import re
import resource
import signal
import time

import pytest

from accuracy import about
from harness import wait_until
from heaps import KEEP_ALL
from runner_files import socket_file


def notes(profile):
    return dict(profile.rows("SELECT name, count FROM notes"))


def await_output(record, text):
    wait_until(lambda: text.encode() in record.output()[0], f"the program to print {text}")


def test_killed_runner(tickprof, program, workdir):
    steps = ["early300", "await", "late50", "spawn2", "timers100"]
    record = tickprof.start("record", "-o", "run.db", "--", program("staged.c"), *steps)
    await_output(record, "early300")
    leftover = socket_file(record.pid)
    time.sleep(1)

    os.kill(record.pid, signal.SIGKILL)
    record.wait(status=-signal.SIGKILL)
    (workdir / "go").touch()

    await_output(record, "timers100")
    assert record.output() == [b"early300\nawait\nlate50\nspawn2\n0 armed\ntimers100\n", b""]
    profile = tickprof.profile("run.db")
    assert profile.seconds("main", "early") == about(0.3, profile)
    assert re.search("cut short(.|\n)*CPU time: +at least", profile.report("summary"))
    wait_until(lambda: not leftover.exists(), "the socket to be removed")


@pytest.mark.heavy
def test_runner_that_runs_out_of_memory_says_so(tickprof, shell, program):
    leaks = program("leaks/leaks.c")
    script = f"echo ready; until [ -e go ]; do sleep 0.05; done; {leaks} beside-churn 100000 exit; echo done"
    record = tickprof.start("record", "-o", "run.db", *KEEP_ALL, "--", "sh", "-c", script)
    await_output(record, "ready")

    shell.run("prlimit", "--pid", record.pid, "--data=1")
    shell.run("touch", "go")

    assert "tickprof: out of memory" in record.wait(status=125).stderr
    await_output(record, "done")
    assert "cut short" in tickprof.profile("run.db").report("summary")


def test_stopped_runner_stalls_nothing_and_counts_what_was_dropped(tickprof, program, workdir):
    steps = ["early50", "await", "spawn20", "bulky1000", "spawn3"]
    record = tickprof.start("record", "-o", "run.db", "--", program("staged.c"), *steps)
    await_output(record, "early50")

    os.kill(record.pid, signal.SIGSTOP)
    (workdir / "go").touch()
    await_output(record, "spawn3")
    os.kill(record.pid, signal.SIGCONT)

    assert "dropped" in record.wait().stderr
    profile = tickprof.profile("run.db")
    assert 0 < notes(profile)["samples_dropped"] * profile.interval < profile.seconds("[unsampled]") + 0.05
    assert profile.seconds("bulky") + profile.seconds("[unsampled]") == about(1, profile)
    assert [process["name"] for process in profile.processes()].count("true") == 23


def test_crash_is_kept_when_samples_have_filled_the_pool(tickprof, program, workdir):
    script = f"{program('staged.c')} early50 await doomed1000; echo status $?"
    record = tickprof.start("record", "-o", "run.db", "--", "sh", "-c", script)
    await_output(record, "early50")

    os.kill(record.pid, signal.SIGSTOP)
    (workdir / "go").touch()
    await_output(record, f"status {128 + signal.SIGABRT}")
    os.kill(record.pid, signal.SIGCONT)

    summary = record.wait().stderr
    assert notes(tickprof.profile("run.db"))["samples_dropped"] > 0
    assert re.search(r"Crash of staged .* SIGABRT(.|\n)*#\d+ +\S*abort .*\n +#\d+ +doomed", summary)


def check_early_end(result, profile, cause):
    assert result.stdout == "varied1200\nspawn2\n"
    assert len(re.findall(f"collection has ended, and the program runs on: .*{cause}", result.stderr)) == 1
    assert re.search(f"Collection ended after .*{cause}", " ".join(profile.report("summary").split()))
    assert profile.value("SELECT finished FROM runs") == 1
    assert profile.processes()[0]["state"] == "exited"
    assert profile.value("PRAGMA integrity_check") == "ok"
    assert [path.name for path in profile.path.parent.glob("*.db*")] == [profile.path.name]


def test_data_limit(tickprof, program):
    script = f"{program('staged.c')} varied1200 spawn2; true"
    result = tickprof.record("sh", "-c", script, flags=["--data-limit", "0.5"])

    profile = result.profile
    check_early_end(result, profile, "--data-limit of 0.5 MB")
    assert 0.4 < profile.path.stat().st_size / 2**20 < 1
    assert profile.seconds("wander") > 0.1
    assert profile.seconds() == about(1.2, profile, stretches=2)


@pytest.mark.parametrize("size", [150_000, 450_000])
def test_file_size_limit(tickprof, program, size):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    result = tickprof.record(program("staged.c"), "varied1200", "spawn2", preexec_fn=limit)

    check_early_end(result, result.profile, "File too large")
    assert "CPU time:   at least" in result.stderr


def test_children_are_followed_under_a_file_size_limit(tickprof, program):
    under = ["sh", "-c", 'ulimit -f 4000; exec "$@"', "sh"]
    profile = tickprof.record("sh", "-c", f"{program('burn.c')} 100; true", under=under).profile

    assert profile.seconds("inner") == about(0.1, profile)


@pytest.mark.parametrize("kilobytes", [900, 1200, 1600])
def test_full_disk(tickprof, shell, program, kilobytes):
    namespace = ["unshare", "--user", "--map-root-user", "--mount"]
    if shell.run(*namespace, "mount", "-t", "tmpfs", "disk", ".", status=None).status != 0:
        pytest.skip("this machine allows no user namespaces")
    script = f"""mkdir disk; mount -t tmpfs -o size={kilobytes}k disk disk
                 {tickprof.path} record -o disk/run.db -- {program("staged.c")} varied1200 spawn2
                 cp disk/* ."""

    result = shell.run(*namespace, "sh", "-ec", script)

    check_early_end(result, tickprof.profile("run.db"), "No space left")
    assert "CPU time:   at least" in result.stderr


@pytest.mark.parametrize("fill", ["random", "zeros", "ones"])
@pytest.mark.parametrize("milliseconds", [0, 200])
def test_scribbled_pool(tickprof, program, fill, milliseconds):
    result = tickprof.record(program("scribble.c"), fill, milliseconds)

    profile = result.profile
    assert result.stdout == "survived\n"
    assert notes(profile)["pool_damaged"] > 0
    assert "damaged" in result.stderr
    assert profile.seconds("before") == about(0.1, profile)
    assert profile.seconds("after") == about(0.2, profile)
    assert [process["name"] for process in profile.processes()] == ["scribble", "true"]
