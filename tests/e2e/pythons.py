"""Finds the CPython installations to test: the system's, pyenv's, those in PATH, and fetched ones."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from compiler import PROGRAMS
from harness import FETCHED_RUNTIMES, IS_ROOT, PLAIN_ID

SCRIPTS = PROGRAMS / "python"
DESCRIBE = """
import json, sys, sysconfig
value = sysconfig.get_config_var
is_release = sys.implementation.name == "cpython" and sys.version_info[3] == "final"
print(json.dumps([sys.executable, sys.version_info[1], is_release and not value("Py_DEBUG"),
                  bool(value("Py_GIL_DISABLED")),
                  sysconfig.get_path("include"), "{}/{}".format(value("LIBDIR"), value("INSTSONAME"))]))
"""


@dataclass
class Python:
    path: str
    minor: int
    is_plain_release: bool
    is_free_threaded: bool
    headers: str
    library: str

    def __str__(self):
        kind = "t" if self.is_free_threaded else ""
        return f"3.{self.minor}{kind}" + ("-system" if self.path.startswith("/usr/bin/") else "")

    @property
    def package(self):
        """As conda-forge calls it."""
        return f"python{'-freethreading' if self.is_free_threaded else ''}=3.{self.minor}"

    @property
    def is_supported(self):
        return self.is_plain_release and 9 <= self.minor <= 15

    @property
    def is_private(self):
        """In a home that the plain user cannot reach, so it has to run as the owner."""
        return any(not folder.stat().st_mode & 1 for folder in Path(self.path).resolve().parents)

    def record(self, tickprof, *command, **options):
        result = tickprof.record(*command, as_root=self.is_private, **options)
        if IS_ROOT:
            os.chown(result.profile.path, PLAIN_ID, PLAIN_ID)
        return result


def describe(path):
    result = subprocess.run([path, "-c", DESCRIBE], capture_output=True, timeout=60)
    return Python(*json.loads(result.stdout)) if result.returncode == 0 else None


def find_others():
    """One of each version and kind of build."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    folders = [*sorted(pyenv.glob("versions/3.*/bin")), *map(Path, os.get_exec_path())]
    folders += sorted(FETCHED_RUNTIMES.glob("python-*/bin"))
    paths = {
        path.resolve(): None
        for folder in folders
        for pattern in ("python3.[6-9]", "python3.1[0-9]", "python3.1[0-9]t")
        for path in folder.glob(pattern)
        if folder.name != "shims" and path.resolve() != Path(SYSTEM.path).resolve()
    }
    pythons = filter(None, map(describe, paths))
    found = {(python.minor, python.is_free_threaded, python.is_plain_release): python for python in pythons}
    return [found[key] for key in sorted(found)]


SYSTEM = describe("/usr/bin/python3")
OTHERS = find_others()
SUPPORTED = [python for python in [SYSTEM, *OTHERS] if python.is_supported]
# Each test on each version would take too long. These get the main ones here, and the rest in the soak.
NEWEST = [python for python in SUPPORTED if python.minor >= 14 or python.is_free_threaded]
OLDER = [python for python in SUPPORTED if python is SYSTEM or python not in NEWEST]
UNSUPPORTED = [python for python in OTHERS if not python.is_supported]


def script(name, folder):
    """A copy that the plain user can read."""
    (folder / name).write_bytes((SCRIPTS / name).read_bytes())
    return folder / name
