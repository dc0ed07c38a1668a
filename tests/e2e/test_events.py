"""record --event, on page faults, whose number page_toucher.c knows."""

import gzip
import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from compiler import PROGRAMS
from harness import IS_ROOT, wait_until

PARANOIA = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
FAULTS = ["--event", "page-faults"]
OF_EVENTS = "all_samples JOIN metrics ON metrics.id = metric_id WHERE name != 'cpu'"
START_UP_FAULTS = 1000  # Far more than any of these programs takes beside its work.


@pytest.fixture
def toucher(program):
    return program("page_toucher.c")


def counts(tickprof, profile, key="function", metric="page_faults"):
    return dict(tickprof.rows("report", "events", "--group-by", key, profile.path, fields=f"{key} {metric}"))


def assert_touched(found, pages):
    """Each end of a function's turn is out by up to a period, at worst what a thread faults in 1 ms."""
    margin = 1000 + pages // 10
    assert found["thrice"] == pytest.approx(3 * pages, abs=margin), found
    assert found["once"] == pytest.approx(pages, abs=margin), found


def test_a_known_count_by_function_and_in_total(tickprof, toucher):
    result = tickprof.record(toucher, 10000, flags=["--event", " Faults, minor_faults,page-faults"])

    profile = result.profile
    assert profile.column("SELECT name FROM metrics") == ["cpu", "page-faults", "minor-faults"]
    found = counts(tickprof, profile)
    assert_touched(found, 10000)
    assert_touched(counts(tickprof, profile, metric="minor_faults"), 10000)
    figures = dict(profile.rows("SELECT name, value FROM figures"))
    assert 40000 < sum(found.values()) <= figures["minor_faults"] + figures["major_faults"]
    assert f"page faults, {sum(found.values()):,} in all" in result.stderr
    assert ("user mode only" in result.stderr) == (PARANOIA >= 2)
    assert profile.seconds() > 0

    metric = ["--metric", "faults", profile.path]
    folded = tickprof.run("export", "--format", "folded", *metric).stdout
    assert re.search(r"^_start;.*;main;work;thrice \d+$", folded, flags=re.M)
    assert b"faults" in gzip.decompress(tickprof.run("export", "--format", "pprof", *metric).stdout_bytes)


def test_a_hundred_faults_have_their_shares(tickprof, toucher):
    found = counts(tickprof, tickprof.record(toucher, 25, flags=FAULTS).profile)
    assert (found["thrice"], found["once"]) == pytest.approx((75, 25), abs=14), found


def test_threads_and_children_are_followed(tickprof, toucher, program):
    static = program("page_toucher.c", "-static", name="static")
    script = f"{toucher} 2000 1 2; exec {static} 4000"
    profile = tickprof.record("sh", "-c", script, flags=FAULTS).profile

    rows = tickprof.rows("report", "events", "--group-by", "command,function", profile.path,
                         fields="command function page_faults")  # fmt: skip
    for command in "page_toucher", "static":
        assert_touched({function: count for name, function, count in rows if name == command}, 4000)


@pytest.mark.heavy
def test_python_has_its_own_functions_and_nothing_counts_twice(tickprof, workdir):
    script = shutil.copy(PROGRAMS / "python/page_toucher.py", workdir)
    result = tickprof.record("/usr/bin/python3", script, 5000, flags=["--event", "page-faults,task-clock"])

    profile = result.profile
    hotspots = ["report", "hotspots", "--metric", "page-faults", profile.path]
    assert_touched(dict(tickprof.rows(*hotspots, fields="function total_count")), 5000)
    figures = dict(profile.rows("SELECT name, value FROM figures"))
    total = sum(counts(tickprof, profile).values())
    assert 20000 < total <= figures["minor_faults"] + figures["major_faults"]
    assert "of task-clock are in Python or Java programs" in result.stderr


def test_a_process_in_a_pid_namespace_is_found(tickprof, toucher):
    command = [*"unshare --user --map-root-user --pid --fork sh -c".split(), f"{toucher} 4000 8; true"]
    found = counts(tickprof, tickprof.record(*command, flags=FAULTS).profile)
    assert 128000 < sum(found.values()) < 128000 + START_UP_FAULTS
    assert found["thrice"] > 0


@pytest.mark.parametrize("flags", [["--no-follow-child"], ["--exclude", "page_toucher"]])
def test_a_program_that_is_left_out_has_only_its_count(tickprof, toucher, flags):
    profile = tickprof.record("sh", "-c", f"{toucher} 2000; true", flags=FAULTS + flags).profile
    found = counts(tickprof, profile)
    assert "thrice" not in found and 8000 < found["[unsampled]"] < 8000 + START_UP_FAULTS


def test_a_pause_is_left_out(tickprof, program):
    pauser = program("page_toucher.c", "-DPAUSE")
    found = counts(tickprof, tickprof.record(pauser, 4000, flags=FAULTS).profile)
    assert "thrice" not in found and sum(found.values()) == pytest.approx(4000, abs=1400)


def test_attaching_counts_from_then_on(tickprof, toucher, target):
    process = target(toucher, 2000, 1, 2, env={"WAIT": "1"}, is_ready=True)
    runner = tickprof.start("record", "-o", "a.db", *FAULTS, "--target-pid", process.pid)
    wait_until(lambda: "running" in tickprof.run("control", "status", "a.db", status=None).stdout, "attach")
    os.kill(process.pid, signal.SIGUSR1)
    runner.wait()

    found = counts(tickprof, tickprof.profile("a.db"))
    assert_touched(found, 4000)
    assert 16000 <= sum(found.values()) < 16000 + START_UP_FAULTS


def test_each_repeat_has_its_count(tickprof, toucher):
    profile = tickprof.record(toucher, 500, flags=[*FAULTS, "--repeat", 2]).profile
    totals = profile.column(f"SELECT sum(value) FROM {OF_EVENTS} GROUP BY run_id")
    assert len(totals) == 2 and all(2000 < total < 2000 + START_UP_FAULTS for total in totals)


def test_it_works_with_little_locked_memory(tickprof, toucher):
    under = ["prlimit", "--memlock=2200000"]
    found = counts(tickprof, tickprof.record(toucher, 2000, flags=FAULTS, under=under).profile)
    assert 8000 < sum(found.values()) < 8000 + START_UP_FAULTS and found["thrice"] > 0


@pytest.mark.skipif(not IS_ROOT, reason="needs root")
def test_a_setuid_child_keeps_its_privilege(tickprof, program, workdir):
    privileged = Path(shutil.copy(program("runs_setuid.c"), workdir))
    privileged.chmod(0o4755)
    tickprof.record("sh", "-c", f"{privileged} && {privileged}", flags=FAULTS)


@pytest.mark.skipif(not IS_ROOT, reason="needs root")
def test_root_has_the_kernels_part(tickprof):
    script = "dd if=/dev/zero of=/dev/null bs=8M count=1 status=none; sleep 0.01"
    result = tickprof.record("sh", "-c", script, flags=["-e", "page-faults,cs,minor-faults:u"], as_root=True)

    assert "user mode only: minor-faults." in result.stderr
    totals = dict(result.profile.rows(f"SELECT name, sum(value) FROM {OF_EVENTS} GROUP BY name"))
    assert totals["page-faults"] > totals["minor-faults"] and totals["context-switches"] >= 2


@pytest.mark.parametrize(
    "names, message",
    [
        ("page-fualts", "did you mean 'page-faults'"),
        ("cycles,", "empty name"),
        ("rxyz", "raw codes, such as r01c2, not 'rxyz'"),
        ("cycles:pp", "only ':u'"),
        ("cs:u", "only in the kernel"),
    ],
)
def test_bad_names(tickprof, workdir, names, message):
    assert message in tickprof.run("record", "--event", names, "touch", "ran", status=125).stderr
    assert not list(workdir.iterdir())


def test_an_event_of_the_kernel_alone_is_never_shown_as_zero(tickprof):
    result = tickprof.record("sleep", 0.01, flags=["-e", "cs"], status=125 if PARANOIA >= 2 else 0)
    if PARANOIA >= 2:
        assert re.search("only in the kernel.*paranoid is.*nearest is --collect threading", result.stderr)
    else:
        assert sum(counts(tickprof, result.profile, metric="context_switches").values()) > 0


def test_under_seccomp_the_cause_is_named_and_the_snapshot_works(tickprof, program, workdir):
    confined = [program("confine.c"), tickprof.path, "record"]
    options = {"env": {"ASAN_OPTIONS": "detect_leaks=0"}}
    refusal = tickprof.shell.run(*confined, *FAULTS, "touch", "ran", status=125, **options).stderr
    assert re.search("seccomp filter.*the nearest is --collect snapshot", refusal)
    assert not list(workdir.iterdir())
    assert "Faults: " in tickprof.shell.run(*confined, "--collect", "snapshot", "true", **options).stderr
