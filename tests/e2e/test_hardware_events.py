"""The paths that need a PMU: on built profiles, and with fake_pmu.c in the runner."""

import re

import pytest
from builder import CLOCK, Builder

PAGES = 2500
FAULTS = 4 * PAGES


@pytest.fixture
def with_pmu(tickprof, program):
    """Runs tickprof with that kind of fake PMU."""
    library = program("fake_pmu.c", "-shared", "-fPIC")

    def run(kind, *arguments, **options):
        env = {"FAKE_PMU": kind, "LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}
        return tickprof.run(*arguments, env=env, **options)

    return run


@pytest.mark.parametrize(
    "kind, options, message",
    [
        ("none", "record --event cycles", "no PMU.*nearest is --collect hotspots.*--event page-faults"),
        ("none", "record --event page-faults,r01c2", "cannot sample r01c2: this machine has no PMU"),
        ("none", "-collect uarch-exploration", "uarch-exploration needs hardware counters.*no PMU"),
        ("none", "-collect advanced-hotspots", "advanced-hotspots.*no PMU"),
        ("none", "-collect hotspots -knob sampling-mode=hw", "sampling-mode=hw.*no PMU"),
        ("silent", "record --event cycles", "no interrupt to sample it; the nearest is --collect snapshot"),
        ("shared", "record -e llc_load_misses", "LLC-load-misses: .* not have that event.*is --event cycles"),
    ],
)
def test_refusals_come_before_the_program(with_pmu, workdir, kind, options, message):
    assert re.search(message, with_pmu(kind, *options.split(), "--", "touch", "ran", status=125).stderr)
    assert not list(workdir.iterdir())


def test_a_snapshot_without_a_pmu_has_no_word_of_one(with_pmu, tickprof):
    summary = with_pmu("none", "record", "--collect", "snapshot", "-o", "a.db", "true").stderr
    assert not re.search("Cycles|Cache|Branches|PMU|Events|user mode", summary)
    assert "cycles" not in tickprof.data("report", "snapshot", "a.db")


def test_a_snapshot_counts_and_takes_no_samples(with_pmu, tickprof, program):
    record = ["record", "--collect", "snapshot", "-o", "a.db", program("page_toucher.c"), PAGES]
    summary = with_pmu("silent", *record).stderr

    assert re.search(r"Cycles: +10,\d+; instructions 20,\d+ \(scaled\); instructions per cycle 2.00", summary)
    facts = tickprof.data("report", "snapshot", "a.db")
    all_faults = facts["minor_faults"] + facts["major_faults"]
    assert FAULTS < facts["cycles"] == facts["cache_references"] <= all_faults
    assert (facts["scaled"], facts["branches"], facts["branch_miss_percent"]) == ("instructions", None, None)
    assert tickprof.profile("a.db").column("SELECT name FROM metrics") == ["cpu"]


@pytest.mark.parametrize(
    "options, metrics",
    [
        ("-collect hotspots -knob sampling-mode=hw", "cycles instructions"),
        ("-collect uarch-exploration", "cycles instructions cache-references cache-misses"),
    ],
)
def test_analyses_sample_and_scale(with_pmu, tickprof, program, options, metrics):
    summary = with_pmu("shared", *options.split(), "-r", "a.db", program("page_toucher.c"), PAGES).stderr

    assert "instructions is scaled: it had a counter of the PMU's for 50% of the time" in summary
    assert tickprof.profile("a.db").column("SELECT name FROM metrics") == ["cpu", *metrics.split()]
    facts = tickprof.data("report", "snapshot", "a.db")
    rows = tickprof.data("report", "events", "a.db")["rows"]
    assert sum(row["cycles"] for row in rows) == facts["cycles"] > FAULTS
    assert sum(row["instructions"] for row in rows) == pytest.approx(2 * facts["cycles"], rel=0.01)
    assert rows[0]["function"] == "thrice" and 1 < rows[0]["instructions_per_cycle"] < 4
    for command in "report hotspots", "report top-down", "export --format folded":
        result = tickprof.run(*command.split(), "--metric", "instructions", "a.db")
        assert "scaled" in result.stdout + result.stderr


@pytest.fixture
def counted(workdir):
    """`gather` stalls on the cache, `parse` on its branches, and `rare` has one sample of each event."""
    builder = Builder(workdir / "counted.db")
    builder.spend(400, "main", "gather")
    for name, gather, parse in [
        ("cycles", 3000, 1000),
        ("instructions", 1500, 2500),
        ("cache-references", 200, 100),
        ("cache-misses", 100, 1),
        ("branches", 100, 500),
        ("branch-misses", 1, 50),
    ]:
        metric = builder.metric(name, name.capitalize().replace("-", " "), "events")
        for _ in range(10):
            builder.sample(metric, gather, "main", "gather", kind=0)
            builder.sample(metric, parse, "main", "parse", kind=0, module=2)
        builder.sample(metric, 10, "main", "rare", kind=0)
        builder.add("figures", 1, name.replace("-", "_"), 10 * (gather + parse + 1), 0)
    return builder.save()


def test_ratios_of_each_function(tickprof, counted):
    fields = "function cycles instructions_per_cycle cache_miss_percent branch_miss_percent"
    assert tickprof.rows("report", "events", counted, fields=fields) == [
        ("gather", 30000, 0.5, 50, 1),
        ("parse", 10000, 2.5, 1, 10),
        ("rare", 10, 1, 100, 100),
    ]
    narrowed = ["--metric", "branch-misses", "--group-by", "module", "--filter", "function!=rare"]
    assert tickprof.rows("report", "events", *narrowed, counted, fields="module branch_misses cycles") == [
        ("libz.so", 500, 10000),
        ("app", 10, 30000),
    ]
    text = tickprof.run("-report", "hw-events", "-r", counted).stdout
    assert re.search(r"0\.50 +50\.0% +1\.0% .*gather", text) and re.search(r"~1\.00 .*rare", text)


def test_ratios_of_the_whole_run(tickprof, counted):
    text = tickprof.run("report", "snapshot", counted).stdout
    assert "Cycles:     40,010; instructions 40,010; instructions per cycle 1.00\n" in text
    assert "Cache:      references 3,010; misses 1,020; miss rate 33.9%\n" in text
    assert "Branches:   6,010; misses 520; miss rate 8.7%\n" in text


def test_the_view_says_how_to_get_events(tickprof, workdir):
    profile = Builder(workdir / "plain.db").save()
    assert "record with --event" in tickprof.run("report", "events", profile, status=125).stderr


def test_diff_trusts_the_kernels_count_and_no_label(tickprof, workdir):
    def faults(name, sampled, rest):
        builder = Builder(workdir / name)
        metric = builder.metric("page-faults", "Page faults", "events")
        for _ in range(10):
            builder.sample(metric, sampled // 10, "main", "work", kind=0)
        builder.sample(metric, rest, "[unsampled]", kind=CLOCK)
        return builder.save()

    before, diff = faults("before.db", 30000, 1), ["diff", "--metric", "page-faults", "--fail-above", 10]
    tickprof.run(*diff, before, faults("same.db", 29000, 1001))
    assert "the whole" in tickprof.run(*diff, before, faults("more.db", 36000, 1), status=1).stderr
