"""Runs a command under each profiler, at one rate, and measures the whole."""

import os
import re
import shutil
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Word = str | int | float | Path
Result = TypeVar("Result")

CLOCK_MONOTONIC_COARSE = 6
TICK_SECONDS = time.clock_getres(CLOCK_MONOTONIC_COARSE)
INTERVAL_SECONDS = max(1, round(0.004 / TICK_SECONDS)) * TICK_SECONDS
TIME_LIMIT_SECONDS = 600
NATIVE, TICKPROF, PEERS = "native", "tickprof", ("gperftools", "gprofng", "perf")
MEMORY, HEAPTRACK = "--collect memory", "heaptrack"
PLACED, PRELOAD_ONLY = "--sampler ptrace", "--sampler preload"


class Failed(Exception):
    """The command did not survive its profiler."""


@dataclass
class Run:
    seconds: float
    ended: float  # By time.time().
    cpu_seconds: float  # With all that it waited for.
    printed: dict[str, float]  # Its NAME=VALUE words.

    @property
    def profiler_cpu_seconds(self) -> float:
        return self.cpu_seconds - self.printed["cpu_s"]


def spread(values: Sequence[float], unit: str = "", digits: int = 2) -> str:
    """The median, and the middle half or, of few values, all."""
    ordered = sorted(values)
    skipped = len(ordered) // 4
    middle = f"{statistics.median(ordered):.{digits}f}{unit}"
    return (
        middle
        if len(ordered) == 1
        else f"{middle} ({ordered[skipped]:.{digits}f}-{ordered[-1 - skipped]:.{digits}f})"
    )


@dataclass
class Bench:
    build: Path
    folder: Path  # For all that the runs write.
    rounds: int
    peers: list[str]

    @property
    def tickprof(self) -> Path:
        return self.build / "bin/tickprof"

    @property
    def profile(self) -> Path:
        return self.folder / "profiles/profile.er"  # gprofng insists on the ending.

    def program(self, name: str) -> Path:
        return self.build / "bench" / name

    def prefix(self, tool: str) -> list[Word]:
        rate = round(1 / INTERVAL_SECONDS)
        gperftools = [f"CPUPROFILE_FREQUENCY={rate}", "TCMALLOC_STACKTRACE_METHOD=libunwind"]
        prefixes: dict[str, list[Word]] = {
            NATIVE: [],
            "empty handler": ["env", f"LD_PRELOAD={self.program('floor')}"],
            TICKPROF: [self.tickprof, "record", "-o", self.profile, "--"],
            PLACED: [self.tickprof, "record", *PLACED.split(), "-o", self.profile, "--"],
            PRELOAD_ONLY: [self.tickprof, "record", *PRELOAD_ONLY.split(), "-o", self.profile, "--"],
            "threading": [self.tickprof, "record", "--collect", "threading", "-o", self.profile, "--"],
            MEMORY: [self.tickprof, "record", *MEMORY.split(), "-o", self.profile, "--"],
            HEAPTRACK: ["heaptrack", "-o", self.profile],
            "gperftools": ["env", "LD_PRELOAD=libprofiler.so.0", f"CPUPROFILE={self.profile}", *gperftools],
            "gprofng": [
                "gprofng",
                "collect",
                "app",
                "-p",
                f"{1000 * INTERVAL_SECONDS:g}",
                "-O",
                self.profile,
            ],
            "perf": [
                "perf",
                "record",
                "-N",
                "-e",
                "cpu-clock",
                "-F",
                rate,
                "--call-graph",
                "dwarf",
                "-o",
                self.profile,
                "--",
            ],
        }
        return prefixes[tool]

    def start(self, tool: str, *command: Word, **variables: str) -> "subprocess.Popen[bytes]":
        if tool != NATIVE:
            shutil.rmtree(self.profile.parent, ignore_errors=True)
            self.profile.parent.mkdir()
        program = shutil.which(str(command[0])) or command[0]  # gprofng does not search PATH.
        words = [str(word) for word in (*self.prefix(tool), program, *command[1:])]
        with open(self.folder / "stdout", "wb") as stdout, open(self.folder / "stderr", "wb") as stderr:
            return subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=self.folder,
                env={**os.environ, **variables},
                start_new_session=True,
            )

    def run(self, tool: str, *command: Word, **variables: str) -> Run:
        start = time.monotonic()
        process = self.start(tool, *command, **variables)
        signal.signal(signal.SIGALRM, lambda *_: os.killpg(process.pid, signal.SIGKILL))
        signal.alarm(TIME_LIMIT_SECONDS)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds, ended = time.monotonic() - start, time.time()
        signal.alarm(0)
        if process.returncode:
            raise Failed((self.folder / "stderr").read_text(errors="replace")[-300:])
        with open(self.folder / "stdout", errors="replace") as stdout:
            printed = {
                name: float(value)
                for name, value in re.findall(r"\b([a-z_]+)=(-?\d+\.?\d*)\s", stdout.read(4096))
            }
        return Run(seconds, ended, usage.ru_utime + usage.ru_stime, printed)

    def interleave(
        self, tools: Sequence[str], measure: Callable[[str], Result], rounds: int = 0
    ) -> dict[str, list[Result]]:
        """Each round takes the tools in another order. A peer that fails is left out."""
        results: dict[str, list[Result]] = {tool: [] for tool in tools}
        for number in range(rounds or self.rounds):
            order = list(results)
            first = number % len(order)
            for tool in order[first:] + order[:first]:
                try:
                    results[tool].append(measure(tool))
                except Failed as failure:
                    if tool not in (*PEERS, HEAPTRACK):
                        raise
                    print(f"    {tool} failed: {' '.join(str(failure).split())}")
                    del results[tool]
        return results


def show(title: str, figures: dict[str, str]) -> None:
    print(title)
    for name, figure in figures.items():
        print(f"    {name:<22}{figure}", flush=True)


def ratios(results: dict[str, list[float]], digits: int = 3) -> dict[str, str]:
    """Each round's value over that of the native run in the same round."""
    native = results[NATIVE]
    return {
        tool: spread(values)
        if tool == NATIVE
        else spread([value / base for value, base in zip(values, native)], "x", digits)
        for tool, values in results.items()
    }
