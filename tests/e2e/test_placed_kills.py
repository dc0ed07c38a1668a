"""Children that are killed while the sampler is being placed."""

import shutil

import pytest

from targets import YAMA_SCOPE

pytestmark = pytest.mark.skipif(YAMA_SCOPE > 1, reason="Yama forbids ptrace")

KILL_EARLY = """
for round in $(seq 400); do
    "$0" 50 &
    steps=$((round % 40 * 20))
    while [ $steps -gt 0 ]; do steps=$((steps - 1)); done
    kill -9 $!
    wait $!
done 2>/dev/null
exit 0
"""


@pytest.mark.skipif(not shutil.which("busybox"), reason="needs a static shell")
@pytest.mark.heavy
def test_a_killed_child_is_not_said_to_refuse_ptrace(tickprof, program):
    result = tickprof.record("busybox", "sh", "-c", KILL_EARLY, program("burn.c", "-static"))

    assert "needs ptrace" not in result.stderr
