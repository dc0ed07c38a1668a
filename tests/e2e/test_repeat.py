"""record --repeat: several runs of a short command in one profile."""

import os
import re
import shlex
import signal

import pytest

from harness import wait_until

COUNT = "echo >>runs; run=$(wc -l <runs)"


def repeated(tickprof, count, script, *flags, **options):
    return tickprof.record("sh", "-c", script, flags=["--repeat", count, *flags], **options)


def test_each_run_is_whole_and_the_code_is_stored_once(tickprof, program):
    result = tickprof.record(program("burn.c"), 25, flags=["--repeat", 12])

    profile = result.profile
    runs = profile.rows(
        """SELECT finished, runs.cpu_ns, total(weight_ns) AS sampled_ns FROM runs
           JOIN processes ON run_id = runs.id JOIN programs ON process_id = processes.id
           JOIN threads ON program_id = programs.id JOIN samples ON thread_id = threads.id GROUP BY runs.id"""
    )
    assert len(runs) == 12
    for finished, cpu_ns, sampled_ns in runs:
        assert finished and cpu_ns >= 25e6 and sampled_ns == pytest.approx(cpu_ns, rel=0.02)
    assert profile.seconds("main", "inner") > 0.5 * 12 * 0.025
    assert profile.value("SELECT count(*) FROM functions WHERE name = 'inner' AND line > 0") == 1
    assert profile.value("SELECT count(*) - count(DISTINCT path) FROM modules") == 0
    assert re.search(r"Runs: +12 on 1 host\nElapsed: .* a run on average, from .* to ", result.stderr)


def test_too_short_advises_enough_runs(tickprof, program):
    summary = tickprof.record(program("burn.c"), 40).stderr

    advice = shlex.split(re.search(r"Next: +tickprof (.*)", summary)[1])
    assert advice[:2] == ["record", "--repeat"] and 10 <= int(advice[2]) <= 50


def test_each_run_starts_as_the_first_did(tickprof, shell):
    script = "cat; ls /proc/self/fd; ulimit -Sn; grep -E 'SigIgn' /proc/self/status"
    lowered = ["sh", "-c", 'ulimit -Sn 1000; exec "$@" 5</dev/null', "sh"]

    once = shell.run(*lowered, "sh", "-c", script, stdin=b"input\n").stdout

    assert repeated(tickprof, 3, script, stdin=b"input\n", under=lowered).stdout == 3 * once


def test_the_status_is_that_of_the_first_failure(tickprof):
    result = repeated(tickprof, 4, f"{COUNT}; exit $((run == 2 || run == 3 ? run : 0))", status=2)

    assert result.profile.column("SELECT status FROM processes WHERE parent_id IS NULL") == [0, 2, 3, 0]


def test_a_death_ends_the_series(tickprof):
    result = repeated(tickprof, 5, f"{COUNT}; [ $run = 1 ] || kill -9 $$", status=128 + signal.SIGKILL)

    assert "--repeat ended after run 2 of 5" in result.stderr
    assert result.profile.column("SELECT finished FROM runs") == [1, 1]


def test_a_signal_that_the_program_outlives_ends_the_series(tickprof, workdir):
    script = "trap 'exit 0' TERM; echo >>runs; while :; do sleep 0.01; done"
    runner = tickprof.start("record", "-o", "p.db", "--repeat", 5, "--", "sh", "-c", script)
    wait_until((workdir / "runs").exists, "the first run")

    os.kill(runner.pid, signal.SIGTERM)

    assert "after run 1 of 5" in runner.wait().stderr


def test_a_command_that_is_gone_leaves_the_earlier_runs(tickprof, workdir):
    (workdir / "once").write_text("#!/bin/sh\nrm once\n")
    (workdir / "once").chmod(0o755)

    result = tickprof.record("./once", flags=["--repeat", 3], status=127)

    assert "cannot run ./once" in result.stderr
    assert result.profile.column("SELECT finished FROM runs") == [1]


@pytest.mark.parametrize("ending", ["", "[ $run != 3 ] || {tickprof} control stop profile-1.db"])
def test_all_runs_outlive_a_command_that_deletes_the_profile(tickprof, ending):
    script = f"{COUNT}; {ending.format(tickprof=tickprof.path) or ':'}; [ $run != 3 ] || rm profile-1.db*"

    profile = repeated(tickprof, 4, script).profile

    assert profile.column("SELECT finished FROM runs") == [1] * (3 if ending else 4)


def test_it_goes_with_waits_and_the_placed_sampler(tickprof):
    waits = tickprof.record("sleep", "0.05", flags=["--repeat", 3, "--collect", "threading"]).profile
    placed = repeated(tickprof, 3, "/bin/true", "--sampler", "ptrace").profile

    assert waits.value("SELECT total(weight_ns) FROM waits WHERE kind = 11") > 3 * 0.04e9
    assert placed.column("SELECT source FROM runs") == 3 * ["ptrace"]


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--repeat", "0", "true"], "from 1 to 100000, not '0'"),
        (["--repeat", "2.5", "true"], "not '2.5'"),
        (["--repeat", "100001", "true"], "from 1 to 100000"),
        (["--repeat", "2", "--duration", "1", "true"], "cannot go with --duration"),
        (["--repeat", "2", "--target-pid", "999999999"], "needs one"),
    ],
)
def test_refusals(tickprof, flags, cause):
    assert cause in tickprof.run("record", *flags, status=125).stderr
