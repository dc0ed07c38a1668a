"""Processes to attach to, and what the kernel knows of them."""

import ctypes
import re
import socket
import threading
import time
from pathlib import Path

YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
YAMA_SCOPE = int(YAMA.read_text()) if YAMA.exists() else 0
PR_SET_PTRACER = 0x59616D61


def allow_tracers():
    ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_long(-1), 0, 0, 0)


def attach_briefly(tickprof, pid, times=1):
    for _ in range(times):
        tickprof.run("record", "-q", "--force", "-o", "again.db", "--target-pid", pid, "--duration", 0.02)


def cpu_seconds(pid):
    return time.clock_gettime((~pid << 3) | 2)


def statuses(pid, field):
    return {
        re.search(rf"{field}:\s+(\w+)", path.read_text())[1]
        for path in Path(f"/proc/{pid}/task").glob("*/status")
    }


class Client(threading.Thread):
    """Keeps redis or server.go busy, and checks each answer."""

    def __init__(self, port):
        super().__init__(daemon=True)
        self.connection = socket.create_connection(("127.0.0.1", port))
        self.count, self.error, self.is_wanted = 0, None, True
        self.start()

    def run(self):
        answers = self.connection.makefile("rb")
        try:
            while self.is_wanted:
                self.connection.sendall(b"INCR counter\r\n" * 500)
                for _ in range(500):
                    self.count += 1
                    assert answers.readline() == b":%d\r\n" % self.count
        except Exception as error:
            self.error = error


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
