"""Reads what --collect memory has recorded, and what heaptrack finds in the same program."""

import re
from collections import Counter

MB = 1 << 20
MEMORY = ["--collect", "memory"]
KEEP_ALL = [*MEMORY, "--memory-interval", "0"]
OF_METRIC = "all_samples JOIN metrics ON metrics.id = metric_id JOIN threads ON threads.id = thread_id"
COSTS = ("peak", "allocations")  # Those that both tools have for each stack.
# The allocators' wrappers, and code without a name in either tool.
NO_SITE = re.compile(
    r"0x|func@|\[|sqlite3(_|Db)?([mM]alloc|[rR]ealloc)|_?Py(Mem|Object)_\w*(alloc|Malloc)|.*\.py|.*<frozen"
)


def by_thread(profile, metric):
    query = f"SELECT tid, sum(value) FROM {OF_METRIC} WHERE metrics.name = ? GROUP BY tid"
    return dict(map(tuple, profile.rows(query, metric)))


def own_values(tickprof, profile, metric, *words):
    """By function, from `report hotspots`."""
    field = "self_count" if metric in ("allocations", "temporary") else "self_bytes"
    rows = tickprof.rows("report", "hotspots", "--metric", metric, *words, profile.path, fields=f"function {field}")
    return {name: value for name, value in rows if value}


def sites(tickprof, profile, section):
    """The rows of one section of `report memory`, the largest first."""
    return [row for row in tickprof.data("report", "memory", profile.path)["rows"] if row["section"] == section]


def sum_by_site(folded, is_native=lambda name: True):
    """A site is the innermost function that has a name and is no allocator."""
    sums = Counter()
    for line in folded.splitlines():
        frames, value = line.rsplit(" ", 1)
        names = [frame.split(" (")[0].removesuffix(" [inlined]") for frame in frames.split(";") if frame]
        sums[next((name for name in names[::-1] if is_native(name) and not NO_SITE.match(name)), "")] += int(value)
    return sums


def run_heaptrack(shell, *command, **options):
    """Returns the sums by site for each of COSTS, and the bytes allocated."""
    shell.run("heaptrack", "-o", "heaptrack", *command, **options)
    (data,) = shell.folder.glob("heaptrack.*")
    found = {}
    for cost in COSTS:
        only_files = ["-p0", "-a0", "-T0", "-F", "folded", "-H", "sizes"]
        shell.run("heaptrack_print", "-f", data, *only_files, "--flamegraph-cost-type", cost)
        found[cost] = sum_by_site((shell.folder / "folded").read_text())
    sizes = (line.split() for line in (shell.folder / "sizes").read_text().splitlines())
    return found, sum(int(size) * int(count) for size, count in sizes)
