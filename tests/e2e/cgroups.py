"""Cgroups of a test's own, in the hierarchy that perf follows. They hold only what the test puts there."""

import os
import signal
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import wait_until


def perf_hierarchy():
    mounts = [line.split()[1:4] for line in Path("/proc/self/mounts").read_text().splitlines()]
    of_v1 = [point for point, kind, options in mounts if kind == "cgroup" and "perf_event" in options]
    of_v2 = [point for point, kind, _ in mounts if kind == "cgroup2"]
    return Path((of_v1 + of_v2)[0])


class Cgroup:
    def __init__(self, folder):
        self.folder = folder
        self.path = "/" + str(folder.relative_to(perf_hierarchy()))

    def child(self, name):
        (self.folder / name).mkdir()
        return Cgroup(self.folder / name)

    def add(self, pid):
        (self.folder / "cgroup.procs").write_text(str(pid))

    def entering(self, *command):
        """A command for root that runs this one in the cgroup."""
        return ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', self.folder, *command]

    def cpu_seconds(self):
        counts = dict(line.split() for line in (self.folder / "cpu.stat").read_text().splitlines())
        return int(counts["usage_usec"]) / 1e6


def is_removed(folder):
    for pid in (folder / "cgroup.procs").read_text().split():
        with suppress(ProcessLookupError):
            os.kill(int(pid), signal.SIGKILL)
    with suppress(OSError):
        folder.rmdir()
    return not folder.exists()


@contextmanager
def new_cgroup():
    top = Path(tempfile.mkdtemp(prefix="tickprof-test-", dir=perf_hierarchy()))
    top.chmod(0o755)
    try:
        yield Cgroup(top)
    finally:
        for folder, _, _ in os.walk(top, topdown=False):
            wait_until(lambda: is_removed(Path(folder)), f"{folder} to be empty")
