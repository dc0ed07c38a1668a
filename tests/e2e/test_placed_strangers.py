"""No process outside the profiled tree is touched, whatever pids the events name."""

import os
import shutil
import sys

import pytest

from harness import IS_ROOT, NO_LEAK_CHECK, PLAIN_ID
from targets import YAMA_SCOPE

pytestmark = pytest.mark.skipif(YAMA_SCOPE > 1 or not IS_ROOT, reason="needs ptrace and namespaces")

OWN_PIDS = ["unshare", "--fork", "--pid", "--mount-proc", "--kill-child"]
SPAWN_IN_NAMESPACE = """
import ctypes, os, sys
assert ctypes.CDLL(None).unshare(0x20000000) == 0  # CLONE_NEWPID
os.waitpid(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
"""


@pytest.mark.skipif(not shutil.which("busybox"), reason="needs a static shell")
def test_a_stranger_has_the_pid_of_a_process_in_another_namespace(tickprof, shell, program):
    script = '"$0" 60000 & test $! = 2 && "$@" && cat /proc/2/maps'
    record = [tickprof.path, "record", "-o", "a.db", "--"]
    inner = [shutil.which("busybox"), "sh", "-c", "/bin/sleep 0.5; :"]
    words = [program("burn.c", "-static"), *record, sys.executable, "-c", SPAWN_IN_NAMESPACE, *inner]

    result = shell.run(*OWN_PIDS, "sh", "-c", script, *words, as_root=True, env=NO_LEAK_CHECK)

    assert "[stack]" in result.stdout and "tickprof (deleted)" not in result.stdout
    assert "burn" not in result.stderr


@pytest.mark.skipif(not shutil.which("busybox"), reason="needs a static shell")
def test_a_static_program_that_is_spawned_into_a_new_namespace(tickprof, program):
    script = 'for _ in 1 2 3 4 5 6 7 8; do "$0" 30; done; :'
    shell = [shutil.which("busybox"), "sh", "-c", script, program("burn.c", "-static")]

    result = tickprof.record(
        sys.executable, "-c", SPAWN_IN_NAMESPACE, *shell, under=OWN_PIDS, as_root=True, env=NO_LEAK_CHECK
    )

    os.chown(result.profile.path, PLAIN_ID, PLAIN_ID)
    assert max(row["cpu_ns"] for row in result.profile.processes() if row["name"] == "burn") < 50e6
