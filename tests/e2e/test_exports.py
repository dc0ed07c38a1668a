"""Each export, read by the program that it is for."""

import json
import re
import shutil
from collections import Counter

import jsonschema
import pytest
from builder import HOSTILE, HOSTILE_SHOWN, hostile, two_threads
from compiler import PROGRAMS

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
