"""`record --target-pid` gives right shares, and leaves its target as it was."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from accuracy import about, whole_share
from harness import IS_ROOT, NO_LEAK_CHECK, PLAIN_ID, wait_until
from targets import YAMA, YAMA_SCOPE, Client, attach_briefly, cpu_seconds, free_port, statuses

pytestmark = pytest.mark.skipif(YAMA_SCOPE > 1, reason="Yama forbids ptrace")
SOAK = pytest.mark.soak


def begin(tickprof, pid, **options):
    runner = tickprof.start("record", "--force", "-o", "attached.db", "--target-pid", pid, **options)
    wait_until(lambda: tickprof.run("control", "status", status=None, **options).status == 0, "the recording")
    return runner


def attach(tickprof, pid, seconds):
    """Checks the total against the kernel's clock between a pause and a resume of the process."""
    os.kill(pid, signal.SIGSTOP)
    runner = begin(tickprof, pid)
    before = cpu_seconds(pid)
    os.kill(pid, signal.SIGCONT)
    wait_until(lambda: cpu_seconds(pid) > before + seconds, "some work")
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: statuses(pid, "State") == {"T"}, "the stop")
    used = cpu_seconds(pid) - before
    os.kill(runner.pid, signal.SIGINT)
    runner.wait()
    assert statuses(pid, "State") == {"T"} and statuses(pid, "TracerPid") == {"0"}
    os.kill(pid, signal.SIGCONT)

    profile = tickprof.profile("attached.db")
    assert profile.sampled_seconds() == pytest.approx(used, rel=0.05) and whole_share(profile) > 0.99
    return profile


def test_a_static_program(tickprof, target, program):
    process = target(program("burn.c", "-static"), 60000)
    wait_until(lambda: cpu_seconds(process.pid) > 0.2, "time that must not count")
    profile = attach(tickprof, process.pid, 0.8)
    assert profile.seconds("main", "outer", "middle", "inner") > 0.95 * profile.seconds()


def test_calls_at_the_end_of_a_cache_line_leave_the_sampler_hidden(tickprof, target, program, workdir):
    process = target(program("odd_sites.c", "-static"), is_ready=True)

    assert attach(tickprof, process.pid, 0.8).seconds("main", "work") > 0.7

    (workdir / "stop").touch()
    process.wait(status=0)


@pytest.mark.heavy
def test_a_go_program(tickprof, target, program):
    profile = attach(tickprof, target(program("busy.go"), is_ready=True).pid, 1.5)
    assert (
        profile.seconds("runtime.goexit.abi0", "main.outer", "main.inner")
        + profile.seconds("runtime.goexit", "main.outer", "main.inner")
        > 0.9 * profile.seconds()
    )


@pytest.mark.heavy
def test_shares_on_a_crowded_cpu(tickprof, target, program):
    script = f"for _ in 1 2 3; do ({program('burn.c')} 60000 &); done; exec {program('syncer.c')}"
    process = target("taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c", script)
    wait_until(lambda: cpu_seconds(process.pid) > 0.02, "its start")

    tickprof.run("record", "-o", "a.db", "--target-pid", process.pid)

    profile, by_its_clock = tickprof.profile("a.db"), float(process.wait().stdout)
    spread = (by_its_clock * (1 - by_its_clock) / profile.value("SELECT count(*) FROM samples")) ** 0.5
    share = profile.seconds("compute") / profile.seconds()
    assert share == pytest.approx(by_its_clock, abs=0.05 + 4 * spread)


@pytest.mark.heavy
@pytest.mark.slow
def test_a_live_redis_server(tickprof, target, workdir):
    port = free_port()
    (workdir / "redis-server").symlink_to("/usr/bin/redis-check-rdb")  # The one binary of redis-tools.
    server = target("./redis-server", "--port", port, "--bind", "127.0.0.1", "--save", "")
    wait_until(lambda: b"Ready to accept" in server.output()[0], "the server")
    client = Client(port)

    profile = attach(tickprof, server.pid, 1.5)
    attach_briefly(tickprof, server.pid, 100)

    assert profile.seconds("aeMain") > 0.9 * profile.seconds() and "incrDecrCommand" in profile.functions
    client.is_wanted = False
    client.join()
    assert client.error is None and client.count > 0 and server.is_running()


@pytest.mark.heavy
@pytest.mark.slow
def test_a_live_go_server(tickprof, target, program):
    server = target(program("server.go"), is_ready=True)
    client = Client(int(server.output()[0]))

    attach_briefly(tickprof, server.pid, 100)

    client.is_wanted = False
    client.join()
    assert client.error is None and client.count > 0 and server.is_running()
    assert "main.serve" in attach_to_client(tickprof, server).functions


def attach_to_client(tickprof, server):
    client = Client(int(server.output()[0]))
    tickprof.run("record", "-o", "last.db", "--target-pid", server.pid, "--duration", 0.3)
    client.is_wanted = False
    return tickprof.profile("last.db")


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
@pytest.mark.parametrize("times", [25, pytest.param(1000, marks=SOAK)])
@pytest.mark.heavy
def test_no_write_to_a_pipe_is_cut_short(tickprof, target, program, workdir, flags, times):
    writer = target(program("pipe_writer.c", *flags), is_ready=True)

    attach_briefly(tickprof, writer.pid, times)

    (workdir / "stop").touch()
    writer.wait(status=0)


@pytest.mark.heavy
def test_no_call_is_interrupted_and_no_signal_lost(tickprof, target, program):
    waiter = target(program("waiter.c"), 2)
    wait_until(lambda: cpu_seconds(waiter.pid) > 0.02, "its start")

    while waiter.is_running():
        flags = ["-q", "--force", "-o", "again.db", "--duration", 0.02]
        result = tickprof.run("record", *flags, "--target-pid", waiter.pid, status=None)
        assert result.status == 0 or "has ended" in result.stderr, result.stderr

    assert waiter.wait().stdout == "ok\n"


@pytest.mark.skipif(not IS_ROOT, reason="needs a program that runs as another user")
@pytest.mark.parametrize("times", [25, pytest.param(500, marks=SOAK)])
@pytest.mark.heavy
def test_no_setuid_is_lost(tickprof, target, program, workdir, times):
    privileged = Path(shutil.copy(program("runs_setuid.c"), workdir / "privileged"))
    os.chown(privileged, PLAIN_ID - 1, -1)
    privileged.chmod(0o4755)
    starter = target(program("runs_setuid.c"), privileged, is_ready=True)

    attach_briefly(tickprof, starter.pid, times)

    (workdir / "stop").touch()
    starter.wait(status=0)


class Introspector:
    def __init__(self, target, path, activity, workdir):
        os.mkfifo(workdir / "questions", 0o644)
        self._questions = os.open(workdir / "questions", os.O_RDWR)
        self._process = target("sh", "-c", f"exec {path} {activity} <questions")
        self.pid = self._process.pid

    def close(self):
        os.close(self._questions)

    def state(self):
        """Its own view of each thread, and the kernel's of its timers, descriptors, tracer and code."""
        count = self._process.output()[0].count(b"\n")
        os.write(self._questions, b"?")
        wait_until(lambda: self._process.output()[0].count(b"\n") > count, "its answer")
        folder = Path(f"/proc/{self.pid}")
        code = re.findall(r"^(\w+)-(\w+) r-xp .* /", (folder / "maps").read_text(), flags=re.M)
        with open(folder / "mem", "rb", buffering=0) as memory:
            spans = [(int(start, 16), int(end, 16)) for start, end in code]
            texts = [hash(os.pread(memory.fileno(), end - start, start)) for start, end in spans]
        return {
            "own": self._process.output()[0].splitlines()[-1],
            "timers": (folder / "timers").read_text(),
            "descriptors": {path.name: path.readlink() for path in folder.glob("fd/*")},
            "tracers": statuses(self.pid, "TracerPid"),
            "code": texts,
        }


@pytest.fixture
def introspector(target, program, workdir, flags, activity):
    made = Introspector(target, program("introspector.c", *flags), activity, workdir)
    yield made
    made.close()


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
@pytest.mark.parametrize("activity", ["idle", "busy"])
def test_the_target_is_as_before_however_the_run_ends(tickprof, introspector):
    before = introspector.state()

    for ending in "stop", signal.SIGINT, signal.SIGKILL, "stop":
        runner = begin(tickprof, introspector.pid)
        assert introspector.state()["timers"] != before["timers"]
        if ending == "stop":
            tickprof.run("control", "stop")
        else:
            os.kill(runner.pid, ending)
        runner.wait(status=-ending if ending == signal.SIGKILL else 0)
        if ending == signal.SIGKILL:
            wait_until(lambda: introspector.state() == before, "the sampler to leave", timeout=5)
        assert introspector.state() == before


@pytest.mark.parametrize("flags", [[]], ids=["dynamic"])
@pytest.mark.parametrize("activity", ["idle", "busy"])
@pytest.mark.heavy
def test_attaching_again_does_not_grow_it(tickprof, introspector):
    introspector.state()
    attach_briefly(tickprof, introspector.pid, 3)
    size = statuses(introspector.pid, "VmSize")

    attach_briefly(tickprof, introspector.pid, 10)

    assert statuses(introspector.pid, "VmSize") == size


@pytest.mark.parametrize("flags", [[]], ids=["dynamic"])
@pytest.mark.parametrize("activity", ["idle", "busy"])
@pytest.mark.parametrize("times", [10, pytest.param(300, marks=SOAK)])
@pytest.mark.heavy
def test_sigkill_while_a_thread_is_held_leaves_the_target_whole(tickprof, introspector, times):
    before = introspector.state()
    for attempt in range(times):
        runner = tickprof.start("record", "--target-pid", introspector.pid)
        deadline = time.monotonic() + 0.2
        while statuses(introspector.pid, "TracerPid") == {"0"} and time.monotonic() < deadline:
            continue
        if attempt % 10:
            time.sleep(attempt % 10 / 1e4)
        os.kill(runner.pid, signal.SIGKILL)
        runner.wait(status=-signal.SIGKILL)
        wait_until(lambda: is_as_before(introspector.state(), before), "the sampler to leave", timeout=5)


def is_as_before(state, before):
    """A way back, which a runner that was killed has left in the padding behind the code, does no harm."""
    return state | {"code": None} == before | {"code": None}


def test_attach_follows_new_children_until_the_process_ends(tickprof, target, program, workdir):
    phases = program("phases.c")
    script = f"{phases} 300 0 0; : >ready; until [ -e go ]; do sleep 0.05; done; {phases} 0 400 0; exit 3"
    process = target("sh", "-c", script)
    wait_until((workdir / "ready").exists, "the first child")
    runner = tickprof.start("record", "-o", "a.db", "--target-pid", process.pid)
    wait_until(lambda: tickprof.run("control", "status", status=None).status == 0, "the recording")
    (workdir / "go").touch()
    process.wait(status=3)
    runner.wait(status=0)

    profile = tickprof.profile("a.db")
    assert "parse" not in profile.functions and profile.seconds("main", "solve") == pytest.approx(
        0.4, abs=0.04
    )
    assert profile.seconds() == pytest.approx(0.4, abs=0.08)
    assert "phases" in [row["name"] for row in profile.processes() if row["parent_id"] == 1]


def test_descendants_that_are_there_already_are_sampled(tickprof, target, program):
    burners = f"{program('burn.c', '-static')} 60000 & sh -c '{program('busy.go')}; true'; true"
    process = target("sh", "-c", burners, is_ready=True)

    tickprof.run("record", "-o", "a.db", "--target-pid", process.pid, "--duration", 0.6)

    profile = tickprof.profile("a.db")
    names = {row["id"]: row["name"] for row in profile.processes()}
    families = sorted((row["name"], names.get(row["parent_id"], "")) for row in profile.processes())
    assert families == [("burn", "sh"), ("busy", "sh"), ("sh", ""), ("sh", "sh")]
    assert profile.seconds("outer") > 0 < profile.seconds("main.outer")
    assert profile.sampled_seconds() == about(profile.seconds(), profile, stretches=3)


def test_a_filter_that_may_kill_keeps_the_target_untouched(tickprof, target, program):
    process = target(program("filtered.c"), "timer_create", is_ready=True)
    maps = Path(f"/proc/{process.pid}/maps").read_text()

    for as_root in {False, IS_ROOT}:
        result = tickprof.run("record", "--target-pid", process.pid, status=125, as_root=as_root)
        assert "has a seccomp filter that may kill it" in result.stderr

    assert process.is_running() and Path(f"/proc/{process.pid}/maps").read_text() == maps


def test_a_failure_half_way_leaves_the_target_whole(tickprof, target, program):
    """It has no descriptor to spare for the pool."""
    process = target("prlimit", "--nofile=3", program("burn.c", "-static"), 1000)
    wait_until(lambda: cpu_seconds(process.pid) > 0.02, "its start")

    result = tickprof.run("record", "--target-pid", process.pid, status=125)

    assert "no free descriptor" in result.stderr
    assert Path(f"/proc/{process.pid}/timers").read_text() == ""
    assert statuses(process.pid, "SigCgt") == {"0" * 16} and process.wait().stdout == "burned\n"


@pytest.mark.skipif(not IS_ROOT, reason="needs namespaces")
def test_a_process_in_a_container(tickprof, shell, program, workdir):
    (workdir / "root").mkdir()
    shutil.copy(program("burn.c", "-static"), workdir / "root")
    container = ["unshare", "--fork", "--pid", "--net", "--ipc", "--mount", "--root", "root"]
    outer = shell.start(*container, "/burn", 60000, as_root=True)
    children = Path(f"/proc/{outer.pid}/task/{outer.pid}/children")
    (pid,) = wait_until(lambda: children.read_text().split(), "its first process")
    wait_until(lambda: cpu_seconds(int(pid)) > 0.02, "its start")

    tickprof.run("record", "-o", "a.db", "--target-pid", pid, "--duration", 0.4, as_root=True)

    os.chown(workdir / "a.db", PLAIN_ID, PLAIN_ID)
    profile = tickprof.profile("a.db")
    assert profile.seconds("main", "inner") == about(profile.seconds(), profile) != 0
    assert Path(f"/proc/{pid}/timers").read_text() == ""


def test_seccomp_is_named(tickprof, shell, target, program, workdir):
    confined = [program("confine.c"), tickprof.path, "record"]
    for arguments in ["--target-pid", target("sleep", 60).pid], ["--sampler", "ptrace", "touch", "ran"]:
        assert "seccomp" in shell.run(*confined, *arguments, status=125, env=NO_LEAK_CHECK).stderr
    assert list(workdir.iterdir()) == []
    result = shell.run(*confined, program("burn.c", "-static"), 10, env=NO_LEAK_CHECK)
    assert result.stdout == "burned\n" and "needs ptrace: a seccomp filter" in result.stderr


def test_other_refusals_are_named(tickprof, target):
    def refusal(pid):
        return tickprof.run("record", "--target-pid", pid, status=125).stderr

    ended = target("true")
    ended.wait()
    assert "no such process" in refusal(ended.pid)
    hidden = target(
        "python3",
        "-c",
        "import ctypes, time; ctypes.CDLL(None).prctl(4, 0); print(flush=True); time.sleep(60)",
    )
    wait_until(lambda: hidden.output()[0], "its start")
    assert "undumpable" in refusal(hidden.pid)
    debugger = target("gdb", "-batch", "-ex", "run", "--args", "sh", "-c", "echo pid=$$; sleep 60")
    debugged = wait_until(lambda: re.search(rb"pid=(\d+)\n", debugger.output()[0]), "gdb")[1].decode()
    assert f"already traced by pid {debugger.pid} (gdb)" in refusal(debugged)
    if IS_ROOT:
        assert "another user (uid 0)" in refusal(target("sleep", 60, as_root=True).pid)


@pytest.mark.skipif(not IS_ROOT, reason="needs a mount namespace")
def test_yama_is_named(tickprof, shell, target):
    """A stand-in for the setting, and a refusal that the kernel makes because of a different group."""
    sleeper = subprocess.Popen(["sleep", "60"], user=PLAIN_ID, group=PLAIN_ID - 1)
    script = f"""mount -t tmpfs none {YAMA.parents[1]} && mkdir {YAMA.parent} && echo 1 >{YAMA} || exit 77
        setpriv --reuid {PLAIN_ID} --regid {PLAIN_ID} --clear-groups \\
            {tickprof.path} record --target-pid {sleeper.pid}"""
    result = shell.run("unshare", "--mount", "sh", "-c", script, as_root=True, status=None)
    sleeper.kill()
    sleeper.wait()
    if result.status != 125:
        pytest.skip("cannot mount here")
    assert "Yama" in result.stderr and "PR_SET_PTRACER" in result.stderr
