"""What profiling costs a program, beside the peers."""

import random
import shutil
import statistics
from pathlib import Path

from tools import INTERVAL_SECONDS, NATIVE, TICKPROF, Bench, Run, Word, ratios, show, spread

REPOSITORY = Path(__file__).resolve().parents[1]
SORTING = """CREATE TABLE t AS SELECT hex(randomblob(8)) AS k FROM generate_series(1, 3e6);
    CREATE INDEX i ON t(k); SELECT count(DISTINCT k) FROM t"""
LARGE_SOURCE = """#include <regex>
    bool has(const std::string &text) { return std::regex_search(text, std::regex("a+b")); }
    bool has(const std::wstring &text) { return std::regex_search(text, std::wregex(L"a+b")); }"""


def pause(bench: Bench) -> None:
    """Without perf, which sends no signal."""
    tools = ["empty handler", TICKPROF, *(peer for peer in bench.peers if peer != "perf")]
    added = bench.interleave(
        tools, lambda tool: bench.run(tool, bench.program("pause"), 4, 32, "paired").printed["pause_us"]
    )
    floor = statistics.median(added["empty handler"])
    figures = {
        tool: f"{spread(each, ' us', 1)}, {statistics.median(each) / floor:.2f}x"
        for tool, each in added.items()
    }
    show("The pause that a sample adds at 32 frames", figures)


def runner(bench: Bench) -> None:
    runs = bench.interleave([TICKPROF], lambda tool: bench.run(tool, bench.program("pause"), 30, 32), 3)[
        TICKPROF
    ]
    shares = [100 * run.profiler_cpu_seconds / run.printed["cpu_s"] for run in runs]
    show("The runner's CPU time in a busy run of 30 s, over the program's", {TICKPROF: spread(shares, "%")})


def recursion(bench: Bench) -> None:
    runs = bench.interleave(
        [NATIVE, TICKPROF, *bench.peers], lambda tool: bench.run(tool, bench.program("pause"), 10, 5000), 2
    )
    tick_us = statistics.median(run.printed["pause_us"] for run in runs.pop(NATIVE))

    def percent(run: Run) -> float:
        in_program = (run.printed["pause_us"] - tick_us) / 1e6 / INTERVAL_SECONDS
        return 100 * (in_program + run.profiler_cpu_seconds / run.printed["cpu_s"])

    show(
        "Recursion 5,000 deep: the pauses and the profiler's own CPU time",
        {tool: spread([percent(run) for run in each], "%") for tool, each in runs.items()},
    )


def slowdown(bench: Bench, title: str, *command: Word) -> None:
    sizes = {}

    def seconds(tool: str) -> float:
        shutil.rmtree(bench.folder / "objects", ignore_errors=True)
        run = bench.run(tool, *command)
        if tool in (TICKPROF, "perf"):
            sizes[tool] = f"{bench.profile.stat().st_size / 1024:.0f} KB"
        return run.seconds

    results = bench.interleave([NATIVE, TICKPROF, *bench.peers], seconds)
    show(f"{title}: seconds until the profiler has exited", ratios(results))
    show("The size of the last profile", sizes)


def write_words(bench: Bench) -> None:
    chance = random.Random(1)
    words = [chance.randbytes(chance.randint(1, 5)).hex() for _ in range(20_000)]
    (bench.folder / "words").write_text(" ".join(chance.choices(words, k=1_200_000)))


def xz(bench: Bench) -> None:
    write_words(bench)
    slowdown(bench, "xz", "xz", "--threads=1", "--stdout", "words")


def sqlite(bench: Bench) -> None:
    slowdown(bench, "sqlite3", "sqlite3", ":memory:", SORTING)


def make(bench: Bench) -> None:
    objects = bench.folder / "objects"
    slowdown(
        bench, "make -j2", "make", "-s", "-j2", "-C", REPOSITORY, f"BUILD={objects}", objects / "bin/tickprof"
    )


def spawns(bench: Bench) -> None:
    slowdown(bench, "2,000 spawns of /bin/true", bench.program("churn"), "processes", 2000)


def threads(bench: Bench) -> None:
    slowdown(bench, "50,000 threads, created and joined", bench.program("churn"), "threads", 50_000)


def answer(bench: Bench) -> None:
    (bench.folder / "large.cc").write_text(LARGE_SOURCE)

    def measure(tool: str) -> tuple[float, float]:
        run = bench.run(tool, "sh", "-c", "clang++ -O2 -c large.cc; date +exit=%s.%N")
        size, ended = bench.profile.stat().st_size, run.ended
        if tool == "perf":
            report = ["report", "--stdio", "--no-children", "--call-graph", "none", "--no-inline"]
            ended += bench.run(NATIVE, "perf", *report, "--input", bench.profile).seconds
        return ended - run.printed["exit"], size / 1024

    results = bench.interleave([TICKPROF, *{"perf"} & set(bench.peers)], measure)
    show(
        "From clang's exit to printed hotspots",
        {tool: spread([seconds for seconds, _ in each], " s", 3) for tool, each in results.items()},
    )
    show(
        "The size of that profile",
        {tool: spread([size for _, size in each], " KB", 0) for tool, each in results.items()},
    )


def memory(bench: Bench) -> None:
    count = 200

    def measure(tool: str) -> list[float]:
        return [
            bench.run(tool, bench.program("resident"), threads).printed["resident_kb"]
            for threads in (0, count)
        ]

    results = bench.interleave([NATIVE, TICKPROF, "threading", *bench.peers], measure, 1)
    ((alone, crowded),) = results.pop(NATIVE)
    figures = {
        tool: f"{one - alone:.0f} KB, and {(many - crowded - one + alone) / count:.1f} KB a thread"
        for tool, ((one, many),) in results.items()
    }
    show("Resident memory added to a process", figures)
