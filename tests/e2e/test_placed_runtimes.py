"""Python and Java have their frames under the placed sampler too, and other runtimes get a note."""

import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from accuracy import about, whole_share
from harness import IS_ROOT, NO_LEAK_CHECK, PLAIN_ID, wait_until
from jdks import JDKS, compile_classes
from nodes import NODE, NODES, major_of
from pythons import NEWEST, OLDER, SYSTEM, UNSUPPORTED, script
from targets import YAMA_SCOPE, allow_tracers, cpu_seconds
from test_java import JNI_FLAGS, SHAPES, TREES, assert_leaves_are_named, assert_right_callers, each_jdk
from test_python import each, python_chains, seconds_ending_in
from versions import each_version

pytestmark = [pytest.mark.skipif(YAMA_SCOPE > 1, reason="Yama forbids ptrace"), pytest.mark.heavy]

PLACED = ["--sampler", "ptrace"]
JAVA = JDKS[0] / "bin/java"
LOADER = "/lib64/ld-linux-x86-64.so.2"
LONG_MS = 120000
SHARED = [python for python in OLDER if ".so" in python.library and Path(python.library).exists()]
# After about a thousand calls V8 inlines `hot`, so each is long.
BUSY_SCRIPT = "function hot() { for (let i = 0, n = 0; i < 1e7; i++) n += i % 7; }\n"
BUSY_SCRIPT += "for (const end = Date.now() + Number(process.argv[1]); Date.now() < end;) hot();"


@pytest.fixture(scope="session")
def classes(pytestconfig):
    return compile_classes(pytestconfig.programs_folder)


@pytest.fixture
def busy(target):
    """Starts a program, and returns once it has used so much CPU time."""

    def start(*command, seconds=0.1, **options):
        process = target(*command, **options)
        wait_until(lambda: cpu_seconds(process.pid) > seconds, "its start")
        return process

    return start


@pytest.fixture
def attach(tickprof, workdir):
    """Records for some time. A profile lasts until the next call."""

    def run(pid, seconds, *flags, as_root=False):
        path = workdir / "attached.db"
        path.unlink(missing_ok=True)
        options = ["-o", path, "--target-pid", pid, "--duration", seconds, *flags]
        tickprof.run("record", *options, as_root=as_root)
        if IS_ROOT:
            os.chown(path, PLAIN_ID, PLAIN_ID)
        return tickprof.profile(path)

    return run


@pytest.fixture
def server(busy, workdir):
    def start(python, threads, workers=0):
        command = [python.path, "-B", script("server.py", workdir), threads, workers]
        process = busy(*command, seconds=0, as_root=python.is_private)
        wait_until(lambda: process.output()[0], "its threads")
        return process

    return start


def notes(profile):
    names = profile.column("SELECT name FROM notes")
    return {name for name in names if name.startswith(("python", "java"))}


def summary(profile):
    return " ".join(profile.report("summary").split())


def assert_serves(profile):
    served = seconds_ending_in(profile, "serve") + seconds_ending_in(profile, "serve", "price")
    assert served >= 0.95 * profile.sampled_seconds() - 2 * profile.interval > 0, python_chains(profile)


def mapped_kilobytes(pid):
    return int(re.search(r"VmSize:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


@each(OLDER + NEWEST[-2:], is_quick=True)
def test_attached_python(server, attach, python):
    process = server(python, threads=2)

    profile = attach(process.pid, 0.4, as_root=python.is_private)

    assert_serves(profile)
    assert profile.seconds("serve", "deflate") > 0 and whole_share(profile) > 0.97
    assert not notes(profile) and process.is_running()


@each(OLDER)
def test_placed_python_with_its_children(tickprof, workdir, python):
    command = [python.path, "-B", script("workload.py", workdir), 0.1, "generator", "callback", "children"]

    result = python.record(tickprof, *command, flags=PLACED)

    profile, used = result.profile, json.loads(result.stdout)
    assert seconds_ending_in(profile, "delegate", "produce", "spin") == about(used["generator"], profile)
    assert seconds_ending_in(profile, "callback", "key", "spin") == about(used["callback"], profile)
    assert seconds_ending_in(profile, "forked", "spin") == about(0.1, profile)
    assert seconds_ending_in(profile, "spawned", "spin") == about(0.1, profile)


def test_attached_python_that_forks_workers(server, attach):
    process = server(SYSTEM, threads=0, workers=2)

    profile = attach(process.pid, 0.8)

    assert len(profile.processes()) > 4 and process.is_running()
    assert seconds_ending_in(profile, "work", "price") > 0.8 * profile.sampled_seconds()


def test_each_attach_to_python_has_its_names_and_adds_nothing(server, attach):
    process = server(SYSTEM, threads=3)
    sizes = []

    for _ in range(4):
        assert_serves(attach(process.pid, 0.25))
        sizes.append(mapped_kilobytes(process.pid))
    native = attach(process.pid, 0.2, "--no-runtimes")

    assert sizes[-1] <= sizes[1] + 1024  # An arena of Python's own.
    assert "serve" not in native.functions and "_PyEval_EvalFrameDefault" in native.functions


@each(OLDER)
def test_python_exits_with_busy_daemon_threads(tickprof, workdir, python):
    result = python.record(tickprof, python.path, "-B", script("churn.py", workdir), 0.5, flags=PLACED)

    assert result.profile.seconds("descend") > 0


@each(SHARED)
def test_python_is_unloaded_under_other_threads(tickprof, program, python):
    host = program("python/unloading.c")

    profile = python.record(tickprof, host, python.library, 12, flags=PLACED).profile

    assert profile.seconds("main", "<module>", "embedded") > 0
    assert profile.seconds("stranger") > 0 and profile.seconds("bystander") > 0
    assert profile.seconds("stranger", "embedded") == profile.seconds("bystander", "embedded") == 0


@each(SHARED[:1])
def test_python_under_a_foreign_loader(tickprof, program, workdir, python):
    library = Path(python.library)
    shutil.copy(LOADER, workdir / "ld-bundled.so")
    host = program("python/embed.c", library, f"-Wl,-rpath,{library.parent},--dynamic-linker=./ld-bundled.so")

    profile = python.record(tickprof, host, library).profile

    assert profile.seconds("main", "<module>", "embedded") == about(0.2, profile, stretches=2)


def test_python_that_has_outlived_the_preloads_run(tickprof, attach, workdir):
    """Beside the preload the placed sampler has no hooks."""
    line = f"{SYSTEM.path} -B {script('server.py', workdir)} 2 0 >ready & echo $!"
    line += "; until [ -s ready ]; do sleep 0.02; done"
    pid = int(tickprof.record("sh", "-c", line, preexec_fn=allow_tracers).stdout)

    assert_serves(attach(pid, 0.4, as_root=YAMA_SCOPE > 0))


def test_python_needs_no_process_vm_readv(tickprof, program, workdir):
    command = [SYSTEM.path, "-B", script("workload.py", workdir), 0.1, "generator"]

    result = tickprof.record(program("confine.c"), *command, flags=PLACED, env=NO_LEAK_CHECK)

    used = json.loads(result.stdout)["generator"]
    assert seconds_ending_in(result.profile, "delegate", "produce", "spin") == about(used, result.profile)


@each(UNSUPPORTED[-2:], is_quick=True)
def test_an_unsupported_python_gets_a_note(server, attach, python):
    profile = attach(server(python, threads=1).pid, 0.2, as_root=python.is_private)

    assert notes(profile) == {"python_unsupported"} and "serve" not in profile.functions


@each_jdk(is_quick=True)
def test_attached_java(busy, attach, classes, jdk):
    process = busy(jdk / "bin/java", "-Xmx48m", "-cp", classes, "Trees", LONG_MS, seconds=0.5)

    for _ in range(2):
        profile = attach(process.pid, 0.5)
        assert_right_callers(profile, TREES, "Trees.work")
        assert_leaves_are_named(profile)
        assert whole_share(profile) > 0.95 and not notes(profile)

    assert "Trees.work" not in attach(process.pid, 0.1, "--no-runtimes").functions
    assert process.is_running()


@each_jdk()
def test_placed_java_has_its_flags_as_ever(tickprof, classes, jdk):
    options = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintFlagsFinal", "-cp", classes]

    result = tickprof.record(jdk / "bin/java", *options, "Shapes", 600, flags=PLACED)

    assert re.search(r"DebugNonSafepoints += false", result.stdout)
    assert_right_callers(result.profile, SHAPES, "Shapes.main")
    # The JVM's test of the CPU runs before it may be read, and takes milliseconds under a hypervisor.
    assert_leaves_are_named(result.profile, except_under=("VM_Version",))


def test_java_under_a_foreign_loader(tickprof, program, classes, workdir):
    folder = JDKS[0] / "lib/server"
    shutil.copy(LOADER, workdir / "ld-bundled.so")
    linking = [f"-L{folder}", "-ljvm", f"-Wl,-rpath,{folder},--dynamic-linker=./ld-bundled.so"]

    result = tickprof.record(program("java/embed.c", *JNI_FLAGS, *linking), f"-Djava.class.path={classes}")

    assert_right_callers(result.profile, SHAPES, "Shapes.work")


def test_python_and_java_below_a_static_go_program(tickprof, program, workdir, classes):
    parent = program("parent.go")

    python = tickprof.record(parent, SYSTEM.path, "-B", script("workload.py", workdir), 0.3, "plain")
    java = tickprof.record(parent, JAVA, "-cp", classes, "Shapes", 600)

    used = json.loads(python.stdout)["plain"]
    assert seconds_ending_in(python.profile, "<module>", "plain", "spin") == about(used, python.profile)
    assert_right_callers(java.profile, SHAPES, "Shapes.main")


@pytest.mark.parametrize("compiler", ["cc", "musl-gcc"])
def test_an_unknown_jvm_that_is_loaded_late_gets_a_note(tickprof, program, compiler):
    flags = ["-DLIBRARY", "-shared", "-fPIC", "-Wl,--hash-style=gnu"]
    library = program("java/other_vm.c", *flags, compiler=compiler, name="libjvm.so")
    host = program("late_library.c", compiler=compiler)

    profile = tickprof.record(host, library, flags=PLACED).profile

    assert notes(profile) == {"java_unknown_vm"}


@pytest.mark.parametrize(
    "name, note",
    [("python3.11", "python_static"), ("java", "java_unknown_vm"), ("node", "javascript_not_preloaded")]
    + [("pythonic", None)],
)
def test_a_static_runtime_is_known_by_its_name(tickprof, program, workdir, name, note):
    shutil.copy(program("burn.c", "-static"), workdir / name)

    assert notes(tickprof.record(f"./{name}", 150).profile) == {note} - {None}


@each_version("node", NODES, lambda node: str(major_of(node)))
def test_attached_node_gets_a_note_with_a_way_out(busy, attach, node):
    plain = busy(node, "-e", BUSY_SCRIPT, LONG_MS, seconds=0.2)
    assert "--perf-basic-prof" in summary(attach(plain.pid, 0.2))
    os.kill(plain.pid, signal.SIGKILL)

    mapped = busy(node, "--perf-basic-prof", "-e", BUSY_SCRIPT, LONG_MS, seconds=0.3)
    try:
        profile = attach(mapped.pid, 0.3)
    finally:
        Path(f"/tmp/perf-{mapped.pid}.map").unlink()

    assert profile.seconds("hot") > 0.8 * profile.sampled_seconds() and not notes(profile)


def test_placed_node_gets_a_note_unless_runtimes_are_off(tickprof):
    def notes_with(*flags):
        return notes(tickprof.record(NODE, "-e", BUSY_SCRIPT, 300, flags=[*PLACED, *flags]).profile)

    assert notes_with() == {"javascript_not_preloaded"}
    assert notes_with("--no-runtimes") == set()
