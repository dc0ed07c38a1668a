"""Real programs have the same sites, peak and totals as under heaptrack. The soak has larger runs."""

import pytest

from compiler import PROGRAMS
from heaps import (
    FRAME_CHUNK_BYTES,
    KEEP_ALL,
    MEMORY,
    PYTHON_ON_MALLOC,
    assert_agrees_with_heaptrack,
    sqlite_command,
)
from pythons import SYSTEM

pytestmark = pytest.mark.heavy


def test_sqlite3(tickprof):
    assert_agrees_with_heaptrack(tickprof, sqlite_command(30_000), MEMORY, of_site=0.15, of_peak=0.05)


def test_python(tickprof, workdir):
    (workdir / "records.py").write_bytes((PROGRAMS / "leaks/records.py").read_bytes())
    command = [SYSTEM.path, "-S", "records.py", 50]
    options = {"mapped_bytes": FRAME_CHUNK_BYTES, "env": PYTHON_ON_MALLOC}

    assert_agrees_with_heaptrack(tickprof, command, KEEP_ALL, of_site=0.01, of_peak=0.002, **options)
