"""Each export, read by the program that it is for."""

import json
import re
import shutil
from collections import Counter

import jsonschema
import pytest
from builder import HOSTILE, HOSTILE_SHOWN, hostile, two_threads
from compiler import PROGRAMS
from heap_builder import MB
from heap_timeline import UNSEEN, with_resident

HOSTILE_IN_JSON = HOSTILE[:-1].decode() + "\\xff"


@pytest.fixture
def export(tickprof, workdir):
    def run(name, *arguments):
        tickprof.run("export", "--format", name, "-o", name, *arguments)
        assert (workdir / name).is_file()  # pprof would take any other name for a URL.
        return workdir / name

    return run


@pytest.fixture
def known(workdir):
    return two_threads(workdir / "known.db").save()


@pytest.fixture
def recorded(tickprof, program):
    return tickprof.record("sh", "-c", f"{program('phases.c')} 40 200 40; true").profile


@pytest.fixture
def pprof(shell):
    return lambda path, *options: shell.run("go", "tool", "pprof", "-unit=us", *options, path).stdout


def pprof_rows(text):
    rows = re.findall(r"^ *(-?\d+)\S* +\S+% +\S+% +(-?\d+)\S* +\S+% +(.*)$", text, re.M)
    return {name: (int(flat), int(total)) for flat, total, name in rows}


def test_pprof(export, pprof, known):
    path = export("pprof", known)
    rows = pprof_rows(pprof(path, "-top"))
    assert (rows["parse"], rows["lex"]) == ((600000, 600000), (80000, 280000))
    assert set(pprof_rows(pprof(path, "-top", "-tagfocus=thread=helper"))) == {"main", "compile"}


def test_pprof_of_a_real_run(export, pprof, shell, tickprof, workdir):
    # pprof opens the source as the plain user, who may have no way into the checkout.
    for name in "phases.c", "burn.h":
        shutil.copy(PROGRAMS / name, workdir)
    shell.run("cc", "-O2", "-g", "phases.c", "-o", "phases")
    recorded = tickprof.record("./phases", 40, 200, 40).profile

    path = export("pprof", recorded.path)
    assert pprof_rows(pprof(path, "-top"))["solve"][1] == pytest.approx(
        recorded.seconds("solve") * 1e6, abs=10
    )
    assert re.search(r"\dus +\d+:.*The hot line", pprof(path, "-list=solve"))


def test_names_stay_text_in_pprof(export, pprof, workdir):
    path = export("pprof", hostile(workdir / "a.db"))
    assert pprof_rows(pprof(path, "-top"))[HOSTILE_SHOWN] == (600000, 600000)
    assert pprof(path, "-tags").count(HOSTILE_SHOWN) == 2


def annotate(shell, path, *options):
    result = shell.run("callgrind_annotate", "--threshold=100", *options, path)
    assert result.stderr == ""
    return result.stdout


def callgrind_rows(text):
    rows = re.findall(r"^ *([\d,]+) \(.*?%\) +[^ :]+:(.*?)(?: \[\S+\])?$", text, re.M)
    return {name: int(cost.replace(",", "")) for cost, name in rows}


def test_callgrind_counts_recursion_once(export, shell, known):
    path = export("callgrind", known)
    assert "1,190,000 (100.0%)  PROGRAM TOTALS" in annotate(shell, path)
    own, inclusive = (callgrind_rows(annotate(shell, path, f"--inclusive={word}")) for word in ("no", "yes"))
    assert (own["parse"], own["lex"], inclusive["parse"], inclusive["lex"]) == (600000, 80000, 600000, 280000)


def test_callgrind_of_a_real_run(export, shell, recorded):
    text = annotate(shell, export("callgrind", recorded.path), "--inclusive=yes", "--auto=no")
    assert callgrind_rows(text)["solve"] == pytest.approx(recorded.seconds("solve") * 1e6, abs=10)


def test_names_stay_text_in_callgrind(export, shell, workdir):
    assert (
        callgrind_rows(annotate(shell, export("callgrind", hostile(workdir / "a.db"))))[HOSTILE_SHOWN]
        == 600000
    )


def speedscope_profiles(consumers, path):
    """Checked against the schema, and with each sample as a tuple of names."""
    document = json.loads(path.read_bytes())
    schema = consumers / "node_modules/speedscope/dist/release/file-format-schema.json"
    jsonschema.validate(document, json.loads(schema.read_bytes()))
    names = [frame["name"] for frame in document["shared"]["frames"]]
    for profile in document["profiles"]:
        assert sum(profile["weights"]) == profile["endValue"]
        profile["samples"] = [tuple(names[index] for index in stack) for stack in profile["samples"]]
    return document["profiles"]


def speedscope_stacks(consumers, path):
    stacks = Counter()
    for profile in speedscope_profiles(consumers, path):
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
            stacks[stack] += weight / 1e9
    return stacks


def test_speedscope(export, consumers, recorded, workdir):
    assert speedscope_stacks(consumers, export("speedscope", recorded.path)) == pytest.approx(
        recorded.stacks, abs=1e-5
    )
    stacks = speedscope_stacks(consumers, export("speedscope", hostile(workdir / "a.db")))
    assert stacks["main", HOSTILE_IN_JSON, "lex", HOSTILE_IN_JSON] == 0.2


@pytest.fixture
def tracks(export, shell, consumers):
    def read(*arguments):
        return json.loads(
            shell.run("node", consumers / "read_trace.js", export("trace", *arguments), as_root=True).stdout
        )

    return read


def test_trace(tracks, known, workdir):
    found = {(track["process"], track["name"]): track["slices"] for track in tracks(known)}
    assert found["sh build.sh", "programs"] == [["sh", 0, 2000000]]
    assert found["sh build.sh", "worker"][:2] == [["parse", 0, 600000], ["emit", 600000, 100000]]
    assert found["cc -c a.c", "helper"] == [["compile", 1000000, 200000]]
    assert len({track["pid"] for track in tracks(known, known)}) == 4

    worker = tracks(hostile(workdir / "a.db"))[1]
    assert worker["process"] == worker["name"] == worker["slices"][0][0] == HOSTILE_IN_JSON


def test_trace_of_a_real_run(tracks, recorded):
    found = tracks(recorded.path)
    assert {track["depth"] for track in found} == {1}
    programs = [[name for name, _, _ in track["slices"]] for track in found if track["name"] == "programs"]
    assert [names[-1] for names in programs] == ["sh", "phases"]
    assert "solve" in {name for track in found for name, _, _ in track["slices"]}


@pytest.fixture
def heap(workdir):
    return with_resident(workdir / "heap.db").save()


def heap_profile(text):
    """The types of `pprof -raw`, and the values by the name of each stack's leaf."""
    names = dict(re.findall(r"^ *(\d+): 0x\w+ M=\d+ (\S+) ", text, re.M))
    values = {}
    for numbers, leaf in re.findall(r"^((?: +-?\d+){4}): (\d+)", text, re.M):
        values[names[leaf]] = [int(number) for number in numbers.split()]
    return re.search(r"^Samples:\n(.*)", text, re.M)[1].split(), values


@pytest.mark.parametrize(
    "words, default, live",
    [
        ("", 3, {"table": 10, "tree": 40, "symbols": 30}),
        ("--metric allocations --time 0.15:0.65", 0, {"table": 10, "tree": 40, "tokens": 8}),
        ("--metric allocated --filter command=ld", 1, {"symbols": 30}),
        ("--metric peak --time :1", 3, {"table": 10, "tree": 40, "tokens": 8}),
    ],
)
def test_pprof_of_the_heap(export, pprof, tickprof, heap, words, default, live):
    text = pprof(export("pprof", *words.split(), heap), "-raw", "-symbolize=none")
    types, values = heap_profile(text)
    expected = ["alloc_objects/count", "alloc_space/bytes", "inuse_objects/count", "inuse_space/bytes"]
    expected[default] += "[dflt]"
    assert types == expected and "PeriodType: space bytes" in text
    assert {name: row[2:] for name, row in values.items() if row[3]} == {
        name: [size, size * MB] for name, size in live.items()
    }
    for index, (metric, field) in enumerate([("allocations", "self_count"), ("allocated", "self_bytes")]):
        arguments = *words.split(), "--metric", metric, heap
        rows = tickprof.rows("report", "hotspots", *arguments, fields=f"function {field}")
        assert {name: row[index] for name, row in values.items() if row[index]} == {
            name: value for name, value in rows if value
        }


def test_pprof_of_a_memory_profile_still_has_cpu_time(export, pprof, heap):
    assert pprof_rows(pprof(export("pprof", "--metric", "cpu", heap), "-top"))["parse"] == (400000, 400000)


def memory_counters(path):
    points = {}
    for event in json.loads(path.read_bytes())["traceEvents"]:
        if event.get("cat") == "memory":
            points.setdefault((event["pid"], event["name"]), []).append(
                (event["ts"] / 1000, event["args"]["bytes"] / MB)
            )
    return points


@pytest.mark.parametrize("metric", ["cpu", "peak", "resident"])
def test_the_trace_has_memory_over_time_with_any_metric(export, heap, metric):
    points = memory_counters(export("trace", "--metric", metric, heap))
    assert points[200, "Heap"] == [(500, 40), (600, 48), (700, 40), (900, 0)]
    assert points[100, "Resident"] == [(20, 12), (120, 32), (2000, 0)]
    assert max(size for _, size in points[100, "Heap"]) == 110

    assert memory_counters(export("trace", "--metric", metric, "--time", "0.65:0.8", heap)) == {
        (100, "Heap"): [(650, 10)],
        (100, "Resident"): [(650, 32)],
        (200, "Heap"): [(650, 48), (700, 40)],
        (200, "Resident"): [(650, 50)],
    }


@pytest.mark.parametrize(
    "metric, expected",
    [
        ("peak", {"table": 10 * MB, "tree": 40 * MB, "tokens": 8 * MB}),
        ("leaked", {"table": 10 * MB, "tree": 40 * MB}),
        ("allocations", {"table": 1, "buffer": 1, "churn": 9000, "tree": 1, "tokens": 1}),
    ],
)
def test_memory_metrics_are_bytes_or_calls(export, consumers, heap, metric, expected):
    words = "--metric", metric, "--time", ":1", heap
    lines = export("folded", *words).read_text().splitlines()
    assert sorted(lines) == sorted(f"main;{name} {value}" for name, value in expected.items())
    stacks = speedscope_stacks(consumers, export("speedscope", *words))
    assert {stack[-1]: round(value * 1e9) for stack, value in stacks.items()} == expected
    assert export("callgrind", *words).read_text().endswith(f"totals: {sum(expected.values())}\n")


@pytest.mark.parametrize("words", ["folded --metric leaked", "trace", "pprof"])
def test_an_export_of_the_heap_tells_of_what_was_unseen(tickprof, workdir, words):
    path = with_resident(workdir / "a.db").save(UNSEEN)
    result = tickprof.run("export", "--format", *words.split(), "-o", "out", path)
    assert result.stderr.count("its heap is unseen") == 1
