"""Code that a program moves to other memory in place keeps its names, and code that replaces it gets none."""

import os
import re
import shutil
import signal

import pytest

from accuracy import about, whole_share
from harness import wait_until
from nodes import NODE
from targets import YAMA_SCOPE, cpu_seconds

SOAK = pytest.mark.soak
WAYS = ["writable", "mprotect", "munmap", "mremap", "memfd", "whole mremap", "whole memfd"]
pytestmark = pytest.mark.skipif(YAMA_SCOPE > 1, reason="Yama forbids ptrace")


def cases(*in_ci):
    """Each way with each kind of program. Those that are not named are for the soak."""
    return [
        pytest.param(kind, way.split(), id=f"{kind} {way}", marks=[] if f"{kind} {way}" in in_ci else SOAK)
        for kind in ("executable", "library", "static", "musl")
        for way in WAYS
    ]


@pytest.fixture
def moved(program, kind):
    if kind == "library":
        library = program("moved.c", "-shared", "-fPIC", "-Wl,-Bsymbolic", name="libmoved.so")
        return program("no_main.c", library)
    flags = [] if kind == "executable" else ["-static"]
    return program("moved.c", *flags, compiler="musl-gcc" if kind == "musl" else None)


def generated_seconds(profile):
    return sum(profile.self_seconds(name) for name in profile.functions if name.startswith("[anonymous code"))


def assert_named(tickprof, profile, seconds):
    assert profile.seconds("main", "outer", "inner") == seconds
    assert generated_seconds(profile) == 0 and whole_share(profile) > 0.9
    assert "moved.c:" in tickprof.run("report", "asm", "inner", profile.path).stdout


@pytest.mark.parametrize(
    "kind, way",
    cases(
        "executable writable",
        "executable munmap",
        "library whole memfd",
        "static mprotect",
        "static whole mremap",
    ),
)
def test_a_copy_keeps_its_names(tickprof, moved, way):
    profile = tickprof.record(moved, *way, 150).profile
    assert_named(tickprof, profile, about(0.15, profile))


@pytest.mark.parametrize("kind", ["executable", pytest.param("static", marks=SOAK)])
@pytest.mark.parametrize("then", ["fork", "undumpable", pytest.param("mremap", marks=SOAK)])
def test_a_copy_keeps_its_names_after(tickprof, moved, then):
    profile = tickprof.record(moved, "memfd", then, 150).profile
    assert_named(tickprof, profile, about(0.15, profile))


@pytest.mark.idle
@pytest.mark.parametrize("kind, way", cases("executable mprotect", "library mremap", "static whole mremap"))
def test_other_code_gets_no_old_name(tickprof, moved, way):
    profile = tickprof.record(moved, "other", *way, 150, "linger").profile
    assert profile.seconds("inner") == 0 and generated_seconds(profile) == about(0.15, profile)


@pytest.mark.idle
@pytest.mark.parametrize("kind", ["library"])
def test_other_code_gets_no_old_name_behind_hundreds_of_libraries(tickprof, program, moved, workdir):
    empty = program("no_main.c", "-shared", "-fPIC", name="libempty.so")
    libraries = [shutil.copy(empty, workdir / f"lib{number}.so") for number in range(300)]
    preload = "LD_PRELOAD=" + " ".join(map(str, libraries))

    profile = tickprof.record("env", preload, moved, "other", "mremap", 150, "linger").profile

    assert profile.seconds("inner") == 0 and generated_seconds(profile) == about(0.15, profile)


@pytest.mark.idle
@pytest.mark.parametrize("kind", ["executable"])
def test_a_copy_that_is_overwritten_loses_its_names(tickprof, moved):
    profile = tickprof.record(moved, "writable", 100, "linger", "overwrite", 200, "linger").profile
    assert profile.seconds("inner") == about(0.1, profile)
    assert generated_seconds(profile) == about(0.2, profile)


@pytest.mark.heavy
def test_a_copy_is_not_compared_with_the_next_program(tickprof, program, workdir):
    steps = ["mremap", "until-stop", 100, "exec", "other", "mremap", "until-stop", "linger"]
    record = tickprof.start("record", "-o", "run.db", "--", program("moved.c", "-no-pie"), *steps)
    wait_until(lambda: "inner" in tickprof.run("report", "hotspots", "run.db", status=None).stdout, "samples")

    os.kill(record.pid, signal.SIGSTOP)
    (workdir / "stop").touch()
    wait_until(lambda: record.output()[0].count(b"ready") == 2, "the exec")
    os.kill(record.pid, signal.SIGCONT)

    record.wait()
    assert generated_seconds(tickprof.profile("run.db")) == 0


def attach(tickprof, process):
    runner = tickprof.start("record", "-o", "attached.db", "--target-pid", process.pid)
    wait_until(lambda: tickprof.run("control", "status", status=None).status == 0, "the recording")
    before = cpu_seconds(process.pid)
    wait_until(lambda: cpu_seconds(process.pid) > before + 0.2, "some work")
    os.kill(runner.pid, signal.SIGINT)
    runner.wait()
    (tickprof.shell.folder / "stop").touch()
    process.wait(status=0)
    return tickprof.profile("attached.db")


@pytest.mark.parametrize(
    "kind, way", cases("executable whole memfd", "library mprotect", "static whole mremap")
)
def test_a_copy_from_before_an_attach(tickprof, target, moved, way):
    profile = attach(tickprof, target(moved, *way, "until-stop", is_ready=True))
    assert_named(tickprof, profile, about(profile.sampled_seconds(), profile))


@pytest.mark.parametrize("kind, way", cases("executable whole mremap"))
def test_other_code_from_before_an_attach(tickprof, target, moved, way):
    profile = attach(tickprof, target(moved, "other", *way, "until-stop", is_ready=True))
    assert profile.seconds("inner") == 0 and profile.sampled_seconds() > 0.1


NODE_SCRIPT = """
for (let round = 0; round < 40; round++) JSON.stringify({...Array(20000).fill("a")});
console.log(require("fs").readFileSync("/proc/self/maps", "utf8"))"""
PHP_SCRIPT = 'for ($i = 0; $i < 3000000; $i++) md5("a$i"); readfile("/proc/self/maps");'


@SOAK
@pytest.mark.parametrize(
    "command",
    [
        [NODE, "--use-largepages=on", "-e", NODE_SCRIPT],
        ["php", "-d", "opcache.enable_cli=1", "-d", "opcache.huge_code_pages=1", "-r", PHP_SCRIPT],
    ],
    ids=["node", "php"],
)
def test_real_programs(tickprof, command):
    path = re.escape(os.path.realpath(shutil.which(command[0])))
    for _ in range(20):  # At about half of its random addresses, PHP's text holds no whole huge page.
        result = tickprof.record(*command)
        if re.search(rf"{path}\n\S+ r-xp 0+ 00:00 0 *\n.*{path}\n", result.stdout):
            break
    else:
        pytest.skip("it did not move its text, for lack of huge pages")
    assert generated_seconds(result.profile) < 0.05 * result.profile.seconds()
    assert whole_share(result.profile) > 0.95
