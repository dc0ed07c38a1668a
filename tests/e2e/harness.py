"""Runs programs, natively and under tickprof, as an ordinary user would."""

import json
import os
import re
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import descendants
from profiles import Profile

REPOSITORY = Path(__file__).resolve().parents[2]
IS_ROOT = os.geteuid() == 0
PLAIN_ID = 65534  # The user and group that programs run as when the tests run as root.
# That user cannot reach root's home.
CACHE = Path("/var/cache" if IS_ROOT else os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
FETCHED_RUNTIMES = Path(os.environ.get("TICKPROF_RUNTIMES", CACHE / "tickprof/runtimes")).absolute()
TIMEOUT_SECONDS = 60
POLLS_BETWEEN_REAPING = 10
NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0"}  # For a runner without ptrace, which that check needs.
SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|: runtime error: ")


def wait_until(condition, what, timeout=TIMEOUT_SECONDS):
    """Polls until `condition()` is true, and returns its value."""
    deadline = time.monotonic() + timeout
    polls = 0
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(0.005)
        polls += 1
        if polls % POLLS_BETWEEN_REAPING == 0:
            descendants.reap_orphans()
    return value


@dataclass
class Result:
    status: int  # The exit code, or minus the signal that killed the process.
    stdout_bytes: bytes
    stderr_bytes: bytes
    profile: Profile | None = None  # Set by Tickprof.record.

    @property
    def stdout(self):
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self):
        return self.stderr_bytes.decode(errors="replace")


class Process:
    """A program in a session of its own. It writes to files, so a survivor never delays a reader."""

    def __init__(self, command, stdin, **options):
        self.command = [os.fspath(word) if isinstance(word, (bytes, Path)) else str(word) for word in command]
        self._stdout, self._stderr = tempfile.TemporaryFile("a+b"), tempfile.TemporaryFile("a+b")
        with tempfile.TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            streams = {"stdin": source, "stdout": self._stdout, "stderr": self._stderr}
            self._child = subprocess.Popen(self.command, start_new_session=True, **(streams | options))
        self.pid = self._child.pid
        descendants.awaited.add(self.pid)

    def _ending(self):
        # Left unreaped, the process keeps its id from being reused before close() signals its group.
        return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)

    def is_running(self):
        return self._ending() is None

    def output(self):
        """What it and its descendants have written to stdout and stderr so far."""
        descriptors = self._stdout.fileno(), self._stderr.fileno()
        return [os.pread(each, os.fstat(each).st_size, 0) for each in descriptors]

    def wait(self, status=0, timeout=TIMEOUT_SECONDS):
        """Returns the Result, having checked the exit status unless `status` is None."""
        ending = wait_until(self._ending, f"{self.command} to end", timeout)
        sign = 1 if ending.si_code == os.CLD_EXITED else -1
        result = Result(sign * ending.si_status, *self.output())
        assert not SANITIZER_REPORT.search(result.stderr), result.stderr
        assert status in (None, result.status), (
            f"{self.command} ended with {result.status}, not {status}\n"
            f"stdout: {result.stdout[-1000:]}\nstderr: {result.stderr[-4000:]}"
        )
        return result

    def close(self):
        os.killpg(self.pid, signal.SIGKILL)
        self._child.wait()
        descendants.awaited.discard(self.pid)
        self._stdout.close()
        self._stderr.close()


class Shell:
    """Starts programs in one folder with a fixed environment, and ends their process groups."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "LC_ALL": "C.UTF-8"}
        self._processes = []

    def start(self, *command, stdin=b"", env=None, as_root=False, **options):
        """`env` adds to the environment; further options go to subprocess.Popen."""
        if IS_ROOT and not as_root:
            options |= {"user": PLAIN_ID, "group": PLAIN_ID, "extra_groups": []}
        options.setdefault("cwd", self.folder)
        process = Process(command, stdin, env=self.environment | (env or {}), **options)
        self._processes.append(process)
        return process

    def run(self, *command, status=0, timeout=TIMEOUT_SECONDS, **options):
        return self.start(*command, **options).wait(status, timeout)

    def close(self):
        for process in self._processes:
            process.close()


class Tickprof:
    """The binary under test. Keyword options are those of Shell.run."""

    def __init__(self, path, shell):
        self.path = path
        self.shell = shell
        self._recordings = 0

    def start(self, *arguments, **options):
        return self.shell.start(self.path, *arguments, **options)

    def run(self, *arguments, **options):
        return self.shell.run(self.path, *arguments, **options)

    def data(self, *arguments, **options):
        """What a report or a diff prints as JSON."""
        return json.loads(self.run(*arguments, "--format", "json", **options).stdout_bytes)

    def rows(self, *arguments, fields):
        """Its rows, each as a tuple of these fields."""
        return [tuple(row[field] for field in fields.split()) for row in self.data(*arguments)["rows"]]

    def profile(self, path):
        return Profile(self.shell.folder / path, self)

    def record(self, *command, flags=(), under=(), **options):
        """Records `command` into a new file. `under` is a command that starts tickprof itself."""
        self._recordings += 1
        profile = self.profile(f"profile-{self._recordings}.db")
        record = [self.path, "record", "-o", profile.path, *flags, "--"]
        result = self.shell.run(*under, *record, *command, **options)
        result.profile = profile
        return result
