"""Builds, runs and judges a case of tests/gauntlet, as test_gauntlet.py describes.

It needs no pytest, since it also runs inside the test beds.
"""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import IS_ROOT, PLAIN_ID, REPOSITORY, TIMEOUT_SECONDS, wait_until
from profiles import Profile

CASES = REPOSITORY / "tests" / "gauntlet"
COMPILERS = {".c": "cc", ".cc": "c++"}
SOURCES = sorted(path for path in CASES.iterdir() if path.suffix in COMPILERS)
REPEAT = int(os.environ.get("GAUNTLET_REPEAT", "1"))
RUN_SECONDS = 20
WORK_MS = 60  # What WORK in burn.h takes.
# Half would let a profile miss one of two calls. Besides, each end of a call falls between two samples, and a
# busy machine delays the last.
SHARE_TO_SEE = 0.75
SAMPLES_TO_SPARE = 3


class Forbidden(Exception):
    """The case says that this machine forbids what it needs."""


class Broken(Exception):
    """The case fails without tickprof."""


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str


class Case:
    """A case and the folder of its build. Each run gets a fresh copy, since some cases change their files."""

    def __init__(self, source, built=None):
        self.source = source
        self.built = built

    def directive(self, name):
        match = re.search(rf"^// {name}: (.*)$", self.source.read_text(), re.MULTILINE)
        return shlex.split(match[1]) if match else []

    def number(self, name):
        (text,) = self.directive(name) or ["0"]
        return int(text)

    def assert_seen(self, profile, context=""):
        """Each expected function must have its share of the time that the case spends there."""
        assert self.directive("expect"), f"{self.source.name} has no line that starts with `// expect:`"
        for expectation in self.directive("expect"):
            name, _, milliseconds = expectation.partition("=")
            spent = int(milliseconds or WORK_MS) / 1000
            pattern = re.compile(rf"\b{name}\b")  # C++ adds parameters.
            seen = sum(time for stack, time in profile.stacks.items() if any(map(pattern.search, stack)))
            is_enough = seen > 0 and seen >= SHARE_TO_SEE * spent - SAMPLES_TO_SPARE * profile.interval
            assert is_enough, f"{context}{name} has {seen:.3f} of its {spent:.3f} s"

    def build(self):
        self.built.mkdir()
        for number in range(1, self.number("plugins") + 1):
            flags = ["-shared", "-fPIC", f"-DPLUGIN={number}", *self.directive("plugin-build")]
            self._compile(*flags, "-o", f"{self.source.stem}.{number}.so")
        self._compile("-o", self.source.stem, *self.directive("build"))

    def _compile(self, *flags):
        command = [COMPILERS[self.source.suffix], "-O2", "-g", "-pthread", self.source, *flags]
        subprocess.run(command, cwd=self.built, check=True, timeout=TIMEOUT_SECONDS)

    def run(self, tickprof, as_root, analysis):
        """Returns the Outcome, and any Profile. With no analysis, the case runs alone."""
        folder = Path(tempfile.mkdtemp(dir=tickprof.shell.folder))
        shutil.copytree(self.built, folder, dirs_exist_ok=True)
        if IS_ROOT and not as_root:
            for path in [folder, *folder.iterdir()]:
                os.chown(path, PLAIN_ID, PLAIN_ID)
        profile = folder / "profile.db"
        record = [tickprof.path, "record", "--collect", analysis, "--quiet", "-o", profile, "--"]
        prefix = record if analysis else []
        options = {"cwd": folder, "as_root": as_root}
        result = tickprof.shell.run(
            *prefix, folder / self.source.stem, status=None, timeout=RUN_SECONDS, **options
        )
        stdout = result.stdout
        for name in self.directive("after"):
            (folder / "returned").touch()
            wait_until((folder / name).exists, name, RUN_SECONDS)
            stdout += (folder / name).read_text()
        for link in folder.glob("perf-*.map"):
            Path("/tmp", link.name).unlink(missing_ok=True)
        status = result.status if result.status >= 0 else 128 - result.status
        return Outcome(status, stdout, result.stderr), Profile(profile, tickprof, **options)

    def _run_alone(self, tickprof, as_root, user):
        try:
            native, _ = self.run(tickprof, as_root, analysis=None)
        except AssertionError as timeout:
            raise Broken(f"{user}: {timeout}") from None
        if native.stdout.startswith("skip: "):
            raise Forbidden(f"{user}: {native.stdout.removeprefix('skip: ').strip()}")
        if (native.status, native.stdout.splitlines()[-1:]) != (self.number("exit"), ["ok"]):
            raise Broken(f"{user}: {native}")
        return native

    def check(self, tickprof, announce=lambda analysis, user: None):
        """Raises Forbidden, Broken, or an AssertionError if tickprof is at fault. Announces each run."""
        native = None
        for as_root in [False, True] if IS_ROOT else [False]:
            user = "as root" if as_root else "as a plain user"
            if not native or self.directive("root"):
                announce(None, user)
                native = self._run_alone(tickprof, as_root, user)

            is_only_run = as_root and REPEAT == 1
            for analysis in ["hotspots"] if is_only_run else ["hotspots", "threading"] * REPEAT:
                announce(analysis, user)
                profiled, profile = self.run(tickprof, as_root, analysis)

                assert profiled == native, f"harmed by {analysis} {user}: {profiled}\nalone: {native}"
                self.assert_seen(profile, f"under {analysis} {user}, ")
