"""Crowds of processes and threads cost no samples, and leave nothing behind in the runner."""

import os
import re
import statistics
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import pytest

from accuracy import whole_share
from harness import wait_until

ROUNDS = 16  # Over the first few the heap grows to fit the backlogs.
ROUND_TIMEOUT_SECONDS = 300
MIB = 1 << 20
PAGE_CACHE_BYTES = 2 * MIB  # SQLite keeps this much of the profile in memory.
PASSING_DESCRIPTORS = 8  # For files that the runner is reading, and processes that are asking for the pool.
MAX_PINNED_FILES = 512  # Programs that the runner holds open until it has caught up with their start.
MAX_WATCH_FILES = 16 * 4  # Of the threads that are being checked for a rhythm.


@dataclass
class Footprint:
    descriptors: int  # Less those opened on first need.
    heap_bytes: int  # Less SQLite's cache.
    pool_bytes: int


def open_files(runner):
    files = []
    for link in Path(f"/proc/{runner.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            files.append(os.readlink(link))
    return files


def watch_files(files):
    return sum(bool(re.fullmatch(r"/proc/\d+/task/\d+/(stat|schedstat|mem|pagemap)", file)) for file in files)


def opened_on_first_need(runner, files):
    """The profile's nameless copy once it outgrows its cache, libunwind's pipe, and a thread's file proxy."""
    process = Path(f"/proc/{runner.pid}")
    has_spare = any("/etilqs_" in file for file in files)
    has_pipe = any("pipe:" in file and files.count(file) == 2 for file in files)
    by_thread = [path.read_text().split() for path in process.glob("task/*/children")]
    names = [{Path(f"/proc/{pid}/comm").read_text() for pid in children} for children in by_thread]
    return has_spare + 2 * has_pipe + sum("file-proxy\n" in each for each in names)


def footprint(runner, profile):
    time.sleep(1)  # The runner writes all that it holds within a second.
    wait_until(lambda: not watch_files(open_files(runner)), "the checks of the idle crowd to end", 30)
    status = Path(f"/proc/{runner.pid}/status").read_text()
    resident = {kind: 1024 * int(size) for kind, size in re.findall(r"Rss(\w+):\s+(\d+) kB", status)}
    cached = min(profile.value("PRAGMA page_count") * profile.value("PRAGMA page_size"), PAGE_CACHE_BYTES)
    files = open_files(runner)
    held = len(files) - opened_on_first_need(runner, files)
    return Footprint(held, resident["Anon"] - cached, resident["Shmem"])


def run_rounds(runner, profile, requests):
    """Returns the runner's footprint after each round, and the most descriptors besides those of watches."""
    footprints, counts = [], set()

    def round_is_done():
        assert runner.is_running(), runner.output()
        files = open_files(runner)
        assert watch_files(files) <= MAX_WATCH_FILES + PASSING_DESCRIPTORS
        counts.add(len(files) - watch_files(files))
        return runner.output()[0].count(b"done") > len(footprints)

    for _ in range(ROUNDS):
        requests.write(b"\n")
        wait_until(round_is_done, "a round to end", ROUND_TIMEOUT_SECONDS)
        footprints.append(footprint(runner, profile))
    return footprints, max(counts)


def steady_growth(sizes):
    """Growth a round that shows both from one round to the next and over the whole run, as a leak's does.

    The room for backlogs jumps by a megabyte now and then, either way, which can raise one of the two.
    """
    steps = [after - before for before, after in zip(sizes, sizes[1:])]
    slopes = [(sizes[two] - sizes[one]) / (two - one) for one, two in combinations(range(len(sizes)), 2)]
    return min(statistics.median(steps), statistics.median(slopes))


# A crowd whose members work for just under a tick leaves 15 to 20% without a sample (docs/limits.md).
CROWDS = [("short", 2000, 1), ("threads", 2000, 2), ("processes", 500, 12)]


@pytest.mark.parametrize("kind, count, ms", CROWDS)
def test_crowd(tickprof, program, workdir, kind, count, ms):
    os.mkfifo(workdir / "rounds")
    crowd = ["sh", "-c", 'exec "$@" <rounds', "sh", program("crowd.c"), kind, count, ms]
    profile = tickprof.profile("crowd.db")

    with open(workdir / "rounds", "r+b", buffering=0) as requests:
        runner = tickprof.start("record", "-o", profile.path, program("cpu_time.c"), "kernel-seconds", *crowd)
        footprints, most_descriptors = run_rounds(runner, profile, requests)
    runner.wait()

    assert set(profile.column("SELECT name FROM notes")) <= {"time_unexplained", "time_unsampled"}
    kernel = pytest.approx(float((workdir / "kernel-seconds").read_text()), rel=0.02)
    assert profile.seconds() == kernel
    assert profile.value("SELECT cpu_ns FROM runs") / 1e9 == kernel
    endings = [(process["state"], process["status"]) for process in profile.processes()]
    assert endings == [("exited", 0)] * (2 if kind == "threads" else 2 + ROUNDS * count)
    # This needs the CPUs to itself: other programs take ticks from short threads (docs/limits.md).
    assert profile.seconds("[unsampled]") < 0.15 * profile.seconds()
    assert profile.seconds("compute") > 0.5 * profile.sampled_seconds()
    assert whole_share(profile) >= 0.99

    first, last = footprints[0], footprints[-1]
    # Any one reading may catch a descriptor that is open in passing.
    assert min(last.descriptors, footprints[-2].descriptors) <= first.descriptors
    pinned = MAX_PINNED_FILES if kind == "short" else 0
    assert most_descriptors <= first.descriptors + PASSING_DESCRIPTORS + pinned
    assert steady_growth([each.heap_bytes for each in footprints]) < MIB / 8, footprints
    assert last.heap_bytes + last.pool_bytes < first.heap_bytes + first.pool_bytes + 8 * MIB
