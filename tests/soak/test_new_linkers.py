"""What Debian 12 is too old for: mold 2, and a libdw that reads DWARF packages."""

import shutil

import pytest

from accuracy import whole_share
from conda import conda_prefix
from nested import assert_lines_and_inlining

pytestmark = pytest.mark.soak


def test_mold_2(tickprof, program):
    flags = f"-B{conda_prefix('mold=2.40')}/bin", "-fuse-ld=mold", "-fno-builtin"
    profile = tickprof.record(program("names/stubs.c", *flags)).profile

    listing = tickprof.run("report", "asm", "call_stubs", profile.path).stdout
    assert "<toascii@plt>" in listing and "<isascii@plt>" in listing
    assert whole_share(profile) == 1


def test_a_dwarf_package(tickprof, shell, program, workdir):
    binary = program("inlining/nested.c", "-gdwarf-4", "-gsplit-dwarf", "-DPACKAGED_FOR_NEW_LIBDW")
    shutil.copy(binary, workdir / "app")
    shell.run("llvm-dwp", "-o", "app.dwp", *binary.parent.glob("*.dwo"))
    for path in binary.parent.glob("*.dwo"):
        path.unlink()

    result = tickprof.record("./app", env={"LD_LIBRARY_PATH": f"{conda_prefix('elfutils=0.194')}/lib"})

    assert_lines_and_inlining(result.profile)
