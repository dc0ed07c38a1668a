"""The copy of the libraries in /tmp, which an installation needs if LD_PRELOAD cannot name it."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import Tickprof

DAMAGE = {
    "cut": lambda path: os.truncate(path, 5000),
    "emptied": lambda path: os.truncate(path, 0),
    "altered": lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\xcc")),
    "longer": lambda path: os.truncate(path, path.stat().st_size + 1),
    "unreadable": lambda path: path.chmod(0),
    "fifo": lambda path: (path.unlink(), os.mkfifo(path)),
}


@pytest.fixture
def spaced(installation, shell, workdir):
    """Such an installation. One more library makes its contents, and so its copy, unlike any other test's."""
    folder = shutil.copytree(installation, workdir / "with space")
    (folder / "lib/tickprof/unique.so").write_text(str(workdir))
    return Tickprof(folder / "bin/tickprof", shell)


@pytest.fixture
def copy(spaced):
    maps = spaced.record("cat", "/proc/self/maps").stdout
    folder = Path(re.search(r"(/tmp/tickprof-\d+/\w+)/libtickprof.so", maps)[1])
    yield folder
    shutil.rmtree(folder)


def contents_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_copy_is_replaced(spaced, copy, program, damage):
    whole = contents_of(copy)
    for path in copy.iterdir():
        DAMAGE[damage](path)

    result = spaced.record(program("phases.c"), 0, 50, 0, flags=["--collect", "threading"])

    assert result.profile.seconds("solve") > 0
    assert contents_of(copy) == whole


def test_an_intact_copy_is_left_alone(spaced, copy):
    before = {path: path.stat().st_ino for path in copy.iterdir()}
    spaced.record("true")
    assert {path: path.stat().st_ino for path in copy.iterdir()} == before
