"""Keeps track of every process that the tests start, wherever it moves, and ends those that are left.

Each pytest process is a subreaper, so a descendant whose parent has ended becomes its child. Only children
are signalled: a child's id cannot be reused before it is reaped here.
"""

import ctypes
import os
import signal
import time
from contextlib import contextmanager, suppress

PR_SET_CHILD_SUBREAPER = 36
WAIT_ALL = 0x40000000  # __WALL: also children that do not signal their end with SIGCHLD.
REAP = os.WEXITED | os.WNOHANG | WAIT_ALL
PEEK = REAP | os.WNOWAIT
END_SECONDS = 60

awaited = set()  # Children in other sessions whose exit status someone still wants.
spared = set()  # Children that a test started for a fixture of a wider scope, which will end them.


def adopt_orphans():
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))) != 0:
        raise OSError(ctypes.get_errno(), "cannot become a subreaper")


def _has_child(id_type, pid):
    try:
        os.waitid(id_type, pid, PEEK)
    except ChildProcessError:
        return False
    return True


def children():
    """Zombies too. Not every kernel has /proc/PID/task/TID/children."""
    if not _has_child(os.P_ALL, 0):
        return set()
    return {int(name) for name in os.listdir("/proc") if name.isdigit() and _has_child(os.P_PID, int(name))}


def reap_orphans():
    """Does init's work for the orphans that have ended. Children in our session belong to `subprocess`."""
    for pid in children() - awaited:
        with suppress(ProcessLookupError, ChildProcessError):
            if os.getsid(pid) != os.getsid(0):
                os.waitid(os.P_PID, pid, REAP)


@contextmanager
def ended_on_exit():
    """Kills and reaps the children that are new since entry, and all their descendants."""
    older = children()
    try:
        yield
    finally:
        deadline = time.monotonic() + END_SECONDS
        while left := children() - older - spared:
            assert time.monotonic() < deadline, f"processes {sorted(left)} outlive SIGKILL"
            for pid in left:
                os.kill(pid, signal.SIGKILL)
            time.sleep(0.001)
            # A blocking wait could hang: a tracee cannot be reaped while its tracer lives.
            for pid in left:
                os.waitid(os.P_PID, pid, REAP)
