"""The metrics of --collect memory in the general views and in diff, from profiles with known contents."""

import pytest
from builder import MS, typical
from heap_builder import MB, HeapBuilder, build


@pytest.fixture
def profile(workdir):
    return build(workdir / "a.db").save()


def own_megabytes(tickprof, metric, *words):
    rows = tickprof.rows("report", "hotspots", "--metric", metric, *words, fields="function self_bytes")
    return {name: size / MB for name, size in rows if size}


@pytest.mark.parametrize(
    "metric, words, expected",
    [
        ("peak", "", {"tree": 40, "table": 10, "tokens": 8}),
        (" Peak", "--time :0.4", {"buffer": 20, "table": 10}),
        ("peak", "--time 0.8:", {"tree": 40, "table": 10}),
        ("peak", "--time 0.95:", {"symbols": 30, "table": 10}),
        ("peak", "--time 1.6:", {"table": 10}),
        ("peak", "--filter command=ld", {"symbols": 30}),
        ("peak", "--filter process=100", {"buffer": 20, "table": 10}),
        ("peak", "--filter command!=cc", {"symbols": 30, "table": 10}),
        ("peak", "--filter function=t[ao]*", {"table": 10, "tokens": 8}),
        ("leaked", "", {"tree": 40, "symbols": 30, "table": 10}),
        ("leaked", "--time :0.15", {"buffer": 20, "table": 10}),
        ("allocated", "--time 0.2:0.55", {"churn": 500, "tree": 40}),
    ],
)
def test_what_a_metric_holds(tickprof, profile, metric, words, expected):
    assert own_megabytes(tickprof, metric, *words.split(), profile) == expected


def test_each_run_has_its_own_peak(tickprof, profile, workdir):
    other = HeapBuilder(workdir / "b.db")
    other.block(7 * MB, "table", 1700, 1800)
    tickprof.run("merge", "-o", "both.db", profile, other.save())

    for paths in [profile, other.path], ["both.db"]:
        assert own_megabytes(tickprof, "peak", *paths) == {"tree": 40, "table": 17, "tokens": 8}


def test_a_block_stays_with_a_thread_that_is_renamed(tickprof, workdir):
    builder = build(workdir / "a.db")
    builder.add("former_names", 1, "starter", 150 * MS)
    path = builder.save()

    rows = tickprof.rows("report", "threads", "--metric", "leaked", path, fields="thread leaked_bytes")
    assert rows == [("cc", 40 * MB), ("ld", 30 * MB), ("worker", 10 * MB)]


@pytest.mark.parametrize("metric", ["peak", "Leaked", "allocated", "allocations", "temporary"])
def test_a_profile_without_allocations_says_how_to_record_them(tickprof, workdir, metric):
    path = typical(workdir / "a.db").save()

    complaint = tickprof.run("report", "--metric", metric, path, status=125).stderr
    assert "a.db holds no allocations: they come from `tickprof record --collect memory`" in complaint
