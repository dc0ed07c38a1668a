"""`report data` names a heap block by the line that allocated it, whether it was kept or only has a tag."""

import re

import pytest

from compiler import PROGRAMS
from gauntlet import Case

pytestmark = pytest.mark.heavy

MS = 160
LIST_BYTES = 400_000 * 32
JEMALLOC = ["env", "LD_PRELOAD=libjemalloc.so.2"]
ACCESS = ["--collect", "memory-access"]


def sites_of(tickprof, profile, source, *options):
    """The heap's rows, each under the comment on its line of the source, with its share of all of them."""
    lines = (PROGRAMS / source).read_text().splitlines()
    rows = tickprof.data("report", "data", profile.path, *options)["rows"]
    rows = [row for row in rows if row["kind"] in ("heap", "not-kept")]
    sites = {}
    for row in rows:
        place = re.search(rf"\({source.split('/')[1]}:(\d+)\)$", row["name"])
        comment = lines[int(place[1]) - 1].partition("// ")[2] if place else ""
        share = row["cpu_seconds"] / sum(each["cpu_seconds"] for each in rows)
        sites[comment or row["name"]] = {"share": share, **row}
    return sites


def assert_walked(sites, name, size=None):
    assert sites[f"{name} walked"]["share"] > 0.8, sites
    assert f"{name} idle" not in sites
    assert size is None or sites[f"{name} walked"]["size_bytes"] == pytest.approx(size, rel=0.01)


@pytest.mark.parametrize(
    "shape, name, size, under",
    [
        ("threads", "plain", LIST_BYTES, []),
        ("reused", "reused", LIST_BYTES, []),
        ("forked", "plain", LIST_BYTES, []),
        ("tree", "tree", None, []),
        ("tiny", "plain", LIST_BYTES // 4, JEMALLOC),
    ],
)
def test_small_nodes_are_told_from_their_idle_neighbours(tickprof, program, shape, name, size, under):
    profile = tickprof.record(*under, program("blocks/lists.c"), shape, MS, flags=ACCESS).profile

    walker = "function=walk_tree" if shape == "tree" else "function=walk"
    assert_walked(sites_of(tickprof, profile, "blocks/lists.c", "--filter", walker), name, size)


def test_a_pointer_that_is_only_in_the_frame(tickprof, program):
    profile = tickprof.record(program("blocks/lists.c", "-O0"), "wrapped", MS, flags=ACCESS).profile

    sites = sites_of(tickprof, profile, "blocks/lists.c", "--filter", "function=walk")
    assert_walked(sites, "wrapped", LIST_BYTES)


@pytest.mark.parametrize("shape, node_bytes", [("list", 24), ("map", 48), ("hash", 24)])
def test_cxx_containers(tickprof, program, shape, node_bytes):
    profile = tickprof.record(program("blocks/containers.cc"), shape, MS, flags=ACCESS).profile

    sites = sites_of(tickprof, profile, "blocks/containers.cc", "--filter", "stack=*walk*")
    assert_walked(sites, shape, 150_000 * node_bytes)


def test_rust_boxes(tickprof, program):
    profile = tickprof.record(program("blocks/boxes.rs", "-g"), "box", MS, flags=ACCESS).profile

    sites = sites_of(tickprof, profile, "blocks/boxes.rs", "--filter", "stack=*walk*")
    assert_walked(sites, "box", LIST_BYTES)


@pytest.mark.parametrize(
    "shape, flags",
    [(shape, ["--collect", "memory"]) for shape in ("freed", "resized", "unmapped", "forked")]
    + [("unmapped", [*ACCESS, "--start-paused"])],
)
def test_an_address_belongs_to_the_site_that_had_it_then(tickprof, program, shape, flags):
    profile = tickprof.record(program("blocks/arrays.c"), shape, MS // 2, flags=flags).profile

    for time in "before", "after":
        sites = sites_of(tickprof, profile, "blocks/arrays.c", "--filter", f"function=gather_{time}")
        assert list(sites) == [f"{shape} {time}"]


def test_a_failed_realloc_leaves_the_tag(tickprof, program):
    flags = [*ACCESS, "--start-paused"]  # So the block is not kept.
    profile = tickprof.record(program("blocks/arrays.c"), "unmoved", MS // 2, flags=flags).profile

    sites = sites_of(tickprof, profile, "blocks/arrays.c", "--filter", "function=gather_after")
    assert list(sites) == ["unmoved"]


def test_a_tight_limit_leaves_blocks_unnamed_and_says_so(tickprof, program):
    script = f"ulimit -v 100000; exec {program('blocks/lists.c')} plain 80"
    result = tickprof.run("-collect", "memory-access", "-r", "run", "--", "sh", "-c", script)

    assert "no room to name every heap block" in result.stderr
    assert "It measures time, not cache misses" in result.stderr
    theirs = tickprof.run(*"-report hotspots -r run -group-by memory-object,function".split()).stdout
    assert theirs == tickprof.run("report", "data", "./run").stdout and "[block not kept]" in theirs


@pytest.mark.parametrize("name", ["rlimit_as_tight", "rlimit_memlock", "stack_coroutine_freed"])
def test_tags_do_no_harm(tickprof, pytestconfig, name):
    case = Case.named(name, pytestconfig.shared_folder / "gauntlet")
    case.build()

    outcome, _ = case.run(tickprof, as_root=False, analysis="memory-access")
    assert outcome == case.run(tickprof, as_root=False, analysis=None)[0]
