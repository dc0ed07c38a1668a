"""Attaching to more processes than tickprof may open files."""

import resource
from pathlib import Path

import pytest

from harness import wait_until
from targets import YAMA_SCOPE

pytestmark = pytest.mark.skipif(YAMA_SCOPE > 0, reason="Yama forbids ptrace of the children")
CHILDREN = 300


@pytest.mark.parametrize("limits", [(128, 1024), (128, 128)], ids=["soft", "hard"])
@pytest.mark.heavy
def test_each_descendant_is_sampled_and_left_again(tickprof, shell, limits):
    parent = shell.start("sh", "-c", f"for _ in $(seq {CHILDREN}); do sleep 600 & done; echo; wait")
    wait_until(lambda: parent.output()[0], "the children")
    children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split()

    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)

    tickprof.run("record", "-o", "a.db", "--target-pid", parent.pid, "--duration", 1, preexec_fn=limit_files)

    assert len(tickprof.profile("a.db").processes()) == CHILDREN + 1
    assert [pid for pid in children if Path(f"/proc/{pid}/timers").read_text()] == []
