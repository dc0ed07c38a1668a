"""The page, in headless Chromium with real clicks and keys."""

import random
import re
import time

import pytest
from builder import HOSTILE_SHOWN, MS, Builder, hostile, two_threads, with_waits
from compiler import PROGRAMS
from harness import wait_until
from heap_builder import MB
from heap_timeline import UNSEEN, with_resident
from selenium.webdriver import Keys

pytestmark = pytest.mark.heavy


@pytest.fixture
def page(show, workdir):
    return show(two_threads(workdir / "a.db").save())


def names(page, table="#functions"):
    return [row[-2] for row in page.rows(table)]


def test_summary_and_table_agree_with_the_terminal(page):
    assert page.text("h1") == "sh build.sh" and "1.00 s in 2 processes" in page.text("#summary")
    assert page.rows("#functions")[0] == ["600.0 ms", "50.4%", "600.0 ms", "50.4%", "parse", "app"]
    page.click_button("#functions", "Total")
    assert names(page)[:3] == ["main", "parse", "lex"]
    page.click_button("#functions", "Function")
    page.click_button("#functions", "Function")
    assert names(page)[0] == "parse"

    page.click_button("#functions", "parse")
    assert [(row[0], row[2]) for row in page.rows("#callers")] == [("600.0 ms", "main"), ("200.0 ms", "lex")]
    page.click_button("#callees", "lex")
    assert (page.text("#chosen"), names(page, "#callers")) == ("lex", ["parse", "[incomplete stack]"])


def test_flame_graph_zooms_and_inverts(page):
    page.point("#flame", 0.6, 2).perform()
    assert page.text("#flame-status") == "200.0 ms, 16.8%: compile in app"
    page.point("#flame", 0.1, 2).click().perform()
    page.point("#flame", 0.9, 3).perform()
    assert page.text("#flame-status") == "200.0 ms, 16.8%: lex in app"
    page.find("#unzoom").click()
    page.find("#invert").click()
    page.point("#flame", 0.4, 2).click().perform()
    assert (page.text("#flame-status"), page.text("#chosen")) == ("200.0 ms, 16.8%: lex in app", "lex")


def test_search_marks_boxes_and_counts_recursion_once(page):
    before = [page.colour("#flame", share, 2) for share in (0.3, 0.65)]
    page.press("/", "PARS")
    assert (page.text("#matches"), names(page)) == ("600.0 ms (50.4%) matched", ["parse"])
    assert page.colour("#flame", 0.3, 2) != before[0] and page.colour("#flame", 0.65, 2) == before[1]


def test_the_timeline_filters_the_rest(page):
    page.drag("#timeline", 0.95, 0.615)
    assert (names(page), page.text("#chosen")) == (["compile", "main"], "compile")
    page.point("#flame", 0.1, 2).perform()
    assert page.text("#flame-status").endswith("compile in app")
    page.find("#clear").click()
    assert names(page)[0] == "parse"
    page.point("#timeline", 0.05, 3).click().perform()
    assert page.text("#selection") == "200.0 ms of CPU time in the whole run, of 200 cc -c a.c"


def test_everything_works_by_keyboard(page):
    page.press(Keys.TAB, Keys.TAB, "0.402", Keys.TAB, "0.702", Keys.TAB)
    assert page.text("#selection") == "300.0 ms of CPU time in 402.0 ms to 702.0 ms"
    page.find("#timeline").send_keys(Keys.ESCAPE, Keys.DOWN, Keys.ENTER)
    assert page.text("#selection").startswith("990.0 ms")
    page.press(Keys.TAB, Keys.TAB, Keys.TAB, Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert page.text("#chosen") == "emit" and page.find("#unzoom").is_enabled()
    page.press(Keys.ESCAPE)
    assert not page.find("#unzoom").is_enabled()


def test_light_and_dark(page):
    def brightness():
        background = page.find("body").value_of_css_property("background-color")
        return int(re.search(r"\d+", background)[0]), sum(page.colour("#flame", 0.3, 2)) / 3

    assert min(brightness()) > 150
    page.find("#theme").click()
    assert max(brightness()) < 110


def test_names_stay_text(show, workdir):
    page = show(hostile(workdir / "a.db"))
    assert page.text("h1") == page.find("#functions tbody button").get_attribute("title") == HOSTILE_SHOWN
    page.point("#timeline", 0.05, 2).click().perform()
    assert page.text("#selection").endswith(HOSTILE_SHOWN)
    assert page.driver.title != "owned" and len(page.driver.find_elements("tag name", "script")) == 2


def test_source_of_a_real_run(show, tickprof, program, workdir):
    (workdir / "phases.c").write_bytes((PROGRAMS / "phases.c").read_bytes())
    path = tickprof.record(program("phases.c"), 40, 400, 40).profile.path
    page = show(path, "--source-dir", ".")
    (hot,) = (row for row in page.rows("#source") if "The hot line" in row[-1])
    assert page.text("#chosen") == "solve" and float(hot[1].split()[0]) > 200
    show(path, "--source-dir", ".", "--no-source")
    assert "hot line" not in (workdir / "page.html").read_text()


def test_an_empty_profile(show, workdir):
    assert show(Builder(workdir / "a.db").save()).text("#chosen") == "No samples are selected"


def test_a_differential_flame_graph(show, workdir):
    for name, times in ("a.db", [2000, 2000, 1000]), ("b.db", [3000, 2000, 200]):
        builder = Builder(workdir / name)
        for function, ms in zip(["worse", "same", "better"], times):
            builder.spend(ms, "main", function)
        builder.save()
    page = show("a.db", "b.db", command="diff")
    assert page.rows("#functions")[0] == ["slower", "2.00 s", "3.00 s", "+1.00 s", "worse", "app"]
    worse, same, better = (page.colour("#flame", share, 2) for share in (0.3, 0.7, 0.98))
    assert worse[0] - worse[2] > 80 and abs(same[0] - same[2]) < 20 and better[2] - better[0] > 80
    assert not page.find("#timeline").is_displayed()


def test_a_million_samples(show, workdir):
    builder = Builder(workdir / "a.db")
    choose = random.Random(1).randrange
    locations = [builder.location(f"f{number}", 1) for number in range(3000)]
    stacks = [(id, choose(id // 2, id) or None, locations[choose(3000)]) for id in range(1, 100001)]
    builder.database.executemany("INSERT INTO stacks VALUES (?, ?, ?)", stacks)
    page = show(
        builder.save(
            """WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 1e6)
            INSERT INTO all_samples
            SELECT NULL, 1, n * 4000000, 0, 1, n * 7919 % 100000 + 1, NULL, 4000000, 0, NULL, NULL, NULL, NULL
            FROM counter;
            UPDATE processes SET end_ns = 4e12"""
        )
    )
    assert page.text("#selection") == "4000.00 s of CPU time in the whole run"
    start = time.monotonic()
    page.drag("#timeline", 0.5, 0.7)
    page.find("#invert").click()
    page.press("/", "f12")
    assert 900 < float(page.text("#selection").split()[0]) < 1200 and "matched" in page.text("#matches")
    assert (
        time.monotonic() - start < 20
    )  # Far above what it takes: this finds work that grows with the square.


def test_speedscope_opens_its_export(tickprof, browser, consumers, workdir):
    tickprof.run("export", "-f", "speedscope", "-o", "a.json", two_threads(workdir / "a.db").save())
    browser.open(consumers / "node_modules/speedscope/dist/release/index.html")
    wait_until(lambda: browser.driver.find_elements("id", "file"), "speedscope to start")[0].send_keys(
        str(workdir / "a.json")
    )
    wait_until(
        lambda: "sh, worker (tid 100)" in browser.text("body"), "speedscope to show the profile", timeout=20
    )
    browser.complaints()  # Its own, about its fonts.


def test_tasks_pauses_and_counters_are_lanes(show, workdir):
    builder = Builder(workdir / "a.db")
    builder.add("tasks", 1, 1, "pause", "", "[paused]", 1, 500 * MS, 500 * MS, 500 * MS, 0)
    builder.add("tasks", 2, 1, "task", "", "</script>load", 1, 400 * MS, 400 * MS, 400 * MS, 0)
    builder.add("tasks", 3, 1, "counter", "", "queue", 1, 0, 0, 0, 5)
    for task, start_ms, ms, value in (1, 1500, 500, 0), (2, 0, 400, 0), (3, 1000, 0, 5):
        builder.add("spans", task, None if task == 1 else 1, start_ms * MS, ms * MS, 1, value)
    builder.spend(400, "main", "parse", scope=builder.add("scopes", None, None, 2))
    builder.spend(800, "main", "emit")
    page = show(builder.save())

    for row, drawn, blank in (2, 0.9, 0.5), (3, 0.3, 0.5), (4, 0.9, 0.5):
        assert sum(page.colour("#timeline", drawn, row)) > 0 == sum(page.colour("#timeline", blank, row))
    page.point("#timeline", 0.05, 3).click().perform()
    assert names(page) == ["parse", "main"] and "task </script>load (1" in page.text("#selection")


@pytest.mark.parametrize(
    "metric, selected", [("cpu", "400.0 ms of CPU time"), ("wall", "1.90 s of wall time")]
)
def test_the_timeline_shows_each_state_of_a_thread(show, workdir, metric, selected):
    page = show("--metric", metric, with_waits(workdir / "a.db").save("UPDATE threads SET end_ns = 2e9"))

    labels = 300 / page.find("#timeline canvas").size["width"]
    found = [
        page.colour("#timeline", labels + (1 - labels) * seconds / 2, 2) for seconds in (0.2, 0.7, 1.4, 1.9)
    ]
    script = """return [...document.querySelectorAll("#legend span")]
        .map(span => getComputedStyle(span, "::before").backgroundColor)"""
    assert [f"rgb{tuple(colour)}" for colour in found] == page.driver.execute_script(script)
    assert page.find("#legend").is_displayed() and page.text("#selection").startswith(selected)


def own_megabytes(page):
    rows = [(row[-2], row[0].split()) for row in page.rows("#functions")]
    return {name: float(size[0]) for name, size in rows if size[1] == "MB"}


def choose_metric(page, title):
    page.driver.execute_script("window.isOld = true")
    page.click_link(title)
    is_loaded = "return !window.isOld && document.readyState === 'complete'"
    wait_until(lambda: page.driver.execute_script(is_loaded), "the other metric")


def test_memory_over_time_by_mouse_and_keyboard(show, workdir):
    page = show(with_resident(workdir / "a.db").save())
    assert names(page)[0] == "parse" and not page.text("#unseen")
    assert page.text("#memory-status") == "Highest: heap 110.0 MB at 1.80 s, resident 82.0 MB at 520.0 ms"
    page.point("#memory", 0.485, 3).perform()
    assert re.fullmatch(r"At 6\d\d.0 ms: heap 58.0 MB, resident 82.0 MB", page.text("#memory-status"))
    page.point("#timeline", 0.05, 3).click().perform()
    assert page.text("#memory-status") == (
        "Highest: heap 48.0 MB at 600.0 ms, resident 50.0 MB at 520.0 ms, of 200 cc -c a.c"
    )
    page.find("#memory").send_keys(Keys.ESCAPE, Keys.UP)
    assert page.text("#memory-status") == "At 1.80 s: heap 110.0 MB, resident 32.0 MB"
    page.press(Keys.HOME, *[Keys.RIGHT] * 8, Keys.ENTER)
    assert page.text("#memory-status") == "At 160.0 ms: heap 30.0 MB, resident 32.0 MB"

    choose_metric(page, "Leaked")
    assert own_megabytes(page) == {"buffer": 20, "table": 10}
    choose_metric(page, "Allocations")
    assert page.text("#selection").startswith("2 allocations in")


@pytest.mark.parametrize("metric", ["peak", "leaked", "allocated"])
def test_a_period_of_memory_agrees_with_the_report(show, tickprof, workdir, metric):
    path = with_resident(workdir / "a.db").save()
    page = show("--metric", metric, path)
    cases = [("", "", 0), ("", "0.6", 0), ("0.7", "1.8", 0), ("0.95", "1.1125", 0), ("0.65", "", 200)]
    for start, end, pid in cases:
        page.select_period(start, end)
        if pid:
            page.point("#timeline", 0.05, 3).click().perform()
        words = [*(["--time", f"{start}:{end}"] if start or end else []), "--filter", f"process={pid or '*'}"]
        words += "--metric", metric, path
        rows = tickprof.rows("report", "hotspots", *words, fields="function self_bytes")
        assert own_megabytes(page) == {name: size / MB for name, size in rows if size}, words


def test_the_peak_of_a_narrowed_export_is_that_of_its_processes(show, workdir):
    path = with_resident(workdir / "a.db").save(UNSEEN)
    page = show("--metric", "peak", "--time", "0.3:1.7", "--filter", "function=t[ao]*", path)
    assert page.text("#selection") == "At least 18.0 MB of peak bytes at 600.0 ms"
    assert page.text("#memory-status").startswith("Highest: heap seen 58.0 MB at 600.0 ms")
    assert page.text("#unseen") == "It is static, so its heap is unseen."
    page.select_period("", "0.001")
    assert page.text("#selection") == "Peak bytes: unknown, since memory was unseen"


def test_many_allocations_leave_only_their_totals_in_a_page_of_cpu_time(show, workdir):
    many = """WITH RECURSIVE steps(step) AS (SELECT 0 UNION ALL SELECT step + 1 FROM steps LIMIT 100002)
        INSERT INTO all_samples (metric_id, time_ns, duration_ns, thread_id, stack_id, value, kind)
        SELECT (SELECT id FROM metrics WHERE name = 'leaked'), 175e7 + step * 1000, 0, 1, 1,
        1 - step % 2 * 2, 3 FROM steps"""
    page = show(with_resident(workdir / "a.db").save(many))
    assert (workdir / "page.html").stat().st_size < 200_000
    assert page.text("#memory-status").startswith("Highest: heap 110.0 MB at 1.80 s")
    choose_metric(page, "Peak")
    assert own_megabytes(page) == {"spike": 100, "table": 10}
    assert page.text("#scale").endswith("tickprof export --format html --metric peak")
