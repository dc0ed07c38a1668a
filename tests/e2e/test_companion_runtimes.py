"""Rust's and Go's runtimes, which have their own signal handlers and stacks, behave as without tickprof."""

import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from accuracy import whole_share
from compiler import PROGRAMS

pytestmark = pytest.mark.heavy

RUST_PANIC_STATUS = 101


def without_thread_ids(text):
    return re.sub(r"' \(\d+\)", "'", text)


def test_rust_threads_panics_and_children(tickprof, shell, program):
    built, options = program("companion.rs"), {"status": RUST_PANIC_STATUS, "env": {"RUST_BACKTRACE": "1"}}
    native = shell.run(built, **options)

    result = tickprof.record(built, flags=["-q"], **options)

    profile = result.profile
    assert result.stdout == native.stdout
    assert "stack backtrace" in native.stderr
    assert without_thread_ids(result.stderr) == without_thread_ids(native.stderr)
    workers_ns = profile.value("SELECT total(cpu_ns) FROM threads WHERE name IN ('first', 'second')")
    assert profile.seconds("companion::compute") > 0.8 * workers_ns / 1e9 > 0
    assert whole_share(profile) >= 0.95
    assert 3 in [process["status"] for process in profile.processes()]


@pytest.mark.parametrize("where, thread", [("overflow-main", "main"), ("overflow-thread", "deep")])
def test_rust_still_explains_a_stack_overflow(tickprof, shell, program, where, thread):
    native = shell.run(program("companion.rs"), where, status=-signal.SIGABRT)

    result = tickprof.record(program("companion.rs"), where, flags=["-q"], status=128 + signal.SIGABRT)

    assert f"thread '{thread}' has overflowed its stack" in without_thread_ids(result.stderr)
    assert without_thread_ids(result.stderr) == without_thread_ids(native.stderr)
    assert result.profile.column("SELECT signal FROM crashes") == [signal.SIGABRT]


def go(*arguments):
    env = os.environ | {"CGO_ENABLED": "1", "GOTOOLCHAIN": "local"}
    return subprocess.run(["go", *arguments], env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def cgo_program(pytestconfig):
    folder = Path(tempfile.mkdtemp(prefix="go-", dir=pytestconfig.shared_folder))
    folder.chmod(0o755)
    go("build", "-o", folder / "companion", PROGRAMS / "companion.go")
    return folder / "companion"


def assert_shows_go_and_c(profile):
    in_go, in_c = profile.seconds("main.worker", "main.computeInGo"), profile.seconds("compute_in_c")
    assert min(in_go, in_c) > 0.05 * profile.seconds()
    assert in_go + in_c > 0.7 * profile.seconds()
    assert whole_share(profile) >= 0.95


def test_cgo_with_goroutines_a_fault_and_a_child(tickprof, shell, cgo_program):
    native = shell.run(cgo_program)

    result = tickprof.record(cgo_program, flags=["-q"])

    assert "nil pointer dereference" in native.stdout and "exit status 3" in native.stdout
    assert (result.stdout, result.stderr) == (native.stdout, native.stderr)
    assert_shows_go_and_c(result.profile)


def test_cgo_keeps_its_own_cpu_profile(tickprof, workdir, cgo_program):
    profile = tickprof.record(cgo_program, "own.pprof").profile

    assert_shows_go_and_c(profile)
    assert profile.self_seconds("main.computeInGo") > 0.9 * profile.seconds("main.computeInGo")
    own = workdir / "own.pprof"
    assert own.exists()  # pprof takes any other name for a URL.
    top = go("tool", "pprof", "-top", "-unit=ms", "-symbolize=none", own)
    own_seconds = float(re.search(r"([\d.]+)ms .* main\.computeInGo$", top, re.MULTILINE)[1]) / 1000
    # Had Go counted tickprof's signals too, it would show 3.5 times as much.
    assert own_seconds == pytest.approx(profile.seconds("main.computeInGo"), rel=0.5)


def test_go_as_a_library_of_a_program_with_a_signal_stack(tickprof, workdir):
    go("build", "-buildmode=c-shared", "-o", workdir / "work.so", PROGRAMS / "companion_library.go")
    script = "import ctypes; print(ctypes.CDLL('./work.so').Work())"

    result = tickprof.record("python3", "-X", "faulthandler", "-c", script, flags=["-q"])

    assert (result.stdout, result.stderr) == ("1\n", "")
    assert result.profile.seconds("main.computeInGo") > 0
