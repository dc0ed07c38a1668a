"""What --collect memory costs, beside heaptrack."""

import ctypes
import shutil

from tools import HEAPTRACK, MEMORY, NATIVE, TICKPROF, Bench, ratios, show, spread

OBJECTS = """
import json, time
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
    def run(tool: str) -> tuple[float, float]:
        result = bench.run(tool, "/usr/bin/python3", "-c", OBJECTS, PYTHONMALLOC="malloc")
        return result.printed["work_s"], result.seconds

    runs = bench.interleave([*tools_of(bench), TICKPROF], run)
    for index, span in enumerate(["of CPU time", "until the profiler has exited"]):
        results = {tool: [pair[index] for pair in each] for tool, each in runs.items()}
        show(f"Python that builds, encodes and sorts objects, with malloc: seconds {span}", ratios(results))


def heap_memory(bench: Bench) -> None:
    figures = {}
    for seconds in (3, 60):
        peak_kb = bench.run(MEMORY, bench.program("mallocs"), "steady", seconds).printed["peak_kb"]
        size_kb = bench.profile.stat().st_size / 1024
        figures[f"{seconds} s"] = f"{spread([peak_kb / 1024], ' MB', 1)}, and a profile of {size_kb:.0f} KB"
    show("The runner's peak of memory, while a heap of 14 MB is replaced block by block", figures)
