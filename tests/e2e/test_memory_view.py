"""`report memory`, and the summary and findings of --collect memory, from profiles with known contents."""

import math
import os
import re
import signal

import pytest
from builder import typical
from compiler import lines_with
from harness import wait_until
from heap_builder import KB, MB, HeapBuilder, build


def sections(tickprof, *words):
    found = {}
    for section, name, size, blocks in tickprof.rows(
        "report", "memory", *words, fields="section function size_bytes blocks"
    ):
        found.setdefault(section, []).append((name, blocks if size is None else size / MB))
    return found


def test_the_sections(tickprof, workdir):
    path = build(workdir / "a.db").save()

    assert sections(tickprof, path, "--limit", "3") == {
        "peak": [("tree", 40), ("table", 10), ("tokens", 8)],
        "never_freed": [("tree", 40), ("symbols", 30), ("table", 10)],
        "allocated": [("churn", 500), ("tree", 40), ("symbols", 30)],
        "temporary": [("churn", 9000)],
    }
    assert sections(tickprof, path, "--time", "1:1.2", "--filter", "command!=sh") == {
        "peak": [("symbols", 30)],
        "never_freed": [("tree", 40)],
        "still_live": [("symbols", 30)],
        "allocated": [("symbols", 30)],
    }
    data = tickprof.data("report", "memory", path)
    facts = "peak_heap_bytes", "peak_heap_seconds", "leaked_bytes", "allocated_bytes", "allocations_count"
    assert [data[name] for name in facts] == [58 * MB, 0.6, 80 * MB, 608 * MB, 9005]
    text = tickprof.run("report", "memory", path).stdout
    assert text.startswith("Peak heap:  58.0 MB at 600.0 ms, by 2 processes\n")
    assert re.search(r"^ *40.0 MB +69.0% +1 +cc +app +tree$", text, re.M)


@pytest.mark.parametrize("kept, size", [(25, "100.0 MB +/-40%"), (2500, "100.0 MB"), (0, "100.0 MB")])
def test_a_figure_that_may_be_off_by_over_five_percent_has_its_margin(tickprof, workdir, kept, size):
    builder = HeapBuilder(workdir / "a.db")
    builder.block(100 * MB, "load", 10, calls=10_000, kept=kept)
    path = builder.save()

    for view in "summary", "memory":
        text = tickprof.run("report", view, path).stdout
        assert f"Peak heap:  {size} at " in text and f" {size} in " in text
    assert ("--memory-interval" in text) == ("+/-" in size)
    margins = dict(tickprof.rows("report", "memory", path, fields="section margin_bytes"))
    assert margins["never_freed"] == pytest.approx(200 * MB / math.sqrt(kept) if kept else 0, abs=1)


def test_a_run_that_was_cut_short_may_have_allocated(tickprof, workdir):
    path = HeapBuilder(workdir / "a.db").save("UPDATE runs SET finished = 0")

    for view in "summary", "memory":
        assert "cut short before any allocation was recorded" in tickprof.run("report", view, path).stdout


def test_a_filter_of_code_is_about_the_site(tickprof, workdir):
    builder = HeapBuilder(workdir / "a.db")
    for name, size in ("load", 3 * MB), ("save", MB):
        builder.sample(builder.allocated, size, "main", name, "xmalloc")

    assert sections(tickprof, builder.save(), "--filter", "function=load") == {"allocated": [("load", 3)]}


def test_it_fits_on_a_screen_and_shows_who_calls_most(tickprof, workdir):
    builder = HeapBuilder(workdir / "a.db")
    daemon = builder.process(200, "daemon", 0, None, "running")
    for number in range(1, 30):
        builder.block(number * MB, f"keep_{number}", 10)
        builder.block(number * MB, f"hold_{number}", 10, thread=daemon)
        builder.block(number * MB, f"churn_{number}", 10, 10, calls=number, kept=2)
    builder.block(10 * KB, "tiny", 20, 30, calls=5000)
    path = builder.save()

    text = tickprof.run("report", "memory", path).stdout
    assert len(text.splitlines()) <= 23 and "tiny" in text and "keep_29" in text and "keep_20" not in text
    assert "keep_20" in tickprof.run("report", "memory", "--limit", "10", path).stdout


@pytest.mark.parametrize(
    "script, when",
    [
        ("UPDATE processes SET state = 'killed', status = 9", "when killed"),
        ("UPDATE processes SET state = 'running', status = NULL, end_ns = NULL", "when the recording ended"),
        ("INSERT INTO notes (run_id, name, message, count) VALUES (1, 'data_limit', '', 1)", "when the rec"),
    ],
)
def test_a_process_that_did_not_exit_has_no_leaks(tickprof, workdir, script, when):
    path = build(workdir / "a.db").save(script)

    for view in "memory", "summary":
        text = tickprof.run("report", view, path).stdout
        assert f"Still live: 80.0 MB in 3 blocks {when}" in text and "Never freed" not in text
    assert "need not be a leak" in tickprof.run("report", "hotspots", "--metric", "leaked", path).stdout


@pytest.mark.parametrize("saw_some", [False, True])
def test_unseen_memory_is_never_clean(tickprof, workdir, saw_some):
    builder = HeapBuilder(workdir / "a.db")
    if saw_some:
        builder.block(MB, "load", 10, 20)
    builder.unseen("app is static.")
    path = builder.save()

    for view in "memory", "summary":
        text = tickprof.run("report", view, path).stdout
        assert "app is static." in text
        assert ("unknown, since not all" if saw_some else "nothing is known") in text
        assert ("Peak heap" in text) == saw_some
        data = tickprof.data("report", view, path)
        assert data["leaked_bytes"] is None and data["heap_unseen"]


def test_where_nothing_was_seen_there_are_no_tables(tickprof, workdir):
    builder = HeapBuilder(workdir / "a.db")
    builder.unseen("app is static.")
    path, other = builder.save(), build(workdir / "b.db").save()

    for view in "memory", "hotspots", "processes":
        text = tickprof.run("report", view, "--metric", "leaked", path).stdout
        assert text == "No allocation could be seen, so nothing is known of leaks.\napp is static.\n"
    complaint = tickprof.run("diff", "--metric", "leaked", other, path, status=125).stderr
    assert re.search("no allocation could be seen in .*a.db", complaint)


def test_a_live_profile_has_the_leak_s_line(tickprof, program, workdir):
    (workdir / "tmp").mkdir()
    (workdir / "tmp").chmod(0o777)
    command = program("leaks/leaks.c"), "beside-churn", 20_000, "wait"
    runner = tickprof.start("record", "--collect", "memory", "-o", "live.db", "--", *command)
    pid = int(wait_until(lambda: runner.output()[0].decode(), "the program's counts").split()[0])

    def live_sites():
        rows = tickprof.data("report", "memory", "live.db", env={"TMPDIR": str(workdir / "tmp")})["rows"]
        return [(row["function"], row["line"]) for row in rows if row["section"] == "still_live"][:1]

    (line,) = lines_with("leaks/leaks.c", "// the leak")
    wait_until(lambda: live_sites() == [("leak", line)], "the leak")
    os.kill(pid, signal.SIGKILL)

    summary = runner.wait(128 + signal.SIGKILL).stderr
    assert re.search(rf"Still live: .* when killed\n .* from leak \(leaks.c:{line}\)", summary)
    assert not list((workdir / "tmp").iterdir())


def test_the_jvm_s_own_memory_is_no_leak(tickprof, workdir):
    builder = HeapBuilder(workdir / "a.db")
    builder.block(400 * MB, "commit", 10)
    data = tickprof.data("report", builder.save("UPDATE modules SET path = '/jdk/libjvm.so' WHERE id = 1"))

    assert (data["never_freed_bytes"], data["runtime_kept_bytes"]) == (0, 400 * MB)
    assert not data["findings"]


def test_a_profile_without_allocations_has_no_such_view(tickprof, workdir):
    complaint = tickprof.run("report", "memory", typical(workdir / "a.db").save(), status=125).stderr
    assert "they come from `tickprof record --collect memory`" in complaint


def test_the_summary_leads_with_the_heap(tickprof, workdir):
    path = build(workdir / "a.db").save(
        "UPDATE runs SET cpu_ns = 2e7; DELETE FROM all_samples WHERE kind = 0 AND id > 5"
    )

    text = tickprof.run("report", path).stdout
    assert text.splitlines()[1:5] == [
        "Peak heap:  58.0 MB at 600.0 ms, by 2 processes",
        "            69.0% from tree in cc",
        "Not freed:  80.0 MB in 3 blocks, by 3 processes",
        "            50.0% from tree in cc",
    ]
    assert text.count("tickprof report memory") == 1 and "to judge" not in text
    assert tickprof.data("report", path)["findings"] == "never_freed"


def test_after_memory_access(tickprof, workdir):
    path = HeapBuilder(workdir / "a.db", "memory-access").save("UPDATE runs SET cpu_ns = 2e7")

    text = tickprof.run("report", path).stdout
    assert "see `tickprof report data`. It measures time, not cache misses." in text
    assert "Next:       tickprof record --collect threading,memory-access -- sh build.sh\n" in text


@pytest.mark.parametrize("source, advises", [("'preload'", True), ("'ptrace'", False), ("NULL", False)])
def test_large_memory_suggests_the_analysis(tickprof, workdir, source, advises):
    path = typical(workdir / "a.db").save(
        f"""UPDATE runs SET source = {source}; UPDATE modules SET path = '/lib/libc.so.6' WHERE id = 2;
        INSERT INTO figures VALUES (1, 'peak_memory_bytes', {150 * MB}, 0)"""
    )

    text = tickprof.run("report", path).stdout
    assert ("`tickprof record --collect memory -- sh build.sh`" in text) == advises


def follow(builder, name, megabytes_at):
    """Makes a site hold what the function gives for each second of the run's two."""
    level = 0
    for ms in range(5, 2000, 10):
        change = int(megabytes_at(ms / 1000) * MB) - level
        if change:
            builder.row(builder.leaked, change, name, ms, 1, 0)
        level += change


def leak(time):
    return 20 * time


def teeth(period, height=200):
    return lambda time: height * (time % period) / period


GROWING = {
    "steady": {"cache": leak},
    "freed_at_exit": {"cache": lambda time: leak(time) if time < 1.97 else 0},
    "freed_slowly": {"cache": lambda time: leak(time) if time < 1.5 else 60 * (2 - time)},
    "beside_teeth": {"cache": leak, "churn": teeth(0.3)},
    "beside_a_table": {"cache": leak, "table": lambda time: min(4000 * time, 800)},
    "after_a_load": {"cache": lambda time: min(1000 * time, 400) + leak(time)},
    "late": {"cache": lambda time: max(0, leak(time - 0.9)), "table": lambda time: 1},
    "in_steps": {"cache": lambda time: leak(time // 0.25 * 0.25)},
}
LEVEL = {
    "filled": {"cache": lambda time: min(leak(time), 4)},
    "filled_slowly": {"cache": lambda time: min(leak(time), 28)},
    "saturating": {"cache": lambda time: 100 * (1 - math.exp(-time / 0.4))},
    "teeth": {"cache": teeth(0.3)},
    "two_teeth": {"cache": teeth(1)},
    "a_tooth_and_a_third": {"cache": teeth(1.5)},
    "converted": {"cache": leak, "input": lambda time: 40 - leak(time)},
    "one_step": {"cache": lambda time: 1 if time < 1.2 else 100},
    "filled_and_topped_up": {"cache": lambda time: min(1000 * time, 400) + (40 if time > 1.2 else 0)},
    "two_loads": {"cache": lambda time: min(100 * time, 8) + max(0, min(100 * (time - 1), 10))},
    "slight": {"cache": lambda time: time / 4},
}


def growth_in(tickprof, workdir, shapes):
    builder = HeapBuilder(workdir / "a.db")
    for name, shape in shapes.items():
        follow(builder, name, shape)
    rows = tickprof.data("report", "snapshot", builder.save())["rows"]
    return next((row["evidence"] for row in rows if row["finding"] == "growing_heap"), None)


@pytest.mark.parametrize("case", GROWING)
def test_a_growing_heap_names_its_site_and_rate(tickprof, workdir, case):
    evidence = growth_in(tickprof, workdir, GROWING[case])

    rate = float(re.fullmatch(r"cache added ([\d.]+) MB/s for .*", evidence)[1])
    assert rate == pytest.approx(20, rel=0.15 if case == "in_steps" else 0.03)
    assert ("freed" in evidence) == ("freed" in case)


def test_an_array_that_doubles_is_growing(tickprof, workdir):
    shapes = {"push": lambda time: 2 ** math.ceil(math.log2(50 * time))}
    assert growth_in(tickprof, workdir, shapes).startswith("push")


def test_growth_that_is_spread_over_sites(tickprof, workdir):
    shapes = {f"site_{number}": lambda time, rate=0.3 + number / 100: rate * time for number in range(10)}
    evidence = growth_in(tickprof, workdir, shapes)
    assert re.fullmatch(r"it grew by 3\.\d MB/s .* site_9 added 11\.\d% of that\.", evidence)


@pytest.mark.parametrize("case", LEVEL)
def test_a_heap_that_levels_off_is_not_growing(tickprof, workdir, case):
    assert growth_in(tickprof, workdir, LEVEL[case]) is None


@pytest.mark.parametrize("malloc_ms, expected", [(200, ["temporary"]), (40, [])])
def test_temporaries_matter_where_malloc_takes_time(tickprof, workdir, malloc_ms, expected):
    builder = HeapBuilder(workdir / "a.db")
    builder.spend(1000 - malloc_ms, "main")
    builder.spend(malloc_ms, "main", "format", "malloc")
    builder.block(500 * MB, "format", 300, 300, calls=9000)

    rows = tickprof.data("report", "snapshot", builder.save("UPDATE runs SET elapsed_ns = 1e9"))["rows"]
    assert [row["finding"] for row in rows] == expected
    assert all("most often by format" in row["evidence"] for row in rows)
