"""Time lies under the name that its thread had then, and a process goes by its title."""

import json
import os
import re
import signal
from collections import Counter

import pytest

from accuracy import about
from builder import MS, Builder
from harness import wait_until


@pytest.mark.heavy
@pytest.mark.parametrize("flags", [[], ["--sampler", "ptrace"]], ids=["preload", "placed"])
def test_work_is_under_the_name_of_its_time(tickprof, program, flags):
    profile = tickprof.record(program("renamed.c"), 60, flags=flags).profile

    seconds = Counter()
    report = ["report", "hotspots", "--group-by", "thread,function", profile.path]
    for thread, function, total in tickprof.rows(*report, fields="thread function total_seconds"):
        seconds[function, thread] += total
    functions = ("resize", "encode", "heir_work", "child_work", "tiny_job")
    assert {key for key in seconds if key[0] in functions} == {
        ("resize", "job-resize"),
        ("encode", "job-encode"),
        ("heir_work", "pool"),
        ("child_work", "forker"),
        ("tiny_job", "tiny"),
    }
    assert seconds["encode", "job-encode"] == about(0.12, profile, stretches=2)
    assert profile.value("SELECT count(*) FROM former_names") <= profile.value("SELECT count(*) FROM samples")
    assert "events_dropped" not in profile.column("SELECT name FROM notes")
    assert flags or "retired" in profile.column("SELECT name FROM threads")


@pytest.mark.heavy
def test_names_crowd_out_no_events_while_the_runner_is_stopped(tickprof, program, workdir):
    flags = ["--collect", "threading", "-o", "run.db"]
    record = tickprof.start("record", *flags, "--", program("renamed_sleepers.c"))
    wait_until(lambda: b"ready" in record.output()[0], "the program to start")

    os.kill(record.pid, signal.SIGSTOP)
    (workdir / "go").touch()
    wait_until(lambda: b"done" in record.output()[0], "the program to end")
    os.kill(record.pid, signal.SIGCONT)

    record.wait()
    profile = tickprof.profile("run.db")
    assert "events_dropped" not in profile.column("SELECT name FROM notes")
    assert profile.column("SELECT name FROM threads").count("sleeper") == 30
    assert [process["name"] for process in profile.processes()].count("true") == 1


@pytest.fixture
def renamed(workdir):
    builder = Builder(workdir / "a.db")
    for name, function in [("job-a", "parse"), ("job-b", "lex"), ("job-a", "parse")]:
        builder.spend(100, "main", function)
        builder.add("former_names", 1, name, builder._now_ms * MS + 1)
    builder.spend(40, "main", "idle")
    return builder.save()


def test_each_name_is_a_row_also_after_a_merge(tickprof, renamed):
    tickprof.run("merge", "-o", "merged.db", renamed)
    expected = [("job-a", 100, 0.2), ("job-b", 100, 0.1), ("worker", 100, 0.04)]

    for files in [renamed], ["merged.db"]:
        assert tickprof.rows("report", "threads", *files, fields="thread tid cpu_seconds") == expected
    twice = tickprof.rows("report", "threads", renamed, "merged.db", fields="thread tid cpu_seconds")
    assert twice == [row for row in expected for _ in range(2)]
    one_job = tickprof.run("export", "-f", "folded", "--filter", "thread=job-b", renamed)
    assert one_job.stdout == "main;lex 100000\n"


def test_trace_has_one_track_with_every_slice(tickprof, renamed):
    events = json.loads(tickprof.run("export", "-f", "trace", renamed).stdout)["traceEvents"]

    slices = [(each["dur"], each["args"].get("thread")) for each in events if each.get("cat") == "function"]
    assert slices == [(100000, "job-a"), (100000, "job-b"), (100000, "job-a"), (40000, None)]
    assert [each["args"]["name"] for each in events if each["ph"] == "M" and each["tid"] == 100] == ["worker"]


@pytest.mark.heavy
def test_page_has_a_lane_for_each_name(show, renamed):
    lanes = show(renamed).driver.execute_script("return findProcessLanes().map((lane) => lane.label)")

    assert lanes[2:] == ["thread 100 worker", "thread 100 job-a", "thread 100 job-b"]


def test_processes_go_by_their_titles(tickprof, program):
    command = [program("titled.c"), "room-for-the-longest-title"]
    profile = tickprof.record(*command).profile

    assert tickprof.rows("report", "processes", profile.path, fields="command count") == [
        (" ".join(map(str, command)), 1),
        ("db: walwriter", 1),
        ("db: brief worker", 4),
        ("db: checkpointer", 1),
        ("true", 1),
    ]
    selected = tickprof.data("report", "hotspots", "--filter", "process=db: checkpointer", profile.path)
    assert selected["selected_seconds"] == about(0.3, profile)


def test_the_command_that_a_title_hides_is_told(tickprof):
    profile = tickprof.record("perl", "-e", "$0 = q(my worker)").profile

    assert re.search(r"my worker\n +\(started as: perl -e ", profile.report("processes"))


def test_a_loaders_arguments_are_no_title(tickprof, program):
    profile = tickprof.record("/lib64/ld-linux-x86-64.so.2", program("burn.c"), 100).profile

    assert profile.column("SELECT title FROM programs") == [None]
