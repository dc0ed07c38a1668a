"""Stripped programs of a current Go and of Debian's have names and whole stacks, however they are linked."""

import os
import subprocess

import pytest

from compiler import PROGRAMS
from conda import conda_prefix
from go_stacks import assert_go_callers

EXPORT = 'package main\nimport "C"\n//export Run\nfunc Run() { main() }\n'
USE_CGO = 'package main\nimport _ "runtime/cgo"\n'
LINKINGS = {  # The build mode, and how a C linker is used.
    "static": ("exe", None),
    "pie": ("pie", None),
    "cgo-internal": ("exe", "-linkmode=internal"),
    "cgo": ("exe", "-linkmode=external"),
    "cgo-pie": ("pie", "-linkmode=external"),
    "cgo-pie-lld": ("pie", "-linkmode=external -extldflags=-fuse-ld=lld"),
    "c-shared": ("c-shared", "-linkmode=external"),
}


@pytest.mark.parametrize("linking", LINKINGS)
@pytest.mark.parametrize("version", ["system", "1.26"])
def test_stripped_go(tickprof, workdir, version, linking):
    mode, linker_flags = LINKINGS[linking]
    (workdir / "stacks.go").write_text((PROGRAMS / "stacks.go").read_text())
    (workdir / "cgo.go").write_text(EXPORT if mode == "c-shared" else USE_CGO)
    # go-nocgo has cgo too, given a C compiler.
    go = "go" if version == "system" else conda_prefix(f"go-nocgo={version}") / "bin/go"
    env = os.environ | {"CGO_ENABLED": "1" if linker_flags else "0", "CC": "gcc", "GOTOOLCHAIN": "local"}
    sources = ["stacks.go", "cgo.go"] if linker_flags else ["stacks.go"]
    flags = [f"-buildmode={mode}", f"-ldflags=-s -w {linker_flags or ''}"]
    subprocess.run([go, "build", *flags, "-o", "app", *sources], cwd=workdir, env=env, check=True)
    host = ["/usr/bin/python3", "-S", "-c", "import ctypes; ctypes.CDLL('./app').Run()"]

    assert_go_callers(tickprof.record(*(host if mode == "c-shared" else ["./app"])).profile)
