"""The command line of scripts/bench."""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import allocations
import cost
import placed
import scale
import waits
from tools import INTERVAL_SECONDS, PEERS, Bench

MEASURES = {
    measure.__name__: measure
    for measure in [
        cost.pause, cost.runner, cost.xz, cost.sqlite, cost.make, cost.spawns, cost.threads, cost.recursion,
        cost.answer, cost.memory, waits.locks, waits.handoffs, waits.redis, waits.tbb, scale.throughput,
        scale.scale, placed.placed, placed.watching, placed.postgres, allocations.mallocs,
        allocations.python_heap, allocations.heap_memory,
    ]
}  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Measures tickprof beside its peers.")
    parser.add_argument(
        "measures", nargs="*", metavar="MEASURE", help=f"by default all: {', '.join(MEASURES)}"
    )
    parser.add_argument("--rounds", type=int, default=5, help="how often each tool runs (default 5)")
    parser.add_argument("--no-peers", action="store_true", help="leave out the other profilers")
    options = parser.parse_args()
    for name in set(options.measures) - set(MEASURES):
        parser.error(f"unknown measure '{name}'; the measures are: {', '.join(MEASURES)}")
    if options.rounds < 1:
        parser.error("--rounds takes a number above 0")

    peers = [peer for peer in PEERS if not options.no_peers and (peer == "gperftools" or shutil.which(peer))]
    cores = len(os.sched_getaffinity(0))
    print(f"{cores} cores, Linux {os.uname().release}, a sample every {1000 * INTERVAL_SECONDS:g} ms.")
    print("Each figure is a median, with the middle half of the rounds in brackets.\n")
    for name in options.measures or MEASURES:
        with tempfile.TemporaryDirectory(prefix="tickprof-bench-") as folder:
            MEASURES[name](Bench(Path(os.environ["BUILD"]).resolve(), Path(folder), options.rounds, peers))


if __name__ == "__main__":
    main()
