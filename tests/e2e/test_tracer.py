"""The ptrace sampler, on programs that it starts and on those that it attaches to."""

import ctypes
import os
import re
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest
from accuracy import whole_share
from compiler import PROGRAMS
from harness import IS_ROOT, NO_LEAK_CHECK, PLAIN_ID, wait_until

YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
YAMA_SCOPE = int(YAMA.read_text()) if YAMA.exists() else 0
pytestmark = pytest.mark.skipif(YAMA_SCOPE > 1, reason="Yama forbids ptrace")
PR_SET_PTRACER = 0x59616D61


def allow_tracers():
    ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_long(-1), 0, 0, 0)


@pytest.fixture
def target(shell):
    return lambda *command, **options: shell.start(*command, preexec_fn=allow_tracers, **options)


def cpu_seconds(pid):
    return time.clock_gettime((~pid << 3) | 2)


def statuses(pid, field):
    return {
        re.search(rf"{field}:\s+(\w+)", path.read_text())[1]
        for path in Path(f"/proc/{pid}/task").glob("*/status")
    }


def attach(tickprof, pid, seconds):
    """Checks the total against the kernel's clock between a pause and a resume of the process."""
    os.kill(pid, signal.SIGSTOP)
    runner = tickprof.start("record", "-o", "attached.db", "--target-pid", pid)
    wait_until(lambda: tickprof.run("control", "status", status=None).status == 0, "the recording")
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


@pytest.mark.heavy
def test_a_go_program(tickprof, target, shell, workdir):
    (workdir / "busy.go").write_bytes((PROGRAMS / "busy.go").read_bytes())
    shell.run("go", "build", "busy.go", env={"CGO_ENABLED": "0"})
    process = target("./busy")
    wait_until(lambda: process.output()[0], "its start")
    profile = attach(tickprof, process.pid, 1.5)
    assert (
        profile.seconds("runtime.goexit.abi0", "main.outer", "main.inner")
        + profile.seconds("runtime.goexit", "main.outer", "main.inner")
        > 0.9 * profile.seconds()
    )


class RedisClient(threading.Thread):
    """Keeps a server busy, and checks each answer."""

    def __init__(self, port):
        super().__init__(daemon=True)
        self.connection = socket.create_connection(("127.0.0.1", port))
        self.count, self.error, self.is_wanted = 0, None, True
        self.start()

    def run(self):
        answers = self.connection.makefile("rb")
        try:
            while self.is_wanted:
                self.connection.sendall(b"INCR counter\r\n" * 500)
                for _ in range(500):
                    self.count += 1
                    assert answers.readline() == b":%d\r\n" % self.count
        except Exception as error:
            self.error = error


@pytest.mark.heavy
@pytest.mark.slow
def test_a_live_redis_server(tickprof, target, workdir):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (workdir / "redis-server").symlink_to(
        "/usr/bin/redis-check-rdb"
    )  # The one binary, in Debian's redis-tools.
    server = target("./redis-server", "--port", port, "--bind", "127.0.0.1", "--save", "")
    wait_until(lambda: b"Ready to accept" in server.output()[0], "the server")
    client = RedisClient(port)

    profile = attach(tickprof, server.pid, 1.5)
    assert profile.seconds("aeMain") > 0.9 * profile.seconds() and "incrDecrCommand" in profile.functions
    for _ in range(100):
        tickprof.run(
            "record", "-q", "--force", "-o", "again.db", "--target-pid", server.pid, "--duration", 0.02
        )
    client.is_wanted = False
    client.join()
    assert client.error is None and client.count > 0 and server.is_running()


@pytest.mark.heavy
def test_no_call_is_interrupted_and_no_signal_lost(tickprof, program):
    result = tickprof.record(program("waiter.c"), 3, flags=["--sampler", "ptrace"])
    assert result.stdout == "ok\n" and result.profile.seconds("compute_and_wait") > 0.2


@pytest.mark.heavy
def test_a_thread_that_waits_for_a_cpu_is_not_charged_to_its_sleep(tickprof, shell, program):
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    shell.start(*one_cpu, program("burn.c"), 60000)
    # A batch thread does not take the CPU from another when it wakes.
    command = [*one_cpu, "chrt", "--batch", 0, program("bursts.c")]
    profile = tickprof.record(*command, flags=["--sampler", "ptrace"]).profile
    assert (
        profile.seconds("work") > 0.7 * profile.seconds()
        and profile.seconds("rest") < 0.03 * profile.seconds()
    )


def test_sigkill_never_leaves_the_target_stopped(tickprof, target, program):
    process = target(program("burn.c"), 60000)
    for attempt in range(10):
        runner = tickprof.start("record", "--target-pid", process.pid)
        # The second half are killed while they hold the thread.
        wait_until(lambda: list(tickprof.shell.folder.glob(f"tickprof-{attempt:03}.db-wal")), "the recording")
        deadline = time.monotonic() + 2
        while attempt >= 5 and statuses(process.pid, "TracerPid") == {"0"} and time.monotonic() < deadline:
            continue
        os.kill(runner.pid, signal.SIGKILL)
        runner.wait(status=-signal.SIGKILL)
        wait_until(lambda: statuses(process.pid, "State") == {"R"}, "the target to run", timeout=5)
        assert statuses(process.pid, "TracerPid") == {"0"}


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


@pytest.mark.parametrize("compiler, flags", [("cc", ["-static"]), ("musl-gcc", [])])
def test_a_program_without_the_preload_is_traced_by_itself(tickprof, program, compiler, flags):
    result = tickprof.record(program("burn.c", *flags, compiler=compiler), 500, 3, status=3)
    assert result.stdout == "burned\n" and "so it is sampled with ptrace" in result.stderr
    assert result.profile.sampled_seconds() == pytest.approx(0.5, rel=0.05)
    assert result.profile.seconds("main", "inner") > 0.4 and result.profile.processes()[0]["status"] == 3


def test_short_children_are_not_lost_from_the_total(tickprof, program):
    script = f"for i in $(seq 100); do {program('burn.c')} 2; done >/dev/null; exec {program('burn.c')} 200"
    profile = tickprof.record("sh", "-c", script, flags=["--sampler", "ptrace"]).profile
    assert 0.4 <= profile.seconds() == pytest.approx(profile.value("SELECT cpu_ns / 1e9 FROM runs"), rel=0.03)
    assert profile.processes()[0]["name"] == "burn"


@pytest.mark.parametrize("thread, count", [("main", 30), ("other", 20)])
def test_an_exec_among_busy_threads(tickprof, program, thread, count):
    flags = ["--sampler", "ptrace"]
    profile = tickprof.record(program("exec_threads.c"), thread, count, flags=flags).profile
    assert profile.seconds("after") > 0.15


def test_a_new_fork_is_left_alone_since_a_traced_exec_gains_no_privilege(tickprof, program):
    profile = tickprof.record(program("young_forks.c"), flags=["--sampler", "ptrace"]).profile
    assert "briefly" not in profile.functions and profile.seconds("at_length") > 0.15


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


def test_threading_says_that_it_saw_no_locks_of_a_static_program(tickprof, program):
    flags = ["--collect", "threading"]

    profile = tickprof.record(program("burn.c", "-static"), 20, flags=flags, env=NO_LEAK_CHECK).profile

    assert "Locks:      not observed" in profile.report("summary")
    assert "metrics_not_sampled" in profile.column("SELECT name FROM notes")
