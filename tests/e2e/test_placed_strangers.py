"""No process outside the profiled tree is touched, whatever pids the events name."""

import shutil
import sys

import pytest

from harness import IS_ROOT, NO_LEAK_CHECK
from targets import YAMA_SCOPE

pytestmark = pytest.mark.skipif(YAMA_SCOPE > 1 or not IS_ROOT, reason="needs ptrace and namespaces")

SPAWN_IN_NAMESPACE = """
import ctypes, os, sys
assert ctypes.CDLL(None).unshare(0x20000000) == 0  # CLONE_NEWPID
os.waitpid(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
"""


@pytest.mark.skipif(not shutil.which("busybox"), reason="needs a static shell")
def test_a_stranger_has_the_pid_of_a_process_in_another_namespace(tickprof, shell, program):
    script = '"$0" 60000 & test $! = 2 && "$@" && cat /proc/2/maps'
    own_pids = ["unshare", "--fork", "--pid", "--mount-proc", "--kill-child"]
    record = [tickprof.path, "record", "-o", "a.db", "--"]
    command = [sys.executable, "-c", SPAWN_IN_NAMESPACE, shutil.which("busybox"), "sh", "-c", "/bin/sleep 0.5; :"]

    stranger = program("burn.c", "-static")
    result = shell.run(*own_pids, "sh", "-c", script, stranger, *record, *command, as_root=True, env=NO_LEAK_CHECK)

    assert "[stack]" in result.stdout and "tickprof (deleted)" not in result.stdout
    assert "burn" not in result.stderr
