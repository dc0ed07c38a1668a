"""Every program of a tree is sampled, whatever starts it. test_attach.py has `--target-pid`."""

import itertools
import os
import re
import shutil

import pytest

from accuracy import ON_ONE_CPU, YIELDING, about, whole_share
from compiler import WITH_CGO
from harness import IS_ROOT, NO_LEAK_CHECK
from profiles import INCOMPLETE
from targets import YAMA_SCOPE

pytestmark = pytest.mark.skipif(YAMA_SCOPE > 1, reason="Yama forbids ptrace")

PLACED = ["--sampler", "ptrace"]
LOADER = "/lib64/ld-linux-x86-64.so.2"
# The source, the compiler and its flags.
KINDS = {
    "glibc": ("relay.c", None),
    "static": ("relay.c", None, "-static"),
    "pie": ("relay.c", None, "-static-pie"),
    "musl": ("relay.c", "musl-gcc"),
    "smusl": ("relay.c", "musl-gcc", "-static"),
    "own": ("relay.c", None, "-Wl,--dynamic-linker=lib/ld.so,-rpath,lib"),
    "go": ("relay.go", None),
    "cgo": ("relay.go", None, WITH_CGO),
    "raw": ("relay.c", None, "-DPAST_LIBC"),
}


@pytest.fixture
def relays(program, shell, workdir):
    """Puts a relay of each kind into the working folder, under that name."""
    for name, (source, compiler, *flags) in KINDS.items():
        shutil.copy(program(source, *flags, compiler=compiler), workdir / name)
    (workdir / "lib").mkdir()
    shutil.copy(LOADER, workdir / "lib/ld.so")
    shutil.copy(re.search(r"=> (\S+libc.so.6)", shell.run("ldd", "glibc").stdout)[1], workdir / "lib")


def record(tickprof, *command, needs_scout, **options):
    if needs_scout:
        return tickprof.record(*YIELDING, *command, under=ON_ONE_CPU, **options)
    return tickprof.record(*command, **options)


def sampled_shares(profile):
    """For each process, oldest first."""
    sampled = """SELECT total(weight_ns) FROM samples JOIN threads ON threads.id = thread_id
                 JOIN programs ON programs.id = program_id WHERE process_id = ? AND kind != 2"""
    return [profile.value(sampled, row["id"]) / row["cpu_ns"] for row in profile.processes()]


@pytest.mark.heavy
@pytest.mark.parametrize("parent", KINDS)
def test_each_kind_starts_each_kind(tickprof, relays, parent):
    names = [name for child in KINDS for name in (parent, child)]
    lengths = list(itertools.islice(itertools.cycle([0, 80]), len(names)))
    command = [str(word) for name, ms in zip(names, lengths) for word in (f"./{name}", ms)]

    result = record(tickprof, *command, needs_scout=parent == "raw", status=len(names))

    rows = result.profile.processes()
    commands = [" ".join(command[start:]) for start in range(0, len(command), 2)]
    assert [(row["name"], row["parent_id"] or 0, row["status"], row["command"]) for row in rows] == [
        (name, index, len(names) - index, commands[index]) for index, name in enumerate(names)
    ]
    assert min(sampled_shares(result.profile)[1::2]) > 0.5 and "Not sampled" not in result.stderr
    assert result.profile.seconds("work") + result.profile.seconds("main.work") > 0.7 * sum(lengths) / 1000


@pytest.mark.heavy
@pytest.mark.parametrize(
    "parent, child",
    [("glibc", "go"), ("go", "static"), ("cgo", "musl"), ("raw", "glibc"), ("raw", "smusl"), ("pie", "own")],
)
def test_half_a_second_is_sampled_to_95_percent(tickprof, relays, parent, child):
    command = [f"./{parent}", 0, f"./{child}", 500]

    profile = record(tickprof, *command, needs_scout=parent == "raw", status=2).profile

    assert sampled_shares(profile)[1] >= 0.95 and whole_share(profile) > 0.95


@pytest.mark.heavy
@pytest.mark.slow
def test_go_build_is_sampled_to_80_percent(tickprof, workdir):
    (workdir / "empty.go").write_text("package main\nfunc main() {}\n")

    profile = tickprof.record("go", "build", "-a", "empty.go", env={"CGO_ENABLED": "0"}).profile

    assert {"go", "asm", "compile", "link"} <= {row["name"] for row in profile.processes()}
    assert {row["status"] for row in profile.processes()} == {0}
    assert profile.sampled_seconds() >= 0.8 * profile.value("SELECT cpu_ns / 1e9 FROM runs")
    # The collector works on the threads' own stacks, and Debian's compilers are stripped.
    assert profile.seconds(INCOMPLETE, "runtime.gcDrain") < 0.1 * profile.seconds("runtime.gcDrain")


def test_a_static_launcher_leaves_its_child_the_preload(tickprof, relays):
    flags = ["--collect", "threading"]

    result = tickprof.record("./static", 0, "/bin/sleep", 0.2, flags=flags, status=1, env=NO_LEAK_CHECK)

    waits = tickprof.run("report", "hotspots", "--metric", "wait", result.profile.path).stdout
    assert "nanosleep" in waits


@pytest.mark.skipif(not IS_ROOT, reason="needs chroot")
@pytest.mark.parametrize("name", ["own", "static", "go"])
def test_a_chroot_that_has_nothing_of_tickprofs(tickprof, relays, workdir, name):
    result = tickprof.record("/usr/sbin/chroot", ".", f"/{name}", 200, "/own", 200, status=2, as_root=True)

    shutil.chown(result.profile.path, workdir.owner())
    seconds = result.profile.seconds("main", "work") + result.profile.seconds("main.work")
    assert seconds == about(0.4, result.profile, stretches=2)


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
def test_a_thread_that_is_made_past_libc(tickprof, program, flags):
    profile = record(tickprof, program("raw_thread.c", *flags), needs_scout=not flags).profile

    assert profile.seconds("raw_work") >= 0.95 * 0.5


def test_a_program_whose_code_cannot_be_hooked(tickprof, program):
    """At its first thread, glibc takes the tick's signal for itself."""
    result = tickprof.record(program("no_written_code.c", "-static"), "first", status=None)
    if result.status == 77:
        pytest.skip("this kernel has no PR_SET_MDWE")

    assert result.status == 0 and result.profile.seconds("work") > 0.8 * 0.5


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
def test_workers_of_io_uring_are_named_and_left_alone(tickprof, program, flags):
    result = tickprof.record(program("ring_reader.c", *flags, "-luring"))
    if result.stdout == "no io_uring\n":
        pytest.skip("io_uring is refused")

    assert result.stdout == "ok\n" and result.profile.seconds("[io_uring worker]") > 0.8 * 0.5


@pytest.mark.parametrize("compiler, flags", [("cc", ["-static"]), ("musl-gcc", [])])
def test_a_main_program_without_the_preload(tickprof, program, compiler, flags):
    result = tickprof.record(program("burn.c", *flags, compiler=compiler), 500, 3, status=3)
    assert result.stdout == "burned\n"
    assert result.profile.sampled_seconds() == pytest.approx(0.5, rel=0.05)
    assert result.profile.seconds("main", "inner") > 0.4 and result.profile.processes()[0]["status"] == 3


@pytest.mark.heavy
def test_no_call_is_interrupted_and_no_signal_lost(tickprof, program):
    result = tickprof.record(program("waiter.c"), 3, flags=PLACED)
    assert result.stdout == "ok\n" and result.profile.seconds("compute_and_wait") > 0.2


@pytest.mark.heavy
def test_a_thread_that_waits_for_a_cpu_is_not_charged_to_its_sleep(tickprof, shell, program):
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    shell.start(*one_cpu, program("burn.c"), 60000)
    # A batch thread does not take the CPU from another when it wakes.
    command = [*one_cpu, "chrt", "--batch", 0, program("bursts.c")]
    profile = tickprof.record(*command, flags=PLACED).profile

    assert profile.seconds("work") > 0.9 * profile.seconds()
    assert profile.seconds("rest") < 0.03 * profile.seconds()


def test_short_children_are_not_lost_from_the_total(tickprof, program):
    script = f"for i in $(seq 100); do {program('burn.c')} 2; done >/dev/null; exec {program('burn.c')} 200"
    profile = tickprof.record("sh", "-c", script, flags=PLACED).profile
    assert 0.4 <= profile.seconds() == pytest.approx(profile.value("SELECT cpu_ns / 1e9 FROM runs"), rel=0.03)
    assert profile.processes()[0]["name"] == "burn"


@pytest.mark.parametrize("thread, count", [("main", 30), ("other", 20)])
def test_an_exec_among_busy_threads(tickprof, program, thread, count):
    profile = tickprof.record(program("exec_threads.c"), thread, count, flags=PLACED).profile
    assert profile.seconds("after") > 0.15


def test_a_fork_is_sampled_from_its_start(tickprof, program):
    profile = tickprof.record(program("young_forks.c", "-static")).profile
    assert profile.seconds("briefly") > 0.05 and profile.seconds("at_length") > 0.15


def test_threading_says_that_it_saw_no_locks_of_a_static_program(tickprof, program):
    flags = ["--collect", "threading"]

    profile = tickprof.record(program("burn.c", "-static"), 20, flags=flags, env=NO_LEAK_CHECK).profile

    assert "Locks:      not observed" in profile.report("summary")
    assert "metrics_not_sampled" in profile.column("SELECT name FROM notes")
