"""A mount that stops answering costs the names of its own files, and nothing else."""

import os
import shutil
import signal

import pytest
from accuracy import about, whole_share
from compiler import PROGRAMS
from harness import IS_ROOT, PLAIN_ID, wait_until

NEVER = -1
UNANSWERED = "its file system does not answer"
NOTE = "is on a file system that stopped answering"
# The shell ends only when no process holds tickprof's stderr.
THROUGH_PIPE = ["bash", "-o", "pipefail", "-c", '"$@" 2>&1 | cat >&2', "bash"]


@pytest.fixture
def build(shell, workdir):
    """Makes the folder that will be served, and compiles."""
    (workdir / "mount").mkdir()
    (workdir / "mount").chmod(0o777)

    def run(source, output, *flags):
        options = ["-O2", "-g", "-D_GNU_SOURCE", f"-I{PROGRAMS}", "-Wl,--build-id"]
        shell.run("cc", *options, PROGRAMS / source, *flags, "-o", output)

    return run


@pytest.fixture
def app(build, program, workdir):
    """A command that works in a library on the mount, and then in a program that is not on it."""
    build("vanishing_library.c", "mount/libwork.so", "-shared", "-fPIC")
    build("vanishing_linked.c", "linked", "-Lmount", "-lwork", f"-Wl,-rpath,{workdir}/mount")
    return ["sh", "-c", f"./linked 200 && {program('phases.c')} 0 200 0"]


@pytest.fixture
def record(tickprof, shell, program, workdir):
    """Records while a FUSE server covers `mount`, and holds back one kind of request."""

    def run(command, request, glob="*", delay_ms=NEVER):
        if not IS_ROOT:
            pytest.skip("only root can mount")
        arguments = ["mount", "mount", request, glob, delay_ms]
        server = shell.start(program("stalls/server.c"), *arguments, as_root=True)
        wait_until(lambda: server.output()[0] or not server.is_running(), "the mount")
        if not server.is_running():
            pytest.skip("this machine allows no FUSE mount")
        enter = ["nsenter", "-t", server.pid, "-m", "-w", "-S", PLAIN_ID, "-G", PLAIN_ID]
        try:
            return tickprof.record(*command, under=enter + THROUGH_PIPE, as_root=True, timeout=40)
        finally:
            os.kill(server.pid, signal.SIGKILL)
            server.wait(-signal.SIGKILL)

    return run


def module_seconds(tickprof, profile, name):
    view = ["report", "hotspots", "--group-by", "module", profile.path]
    return dict(tickprof.rows(*view, fields="module self_seconds"))[name]


def has_lines(profile, function):
    query = "SELECT count(frames.line) FROM frames JOIN functions f ON f.id = function_id WHERE name = ?"
    return profile.value(query, function) > 0


def check_rest(result):
    assert result.profile.seconds("main", "solve") == about(0.2, result.profile)
    assert has_lines(result.profile, "solve") and "dropped" not in result.stderr


def check_only_module_is_unnamed(tickprof, result, name):
    assert module_seconds(tickprof, result.profile, name) > 0.1
    assert f"mount/{name}: {UNANSWERED}" in " ".join(result.stderr.split())
    check_rest(result)


def mocked(program, **variables):
    library = program("stalls/mock.c", "-shared", "-fPIC")
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0", **variables}


@pytest.mark.idle
def test_library_on_a_mock(tickprof, app, program):
    result = tickprof.record(*app, under=THROUGH_PIPE, env=mocked(program, STALLS="1"))
    check_only_module_is_unnamed(tickprof, result, "libwork.so")

    tickprof.run("symbolize", result.profile.path)
    assert tickprof.profile(result.profile.path).seconds("private_work") > 0.1


@pytest.mark.parametrize("how", ["whole", "split", "sectionless", "limited"])
def test_files_that_need_the_proxy_lose_nothing(tickprof, shell, app, program, workdir, how):
    library = workdir / "mount/libwork.so"
    if how == "split":
        shell.run("objcopy", "--only-keep-debug", "--compress-debug-sections", library, "mount/libwork.debug")
        shell.run("objcopy", "--strip-all", "--add-gnu-debuglink=mount/libwork.debug", library)
    if how == "sectionless":
        shell.run("llvm-objcopy", "--strip-sections", library)
    if how == "limited":
        os.truncate(library, 1 << 30)
    under = ["prlimit", f"--fsize={1 << 28}"] if how == "limited" else []

    profile = tickprof.record(*app, under=under, env=mocked(program)).profile

    assert whole_share(profile) == 1
    if how != "sectionless":
        assert profile.seconds("main", "public_work", "private_work") == about(0.2, profile)
        assert has_lines(profile, "private_work")


@pytest.mark.parametrize("kind", ["open", "stat", "read", "close"])
@pytest.mark.idle
def test_library(tickprof, record, app, kind):
    check_only_module_is_unnamed(tickprof, record(app, kind), "libwork.so")


@pytest.mark.idle
def test_executables_cost_one_wait_together(tickprof, record, build, program, workdir):
    build("phases.c", "mount/first")
    for number in range(12):
        shutil.copy(workdir / "mount/first", workdir / f"mount/app{number}")
    script = "mount/first 0 200 0; for app in $(seq -f mount/app%g 0 11); do $app 0 8 0; done;"

    result = record(["sh", "-c", f"{script} {program('phases.c')} 0 200 0"], "*")

    check_only_module_is_unnamed(tickprof, result, "first")


@pytest.mark.idle
def test_slow_server_gives_names(record, app):
    result = record(app, "open", "*.so", delay_ms=1200)
    assert result.profile.seconds("main", "public_work", "private_work") == about(0.2, result.profile)
    assert has_lines(result.profile, "private_work") and "answer" not in result.stderr


@pytest.mark.idle
def test_source(record, build, workdir):
    build(shutil.copy(PROGRAMS / "phases.c", workdir / "mount"), "app")
    result = record(["./app", 0, 200, 0], "lookup")
    check_rest(result)
    assert f"mount/phases.c {NOTE}" in " ".join(result.stderr.split())


@pytest.mark.parametrize("file", ["app.debug", "app.dwo"])
@pytest.mark.idle
def test_debug_file(record, build, shell, workdir, file):
    if file == "app.dwo":
        build("phases.c", "mount/app.o", "-c", "-gsplit-dwarf")
        shell.run("cc", "mount/app.o", "-o", "app")
    else:
        build("phases.c", "app")
        shell.run("objcopy", "--only-keep-debug", "app", "mount/app.debug")
        shell.run("objcopy", "--strip-debug", "--add-gnu-debuglink=mount/app.debug", "app")
        (workdir / ".debug").symlink_to("mount")

    result = record(["./app", 0, 200, 0], "read")

    assert result.profile.seconds("main", "solve") == about(0.2, result.profile)
    assert "a file system that does not answer" in " ".join(result.stderr.split())


@pytest.mark.idle
def test_jitdump(record, build, program, workdir):
    (workdir / "mount/jit-1.dump").write_bytes(bytes(4096))
    os.chown(workdir / "mount/jit-1.dump", PLAIN_ID if IS_ROOT else -1, -1)
    announce = "import mmap; f = open('mount/jit-1.dump'); mmap.mmap(f.fileno(), 0, mmap.MAP_PRIVATE, 5)"

    result = record(["sh", "-c", f'python3 -c "{announce}" && {program("phases.c")} 0 200 0'], "*")

    check_rest(result)
    assert f"mount/jit-1.dump {NOTE}" in " ".join(result.stderr.split())
