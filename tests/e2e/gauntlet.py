"""Builds, runs and judges a case of tests/gauntlet, as test_gauntlet.py describes.

It needs no pytest, since it also runs inside the test beds.
"""

import os
import re
import select
import shlex
import shutil
import socket
import subprocess
import sysconfig
import tempfile
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from harness import IS_ROOT, PLAIN_ID, REPOSITORY, TIMEOUT_SECONDS, wait_until
from profiles import Profile
from targets import allow_tracers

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

ANALYSES = ["hotspots", "threading", "memory", "threading,memory", "memory-access"]
PLACED_ANALYSES = ["hotspots", "memory-access"]

PRELOADED = "preloaded"
PLACED_FORMS = ["static", "musl", "attached"]
# musl-gcc searches none of the system's folders. These belong to no libc, so it gets links to them.
MULTIARCH = sysconfig.get_config_var("MULTIARCH")
LENT_TO_MUSL = [
    *(f"/usr/include/{name}" for name in ["linux", "asm-generic", f"{MULTIARCH}/asm"]),
    *(f"/usr/include/{name}" for name in ["liburing", "liburing.h"]),
    f"/usr/lib/{MULTIARCH}/liburing.a",
]
WAIT_VARIABLE = "GAUNTLET_WAIT_FD"  # See wait_for_sampler in burn.h.


class Forbidden(Exception):
    """The case says that this machine forbids what it needs."""


class Broken(Exception):
    """The case fails without tickprof."""


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str


def is_asleep(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "S"


def watch_for_sampler(pid):
    """Returns a function that says whether this waiting process has been given a sampler since."""
    timers, maps = Path(f"/proc/{pid}/timers"), Path(f"/proc/{pid}/maps")
    if timers.exists():
        return lambda: bool(timers.read_text())
    # Not every kernel lists timers. A process that is being given mappings does not run until that is done.
    before = maps.read_text()
    return lambda: maps.read_text() != before


class Case:
    """A case in one form, and the folder of its build.

    Each run gets a fresh copy of that, since some cases change their files.
    """

    def __init__(self, source, built=None, form=PRELOADED):
        self.source = source
        self.built = built
        self.form = form
        self.flags = []  # Further ones for `record`.

    @classmethod
    def named(cls, name, builds):
        """`name` is one of all_names(). Forms that have the same build share its folder in `builds`."""
        form, _, stem = name.rpartition("-")
        (source,) = [each for each in SOURCES if each.stem == stem]
        return cls(source, builds / (stem if form == "attached" else name), form or PRELOADED)

    def directive(self, name):
        match = re.search(rf"^// {name}: (.*)$", self.source.read_text(), re.MULTILINE)
        return shlex.split(match[1]) if match else []

    def number(self, name):
        (text,) = self.directive(name) or ["0"]
        return int(text)

    def _exceptions(self, name, parts):
        """For each line `// NAME: FORMS - ...` that names this form, its further parts."""
        found = []
        for line in re.findall(rf"^//(.*\b{name}:.*)$", self.source.read_text(), re.MULTILINE):
            forms, *rest = line.removeprefix(f" {name}: ").split(" - ", parts)
            is_valid = forms.split() and set(forms.split()) <= set(PLACED_FORMS) and len(rest) == parts
            assert is_valid and all(map(str.strip, rest)), f"{self.source.name} has a bad directive: //{line}"
            if self.form in forms.split():
                found.append(rest)
        return found

    def exists(self):
        return not self._exceptions("not-as", parts=1)

    def assert_seen(self, profile, context=""):
        """Each expected function must have its share of the time that the case spends there."""
        assert self.directive("expect"), f"{self.source.name} has no line that starts with `// expect:`"
        expectations = [expectation.partition("=") for expectation in self.directive("expect")]
        unseen = {name for names, _ in self._exceptions("unseen-as", parts=2) for name in names.split()}
        unknown = unseen - {name for name, _, _ in expectations}
        assert not unknown, f"{self.source.name} excuses {sorted(unknown)}, which it does not expect"
        # Yama lets only the process that has asked for it be attached to, and not its children.
        reasons = profile.column("SELECT not_sampled FROM programs WHERE not_sampled IS NOT NULL")
        if self.form == "attached" and any("Yama allows" in reason for reason in reasons):
            return
        step = profile.value("SELECT max(interval_ns, tick_ns) FROM runs") / 1e9
        for name, _, milliseconds in expectations:
            if name in unseen:
                continue
            spent = int(milliseconds or WORK_MS) / 1000
            pattern = re.compile(rf"\b{name}\b")  # C++ adds parameters.
            seen = sum(time for stack, time in profile.stacks.items() if any(map(pattern.search, stack)))
            is_enough = seen > 0 and seen >= SHARE_TO_SEE * spent - SAMPLES_TO_SPARE * step
            assert is_enough, f"{context}{name} has {seen:.3f} of its {spent:.3f} s"

    def build(self):
        """Does nothing if the folder is there. It appears whole, so workers can share it."""
        if self.built.exists():
            return
        self.built.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.built.parent) as scratch:
            folder = Path(scratch, "built")
            folder.mkdir()
            compiler = self._compiler(Path(scratch))

            def compile_with(*flags):
                command = [*compiler, "-O2", "-g", "-pthread", self.source, *flags]
                subprocess.run(command, cwd=folder, check=True, timeout=TIMEOUT_SECONDS)

            for number in range(1, self.number("plugins") + 1):
                flags = ["-shared", "-fPIC", f"-DPLUGIN={number}", *self.directive("plugin-build")]
                compile_with(*flags, "-o", f"{self.source.stem}.{number}.so")
            linkage = ["-static", "-DSTATIC"] if self._is_static() else []
            compile_with(*linkage, "-o", self.source.stem, *self.directive("build"))
            try:
                folder.rename(self.built)
            except OSError:
                if not self.built.exists():
                    raise

    def _compiler(self, scratch):
        if self.form != "musl":
            return [COMPILERS[self.source.suffix]]
        for path in map(Path, LENT_TO_MUSL):
            (scratch / path.name).symlink_to(path)
        return ["musl-gcc", "-Werror=implicit-function-declaration", "-isystem", scratch, "-L", scratch]

    def _is_static(self):
        needs_loader = self.number("plugins") or "<dlfcn.h>" in self.source.read_text()
        return self.form == "static" or (self.form == "musl" and not needs_loader)

    def _run_attached(self, tickprof, record, options):
        """Holds the case before main until `record`, if there is one, has placed its sampler."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                waiting = {"env": {WAIT_VARIABLE: str(theirs.fileno())}, "pass_fds": [theirs.fileno()]}
                program = options["cwd"] / self.source.stem
                target = tickprof.shell.start(program, preexec_fn=allow_tracers, **waiting, **options)
            has_word = select.select([ours], [], [], RUN_SECONDS)[0] and ours.recv(1)
            assert has_word, f"it did not wait before main: {target.output()}"
            wait_until(lambda: is_asleep(target.pid) or not target.is_running(), "its read", RUN_SECONDS)
            if record:
                is_placed = watch_for_sampler(target.pid)
                recorder = tickprof.shell.start(*record, "--target-pid", target.pid, **options)
                wait_until(
                    lambda: not (target.is_running() and recorder.is_running()) or is_placed(),
                    "the sampler to be placed",
                    RUN_SECONDS,
                )
                assert target.is_running(), f"harmed while it waited: {target.wait(status=None)}"
                assert recorder.is_running(), f"record ended before the case: {recorder.wait(status=None)}"
            with suppress(BrokenPipeError):  # Its Outcome will say why.
                ours.send(b"!")
        result = target.wait(status=None, timeout=RUN_SECONDS)
        if record:
            recorder.wait(timeout=RUN_SECONDS)
        return result

    def run(self, tickprof, as_root, analysis):
        """Returns the Outcome, and any Profile. With no analysis, the case runs alone."""
        folder = Path(tempfile.mkdtemp(dir=tickprof.shell.folder))
        shutil.copytree(self.built, folder, dirs_exist_ok=True)
        if IS_ROOT and not as_root:
            for path in [folder, *folder.iterdir()]:
                os.chown(path, PLAIN_ID, PLAIN_ID)
        profile = folder / "profile.db"
        record = [tickprof.path, "record", "--collect", analysis, "--quiet", *self.flags, "-o", profile]
        options = {"cwd": folder, "as_root": as_root}
        if self.form == "attached":
            result = self._run_attached(tickprof, record if analysis else None, options)
        else:
            prefix = [*record, "--"] if analysis else []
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

    def _analyses(self, as_root):
        """One for each recorded run as this user."""
        if self.form != PRELOADED:
            count = REPEAT if not as_root or self.directive("root") else 0
            return list(islice(cycle(PLACED_ANALYSES), count))
        if REPEAT > 1:
            return list(islice(cycle(ANALYSES), max(2 * REPEAT, len(ANALYSES))))
        if not IS_ROOT or self.directive("root"):
            return ["hotspots", "threading", "memory"]
        return ["threading"] if as_root else ["hotspots", "memory"]

    def check(self, tickprof, announce=lambda analysis, user: None):
        """Raises Forbidden, Broken, or an AssertionError if tickprof is at fault. Announces each run."""
        native = None
        for as_root in [False, True] if IS_ROOT else [False]:
            user = "as root" if as_root else "as a plain user"
            if not native or self.directive("root"):
                announce(None, user)
                native = self._run_alone(tickprof, as_root, user)

            for analysis in self._analyses(as_root):
                announce(analysis, user)
                profiled, profile = self.run(tickprof, as_root, analysis)

                assert profiled == native, f"harmed by {analysis} {user}: {profiled}\nalone: {native}"
                self.assert_seen(profile, f"under {analysis} {user}, ")


def check_on_fine_clock(name, tickprof, builds):
    """Raises as Case.check does."""
    case = Case.named(name, builds)
    case.flags = ["--interval", "0.1"]
    case.build()
    case.check(tickprof)


def all_names():
    """Every case in every form that it has: NAME for the preloaded one, and FORM-NAME for the others."""
    names = [source.stem for source in SOURCES]
    for form in PLACED_FORMS:
        names += [f"{form}-{source.stem}" for source in SOURCES if Case(source, form=form).exists()]
    return names
