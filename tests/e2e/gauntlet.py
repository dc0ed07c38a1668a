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

CASES = REPOSITORY / "tests" / "gauntlet"
COMPILERS = {".c": "cc", ".cc": "c++"}
SOURCES = sorted(path for path in CASES.iterdir() if path.suffix in COMPILERS)
REPEAT = int(os.environ.get("GAUNTLET_REPEAT", "1"))
RUN_SECONDS = 20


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

    def __init__(self, source, built):
        self.source = source
        self.built = built

    def directive(self, name):
        match = re.search(rf"^// {name}: (.*)$", self.source.read_text(), re.MULTILINE)
        return shlex.split(match[1]) if match else []

    def number(self, name):
        (text,) = self.directive(name) or ["0"]
        return int(text)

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
        """Returns the Outcome, and the functions in any profile. With no analysis, the case runs alone."""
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
        export = ["export", "--format", "folded", profile]
        folded = tickprof.run(*export, **options).stdout if analysis else ""
        for link in folder.glob("perf-*.map"):
            Path("/tmp", link.name).unlink(missing_ok=True)
        status = result.status if result.status >= 0 else 128 - result.status
        return Outcome(status, stdout, result.stderr), set(re.findall(r"\w+", folded))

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
                profiled, functions = self.run(tickprof, as_root, analysis)

                assert profiled == native, f"harmed by {analysis} {user}: {profiled}\nalone: {native}"
                unseen = sorted(set(self.directive("expect")) - functions)
                assert not unseen, f"{analysis} is blind {user} to {' '.join(unseen)}"
