"""The metrics of --collect memory in the general views and in diff, from profiles with known contents."""

import pytest
from builder import CLOCK, MS, typical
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


def test_resident_memory_is_shown_at_its_own_peak(tickprof, workdir):
    builder = build(workdir / "a.db")
    resident = builder.metric("resident", "Resident", "bytes", "level")
    for size, at_ms in (5 * MB, 100), (9 * MB, 1700), (-14 * MB, 2000):
        builder.sample(resident, size, "[resident memory]", at_ms=at_ms, kind=CLOCK)
    path = builder.save()

    assert own_megabytes(tickprof, "resident", path) == {"[resident memory]": 14}
    text = tickprof.run("report", "hotspots", "--metric", "resident", path).stdout
    assert text.endswith("resident memory, at 1.70 s.\n") and "~" not in text


def test_only_an_estimate_from_few_blocks_is_marked(tickprof, workdir):
    builder = HeapBuilder(workdir / "a.db")
    builder.block(500 * MB, "exact", 10)
    builder.block(30 * MB, "many", 10, kept=60)
    builder.block(2 * MB, "few", 10, kept=4)

    text = tickprof.run("report", "hotspots", "--metric", "leaked", builder.save()).stdout
    assert [line.split()[-1] for line in text.splitlines()[1:5] if "~" in line] == ["few"]
    assert "few samples to judge" not in text and "rests on only" not in text


@pytest.mark.parametrize("metric", ["peak", "leaked", "allocated"])
@pytest.mark.parametrize(
    "before, after, verdict",
    [
        ((100, 0), (103, 0), "more"),
        ((100, 0), (100, 0), ""),
        ((100, 25), (128, 32), ""),
        ((100, 2500), (128, 3200), "more"),
        ((0, 0), (4, 1), ""),
    ],
)
def test_diff_judges_by_the_sampling(tickprof, workdir, metric, before, after, verdict):
    paths = []
    for name, (size, kept) in ("a.db", before), ("b.db", after):
        builder = HeapBuilder(workdir / name)
        if size:
            builder.block(size * MB, "load", 10, kept=kept)
        paths.append(builder.save())

    words = "diff", "--metric", metric, "--filter", "stack=main", *paths
    assert tickprof.rows(*words, fields="function verdict")[0] == ("load", verdict)
    tickprof.run(*words, "--fail-above", "2", status=1 if verdict else 0)


def test_the_whole_of_what_was_allocated_is_exact(tickprof, workdir):
    paths = []
    for name, size in ("a.db", 100), ("b.db", 110):
        builder = HeapBuilder(workdir / name)
        builder.block(size * MB, "load", 10, kept=20)
        paths.append(builder.save())

    assert tickprof.data("diff", "--metric", "allocated", *paths)["verdict"] == "more"
    assert tickprof.data("diff", "--metric", "leaked", *paths)["verdict"] == ""


@pytest.mark.parametrize("words", ["report hotspots", "report processes", "diff a.db"])
def test_every_view_says_what_was_not_seen(tickprof, workdir, words):
    builder = build(workdir / "a.db")
    builder.unseen("ld is static.")

    assert "ld is static.\n" in tickprof.run(*words.split(), "--metric", "leaked", builder.save()).stdout


@pytest.mark.parametrize("view", ["snapshot", "concurrency", "locks", "waits"])
def test_a_view_about_time_refuses(tickprof, profile, view):
    complaint = tickprof.run("report", view, "--metric", "peak", profile, status=125).stderr
    assert f"{view} is about " in complaint and "cannot have that --metric" in complaint


def test_what_the_samples_left_of_the_total_is_no_change(tickprof, profile, workdir):
    other = build(workdir / "b.db")
    other.sample(other.allocations, 30, "[unsampled]", kind=CLOCK)

    rows = tickprof.rows("diff", "--metric", "allocations", profile, other.save(), fields="function verdict")
    assert ("[unsampled]", "") in rows
