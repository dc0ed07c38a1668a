"""Metrics that tickprof has never heard of, through every view, export, diff and the page."""

import csv
import json
import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass

import pytest
from builder import HOSTILE, HOSTILE_SHOWN, MS, two_threads
from test_exports import annotate, callgrind_rows, pprof_rows, speedscope_profiles

HELPER = 2  # The id of the thread of `cc`.


@dataclass
class Sum:
    """The same samples in three units: 300, 100 and 100 times 1,024 steps, in grow, emit and compile."""

    name: str
    title: str
    unit: str
    ending: str  # Of its fields.
    step: int  # What is stored for one step of the exports.
    grow_text: str
    whole_text: str
    prose: str

    def __str__(self):
        return self.name

    @property
    def field(self):
        return self.name.replace("-", "_")

    def number(self, units):
        """As CSV and JSON have so many times 1,024 steps."""
        return units * 1024 / 1e6 if self.ending == "seconds" else units * 1024


SUMS = [
    Sum("allocated", "Allocated", "bytes", "bytes", 1, "300.0 KB", "500.0 KB", "allocated bytes"),
    Sum("page-faults", "Page faults", "events", "count", 1, "307,200", "512,000", "page faults"),
    Sum("kernel", "Kernel", "nanoseconds", "seconds", 1000, "307.2 ms", "512.0 ms", "kernel time"),
]
each_sum = pytest.mark.parametrize("metric", SUMS, ids=str)


def with_metrics(path, growth=1):
    """Also the level `live`, which ends at 4,096 bytes in grow and -512 in release."""
    builder = two_threads(path)
    task = builder.add("tasks", 1, 1, "task", "", "load", 1, 400 * MS, 400 * MS, 400 * MS, 0)
    scope = builder.add("scopes", None, None, task)
    for metric in SUMS:
        id, unit = builder.metric(metric.name, metric.title, metric.unit), 1024 * metric.step
        for index in range(100 * growth):
            builder.sample(id, 3 * unit, "main", "parse", "grow", at_ms=4 + 4 * index, scope=scope, kind=0)
        for index in range(50):
            builder.sample(id, 2 * unit, "main", "emit", at_ms=502 + 4 * index, kind=0)
        builder.sample(id, 100 * unit, "main", "compile", at_ms=1200, for_ms=200, thread=HELPER)

    live = builder.metric("live", "Live", "bytes", "level")
    for _ in range(64 * growth):
        builder.sample(live, 64, "main", "parse", "grow", at_ms=100, scope=scope)
    for value, name, at_ms, thread in [
        (1024, "emit", 500, 1),
        (2048, "cache", 600, 1),
        (-1024, "emit", 900, 1),
        (-2048, "cache", 1100, HELPER),
        (-512, "release", 1150, HELPER),
    ]:
        builder.sample(live, value, "main", name, at_ms=at_ms, thread=thread)
    return builder


@pytest.fixture
def profile(workdir):
    return with_metrics(workdir / "a.db").save()


@pytest.fixture
def run(tickprof, profile):
    """run(metric, *words) is what a command prints of the profile."""
    return lambda metric, *words: tickprof.run(*words, "--metric", str(metric), profile).stdout


@pytest.fixture
def rows(tickprof, profile):
    """rows(metric, "view options", "fields") are a report's rows. `*` stands for the unit in a field."""

    def read(metric, words, fields):
        fields = fields.replace("*", getattr(metric, "ending", "bytes"))
        return tickprof.rows("report", *words.split(), "--metric", str(metric), profile, fields=fields)

    return read


@each_sum
def test_views_of_a_sum(rows, metric):
    grow, emit, whole = map(metric.number, (300, 100, 500))

    assert rows(metric, "hotspots", "function self_* self_percent self_samples total_*")[:2] == [
        ("grow", grow, 60, 100, grow),
        ("emit", emit, 20, 50, emit),
    ]
    assert rows(metric, "summary", "function self_*") == [("grow", grow), ("emit", emit), ("compile", emit)]
    assert rows(metric, "top-down", "name total_* self_*")[:3] == [
        ("main", whole, 0), ("parse", grow, 0), ("grow", grow, grow)
    ]  # fmt: skip
    assert rows(metric, "bottom-up", "name self_*")[:3] == [("grow", grow), ("parse", grow), ("main", grow)]
    prefix = "time" if metric.unit == "nanoseconds" else metric.field
    assert rows(metric, "callers parse", f"role function {prefix}_*") == [
        ("caller", "main", grow), ("function", "parse", grow), ("callee", "grow", grow)
    ]  # fmt: skip
    assert rows(metric, "threads", f"thread {metric.field}_* {metric.field}_percent hottest_function") == [
        ("worker", metric.number(400), 80, "grow"), ("helper", emit, 20, "compile")
    ]  # fmt: skip
    assert rows(metric, "processes", f"pid {metric.field}_*") == [(100, metric.number(400)), (200, emit)]
    assert rows(metric, "modules", "module self_*") == [("app", whole)]
    assert rows(metric, "tasks", f"name {metric.field}_* elapsed_seconds") == [("load", grow, 0.4)]


@each_sum
def test_text_and_csv_follow_the_metric(run, metric):
    summary = run(metric.name.upper(), "report", "summary")

    assert f"Metric:     {metric.prose}, {metric.whole_text} in all\n" in summary
    assert re.search(rf"^ *{metric.grow_text} +60.0% .* grow$", summary, re.M)
    assert "CPU time:   1.00 s" in summary and "Samples:" not in summary
    assert run(metric, "report", "threads").lstrip().startswith(f"{metric.title}  ")
    narrowed = run(metric, "report", "hotspots", "--filter", "stack=parse")
    assert f"Shares are of the selected {metric.grow_text}, which is 60.0% of all." in narrowed
    (totals,) = csv.DictReader(run(metric, "report", "summary", "-f", "csv").splitlines())
    assert float(totals[f"selected_{metric.ending}"]) == metric.number(500)
    assert totals["cpu_seconds"] == "1.000000"


@each_sum
@pytest.mark.parametrize(
    "words, key, expected",
    [
        ("--filter thread=helper", "function", {"compile": 100}),
        ("--filter function!=grow --filter process=100", "function", {"emit": 100}),
        ("--filter task=load", "function", {"grow": 300}),
        ("--time 0.201:1.05", "function", {"grow": 150, "emit": 100, "compile": 25}),
        ("--group-by command", "command", {"sh": 400, "cc": 100}),
        ("--group-by task --time :0.6", "task", {"load": 300, "[no task]": 50}),
    ],
)
def test_selections_of_a_sum(rows, metric, words, key, expected):
    found = {name: value for name, value in rows(metric, f"hotspots {words}", f"{key} self_*") if value}

    assert found == {name: metric.number(units) for name, units in expected.items()}


@pytest.mark.parametrize(
    "words, expected",
    [
        ("", [("grow", 4096), ("parse", 0), ("main", 0), ("release", -512)]),
        ("--time :0.8", [("grow", 4096), ("cache", 2048), ("emit", 1024), ("main", 0), ("parse", 0)]),
        ("--time 0.95:1", [("grow", 4096), ("cache", 2048), ("main", 0), ("parse", 0)]),
        ("--time :0.1", []),
        ("--filter thread=helper", [("main", 0), ("release", -512), ("cache", -2048)]),
    ],
)
def test_a_level_is_all_changes_up_to_the_end_of_the_period(rows, words, expected):
    assert rows("live", f"hotspots {words}", "function self_*") == expected


def test_views_of_a_level(rows, run):
    assert rows("live", "top-down", "name total_*") == [
        ("main", 3584), ("parse", 4096), ("grow", 4096), ("release", -512)
    ]  # fmt: skip
    assert rows("live", "bottom-up", "name self_*")[3:] == [("release", -512), ("main", -512)]
    assert rows("live", "callers main", "role function live_*") == [
        ("function", "main", 3584), ("callee", "parse", 4096), ("callee", "release", -512)
    ]  # fmt: skip
    assert rows("live", "threads", "thread live_* hottest_function") == [
        ("worker", 6144, "grow"), ("helper", -2560, "cache")
    ]  # fmt: skip
    assert rows("live", "processes", "pid live_*") == [(100, 6144), (200, -2560)]
    assert rows("live", "tasks", "name live_* live_samples") == [("load", 4096, 64)]
    assert rows("live", "hotspots --filter thread=helper", "self_percent") == [(0,), (None,), (None,)]
    assert "Metric:     live bytes, 3.5 KB at the end\n" in run("live", "report", "summary")
    assert re.search(r"^ *-512 B +~-14.3% .* release$", run("live", "report", "hotspots"), re.M)
    text = run("live", "report", "hotspots", "--time", "0.5:0.8", "--filter", "stack=parse")
    assert "its values at 800.0 ms.\nShares are of the selected 4.0 KB, which is 57.1% of all." in text


def test_a_call_whose_callees_cancel_out_stays_in_the_tree(tickprof, workdir):
    builder = with_metrics(workdir / "a.db")
    builder.sample(builder.metric("live", "Live", "bytes", "level"), -3584, "main", "release")
    path = builder.save()

    assert tickprof.rows("report", "top-down", "--metric", "live", path, fields="name total_bytes") == [
        ("main", 0), ("parse", 4096), ("grow", 4096), ("release", -4096)
    ]  # fmt: skip
    changes = tickprof.rows("diff", "--metric", "live", path, path, fields="change_bytes verdict")
    assert changes == [(0, "")] * 3


def test_imbalance(tickprof, workdir):
    paths = [
        with_metrics(workdir / f"{rank}.db", growth).save(f"UPDATE runs SET rank = {rank}")
        for rank, growth in enumerate([1, 3])
    ]

    def rows(metric):
        words = ["report", "hotspots", "--group-by", "rank", "--metric", metric, *paths]
        return tickprof.rows(*words, fields="function min_bytes mean_bytes max_bytes max_rank")

    assert rows("allocated")[1] == ("grow", 307200, 614400, 921600, 1)
    assert rows("live") == [
        ("grow", 4096, 8192, 12288, 1), ("[all functions]", 3584, 7680, 11776, 1),
        ("release", -512, -512, -512, 0),
    ]  # fmt: skip


@pytest.fixture
def recorded(tickprof, program):
    return tickprof.record(program("phases.c"), 40, 200, 40).profile


def change(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


@pytest.mark.parametrize("view, key", [("source", "line"), ("asm", "address")])
def test_source_and_instructions_of_a_profile_without_cpu_time(tickprof, recorded, view, key):
    samples = tickprof.rows("report", view, "solve", recorded.path, fields=f"{key} total_samples")
    change(
        recorded.path,
        """UPDATE metrics SET name = 'allocated', title = 'Allocated', unit = 'bytes';
        UPDATE all_samples SET value = 64""",
    )

    found = tickprof.rows("report", view, "solve", recorded.path, fields=f"{key} total_bytes")
    assert found == [(name, 64 * count) for name, count in samples] and any(value for _, value in found)
    assert "Finding" not in recorded.report("summary")
    for view in "snapshot", "concurrency":
        complaint = tickprof.run("report", view, recorded.path, status=125).stderr
        assert "has no metric 'cpu': there --metric takes allocated" in complaint


def test_instructions_are_those_of_the_run_s_cpu(tickprof, recorded):
    change(recorded.path, "UPDATE runs SET architecture = 'vax'")

    assert "it ran on vax" in tickprof.run("report", "asm", "solve", recorded.path, status=125).stderr


@pytest.fixture
def export(tickprof, profile, workdir):
    """export(metric, format) is the file, and what was said on the way."""

    def write(metric, name, *options):
        result = tickprof.run("export", "-f", name, "-o", name, "--metric", str(metric), *options, profile)
        assert (workdir / name).is_file()  # pprof would take any other name for a URL.
        return workdir / name, result.stderr

    return write


@each_sum
def test_exports_of_a_sum(export, shell, consumers, metric):
    folded, said = export(metric, "folded")
    assert folded.read_text() == "main;parse;grow 307200\nmain;emit 102400\nmain;compile 102400\n"
    assert said == ""

    text = annotate(shell, export(metric, "callgrind")[0], "--inclusive=yes")
    assert callgrind_rows(text)["parse"] == 307200 and "512,000 (100.0%)  PROGRAM TOTALS" in text
    event = {"allocated": "Allocated_bytes", "page-faults": "Page_faults_count", "kernel": "Kernel_us"}
    assert f"Events recorded:  {event[metric.name]}\n" in text

    raw = shell.run("go", "tool", "pprof", "-raw", export(metric, "pprof")[0]).stdout
    assert f"samples/count {metric.field}/{metric.unit.replace('events', 'count')}" in raw
    assert re.search(rf"^ +100 +{307200 * metric.step}: ", raw, re.M)

    worker, helper = speedscope_profiles(consumers, export(metric, "speedscope")[0])
    assert worker["unit"] == metric.unit.replace("events", "none")
    assert (worker["weights"], helper["weights"]) == (
        [307200 * metric.step, 102400 * metric.step], [102400 * metric.step]
    )  # fmt: skip


def test_exports_of_a_level_say_what_they_cannot_hold(export, shell, consumers):
    left_out = "stacks with -512 B in all are left out"
    folded, said = export("live", "folded")
    assert folded.read_text() == "main;parse;grow 4096\n" and left_out in said
    folded, said = export("live", "folded", "--time", ":1")
    assert (folded.read_text(), said) == ("main;parse;grow 4096\nmain;cache 2048\n", "")

    callgrind, said = export("live", "callgrind")
    inclusive = callgrind_rows(annotate(shell, callgrind, "--inclusive=yes"))
    assert inclusive == {"main": 4096, "parse": 4096, "grow": 4096} and left_out in said

    speedscope, said = export("live", "speedscope")
    (only,) = speedscope_profiles(consumers, speedscope)
    assert (only["name"], only["unit"], only["weights"]) == ("Live at the end", "bytes", [4096])
    assert only["samples"] == [("main", "parse", "grow")] and left_out in said

    pprof, said = export("live", "pprof")
    top = pprof_rows(shell.run("go", "tool", "pprof", "-unit=B", "-top", pprof).stdout)
    assert (top["grow"], top["release"], top["main"], said) == ((4096, 4096), (-512, -512), (0, 3584), "")


def events(path, phase):
    found = [event for event in json.loads(path.read_bytes())["traceEvents"] if event["ph"] == phase]
    return [(event["name"], event["pid"], event["ts"] / 1000, event["args"]) for event in found]


def test_the_trace_has_counters_where_a_value_is_no_length_of_time(export, shell, consumers):
    trace, _ = export("live", "trace", "--time", "0.55:")
    assert [(name, pid, ms, values["bytes"]) for name, pid, ms, values in events(trace, "C")] == [
        ("Live", 100, 550, 5120), ("Live", 100, 600, 7168), ("Live", 100, 900, 6144),
        ("Live", 200, 1100, -2048), ("Live", 200, 1150, -2560),
    ]  # fmt: skip
    assert events(trace, "I")[:2] == [
        ("cache", 100, 600, {"bytes": 2048}), ("emit", 100, 900, {"bytes": -1024})
    ]  # fmt: skip
    tracks = json.loads(shell.run("node", consumers / "read_trace.js", trace, as_root=True).stdout)
    assert [piece[:2] for track in tracks if track["name"] == "helper" for piece in track["slices"]] == [
        ["cache", 1100000], ["release", 1150000]
    ]  # fmt: skip

    trace, _ = export("page-faults", "trace")
    counted = {(pid, ms): values["count"] for _, pid, ms, values in events(trace, "C")}
    assert [counted[key] for key in [(100, 400), (100, 698), (200, 1100), (200, 1200)]] == [
        307200, 409600, 51200, 102400
    ]  # fmt: skip
    assert {name for name, *_ in events(trace, "X")} == {"sh", "cc"}

    trace, _ = export("kernel", "trace")
    assert {"grow", "emit", "compile"} < {name for name, *_ in events(trace, "X")} and not events(trace, "C")


def test_merging_keeps_every_metric(tickprof, profile, workdir):
    other = with_metrics(workdir / "b.db", growth=2).save("UPDATE runs SET host = 'other'")
    tickprof.run("merge", "-o", "both.db", profile, other)

    for metric, field, expected in [
        ("allocated", "selected_bytes", 1331200),
        ("page-faults", "selected_count", 1331200),
        ("live", "selected_bytes", 11264),
        ("cpu", "selected_seconds", 2.38),
    ]:
        for paths in ["both.db"], [profile, other]:
            assert tickprof.data("report", "hotspots", "--metric", metric, *paths)[field] == expected


@each_sum
def test_diff_of_a_sum(tickprof, profile, workdir, metric):
    words = ["diff", "--metric", metric.name, profile, with_metrics(workdir / "b.db", growth=2).save()]
    fields = "function before_* after_* change_percent verdict".replace("*", metric.ending)
    more, less = ("slower", "faster") if metric.unit == "nanoseconds" else ("more", "less")

    changes = tickprof.rows(*words, fields=fields)
    assert changes[0] == ("grow", metric.number(300), metric.number(600), 100, more)
    assert {change[-1] for change in changes[1:]} == {""}
    assert tickprof.rows(*words[:3], *words[:2:-1], fields="verdict")[0] == (less,)
    result = tickprof.run(*words, "--fail-above", 50, status=1)
    assert f"grow: {metric.grow_text} before" in result.stderr
    assert f"+{metric.grow_text} (+100.0%)" in result.stderr
    assert f"\n{metric.prose.capitalize()}: {metric.whole_text} before" in result.stdout


def test_diff_judges_by_the_samples_that_a_change_rests_on(tickprof, profile, workdir):
    builder = with_metrics(workdir / "b.db", growth=2)
    live = builder.metric("live", "Live", "bytes", "level")
    builder.sample(live, 1 << 20, "main", "once")
    for sign in [1] * 500 + [-1] * 500:
        builder.sample(live, sign * 64, "main", "parse", "grow", scope=1)

    words = ["diff", "--metric", "live", profile, builder.save()]
    changes = tickprof.rows(*words, fields="function change_bytes verdict")
    assert changes[:2] == [("grow", 4096, "more"), ("once", 1 << 20, "")]


@pytest.mark.parametrize("column, value", [("unit", "events"), ("kind", "level")])
@pytest.mark.parametrize("command", ["diff", "report"])
def test_one_name_in_two_units_is_refused(tickprof, profile, workdir, command, column, value):
    script = f"UPDATE metrics SET {column} = '{value}' WHERE name = 'allocated'"
    other = with_metrics(workdir / "b.db").save(script)

    complaint = tickprof.run(command, "--metric", "allocated", profile, other, status=125).stderr
    assert "b.db" in complaint and "allocated has another unit or kind" in complaint


def test_a_missing_metric_is_refused_with_those_that_there_are(tickprof, profile, workdir):
    def complaint(*words):
        return tickprof.run(*words, status=125).stderr.replace(f"{workdir}/", "")

    assert complaint("report", "--metric", "alocated", profile) == (
        "tickprof: a.db has no metric 'alocated': there --metric takes cpu, allocated, page-faults, "
        "kernel or live; did you mean 'allocated'?\n"
    )
    plain = two_threads(workdir / "plain.db").save("UPDATE runs SET host = 'other'")
    tickprof.run("merge", "-o", "both.db", profile, plain)
    for words in [profile, plain], [plain, profile]:
        said = complaint("diff", "--metric", "live", *words)
        assert "plain.db has no metric 'live': there --metric takes cpu\n" in said
    assert "a run in both.db has no metric 'live'" in complaint("report", "--metric", "live", "both.db")
    for view in "snapshot", "concurrency", "locks", "waits":
        assert f"{view} is about" in complaint("report", view, "--metric", "live", profile)


@pytest.fixture
def hostile(workdir):
    """Its only metric has a title that tries to be more than text."""
    text = f"CAST(x'{HOSTILE.hex()}' AS TEXT)"
    return with_metrics(workdir / "a.db").save(
        f"""DELETE FROM all_samples WHERE metric_id != 2; DELETE FROM metrics WHERE id != 2;
        UPDATE metrics SET title = char(27, 10) || {text}"""
    )


def test_a_metric_s_title_stays_text(tickprof, shell, hostile, workdir):
    for words in ["summary"], ["threads"], ["callers", "main"]:
        result = tickprof.run("report", *words, hostile)
        assert "\\x1b" in result.stdout and "\x1b" not in result.stdout
    trace = json.loads(tickprof.run("export", "-f", "trace", hostile).stdout_bytes)
    assert HOSTILE_SHOWN[:30] in trace["traceEvents"][-1]["name"]
    tickprof.run("export", "-f", "callgrind", "-o", "out", hostile)
    assert callgrind_rows(annotate(shell, workdir / "out"))["grow"] == 307200


def test_a_set_of_analyses_shows_what_each_shows_alone(tickprof, program):
    def summary(analyses):
        script = f"{program('demo.c')} threads; sleep 1"
        result = tickprof.record("sh", "-c", script, flags=["--collect", analyses])
        return result.stderr, result.profile

    def terms(text):
        return set(re.findall(r"^([A-Z][\w ]+):  ", text, re.M))

    (threading, _), (snapshot, _) = summary("threading"), summary("snapshot")
    both, profile = summary("threading,snapshot")

    assert {"Locks", "Off CPU", "Threading"} <= terms(threading) - terms(snapshot)
    assert {"Run queue", "Memory", "Storage"} <= terms(snapshot) - terms(threading)
    assert terms(threading) | terms(snapshot) <= terms(both) | {"Finding", "Next"}
    assert "account_lock" in both and profile.report("summary").startswith(profile.report("snapshot"))

    # Findings depend on the machine's load, so they are compared on one run.
    findings = tickprof.data("report", "snapshot", profile.path)["rows"]
    assert findings and all(finding["evidence"] in both for finding in findings)
    for alone in "threading", "snapshot":
        change(profile.path, f"UPDATE runs SET analysis = '{alone}'")
        found = tickprof.data("report", "snapshot", profile.path)["rows"]
        assert [row["evidence"] for row in found] == [row["evidence"] for row in findings]


def select(page, start, end):
    for field, seconds in ("#from", start), ("#to", end):
        page.find(field).clear()
        page.find(field).send_keys(f"{seconds}\t")


def lane_heights(page, row, *seconds):
    """The pixels of a row of the timeline that have the colour of samples, at these times of 2 s."""
    script = """const [canvas, row, seconds] = arguments, pen = canvas.getContext("2d");
        pen.fillStyle = getComputedStyle(canvas).getPropertyValue("--accent");
        const red = parseInt(pen.fillStyle.slice(1, 3), 16);
        return seconds.map(time => pen.getImageData(300 + (canvas.width - 300) * time / 2, row * 20, 1, 20)
            .data.filter((value, index) => index % 4 == 0 && value == red).length)"""
    return page.driver.execute_script(script, page.find("#timeline canvas"), row, seconds)


@pytest.mark.heavy
def test_the_page_keeps_times_below_a_microsecond(show, workdir):
    builder = two_threads(workdir / "brief.db")
    metric = builder.metric("brief", "Brief", "nanoseconds")
    for index in range(1000):
        builder.sample(metric, 400, "main", "often", at_ms=index)
        builder.sample(metric, 400, "main", "often", at_ms=index)
        builder.sample(metric, 200, "main", "seldom", at_ms=index)

    page = show("--metric", "brief", builder.save())

    shares = [(row[1], row[-2]) for row in page.rows("#functions")]
    assert shares[:2] == [("~80.0%", "often"), ("~20.0%", "seldom")]


@pytest.mark.parametrize("view, name", [("threads", "ready"), ("processes", "elapsed"), ("tasks", "mean")])
def test_a_metric_takes_no_field_of_a_view(tickprof, workdir, view, name):
    builder = two_threads(workdir / "named.db")
    builder.sample(builder.metric(name, "Named", "nanoseconds"), MS, "main")

    text = tickprof.run("report", view, "--metric", name, "--format", "csv", builder.save()).stdout

    fields = text.splitlines()[0].split(",")
    assert f"metric_{name}_seconds" in fields and len(fields) == len(set(fields))


@pytest.mark.heavy
@each_sum
def test_the_page_of_a_sum(show, profile, metric):
    page = show("--metric", metric.name, profile)
    of = "" if metric.unit == "events" else "of "

    assert page.text("#selection") == f"{metric.whole_text} {of}{metric.prose} in the whole run"
    assert page.rows("#functions")[0] == [metric.grow_text, "60.0%", metric.grow_text, "60.0%", "grow", "app"]
    page.point("#flame", 0.1, 2).perform()
    assert page.text("#flame-status") == f"{metric.grow_text}, 60.0%: parse in app"
    assert lane_heights(page, 1, 0.85, 1.5) == [0, 0] and max(lane_heights(page, 1, 0.2, 0.202, 0.204)) > 0
    select(page, 0.45, 1.121)
    shares = [(row[1], row[-2]) for row in page.rows("#functions")]
    assert shares[:2] == [("62.5%", "emit"), ("37.5%", "compile")]


@pytest.mark.heavy
def test_the_page_of_a_level(show, profile):
    page = show("--metric", "live", profile)

    def values():
        return [(row[-2], row[0]) for row in page.rows("#functions") if row[0] != "0 B"]

    assert page.text("#selection") == "3.5 KB of live bytes at the end"
    assert values() == [("grow", "4.0 KB"), ("release", "-512 B")]
    assert page.find("#left-out").is_displayed() and "-512 B" in page.text("#left-out")
    page.point("#flame", 0.99, 3).perform()
    assert page.text("#flame-status") == "4.0 KB, 100.0%: grow in app"
    # The level is 0, 4, 7 and 3.5 KB then, in a lane of 17 pixels.
    assert lane_heights(page, 1, 0.05, 0.3, 0.8, 1.5) == [0, 9, 17, 8]
    assert lane_heights(page, 3, 1.5) == [0]  # That of `cc` is below zero.

    select(page, 0.7, 0.8)
    assert page.text("#selection") == "7.0 KB of live bytes at 800.0 ms"
    assert values() == [("grow", "4.0 KB"), ("cache", "2.0 KB"), ("emit", "1.0 KB")]
    assert not page.find("#left-out").is_displayed()

    page = show("--metric", "live", "--time", ":0.8", profile)
    assert page.text("#selection") == "7.0 KB of live bytes at 800.0 ms"
    assert lane_heights(page, 1, 0.7, 0.9) == [17, 0]


@pytest.mark.heavy
def test_the_page_of_a_diff(show, profile, workdir):
    page = show("--metric", "allocated", profile, with_metrics(workdir / "b.db", 2).save(), command="diff")

    assert page.rows("#functions")[0] == ["more", "300.0 KB", "600.0 KB", "+300.0 KB", "grow", "app"]
    red, _, blue = page.colour("#flame", 0.3, 3)
    assert red - blue > 80 and page.text("#flame-hint").startswith("Red is more and blue is less")


@pytest.mark.heavy
def test_a_metric_s_title_stays_text_in_the_page(show, hostile):
    page = show(hostile)

    assert HOSTILE_SHOWN[:30] in page.text("#selection") and HOSTILE_SHOWN[:30] in page.text("#scale")
    assert page.driver.title != "owned" and len(page.driver.find_elements("tag name", "script")) == 2
