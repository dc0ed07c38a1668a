"""What --collect memory records, against what the programs have counted themselves."""

import math
import os
import shutil
import signal
import statistics

import pytest

from compiler import PROGRAMS, lines_with
from harness import wait_until
from heaps import KEEP_ALL, MB, MEMORY, OF_METRIC, by_thread, own_values, sites
from jdks import JDKS, compile_classes
from nodes import NODE
from pythons import OLDER, SYSTEM

LEAKED_BYTES, CHURN_PER_ROUND = 1000, 8  # In each round of leaks.c.


@pytest.fixture
def leaks(program):
    return program("leaks/leaks.c")


def assert_totals_are_exact(profile, output):
    counts = [tuple(map(int, line.split())) for line in output.splitlines()]
    sizes, calls = by_thread(profile, "allocated"), by_thread(profile, "allocations")
    assert counts and [(pid, tid, sizes[tid], calls[tid]) for pid, tid, _, _ in counts] == counts


def assert_no_level_is_negative(profile):
    levels = f"""SELECT sum(value) OVER (PARTITION BY metric_id, thread_id, stack_id, scope_id
                 ORDER BY time_ns) AS level FROM {OF_METRIC} WHERE metrics.name LIKE 'leaked%'"""
    assert profile.value(f"SELECT min(level) FROM ({levels})") >= 0


def test_a_leak_beside_heavy_churn_is_first_with_its_line(tickprof, leaks):
    rounds = 150_000
    result = tickprof.record(leaks, "beside-churn", rounds, "exit", flags=MEMORY)

    profile = result.profile
    (first,) = sites(tickprof, profile, "never_freed")
    assert (first["function"], [first["line"]]) == ("leak", lines_with("leaks/leaks.c", "// the leak"))
    assert first["size_bytes"] == pytest.approx(rounds * LEAKED_BYTES, rel=0.05)
    assert first["margin_bytes"] < 0.05 * first["size_bytes"]
    assert own_values(tickprof, profile, "leaked") == {"leak": first["size_bytes"]}
    assert own_values(tickprof, profile, "allocated")["leak"] == first["size_bytes"]
    assert sites(tickprof, profile, "allocated")[0]["function"] == "churn"
    assert_totals_are_exact(profile, result.stdout)
    assert_no_level_is_negative(profile)


def test_a_call_that_leaks_some_of_its_blocks_has_a_true_margin(tickprof, leaks):
    leaked, interval = 10_000 * LEAKED_BYTES, 64 * 1024
    flags = [*MEMORY, "--memory-interval", interval]
    profile = tickprof.record(leaks, "sometimes", leaked // LEAKED_BYTES, flags=flags).profile

    (site,) = sites(tickprof, profile, "never_freed")
    standard_error = math.sqrt(leaked * interval)
    assert site["size_bytes"] == pytest.approx(leaked, abs=5 * standard_error)
    assert site["margin_bytes"] == pytest.approx(2 * standard_error, rel=0.3)


@pytest.mark.parametrize("end, number", [("crash", signal.SIGSEGV), ("kill", signal.SIGKILL)])
def test_totals_are_exact_after_a_sudden_end(tickprof, leaks, end, number):
    result = tickprof.record(leaks, "beside-churn", 20_000, end, flags=MEMORY, status=128 + number)

    assert_totals_are_exact(result.profile, result.stdout)
    assert list(own_values(tickprof, result.profile, "leaked")) == ["leak"]


def test_every_figure_is_exact_when_all_are_kept(tickprof, leaks):
    rounds = 1000
    killed = 128 + signal.SIGKILL
    result = tickprof.record(leaks, "beside-churn", rounds, "kill", flags=KEEP_ALL, status=killed)

    profile, leaked, churned = result.profile, rounds * LEAKED_BYTES, rounds * CHURN_PER_ROUND
    total = int(result.stdout.split()[2])
    assert own_values(tickprof, profile, "allocated") == {"leak": leaked, "churn": total - leaked}
    assert own_values(tickprof, profile, "allocations") == {"leak": rounds, "churn": churned}
    assert own_values(tickprof, profile, "temporary") == {"churn": churned}
    assert own_values(tickprof, profile, "leaked") == {"leak": leaked}
    at_last_churn = 500 + (rounds - 1 + CHURN_PER_ROUND - 2) % 1500
    assert own_values(tickprof, profile, "peak") == {"leak": leaked - LEAKED_BYTES, "churn": at_last_churn}


def test_the_profile_can_be_read_live_and_after_the_runner_is_killed(tickprof, leaks):
    profile = tickprof.profile("live.db")
    command = [leaks, "beside-churn", 20_000, "wait"]
    runner = tickprof.start("record", "-o", profile.path, *MEMORY, "--", *command)
    output = wait_until(lambda: runner.output()[0].decode(), "the program's counts")
    _, tid, size, _ = map(int, output.split())

    wait_until(lambda: by_thread(profile, "allocated").get(tid) == size, "the totals")
    live = own_values(tickprof, profile, "leaked")
    os.kill(runner.pid, signal.SIGKILL)
    runner.wait(-signal.SIGKILL)

    assert list(live) == ["leak"] and own_values(tickprof, profile, "leaked") == live
    assert_totals_are_exact(profile, output)


def test_a_peak_of_a_moment_keeps_its_size_and_its_holder(tickprof, leaks):
    profile = tickprof.record(leaks, "spike", flags=MEMORY).profile

    assert own_values(tickprof, profile, "peak") == {"hold": 1024 * MB}
    assert own_values(tickprof, profile, "leaked") == {"leak": 100 * MB}


@pytest.mark.parametrize("analyses", ["memory", "threading,memory"])
def test_threads_that_end_before_their_blocks_are_freed(tickprof, leaks, analyses):
    flags = ["--collect", analyses, "--memory-interval", "0"]
    result = tickprof.record(leaks, "threads", 16, 20, flags=flags)

    leaked = own_values(tickprof, result.profile, "leaked")
    assert leaked["leak"] == 16 * 20 * LEAKED_BYTES and not {"hold", "churn"} & set(leaked)
    assert_totals_are_exact(result.profile, result.stdout)
    assert_no_level_is_negative(result.profile)


def test_children_neither_inherit_a_leak_nor_keep_one_over_an_exec(tickprof, leaks):
    profile = tickprof.record(leaks, "tree", flags=MEMORY).profile

    assert own_values(tickprof, profile, "leaked") == {"hold": 40 * MB, "leak": 20 * MB}
    assert own_values(tickprof, profile, "peak") == {"hold": 40 * MB, "leak": 30 * MB}
    assert own_values(tickprof, profile, "allocated") == {"hold": 40 * MB, "leak": 50 * MB}


def test_pauses_regions_and_periods(tickprof, leaks):
    profile = tickprof.record(leaks, "phases", flags=MEMORY).profile

    def large(metric, *words):
        sizes = own_values(tickprof, profile, metric, *words)
        return {name: size for name, size in sizes.items() if size > MB}

    assert large("leaked") == {"leak": 30 * MB}
    assert large("allocated") == {"hold": 70 * MB, "leak": 30 * MB}
    assert large("allocated", "--filter", "task=request") == {"hold": 20 * MB, "leak": 30 * MB}
    assert large("leaked", "--filter", "task=request") == {"leak": 30 * MB}
    mark_ns = profile.value("SELECT start_ns FROM spans JOIN tasks ON tasks.id = task_id WHERE name = 'held'")
    assert large("leaked", "--time", f":{mark_ns / 1e9}") == {"hold": 50 * MB}
    assert_no_level_is_negative(profile)


def test_each_repetition_has_its_own_heap(tickprof, leaks):
    result = tickprof.record(leaks, "beside-churn", 100, "exit", flags=[*KEEP_ALL, "--repeat", "2"])

    assert by_thread(result.profile, "leaked") == {
        int(line.split()[1]): 100 * LEAKED_BYTES for line in result.stdout.splitlines()
    }
    assert_totals_are_exact(result.profile, result.stdout)


@pytest.mark.parametrize(
    "source, flags, count",
    [
        pytest.param("sites.cc", [], 7, marks=pytest.mark.heavy),
        pytest.param("sites.cc", ["-O0", "-static-libstdc++"], 7, marks=pytest.mark.heavy),
        pytest.param("sites.rs", ["-g"], 5, marks=pytest.mark.heavy),
    ],
)
def test_a_site_is_the_line_of_the_program_that_asked(tickprof, program, source, flags, count):
    profile = tickprof.record(program(f"leaks/{source}", *flags), flags=KEEP_ALL).profile

    large = [row for row in sites(tickprof, profile, "never_freed") if row["size_bytes"] >= MB]
    names = [row["function"].removeprefix("sites::") for row in large]
    assert len(set(names)) == count
    for name, row in zip(names, large):
        assert row["line"] in lines_with(f"leaks/{source}", f"// {name}"), row
    leaves = own_values(tickprof, profile, "allocated")
    assert not [name for name in leaves if name.startswith(("operator new", "malloc", "__rdl_", "__rust_"))]


@pytest.mark.parametrize(
    "source", ["leaks/sites.py", "leaks/sites.js", pytest.param("java/Buffers.java", marks=pytest.mark.heavy)]
)
def test_a_caller_in_a_managed_language_is_the_site(tickprof, pytestconfig, workdir, source):
    copy = workdir / os.path.basename(source)
    copy.write_bytes((PROGRAMS / source).read_bytes())
    if copy.suffix == ".java":
        classes = compile_classes(pytestconfig.programs_folder)
        command = [JDKS[0] / "bin/java", "-Xmx64m", "-cp", classes, "Buffers"]
    else:
        command = [SYSTEM.path if copy.suffix == ".py" else NODE, copy]

    profile = tickprof.record(*command, flags=MEMORY).profile

    (row,) = [row for row in sites(tickprof, profile, "never_freed") if row["size_bytes"] // MB == 40]
    name = "Buffers.byScript" if copy.suffix == ".java" else "by_script"
    assert row["function"] == name
    assert [row["line"]] == lines_with(source, "# by" if copy.suffix == ".py" else "// by")


@pytest.mark.heavy
@pytest.mark.parametrize("python", OLDER, ids=str)
def test_a_scripts_leak_is_told_from_churn_through_the_same_c_calls(tickprof, workdir, python):
    source, blocks = PROGRAMS / "leaks/same_call.py", 10_000
    command = [python.path, shutil.copy(source, workdir), blocks]

    def leaked_blocks():
        rows = sites(tickprof, python.record(tickprof, *command, flags=MEMORY).profile, "never_freed")
        return sum(row["blocks"] for row in rows if [row["line"]] == lines_with(source, "# leaks"))

    # Two places share a stratum in one run of several hundred.
    assert statistics.median(leaked_blocks() for _ in range(3)) == pytest.approx(blocks, rel=0.05)


@pytest.mark.heavy
@pytest.mark.parametrize("words", [[], ["fork"]], ids=["threads", "children"])
def test_threads_without_a_sample_count_for_the_sites_of_their_like(tickprof, program, words):
    flags = [*MEMORY, "--memory-interval", "32K"]
    profile = tickprof.record(program("leaks/requests.c"), *words, flags=flags).profile

    # Two in five have a sample. Of 245 samples the deviation is under 6.4%.
    assert own_values(tickprof, profile, "allocated")["serve"] > 0.65 * 500 * 16000
