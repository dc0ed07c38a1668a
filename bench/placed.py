"""The placed sampler beside the preload, and beside perf on a live database."""

import os
import re
import shutil
import socket
import subprocess
import time
from collections import Counter
from pathlib import Path

from cost import write_words
from tools import INTERVAL_SECONDS, NATIVE, PLACED, PRELOAD_ONLY, TICKPROF, Bench, Word, ratios, show, spread

LOOPBACK = "127.0.0.1"
PLAIN_ID = 65534  # PostgreSQL does not run as root.
COMPARED = ["fdatasync", "send", "recv", "epoll_wait", "pg_parse_query", "pg_plan_queries", "PortalRun"]

Stacks = Counter[tuple[str, ...]]


def compare(bench: Bench, title: str, tools: list[str], *command: Word) -> None:
    results = bench.interleave([NATIVE, *tools], lambda tool: bench.run(tool, *command).seconds)
    show(f"{title}: seconds until the profiler has exited", ratios(results))


def placed(bench: Bench) -> None:
    tools = [TICKPROF, PLACED]
    added = bench.interleave(
        tools, lambda tool: bench.run(tool, bench.program("pause"), 4, 32, "paired").printed["pause_us"]
    )
    show("The pause that a sample adds", {tool: spread(each, " us", 1) for tool, each in added.items()})
    write_words(bench)
    compare(bench, "xz", tools, "xz", "--threads=1", "--stdout", "words")
    compare(bench, "50,000 threads", tools, bench.program("churn"), "threads", 50_000)
    compare(bench, "2,000 spawns of /bin/true", tools, bench.program("churn"), "processes", 2000)


def watching(bench: Bench) -> None:
    """For a tree that takes the preload throughout."""
    tools = [PRELOAD_ONLY, TICKPROF]
    runs = bench.interleave(tools, lambda tool: bench.run(tool, bench.program("pause"), 10, 32))
    shares = {
        tool: spread([100 * run.profiler_cpu_seconds / run.printed["cpu_s"] for run in each], "%")
        for tool, each in runs.items()
    }
    show("The runner's CPU time in a busy run of 10 s, over the program's", shares)
    compare(bench, "50,000 threads", tools, bench.program("churn"), "threads", 50_000)
    compare(bench, "2,000 spawns of /bin/true", tools, bench.program("churn"), "processes", 2000)


def output_of(*command: Word) -> str:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True).stdout


def record_with_both(bench: Bench, server: int, seconds: int) -> dict[str, Stacks]:
    pids = ",".join([str(server), *Path(f"/proc/{server}/task/{server}/children").read_text().split()])
    ours, perfs = bench.folder / "server.db", bench.folder / "perf.data"
    rate = round(1 / INTERVAL_SECONDS) - 1  # Out of step with the kernel's tick.
    record = f"perf record -qN -e cpu-clock -F {rate} --call-graph dwarf -p {pids} -o".split()
    with subprocess.Popen([*record, str(perfs), "sleep", str(seconds)]):
        output_of(bench.tickprof, "record", "-o", ours, "--target-pid", server, "--duration", seconds)
    stacks: dict[str, Stacks] = {TICKPROF: Counter(), "perf": Counter()}
    for line in output_of(bench.tickprof, "export", "--format", "folded", ours).splitlines():
        frames, value = line.rsplit(" ", 1)
        stacks[TICKPROF][tuple(frames.split(";"))] += int(value)
    for sample in output_of("perf", "script", "--no-inline", "-F", "ip,sym", "-i", perfs).split("\n\n"):
        stacks["perf"][tuple(sample.split()[1::2])] += 1
    return stacks


def share_of(stacks: Stacks, function: str) -> float:
    pattern = re.compile("(__GI_|__libc_|__)*" + re.escape(function))
    within = sum(value for stack, value in stacks.items() if any(map(pattern.fullmatch, stack)))
    return 100 * within / stacks.total()


def postgres(bench: Bench) -> None:
    """Both profilers are attached at once, while four clients crowd the CPUs."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if not programs or "perf" not in bench.peers:
        print("postgres needs PostgreSQL and perf")
        return
    user = PLAIN_ID if os.geteuid() == 0 else None
    data = bench.folder / "data"
    data.mkdir()
    bench.folder.chmod(0o755)
    shutil.chown(data, user or os.geteuid())
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = str(probe.getsockname()[1])
    create = [str(programs / "initdb"), "-U", "bench", str(data)]
    subprocess.run(create, user=user, cwd=data, check=True, capture_output=True)
    address = ["-h", LOOPBACK, "-p", port]
    serve = [str(programs / "postgres"), "-D", str(data), *address, "-k", ""]
    pgbench = [str(programs / "pgbench"), *address, "-U", "bench"]
    with subprocess.Popen(serve, user=user, cwd=data, stderr=subprocess.DEVNULL) as server:
        try:
            time.sleep(2)
            output_of(*pgbench, "--initialize", "--scale", 10, "postgres")
            load = [*pgbench, "--client", "4", "--time", "34", "postgres"]
            with subprocess.Popen(load, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
                time.sleep(2)
                stacks = record_with_both(bench, server.pid, 30)
        finally:
            server.terminate()
    figures = {
        function: ", ".join(f"{tool} {share_of(each, function):.1f}%" for tool, each in stacks.items())
        for function in [*COMPARED, "[unsampled]"]
    }
    show("PostgreSQL under pgbench for 30 s: shares with callees", figures)
