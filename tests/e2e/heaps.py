"""Reads what --collect memory has recorded, and what heaptrack finds in the same program."""

import re
from collections import Counter

import pytest

MB = 1 << 20
MEMORY = ["--collect", "memory"]
KEEP_ALL = [*MEMORY, "--memory-interval", "0"]
OF_METRIC = "all_samples JOIN metrics ON metrics.id = metric_id JOIN threads ON threads.id = thread_id"
PYTHON_ON_MALLOC = {"PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "0"}
FRAME_CHUNK_BYTES = 16384  # Python maps its first at the start.
COSTS = ("peak", "allocations")  # Those that both tools have for each stack.
OF_TOTALS = 0.001  # The environment differs under the two tools, and programs copy it.
# The allocators' wrappers, and code without a name in either tool.
NO_SITE = re.compile(r"0x|func@|\[|sqlite3(_|Db)?([mM]alloc|[rR]ealloc)|_?Py(Mem|Object)_\w*(alloc|Malloc)")
# What tickprof shows as Python functions.
INTERPRETER = re.compile(r"_PyEval_|_?PyObject_\w*[cC]all")


def by_thread(profile, metric):
    query = f"SELECT tid, sum(value) FROM {OF_METRIC} WHERE metrics.name = ? GROUP BY tid"
    return dict(map(tuple, profile.rows(query, metric)))


def own_values(tickprof, profile, metric, *words):
    """By function, from `report hotspots`."""
    field = "self_count" if metric in ("allocations", "temporary") else "self_bytes"
    view = ["report", "hotspots", "--metric", metric, *words, profile.path]
    rows = tickprof.rows(*view, fields=f"function {field}")
    return {name: value for name, value in rows if value}


def sites(tickprof, profile, section):
    """The rows of one section of `report memory`, the largest first."""
    rows = tickprof.data("report", "memory", profile.path)["rows"]
    return [row for row in rows if row["section"] == section]


def sum_by_site(folded, native_names):
    """A site is the innermost function that has a name and is no allocator."""
    sums = Counter()
    for line in folded.splitlines():
        frames, value = line.rsplit(" ", 1)
        site = next((name for name in names_in(frames)[::-1] if not NO_SITE.match(name)), "")
        sums[site if site in native_names and not INTERPRETER.match(site) else "interpreter"] += int(value)
    return sums


def names_in(folded):
    return [frame.split(" ")[0] for frame in re.split("[;\n]", folded) if frame.strip()]


def run_heaptrack(shell, *command, **options):
    """Returns the folded stacks for each of COSTS, and the bytes allocated."""
    shell.run("heaptrack", "-o", "heaptrack", *command, **options)
    (data,) = shell.folder.glob("heaptrack.*")
    for cost in COSTS:
        only_files = ["-p0", "-a0", "-T0", "-F", cost, "-H", "sizes"]
        shell.run("heaptrack_print", "-f", data, *only_files, "--flamegraph-cost-type", cost)
    sizes = (line.split() for line in (shell.folder / "sizes").read_text().splitlines())
    total = sum(int(size) * int(count) for size, count in sizes)
    return {cost: (shell.folder / cost).read_text() for cost in COSTS}, total


def assert_agrees_with_heaptrack(tickprof, command, flags, of_site, of_peak, mapped_bytes=0, **options):
    """The top five sites and the peak, each within that share of heaptrack's, and the totals.

    A site under a tenth of the whole has the margin of one with a tenth.

    heaptrack does not see the `mapped_bytes` that the program has from mmap.
    """
    folded, their_bytes = run_heaptrack(tickprof.shell, *command, **options)
    profile = tickprof.record(*command, flags=flags, **options).profile

    native_names = set(names_in(folded["allocations"]))
    theirs = {cost: sum_by_site(folded[cost], native_names) for cost in COSTS}
    # heaptrack's library brings in libstdc++, which allocates a pool as it starts.
    pool_bytes = theirs["peak"].pop("call_init")
    theirs["allocations"].pop("call_init")
    for cost, more in zip(COSTS, (mapped_bytes, 0)):
        export = tickprof.run("export", "--format", "folded", "--metric", cost, profile.path)
        ours, whole = sum_by_site(export.stdout, native_names), theirs[cost].total()
        assert ours.total() == pytest.approx(whole + more, rel=of_peak if cost == "peak" else OF_TOTALS)
        del theirs[cost]["interpreter"]
        top = dict(theirs[cost].most_common(5))
        least_margin = of_site * whole / 10 + more
        assert {name: ours[name] for name in top} == pytest.approx(top, rel=of_site, abs=least_margin)
    our_bytes = sum(by_thread(profile, "allocated").values())
    assert our_bytes == pytest.approx(their_bytes - pool_bytes + mapped_bytes, rel=OF_TOTALS)


def sqlite_command(rows):
    columns = "value AS n, printf('%08x', value * 2654435761 % 4294967296) AS k"
    table = f"CREATE TABLE t AS SELECT {columns} FROM generate_series(1, {rows}); CREATE INDEX i ON t(k)"
    query = "SELECT count(DISTINCT substr(k, 1, 5)), length(group_concat(upper(k))) FROM t"
    return ["sqlite3", ":memory:", f"{table}; {query}"]
