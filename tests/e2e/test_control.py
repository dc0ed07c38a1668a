"""Pausing, resuming and ending a collection, by the clock and with `tickprof control`."""

import os
import signal
import time

import pytest
from accuracy import about
from file_systems import file_system
from harness import IS_ROOT, wait_until

SAMPLERS = ["preload", "ptrace"]


def tasks_of(tickprof, path, fields):
    return tickprof.rows("report", "tasks", path, fields=fields)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_window_by_the_clock(tickprof, program, sampler):
    phases, burn = program("phases.c"), program("burn.c")
    script = f"sleep 1.1 & {phases} 100 0 0; wait; sleep 1.6 & {phases} 0 200 0; wait; {burn} 100 7"
    flags = ["--sampler", sampler, "--resume-after", "1", "--duration=2.4s"]
    result = tickprof.record("sh", "-c", script, flags=flags, status=7)

    profile = result.profile
    assert result.stdout == "burned\n" and not {"parse", "inner"} & profile.functions
    summary = tickprof.data("report", profile.path)
    assert profile.seconds("solve") == about(0.2, profile) and summary["cpu_seconds"] == about(
        0.2, profile, 2
    )
    assert summary["selected_seconds"] == pytest.approx(summary["cpu_seconds"], abs=0.001)
    assert (summary["paused_seconds"], summary["elapsed_seconds"]) == pytest.approx((1, 2.4), abs=0.2)
    assert "its --duration was over" in result.stderr


@pytest.fixture
def server(tickprof, program, workdir):
    """server(*flags) records a shell whose child runs a phase for each name that is given to server.run."""

    class Server:
        def __call__(self, *flags):
            os.mkfifo(workdir / "orders", 0o666)
            (workdir / "orders").chmod(0o666)
            phases = program("phases.c")
            script = f"while read times; do {phases} $times; echo done; done <orders; exit 5"
            self.runner = tickprof.start("record", *flags, "sh", "-c", script)
            self.orders = open(workdir / "orders", "w", buffering=1)
            wait_until(lambda: tickprof.run("control", "status", status=None).status == 0, "the recording")
            return self

        def run(self, name):
            count = self.runner.output()[0].count(b"done")
            print(*(200 * (name == each) for each in ["parse", "solve", "print"]), file=self.orders)
            wait_until(lambda: self.runner.output()[0].count(b"done") > count, name)

        def end(self):
            self.orders.close()
            return self.runner.wait(status=5)

    return Server()


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_control_acts_on_the_whole_tree(tickprof, server, workdir, sampler):
    server("--start-paused", "--sampler", sampler, "-o", "run.db")
    assert tickprof.run("control", "status").stdout.startswith("paused: run.db")
    server.run("parse")
    tickprof.run("control", "resume", "run.db")
    tickprof.run("control", "mark", "warm")
    tickprof.run("control", "mark", "run.db")
    assert tickprof.run("control", "status").stdout.startswith("running")
    server.run("solve")
    wait_until(lambda: "solve" in tickprof.run("report", "hotspots", "run.db").stdout, "a live report")
    tickprof.run("control", "pause")
    server.run("print")
    tickprof.run("control", "stop")

    profile = tickprof.profile("run.db")
    assert server.runner.is_running() and sorted(path.name for path in workdir.iterdir()) == [
        "orders",
        "run.db",
    ]
    assert profile.value("SELECT finished FROM runs") and profile.value("SELECT count(*) FROM files")
    assert not {"parse", "print"} & profile.functions and profile.seconds() == about(0.2, profile, 2)
    assert sorted(tasks_of(tickprof, "run.db", "kind name count")) == [
        ("mark", "mark", 1),
        ("mark", "warm", 1),
        ("pause", "[paused]", 2),
    ]
    assert "is not being recorded" in tickprof.run("control", "resume", "run.db", status=125).stderr
    server.run("parse")
    assert "control stop" in server.end().stderr


def test_signals_still_reach_the_program_after_the_end(tickprof, server):
    server()
    tickprof.run("control", "stop")
    os.kill(server.runner.pid, signal.SIGTERM)
    server.runner.wait(status=128 + signal.SIGTERM)


@pytest.mark.parametrize("name", [[], ["run.db"]], ids=["found", "named"])
@pytest.mark.parametrize("has_older, delay_ms", [(False, 0), (True, 0), (True, 1300)])
def test_control_waits_for_a_recording_that_is_starting(tickprof, shell, program, name, has_older, delay_ms):
    flags = " ".join(["--force -o", *name]) if name else ""
    if has_older:
        tickprof.run("record", *flags.split(), "true")
    script = f"""FS_DELAY_MS={delay_ms} {tickprof.path} record --start-paused {flags} -- sleep 60 &
                 for order in resume status stop; do {tickprof.path} control $order {" ".join(name)}; done
                 kill $!; wait"""

    assert shell.run("sh", "-ec", script, env=file_system(program)).stdout.startswith("running")


def test_control_without_a_recording_fails_soon(tickprof, server):
    server()
    tickprof.run("control", "stop")
    start = time.monotonic()
    assert "nothing of yours" in tickprof.run("control", "resume", status=125).stderr
    assert time.monotonic() - start < 10
    server.end()


@pytest.mark.skipif(not IS_ROOT, reason="needs a second user")
def test_only_its_own_user_may_control(tickprof, server, shell, workdir):
    server("-o", "run.db")
    assert "another user's" in tickprof.run("control", "stop", "run.db", as_root=True, status=125).stderr
    # The runner checks too, whatever the caller does.
    caller = """if 1:
        import os, socket, struct
        file = os.stat("run.db")
        connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        connection.connect(f"\\0tickprof-control-{file.st_dev:x}-{file.st_ino:x}")
        connection.send(struct.pack("QQI136s", file.st_dev, file.st_ino, 4, b""))
        print(len(connection.recv(100)))"""
    assert [shell.run("python3", "-c", caller, as_root=root).stdout for root in (False, True)] == [
        "16\n",
        "0\n",
    ]
    server.end()


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("control", "pause, resume, mark, stop or status"),
        ("control pause", "nothing of yours is being recorded"),
        ("control pause missing.db", "cannot read missing.db"),
        ("control mark " + "x" * 200, "may have 135 bytes"),
        ("record --duration 0 true", "seconds above 0"),
        ("record --resume-after 2 --duration 1 true", "longer than --resume-after"),
        ("record --target-pid 1 true", "not both"),
        ("record --target-pid one", "one process id"),
        ("record --sampler perf true", "auto, preload or ptrace"),
    ],
)
def test_bad_usage(tickprof, workdir, arguments, message):
    assert message in tickprof.run(*arguments.split(), status=125).stderr
    assert list(workdir.iterdir()) == []
