"""Libraries from a linker that reads no script, and makes more segments than GNU ld."""

import shutil
import subprocess

import pytest

from harness import REPOSITORY, Tickprof


@pytest.mark.heavy
def test_both_samplers_work_when_mold_has_linked_them(build_folder, workdir, shell, program):
    built = workdir / "build"
    for part in "bin", "preload", "placed":
        shutil.copytree(build_folder / part, built / part)
    libraries = [built / path.relative_to(build_folder) for path in build_folder.glob("lib/tickprof/*.so")]
    command = ["make", "-s", "-C", REPOSITORY, f"BUILD={built}", "CC=cc -fuse-ld=mold", *libraries]
    subprocess.run(command, check=True, timeout=300)
    subprocess.run(["chmod", "-R", "a+rX", built], check=True)
    tickprof = Tickprof(built / "bin/tickprof", shell)

    for linkage in [], ["-static"]:
        assert tickprof.record(program("fine_work.c", *linkage), 100).profile.seconds("main") > 0
    assert all(b".tickprof.hooks" in path.read_bytes() for path in libraries)
