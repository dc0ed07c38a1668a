"""report data: which variables, blocks, stacks and files the time goes to."""

import csv
import io

import pytest
from builder import MS, Builder, released
from compiler import PROGRAMS

MB = 1 << 20
ACCESS = ["--collect", "memory-access"]
MOST = 60  # Percent. It is over 90 as a rule, so 30 samples fall short of this less than once in 10,000.
EACH_MS = 160


def line_of(comment, source="data_shapes.c"):
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}")]
    return f"({source}:{number})"


def top_row(tickprof, path, function):
    row = tickprof.data("report", "data", path, "--filter", f"stack={function}*")["rows"][0]
    assert row["cpu_percent"] > MOST, row
    return row


PLACES = {
    "IN_GLOBALS": ("global", "array", "list"),
    "IN_THREAD": ("thread-local", "array", "list"),
    "IN_FILES": ("file", "/array", "/list"),
    "IN_HEAP": ("heap", line_of("allocates the array"), line_of("allocates the list")),
}


@pytest.mark.heavy
@pytest.mark.parametrize(
    "place, compiler, flags",
    [
        ("IN_FILES", "cc", ["-O3", "-static"]),
        ("IN_GLOBALS", "cc", ["-O0"]),
        ("IN_THREAD", "clang", []),
        ("IN_FILES", "clang", ["-O3"]),
        ("IN_HEAP", "cc", ["-no-pie", "-fno-pie"]),
    ],
)
def test_a_gather_and_a_list_are_each_named(tickprof, program, place, compiler, flags):
    shapes = program("data_shapes.c", f"-D{place}", *flags, compiler=compiler)
    kind, array_name, list_name = PLACES[place]

    path = tickprof.record(shapes, EACH_MS, flags=ACCESS).profile.path

    array, nodes = top_row(tickprof, path, "gather"), top_row(tickprof, path, "chase")
    assert (array["kind"], array["size_bytes"], array["name"].endswith(array_name)) == (kind, 16 * MB, True)
    assert (nodes["kind"], nodes["size_bytes"], nodes["name"].endswith(list_name)) == (kind, 8 * MB, True)
    assert array["lines"].startswith(f"gather {line_of('gathers')}")
    assert nodes["lines"].startswith(f"chase {line_of('chases')}")
    assert top_row(tickprof, path, "compute")["name"] == "[computing]"
    report = tickprof.data("report", "data", path)
    assert sum(row["cpu_seconds"] for row in report["rows"]) == pytest.approx(
        tickprof.data("report", "hotspots", path)["selected_seconds"], abs=1e-4
    )


@pytest.mark.heavy
def test_arrays_on_a_stack_and_a_static_programs_heap(tickprof, program):
    stack = program("data_shapes.c", "-DIN_STACK")
    heap = program("data_shapes.c", "-DIN_HEAP", "-static", name="alone")

    path = tickprof.record("sh", "-c", f"{stack} {EACH_MS}; {heap} {EACH_MS}", flags=ACCESS).profile.path

    rows = tickprof.data("report", "data", path)["rows"]
    first, second = sorted((row for row in rows[:3] if row["kind"] != "none"), key=lambda row: row["kind"])
    assert (first["kind"], second["kind"], second["name"]) == ("anonymous", "stack", "data_shapes")
    assert second["size_bytes"] == pytest.approx(24 * MB, rel=0.01)
    assert "heap blocks have no names" in tickprof.run("report", "data", path).stdout


def test_an_unoptimised_vector_and_a_static_member(tickprof, program):
    vector = program("data_vector.cc", "-O0")

    path = tickprof.record(vector, EACH_MS, flags=["--collect", "memory"]).profile.path

    row = top_row(tickprof, path, "gather")
    assert (row["name"], row["size_bytes"]) == (f"main {line_of('allocates', 'data_vector.cc')}", 16 * MB)
    assert line_of("gathers", "data_vector.cc") in row["lines"].split(";")[0]
    assert top_row(tickprof, path, "look_up")["name"] == "store::Cache::words"


@pytest.mark.parametrize("link", [[], ["-static"]], ids=["preload", "placed"])
def test_files_that_take_turns_at_one_address(tickprof, program, link):
    path = tickprof.record(program("data_files.c", *link), 2 * EACH_MS, flags=ACCESS).profile.path

    for name in "first", "second":
        rows = tickprof.rows("report", "data", path, "--filter", f"function=read_{name}", fields="kind name")
        assert [found.rsplit("/")[-1] for kind, found in rows if kind == "file"] == [name]


def test_an_event_stands_beside_the_time_and_runs_share_their_rows(tickprof, program):
    shapes = program("data_shapes.c", "-DIN_FILES", "-O3", compiler="clang")

    path = tickprof.record(shapes, 40, flags=[*ACCESS, "--event", "page-faults", "--repeat", 2]).profile.path

    faults = tickprof.data("report", "data", path, "--metric", "page-faults")
    array = faults["rows"][0]
    assert (faults["measures"], array["name"][-6:], array["size_bytes"]) == ("page-faults", "/array", 16 * MB)
    assert array["page_faults_count"] == pytest.approx(2 * 16 * MB / 4096, rel=0.3)
    beside = tickprof.rows("report", "data", path, fields="name page_faults_count")
    assert [count for name, count in beside if name == array["name"]] == [array["page_faults_count"]]


@pytest.fixture
def known(workdir):
    """Two namesakes, one site with two stacks, a system call, and time without an address."""
    builder = Builder(workdir / "known.db")
    builder.database.execute("UPDATE runs SET analysis = 'memory'")

    def spend(ms, function, at_ms, *object_row, is_exact=True, mode=1):
        access = None
        if object_row:
            object_id = builder.add("data_objects", None, *object_row)
            access = builder.add("accesses", None, object_id, None, is_exact)
        stack = builder.stack(["main", function])
        builder.add("all_samples", None, builder.cpu, at_ms * MS, 0, 1, stack, None, ms * MS, 0, mode, access)

    spend(300, "scan", 100, "global", "table", "/bin/app", None, 0x4000, 64)
    spend(100, "sort", 200, "global", "table", "/bin/app", None, 0x4000, 64, is_exact=False)
    spend(20, "scan", 300, "global", "table", "/bin/app", None, 0x8000, 128)
    spend(150, "walk", 400, "heap", None, None, builder.stack(["main", "grow"]), None, 1000, 16)
    spend(100, "walk", 500, "heap", None, None, builder.stack(["main", "load", "grow"]), None, 500, 32)
    spend(200, "walk", 600, "not-kept")
    spend(70, "read", 700, mode=2)
    spend(60, "scan", 800)
    builder.sample(builder.metric("leaked", "Leaked", "bytes", "level"), 1500, "main", "grow")
    return builder.save()


def test_rows_of_a_known_profile(tickprof, known):
    fields = "kind name cpu_seconds exact_percent size_bytes lines"
    expected = [
        ("global", "table", 0.4, 75, 64, "scan; sort"),
        ("heap", "grow", 0.25, 100, 1500, "walk"),
        ("not-kept", "[block not kept]", 0.2, 100, None, "walk"),
        ("kernel", "[in the kernel]", 0.07, None, None, "read"),
        ("unknown", "[address unknown]", 0.06, None, None, "scan"),
        ("global", "table", 0.02, 100, 128, "scan"),
    ]
    assert tickprof.rows("report", "data", known, fields=fields) == expected
    assert tickprof.rows("report", "data", known, "--time", "0.35:0.55", fields=fields) == expected[1:2]

    tickprof.run("merge", "-o", "twice.db", known, known)
    twice = tickprof.rows("report", "data", "twice.db", fields="name cpu_seconds size_bytes")
    assert twice == [(name, 2 * seconds, size) for _, name, seconds, _, size, _ in expected]

    table = tickprof.run("report", "data", known, "--format", "csv", "--limit", 2).stdout
    assert [row["name"] for row in csv.DictReader(io.StringIO(table))] == ["table", "grow"]
    text = tickprof.run("report", "data", known, "--limit", 1).stdout
    for words in "table (app)", "25.0% sort", "5 more rows", "not cache misses", "--collect memory-access":
        assert words in text
    names = [line.split("  ")[-1] for line in tickprof.run("report", "data", known).stdout.splitlines()]
    assert names[8:12] == ["table (app)", "100.0% scan", "[in the kernel]", "[address unknown]"]


def test_a_profile_without_the_data_says_how_to_record_it(tickprof, workdir, known):
    for path in released("threading.db", workdir), Builder(workdir / "plain.db").save():
        assert "--collect memory-access" in tickprof.run("report", "data", path, status=125).stderr
    refusal = tickprof.run("report", "data", known, "--metric", "leaked", status=125).stderr
    assert "cannot have that --metric" in refusal
