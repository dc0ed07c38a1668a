"""A program that cannot be sampled runs as usual, and the summary says why it has no samples."""

import errno
import os
import re
import shutil

import pytest

from accuracy import ON_ONE_CPU, YIELDING, about
from harness import IS_ROOT, NO_LEAK_CHECK

# Links without the 32-bit libgcc of gcc-multilib, which conflicts with Debian's cross compilers.
FOR_32_BITS = ["-m32", "-nostdlib", "/usr/lib32/Scrt1.o", "/usr/lib32/crti.o", "-lc", "/usr/lib32/crtn.o"]


def run_or_skip(shell, kind, *command, status):
    try:
        shell.run(*command, status=status)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
        pytest.skip(f"this kernel runs no {kind} programs")


@pytest.fixture(params=["static", "static-pie", "setuid", "32-bit", "musl"])
def foreign(request, program, shell, workdir):
    """Makes ./foreign, and returns the word that must be in the reason."""
    kind = request.param
    flags = {"static": ["-static"], "static-pie": ["-static-pie"], "32-bit": FOR_32_BITS}.get(kind, [])
    path = workdir / "foreign"
    shutil.copy(program("surroundings.c", *flags, compiler="musl-gcc" if kind == "musl" else None), path)
    if kind == "setuid":
        if not IS_ROOT or os.statvfs(workdir).f_flag & os.ST_NOSUID:
            pytest.skip("cannot make a program that runs as another user")
        os.chown(path, 65533, -1)
        path.chmod(0o4755)
    run_or_skip(shell, kind, path, status=3)
    return kind.removesuffix("-pie")


def assert_named_with_reason(result, word):
    (reason,) = result.profile.column("SELECT not_sampled FROM programs WHERE name = 'foreign'")
    assert word in reason
    assert any("foreign" in line and word in line for line in result.stderr.splitlines()), result.stderr


def test_as_the_main_program(tickprof, shell, foreign):
    native = shell.run("./foreign", "one", status=3)

    result = tickprof.record("./foreign", "one", flags=["--sampler", "preload"], status=3)

    assert result.stdout == native.stdout
    assert "ld.so" not in result.stderr
    assert_named_with_reason(result, foreign)


@pytest.mark.parametrize("how", ["execv", "posix_spawn", "system"])
@pytest.mark.parametrize("flags", [[], ["--sampler", "preload"]], ids=["default", "preload"])
def test_as_a_child(tickprof, shell, program, foreign, how, flags):
    command = [program("launch.c"), how, "./foreign", "one"]
    native = shell.run(*command, status=3)

    result = tickprof.record(*command, flags=flags, status=3)

    assert result.stdout == native.stdout
    assert "ld.so" not in result.stderr
    if flags or foreign in ("setuid", "32-bit"):
        assert_named_with_reason(result, foreign)
    else:
        assert "Not sampled" not in result.stderr
    assert result.profile.seconds("after_child") == about(0.1, result.profile)


def test_without_ptrace_each_is_named_with_its_time_and_the_cause(tickprof, program, workdir):
    for name in "short", "long":
        shutil.copy(program("burn.c", "-static"), workdir / name)
    script = f"./short 100; ./long 200; ./long 200; {program('burn.c')} 100"

    result = tickprof.record("sh", "-c", script, under=[program("confine.c")], env=NO_LEAK_CHECK)

    cause = "it is statically linked, and needs ptrace: a seccomp filter forbids ptrace here"
    listed = re.findall(rf"([\d.]+) ms  (.*): {cause}", result.stderr)
    assert [(name, float(ms) / 1000) for ms, name in listed] == [
        ("long (2 times)", about(0.4, result.profile)),
        ("short", about(0.1, result.profile)),
    ]
    assert result.profile.seconds("[unsampled]") == about(0.5, result.profile)
    assert result.profile.seconds("inner") == about(0.1, result.profile)


@pytest.mark.heavy
@pytest.mark.parametrize("above", [[], ["sh", "-c", '"$@"; exit', "sh"]], ids=["main", "child"])
def test_without_ptrace_the_child_of_a_missed_program_has_its_own_time(tickprof, program, above):
    command = [*above, program("relay.c", "-static"), 0, program("burn.c", "-static"), 600]

    result = tickprof.record(*command, under=[program("confine.c")], status=1)

    (ms,) = re.findall(r"([\d.]+) ms  burn: it needs ptrace", result.stderr)
    assert float(ms) == pytest.approx(600, abs=150)  # Its clock is read only now and then.
    assert result.profile.seconds() == about(0.6, result.profile)


@pytest.mark.parametrize("how", ["fork", "exec"])
def test_what_a_32_bit_main_program_starts_is_sampled(tickprof, shell, program, how):
    launcher = [program("plain_launcher.c", *FOR_32_BITS), how]
    run_or_skip(shell, "32-bit", *launcher, "/bin/true", status=0)

    profile = tickprof.record(*launcher, *YIELDING, program("burn.c"), 500, under=ON_ONE_CPU).profile

    assert profile.seconds("main", "inner") == about(0.5, profile, stretches=2)


def test_a_program_that_an_inner_tickprof_traces_is_left_to_it(tickprof, program):
    inner = [tickprof.path, "record", "-q", "-o", "inner.db", program("burn.c", "-static"), 200]

    result = tickprof.record(*inner, env=NO_LEAK_CHECK)

    assert re.search(r"already traced by pid \d+ \(tickprof\)$", result.stderr, re.MULTILINE)
    profile = tickprof.profile("inner.db")
    assert profile.seconds("main", "inner") == about(0.2, profile)
