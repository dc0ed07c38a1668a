"""A program that cannot load the preload runs as usual, and the summary says why it has no samples."""

import errno
import os
import shutil

import pytest

from accuracy import about
from harness import IS_ROOT

# Links without the 32-bit libgcc of gcc-multilib, which conflicts with Debian's cross compilers.
FOR_32_BITS = ["-m32", "-nostdlib", "/usr/lib32/Scrt1.o", "/usr/lib32/crti.o", "-lc", "/usr/lib32/crtn.o"]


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
    try:
        shell.run(path, status=3)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
        pytest.skip(f"this kernel runs no {kind} programs")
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
def test_as_a_child(tickprof, shell, program, foreign, how):
    command = [program("launch.c"), how, "./foreign", "one"]
    native = shell.run(*command, status=3)

    result = tickprof.record(*command, status=3)

    assert result.stdout == native.stdout
    assert "ld.so" not in result.stderr
    assert_named_with_reason(result, foreign)
    assert result.profile.seconds("after_child") == about(0.1, result.profile)


def test_time_of_an_unsampled_program_is_still_counted(tickprof, program):
    profile = tickprof.record("sh", "-c", f"{program('burn.c', '-static')} 300; true").profile

    assert profile.seconds("[unsampled]") == about(0.3, profile)
