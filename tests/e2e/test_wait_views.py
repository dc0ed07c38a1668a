"""--metric and the views of waits, on profiles whose contents are known."""

import json

import pytest

from builder import HOSTILE, HOSTILE_SHOWN, Builder, typical, with_waits


@pytest.fixture
def profile(workdir):
    return with_waits(workdir / "waits.db").save()


@pytest.mark.parametrize("metric, seconds", [("cpu", 0.4), ("wait", 1.5), ("wall", 1.9), ("WALL", 1.9)])
@pytest.mark.parametrize(
    "view", ["summary", "hotspots", "top-down", "bottom-up", "threads", "modules", "tasks"]
)
def test_every_view_takes_a_metric(tickprof, profile, view, metric, seconds):
    assert tickprof.data("report", view, "--metric", metric, profile)["selected_seconds"] == seconds


def test_other_views_and_exports_take_it_too(tickprof, profile):
    def output(*words):
        return tickprof.run(*words, "--metric", "wait", profile).stdout

    assert "main;update;pthread_mutex_lock 500000\n" in output("export", "-f", "folded")
    assert "events: Wait_us" in output("export", "-f", "callgrind")
    assert json.loads(output("export", "-f", "speedscope"))["profiles"][0]["endValue"] == 1.5e9
    events = json.loads(output("export", "-f", "trace"))["traceEvents"]
    assert [(event["ts"], event["dur"]) for event in events if event["name"] == "sleep"] == [(1e6, 8e5)]
    assert json.loads(output("report", "processes", "-f", "json"))["rows"][0]["wait_seconds"] == 1.5
    assert "pthread_mutex_lock" in output("report", "callers", "update")
    assert output("diff", profile).splitlines()[2].startswith("Wait time:  1.50 s")


def test_a_period_cuts_a_wait(tickprof, profile):
    rows = tickprof.rows("report", "waits", "--time", "0.75:1.2", profile, fields="kind wait_seconds")

    assert rows == [("mutex", 0.25), ("sleep", 0.2), ("ready", 0.045)]


def test_merging_keeps_locks_and_waits(tickprof, profile, workdir):
    other = with_waits(workdir / "other.db").save(
        "UPDATE runs SET host = 'other'; UPDATE locks SET name = 'b'"
    )
    tickprof.run("merge", "-o", "both.db", profile, other)

    rows = tickprof.rows("report", "locks", "both.db", fields="lock role wait_seconds stack")
    assert rows[3:] == [
        ("b", "lock", 0.5, None),
        ("b", "waiter", 0.5, "main;update;pthread_mutex_lock"),
        ("b", "holder", 0.5, "main;rebuild;pthread_mutex_unlock"),
    ]


def test_a_lock_s_name_stays_text(tickprof, workdir):
    profile = with_waits(workdir / "a.db").save(f"UPDATE locks SET name = CAST(x'{HOSTILE.hex()}' AS TEXT)")

    assert HOSTILE_SHOWN in tickprof.run("report", "locks", profile).stdout
    assert "\x1b" not in tickprof.run("report", "summary", profile).stdout


def test_concurrency_counts_threads_at_each_tick(tickprof, workdir):
    builder = Builder(workdir / "a.db")
    builder.add("figures", 1, "cores_available", 4, 0)
    builder.spend(400, "main", "prepare", at_ms=0)
    for tid in (101, 102, 103):
        builder.spend(800, "main", "work", thread=builder.add("threads", None, 1, tid, "w", 0), at_ms=400)
    builder.spend(100, "main", "finish", at_ms=1200)

    data = tickprof.data("report", "concurrency", builder.save())
    assert [(row["threads"], row["function"], row["elapsed_seconds"]) for row in data["rows"]] == [
        (0, None, 0.7), (1, None, 0.5), (2, None, 0), (3, None, 0.8), (4, None, 0),
        (1, "prepare", 0.4), (1, "finish", 0.1),
    ]  # fmt: skip
    assert (data["mean_threads"], data["cores_available"]) == (1.45, 4)


@pytest.mark.parametrize(
    "words, complaint",
    [
        (["locks"], "holds no waits: they come from `tickprof record --collect threading`"),
        (["hotspots", "--metric", "wall"], "holds no waits"),
        (["hotspots", "--metric", "idle"], "a.db has no metric 'idle': there --metric takes cpu"),
        (["waits", "--metric", "cpu"], "is about waiting"),
    ],
)
def test_refusals(tickprof, workdir, words, complaint):
    assert complaint in tickprof.run("report", *words, typical(workdir / "a.db").save(), status=125).stderr
