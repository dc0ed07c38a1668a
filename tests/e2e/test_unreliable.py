"""How views, exports, the page and diff treat samples in step with the tick, and those of the fine clock."""

import csv
import gzip
import json

import pytest
from builder import CLOCK, MS, SLEEP, Builder
from paced import ESTIMATED_KIND, record_until_noticed

CAUSE = "1 thread works in step with the tick. A seccomp filter refuses perf_event_open: allow it."
USER, SYSTEM_CALL = 1, 2


def loop(path, minor_ms=200, crunch_ms=400, is_in_step=True):
    """The main thread loads for 0.2 s and then loops for 1 s, while `helper` crunches."""
    builder = Builder(path)
    builder.spend(200, "main", "load")
    builder.spend(minor_ms, "main", "minor")
    builder.spend(1000 - minor_ms, "main", "major")
    builder.spend(10, "[teardown]", kind=CLOCK)
    helper = builder.add("threads", None, 1, 101, "helper", 0)
    builder.spend(crunch_ms, "help", "crunch", thread=helper, at_ms=0)
    builder.database.execute(f"UPDATE all_samples SET mode = {USER} WHERE kind != {CLOCK}")
    if is_in_step:
        builder.database.execute(f"UPDATE threads SET in_step_ns = {200 * MS} WHERE id = 1")
        builder.database.execute(
            "INSERT INTO notes (run_id, name, count, message) VALUES (1, 'in_step_with_tick', 1, ?)", [CAUSE]
        )
    return builder


@pytest.fixture
def profile(workdir):
    return loop(workdir / "a.db").save()


def flagged(data, field="function"):
    return {row[field] for row in data["rows"] if row.get("unreliable")}


VIEWS = ["summary", "snapshot", "hotspots", "top-down", "bottom-up", "modules", "threads", "concurrency"]
VIEWS += ["callers major", "hotspots --metric user", "processes --filter function=major"]


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_gives_the_cause_in_every_format(view, tickprof, profile):
    arguments = ["report", *view.split(), profile]

    table = tickprof.run(*arguments, "--format", "csv")

    assert CAUSE in tickprof.run(*arguments).stdout and "unreliable" in tickprof.run(*arguments).stdout
    assert any(CAUSE in note and "unreliable" in note for note in tickprof.data(*arguments)["notes"])
    assert CAUSE in table.stderr and len(set(map(len, csv.reader(table.stdout.splitlines())))) == 1


def test_only_rows_that_rest_on_such_samples_are_marked(tickprof, profile):
    data = tickprof.data("report", "hotspots", profile)
    text = tickprof.run("report", "hotspots", profile).stdout

    assert flagged(data) == {"main", "minor", "major"} and data["unreliable_seconds"] == 1
    assert "?49.7%" in text and " 24.8%" in text and "? marks" in text
    assert flagged(tickprof.data("report", "summary", profile)) == {"minor", "major"}


def test_a_thread_has_a_right_total_but_no_sure_hottest_function(tickprof, profile):
    text = tickprof.run("report", "threads", profile).stdout

    assert " 75.2%" in text and "major ?" in text and "crunch ?" not in text


@pytest.mark.parametrize(
    "view",
    [
        "hotspots --filter thread=helper",
        "hotspots --time 0:0.2",
        "hotspots --group-by thread",
        "processes",
    ],
)
def test_totals_and_other_selections_have_no_mark(view, tickprof, profile):
    for form in "text", "csv", "json":
        result = tickprof.run("report", *view.split(), "--format", form, profile)

        assert "unreliable" not in result.stdout + result.stderr and "?" not in result.stdout


def test_of_wall_time_only_the_running_part_is_marked(tickprof, workdir):
    builder = loop(workdir / "a.db")
    builder.wait(1300, 1800, SLEEP, 500, "main", "sleep")
    path = builder.save()

    assert flagged(tickprof.data("report", "waits", "--metric", "wall", path), "call") == {"minor", "major"}
    assert "unreliable" not in tickprof.run("report", "waits", path).stdout


def test_a_merged_profile_keeps_the_marks(tickprof, profile, workdir):
    other = loop(workdir / "b.db", is_in_step=False).save("UPDATE runs SET start_unix_ns = 1")
    tickprof.run("merge", "-o", "both.db", other, profile)

    data = tickprof.data("report", "hotspots", "both.db")

    assert data["unreliable_seconds"] == 1 and CAUSE in data["notes"][0] and "minor" in flagged(data)


def test_a_run_without_its_notes_still_has_a_way_out(tickprof, workdir):
    path = loop(workdir / "a.db").save("DELETE FROM notes")

    for view in "summary", "hotspots":
        assert "Allow perf_event_open" in tickprof.run("report", view, path).stdout


def test_no_finding_rests_on_unreliable_shares(tickprof, workdir):
    def findings(name, is_in_step):
        builder = loop(workdir / name, is_in_step=is_in_step)
        path = builder.save("UPDATE functions SET name = 'malloc' WHERE name = 'major'")
        return {row["finding"] for row in tickprof.data("report", "snapshot", path)["rows"]}

    assert findings("a.db", is_in_step=False) - findings("b.db", is_in_step=True) == {"allocator_heavy"}


@pytest.mark.parametrize("form", ["folded", "pprof", "speedscope", "trace", "callgrind", "html"])
def test_an_export_says_it_inside_where_there_is_room(form, tickprof, profile):
    result = tickprof.run("export", "--format", form, profile)
    other = tickprof.run("export", "--format", form, "--filter", "thread=helper", profile)

    content = gzip.decompress(result.stdout_bytes) if form == "pprof" else result.stdout_bytes
    assert CAUSE in result.stderr and (CAUSE.encode() in content) == (form != "folded")
    assert other.stderr == ""


@pytest.mark.heavy
def test_the_page_marks_what_is_selected(show, profile):
    page = show(profile)

    shares = {row[-2]: row[1] for row in page.rows("#functions")}
    assert (shares["major"], shares["crunch"], shares["[teardown]"]) == ("?49.7%", "24.8%", "~0.6%")
    assert CAUSE in page.text("#unreliable")
    page.find("#to").send_keys("0.19\n")
    assert not page.find("#unreliable").is_displayed() and "?" not in page.text("#functions")


def verdicts(data):
    return {row["function"]: row["verdict"] for row in data["rows"] if row["verdict"]}


@pytest.mark.parametrize("sides", [(True, True), (True, False), (False, True)])
@pytest.mark.parametrize("minor_ms", [(0, 600), (600, 0), (4, 600)])
def test_diff_gives_no_verdict_on_them(sides, minor_ms, tickprof, workdir):
    paths = [
        loop(workdir / name, ms, is_in_step=is_in_step).save()
        for name, ms, is_in_step in zip(["a.db", "b.db"], minor_ms, sides)
    ]

    data = tickprof.data("diff", "--fail-above", 10, *paths)
    text = tickprof.run("diff", *paths).stdout

    assert verdicts(data) == {} and {"minor", "major"} <= flagged(data)
    assert CAUSE in text and "No verdict on" in text and "slower" not in text
    assert CAUSE in tickprof.run("diff", "--fail-above", 10, "--filter", "function=minor", *paths).stdout


@pytest.mark.parametrize("is_in_step", [True, False])
def test_other_rows_and_the_total_keep_their_verdicts(is_in_step, tickprof, profile, workdir):
    after = loop(workdir / "b.db", 800, crunch_ms=1200, is_in_step=is_in_step).save()

    data = tickprof.data("diff", profile, after)
    failure = tickprof.run("diff", "--fail-above", 10, profile, after, status=1).stderr

    assert verdicts(data) == {"crunch": "slower"} and data["verdict"] == "slower"
    assert "crunch" in failure and "minor" not in failure
    assert tickprof.rows("diff", "--group-by", "command", profile, after, fields="verdict") == [("slower",)]
    assert tickprof.data("diff", "--filter", "function=minor", profile, after)["verdict"] == ""


def test_diff_knows_a_thread_that_never_met_a_tick(tickprof, workdir):
    builder = Builder(workdir / "a.db")
    builder.spend(1000, "[unsampled]", kind=CLOCK)
    before = builder.save("UPDATE threads SET in_step_ns = 1")
    builder = Builder(workdir / "b.db")
    builder.spend(1000, "main", "major")

    assert verdicts(tickprof.data("diff", before, builder.save())) == {}


def moved(path, minor_ms):
    """Estimates for the first second, and 0.2 s of fine samples."""
    builder = Builder(path)
    for name, ms in ("minor", minor_ms), ("major", 1000 - minor_ms):
        builder.sample(builder.cpu, ms * MS, "main", name, at_ms=1000, for_ms=1000, kind=ESTIMATED_KIND)
    for index in range(400):
        builder.sample(builder.cpu, MS // 2, "main", "major", at_ms=1000.5 + index / 2, kind=0)
    return builder.save()


def test_estimates_alone_get_no_verdict(tickprof, workdir):
    data = tickprof.data("diff", "--time", "0:1", moved(workdir / "a.db", 10), moved(workdir / "b.db", 600))

    assert verdicts(data) == {} and "only estimates" in data["notes"][0]


def test_the_trace_makes_up_no_order_for_estimates(tickprof, workdir):
    events = json.loads(tickprof.run("export", "--format", "trace", moved(workdir / "a.db", 100)).stdout)

    slices = [each for each in events["traceEvents"] if each.get("cat") == "function"]
    assert [each["name"] for each in slices] == ["[estimated]", "major"]
    assert [each["dur"] for each in slices] == pytest.approx([1e6, 2e5], rel=0.01)


def test_concurrency_counts_a_fine_sample_for_its_own_length(tickprof, workdir):
    builder = Builder(workdir / "a.db")
    stack, helper = builder.stack(["main"]), builder.add("threads", None, 1, 101, "helper", 0)
    for start in range(0, 2000 * MS, 4 * MS):
        for turn, thread in enumerate([1, 1, helper, helper], 1):
            end = start + turn * MS // 2
            builder.add("all_samples", None, builder.cpu, end, 0, thread, stack, None, MS // 2, 0, USER)

    levels = tickprof.rows("report", "concurrency", builder.save(), fields="threads elapsed_percent function")

    shares = {count: share for count, share, function in levels if not function}
    assert shares == pytest.approx({0: 50, 1: 50}, abs=2)


def test_ticks_among_fine_samples_keep_their_noise(tickprof, workdir):
    def record(name, ticks):
        builder = Builder(workdir / name)
        stack = builder.stack(["main", "copy"])
        for mode, value in [(USER, MS // 10)] * 1000 + [(SYSTEM_CALL, 4 * MS)] * ticks:
            builder.add("all_samples", None, builder.cpu, MS, 0, 1, stack, None, value, 0, mode)
        return builder.save(f"UPDATE runs SET interval_ns = {MS // 10}")

    before = record("a.db", 20)

    assert verdicts(tickprof.data("diff", before, record("b.db", 32))) == {}
    assert verdicts(tickprof.data("diff", before, record("c.db", 80))) == {"copy": "slower"}


@pytest.mark.heavy
def test_like_runs_of_a_periodic_program_do_not_differ(tickprof, program):
    # Every tick that finds it at work falls into `minor` at the first offset, and into `major` at the second.
    def record_pair(**options):
        settings = [f"hz=50 duty=15 minor=30 offset={offset}" for offset in (3400, 2400)]
        return [record_until_noticed(tickprof, program, each, **options) for each in settings]

    refused, allowed = record_pair(under=[program("confine.c")]), record_pair()

    for (before, true_before), (after, true_after) in refused, allowed, (refused[1], allowed[0]):
        rows = tickprof.data("diff", "--no-inline", before.path, after.path)["rows"]
        parts = [row for row in rows if row["function"] in ("minor", "major")]
        assert parts
        # On a crowded CPU the loop loses part of its turns, so the runs can really differ.
        for row in parts:
            true_change = true_after[row["function"]] - true_before[row["function"]]
            assert not row["verdict"] or true_change / row["change_seconds"] > 0.25
