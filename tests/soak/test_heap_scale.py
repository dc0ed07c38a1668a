"""--collect memory on long runs, on millions of blocks and on crowds of short threads."""

import re
import time
from pathlib import Path

import pytest

from compiler import PROGRAMS
from harness import wait_until
from heaps import (
    FRAME_CHUNK_BYTES,
    KEEP_ALL,
    MB,
    MEMORY,
    PYTHON_ON_MALLOC,
    assert_agrees_with_heaptrack,
    by_thread,
    own_values,
    sqlite_command,
)
from pythons import SYSTEM

pytestmark = pytest.mark.soak
TIMEOUT_SECONDS = 600


def test_sqlite3_agrees_with_heaptrack(tickprof):
    command = sqlite_command(500_000)
    assert_agrees_with_heaptrack(tickprof, command, MEMORY, 0.05, 0.01, timeout=TIMEOUT_SECONDS)


def test_python_agrees_with_heaptrack(tickprof, workdir):
    (workdir / "records.py").write_bytes((PROGRAMS / "leaks/records.py").read_bytes())
    options = {"mapped_bytes": FRAME_CHUNK_BYTES, "env": PYTHON_ON_MALLOC, "timeout": TIMEOUT_SECONDS}
    command = [SYSTEM.path, "records.py", 200_000]
    assert_agrees_with_heaptrack(tickprof, command, MEMORY, 0.15, 0.03, **options)


def test_millions_of_blocks_are_all_kept(tickprof, program):
    rounds, leaks = 250_000, program("leaks/leaks.c")
    result = tickprof.record(leaks, "beside-churn", rounds, "exit", flags=KEEP_ALL, timeout=TIMEOUT_SECONDS)

    assert own_values(tickprof, result.profile, "allocations") == {"leak": rounds, "churn": 8 * rounds}
    assert own_values(tickprof, result.profile, "leaked") == {"leak": 1000 * rounds}
    assert result.profile.path.stat().st_size < 2 * MB


def test_short_threads_bias_no_site(tickprof, program):
    threads, rounds, leaks = 8000, 5, program("leaks/leaks.c")
    result = tickprof.record(leaks, "threads", threads, rounds, flags=MEMORY, timeout=TIMEOUT_SECONDS)

    profile, all_rounds = result.profile, threads * rounds
    assert own_values(tickprof, profile, "leaked")["leak"] == pytest.approx(1000 * all_rounds, rel=0.05)
    # The label has the threads without any sample, whose calls are eight in nine from the churn too.
    by_site = own_values(tickprof, profile, "allocations")
    churned = by_site["churn"] + by_site.get("[unsampled]", 0) * 8 / 9
    assert churned == pytest.approx(8 * all_rounds, rel=0.1)
    calls = by_thread(profile, "allocations")
    tids = {int(line.split()[1]) for line in result.stdout.splitlines()}
    assert sum(calls[tid] for tid in tids) == 9 * all_rounds + threads


def test_the_runner_does_not_grow_under_churn(tickprof, program):
    profile = tickprof.profile("churn.db")
    runner = tickprof.start("record", "-o", profile.path, *MEMORY, "--", program("leaks/leaks.c"), "churn")

    def anonymous_bytes():
        return 1024 * int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{runner.pid}/status").read_text())[1])

    wait_until(profile.path.exists, "the profile")
    time.sleep(10)
    before = anonymous_bytes()
    time.sleep(30)
    assert anonymous_bytes() - before < 3 * MB  # SQLite's cache takes up to 2 MB.
    assert profile.value("PRAGMA page_count") * profile.value("PRAGMA page_size") < 2 * MB
