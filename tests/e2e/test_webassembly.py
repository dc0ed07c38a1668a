"""A call from WebAssembly to WebAssembly gets no frame that was not there."""

import shutil

import pytest

from compiler import PROGRAMS
from nodes import NODE, major_of


@pytest.mark.heavy
def test_a_loop_without_a_frame_has_no_stale_caller(tickprof, workdir):
    script = shutil.copy(PROGRAMS / "node/wasm_loops.js", workdir)
    flags = ["--no-wasm-inlining"] if major_of(NODE) >= 24 else []

    profile = tickprof.record(NODE, *flags, script, 0.4).profile

    callers = {stack[-3:-1] for stack in profile.stacks if stack[-1] == "inner" and "drive" in stack}
    assert profile.seconds("drive", "inner") > 0.2
    assert callers == {("outer", "middle")}
