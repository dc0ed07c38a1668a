"""The command line of `record`: exit status, streams, environment and the profile's name."""

import os
import re
import signal

import pytest

from accuracy import about
from file_systems import names_in

LEAVE_MARK = ["touch", "started"]


@pytest.mark.parametrize("status", [0, 1, 42, 127, 255])
def test_exit_status_is_the_programs(tickprof, status):
    result = tickprof.record("sh", "-c", f"exit {status}", status=status)

    assert result.profile.processes()[0]["status"] == status


@pytest.mark.parametrize("death", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL, signal.SIGSEGV])
def test_death_by_signal_is_128_plus_its_number(tickprof, death):
    def restore_default():  # A shell's background jobs inherit an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    script = f"ulimit -c 0; kill -{death:d} $$"
    result = tickprof.record("sh", "-c", script, status=128 + death, preexec_fn=restore_default)

    (main,) = result.profile.processes()
    assert (main["state"], main["status"]) == ("killed", death)


@pytest.mark.parametrize(
    "command, status, cause",
    [
        ("no-such-program", 127, "not found|No such file"),
        ("./no-such-program", 127, "not found|No such file"),
        ("./not-executable", 126, "Permission denied"),
        ("/usr/bin", 126, "Permission denied|directory|folder"),
    ],
)
def test_command_that_cannot_start(tickprof, workdir, command, status, cause):
    (workdir / "not-executable").write_text("echo hello\n")

    result = tickprof.run("record", command, status=status)

    assert command in result.stderr and re.search(cause, result.stderr)
    assert result.stdout == ""
    assert names_in(workdir) == ["not-executable"]


@pytest.mark.parametrize(
    "flags, named",
    [
        (["--frobnicate"], "--frobnicate"),
        (["-Z"], "-Z"),
        *((["--interval", bad], "interval") for bad in ["fast", "0", "-4", "4x", "nan", "1e30", ""]),
        (["--start-paused=1", "-q"], "option '--start-paused' takes no value"),
        (["--quiet=1", "-q"], "option '--quiet' takes no value"),
        (["--collect", "heap"], "advanced-hotspots or uarch-exploration, not 'heap'"),
        (["--collect", "threading, heap ,snapshot"], "not 'heap'"),
        (["--collect", ""], "not ''"),
        *((["--collect", bad], f"empty name in '{bad}'") for bad in ["threading,", ",snapshot", ", ,"]),
        (["--collect", "snapshot,threading", "--sampler", "ptrace"], "cannot go with --sampler ptrace"),
        (["-o", "missing/run.db"], "missing/run.db"),
        (["-o", "/usr/run.db"], "/usr/run.db"),
        (["--force", "-o", "/usr"], "/usr"),
    ],
    ids=str,
)
def test_own_failure_is_125_before_the_program_starts(tickprof, workdir, flags, named):
    result = tickprof.run("record", *flags, "--", *LEAVE_MARK, status=125)

    assert result.stderr.startswith("tickprof: ") and named in result.stderr
    assert result.stdout == ""
    assert names_in(workdir) == []


@pytest.mark.parametrize("arguments", [[], ["--"], ["-o"]], ids=str)
def test_command_is_required(tickprof, workdir, arguments):
    assert tickprof.run("record", *arguments, status=125).stderr
    assert names_in(workdir) == []


@pytest.mark.parametrize(
    "flags, analyses",
    [
        (["--collect", "threading,snapshot"], "threading,snapshot"),
        (["--collect", " Snapshot , hotspots,THREADING,concurrency"], "threading,snapshot"),
        (["--collect", "hotspots,snapshot"], "snapshot"),
        (["--collect", "threading,snapshot", "--collect", "hotspots"], "hotspots"),
        (["--coll=threading", "--coll=snapshot"], "snapshot"),
    ],
    ids=str,
)
def test_the_last_collect_is_the_set_of_analyses(tickprof, flags, analyses):
    assert tickprof.record("true", flags=flags).profile.value("SELECT analysis FROM runs") == analyses


def test_one_run_has_both_the_waits_and_the_snapshot(tickprof):
    def labels_of_summary(analyses):
        summary = tickprof.run("record", "--collect", analyses, "sleep", 0.2).stderr
        return set(re.findall(r"^([A-Z][\w/ ]+):", summary, re.MULTILINE))

    figures = {"Run queue", "Throttled", "Switches", "Faults", "Memory", "Storage"}

    assert figures <= labels_of_summary("snapshot") - labels_of_summary("threading")
    assert figures <= labels_of_summary("threading,snapshot")
    assert "sleep" in tickprof.run("report", "waits").stdout


def test_no_set_with_threading_can_attach(tickprof, shell):
    target = shell.start("sleep", 60)

    result = tickprof.run("record", "--collect=snapshot,threading", "--target-pid", target.pid, status=125)

    assert "cannot go with --target-pid" in result.stderr


def test_options_after_the_command_are_the_programs(tickprof):
    assert tickprof.run("record", "echo", "-q", "-o", "--", "--help").stdout == "-q -o -- --help\n"


@pytest.mark.parametrize("first_line", ["#!/bin/sh", "#!/usr/bin/env sh", "# none"])
def test_script_runs_and_is_followed(tickprof, program, workdir, first_line):
    (workdir / "script").write_text(f'{first_line}\n{program("burn.c")} "$1"\n')
    (workdir / "script").chmod(0o755)

    profile = tickprof.record("./script", 100).profile

    assert profile.seconds("inner") == about(0.1, profile)


def test_stdin_and_stdout_belong_to_the_program(tickprof):
    data = bytes(range(256)) * 1000

    assert tickprof.record("cat", stdin=data).stdout_bytes == data


def test_quiet_leaves_stderr_to_the_program(tickprof):
    result = tickprof.record("sh", "-c", "echo complaint >&2", flags=["-q"])

    assert (result.stdout, result.stderr) == ("", "complaint\n")
    assert result.profile.value("SELECT finished FROM runs") == 1


def test_summary_goes_to_stderr(tickprof, program):
    result = tickprof.record(program("burn.c"), 200)

    assert result.stdout == "burned\n"
    for expected in "elapsed", "cpu", "accounted", "inner", result.profile.path.name:
        assert expected in result.stderr.lower()


@pytest.mark.parametrize(
    "variables",
    [{}, {"LD_PRELOAD": "libm.so.6"}, {"LD_PRELOAD": ""}, {"ASAN_OPTIONS": "detect_leaks=0"}],
    ids=str,
)
@pytest.mark.parametrize("how", ["main", "execv", "posix_spawn", "system", "popen", "env -i"])
def test_program_inherits_what_it_would_natively(tickprof, shell, program, variables, how):
    starter = {"main": [], "env -i": ["env", "-i"]}.get(how, [program("launch.c"), how])
    command = [*starter, program("surroundings.c"), "one"]
    if "LD_PRELOAD" in variables:  # Else a sanitized tickprof refuses to start.
        variables = variables | {"ASAN_OPTIONS": "verify_asan_link_order=0"}

    native = shell.run(*command, env=variables, status=3)
    profiled = tickprof.record(*command, flags=["-q"], env=variables, status=3)

    assert (profiled.stdout, profiled.stderr) == (native.stdout, native.stderr)


def test_default_names_count_up_and_the_newest_is_read(tickprof, program, workdir):
    tickprof.run("record", program("fork_chain.c"), 0)
    result = tickprof.run("record", program("burn.c"), 100)

    assert "tickprof-001.db" in result.stderr
    assert names_in(workdir) == ["tickprof-000.db", "tickprof-001.db"]
    assert tickprof.profile("tickprof-000.db").value("PRAGMA user_version") >= 1
    for reader in ["report"], ["export", "--format", "folded"]:
        assert "inner" in tickprof.run(*reader).stdout
        assert "first_work" in tickprof.run(*reader, "tickprof-000.db").stdout


def test_existing_file_is_replaced_only_with_force(tickprof, workdir):
    tickprof.run("record", "-o", "run.db", "true")
    contents = (workdir / "run.db").read_bytes()

    refusal = tickprof.run("record", "-o", "run.db", *LEAVE_MARK, status=125)
    assert "run.db" in refusal.stderr and "--force" in refusal.stderr
    assert (workdir / "run.db").read_bytes() == contents
    assert names_in(workdir) == ["run.db"]

    tickprof.run("record", "--force", "-o", "run.db", *LEAVE_MARK)
    assert tickprof.profile("run.db").column("SELECT command FROM runs") == ["touch started"]


def test_force_keeps_the_old_profile_when_the_command_is_not_found(tickprof, workdir):
    tickprof.run("record", "-o", "run.db", "true")
    contents = (workdir / "run.db").read_bytes()

    tickprof.run("record", "--force", "-o", "run.db", "no-such-program", status=127)

    assert (workdir / "run.db").read_bytes() == contents


def test_folded_export_goes_to_stdout_or_a_file(tickprof, program, workdir):
    tickprof.run("record", program("burn.c"), 100)

    printed = tickprof.run("export", "--format", "folded").stdout

    assert tickprof.run("export", "--format", "folded", "-o", "stacks").stdout == ""
    assert (workdir / "stacks").read_text() == printed
    assert re.search(r"^_start;.*;main;outer;middle;inner \d+$", printed, re.MULTILINE)


@pytest.mark.parametrize("folder", ["moved", "with space", "with:colon", "link"])
def test_libraries_are_found_relative_to_the_binary(tickprof, shell, installation, program, workdir, folder):
    if folder == "link":
        (workdir / "link/bin").mkdir(parents=True)
        os.symlink(tickprof.path, workdir / "link/bin/tickprof")
    else:
        shell.run("cp", "-r", installation, folder)

    shell.run(f"{folder}/bin/tickprof", "record", "-o", "run.db", "env", "-C", "/", program("burn.c"), 100)

    profile = tickprof.profile("run.db")
    assert profile.seconds("inner") == about(0.1, profile)


def test_missing_preload_is_reported_before_the_program_starts(tickprof, shell, workdir):
    shell.run("cp", tickprof.path, "alone")

    result = shell.run("./alone", "record", *LEAVE_MARK, status=125)

    assert "libtickprof.so" in result.stderr
    assert names_in(workdir) == ["alone"]
