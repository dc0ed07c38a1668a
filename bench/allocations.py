"""What --collect memory costs, beside heaptrack."""

import ctypes
import shutil
import subprocess

from tools import HEAPTRACK, MEMORY, NATIVE, TICKPROF, Bench, show, spread

OBJECTS = """
import json, os, time
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
start = time.process_time()
kept = []
for turn in range(300):
    rows = [{"id": n, "name": f"row {n}", "tags": [str(n), n / 3]} for n in range(turn, turn + 1000)]
    kept.append(sorted(json.loads(json.dumps(rows)), key=lambda row: row["name"])[:100])
print(f"work_s={time.process_time() - start:f} ")
"""


def tools_of(bench: Bench) -> list[str]:
    return [NATIVE, MEMORY, *([HEAPTRACK] if bench.peers and shutil.which(HEAPTRACK) else [])]


def address_in_libc(name: str) -> int:
    return ctypes.cast(ctypes.CDLL("libc.so.6")[name], ctypes.c_void_p).value or 0


def mallocs(bench: Bench) -> None:
    places = [address_in_libc(name) - address_in_libc("gnu_get_libc_version") for name in ("malloc", "free")]
    for sizes, title in [("same", "of 64 bytes"), ("varied", "of 16 to 271 bytes, among 64 live blocks")]:
        runs = bench.interleave(
            tools_of(bench), lambda tool: bench.run(tool, bench.program("mallocs"), sizes, *places).printed
        )
        bare = spread([run["bare_ns"] for run in runs[NATIVE]], " ns")
        for name, rounds in [("best", "The best 20,000"), ("mean", "All, with their samples")]:
            figures = {tool: spread([run[name] for run in each], "x") for tool, each in runs.items()}
            show(f"A malloc and a free {title}, which take {bare}. {rounds}", figures)


def python_heap(bench: Bench) -> None:
    """A native run shares the core with each, so that both see the same noise."""
    command = ["/usr/bin/python3", "-c", OBJECTS]

    def ratio(tool: str) -> float:
        with subprocess.Popen(command, stdout=subprocess.PIPE, env={"PYTHONMALLOC": "malloc"}) as native:
            seconds = bench.run(tool, *command, PYTHONMALLOC="malloc").printed["work_s"]
            return seconds / float(native.communicate()[0].split(b"=")[1])

    results = bench.interleave([TICKPROF, *tools_of(bench)[1:]], ratio)
    show(
        "Python that builds, encodes and sorts objects, with malloc: CPU time over a native run's",
        {tool: spread(each, "x") for tool, each in results.items()},
    )


def heap_memory(bench: Bench) -> None:
    figures = {}
    for seconds in (3, 60):
        peak_kb = bench.run(MEMORY, bench.program("mallocs"), "steady", seconds).printed["peak_kb"]
        size_kb = bench.profile.stat().st_size / 1024
        figures[f"{seconds} s"] = f"{spread([peak_kb / 1024], ' MB', 1)}, and a profile of {size_kb:.0f} KB"
    show("The runner's peak of memory, while a heap of 14 MB is replaced block by block", figures)
