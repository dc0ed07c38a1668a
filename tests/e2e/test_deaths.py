"""However a program dies, its samples are kept and the summary says what happened."""

import re
import resource
import shlex
import shutil
import signal

import pytest

from accuracy import about

FAULTS = {
    "segv": signal.SIGSEGV,
    "bus": signal.SIGBUS,
    "ill": signal.SIGILL,
    "fpe": signal.SIGFPE,
    "abort": signal.SIGABRT,
    "overflow": signal.SIGSEGV,
}


def crash_stack(summary):
    return re.findall(r"^  #\d+ +(\S+)", summary, re.MULTILINE)


def check_death(result, death):
    (victim,) = [process for process in result.profile.processes() if process["state"] == "killed"]
    assert victim["status"] == death
    assert re.search(rf"pid {victim['pid']} by {death.name}\b.*crash", result.stderr)
    assert result.profile.seconds("work") == about(0.1, result.profile)


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGTERM, signal.SIGPIPE, signal.SIGPROF])
def test_death_by_a_signal_is_no_crash(tickprof, program, death):
    result = tickprof.record(program("crash.c"), int(death), "main", status=128 + death)

    check_death(result, death)
    assert "Crash" not in result.stderr


@pytest.mark.parametrize(
    "how, where",
    [(how, "main") for how in FAULTS]
    + [(how, where) for how in ("segv", "abort", "overflow") for where in ("thread", "child")],
)
def test_crash_shows_its_stack(tickprof, program, how, where):
    death = FAULTS[how]
    result = tickprof.record(program("crash.c"), how, where, status=0 if where == "child" else 128 + death)

    check_death(result, death)
    heading = rf"Crash of crash \(pid (\d+)\): {death.name}.* thread (\d+)"
    pid, tid = re.search(heading, result.stderr).groups()
    assert (pid != tid) == (where == "thread")
    stack = [name.removesuffix(".cold") for name in crash_stack(result.stderr)]
    if how == "overflow":
        assert stack[0] == "recurse"
    else:
        assert stack[stack.index("abort") + 1 if how == "abort" else 0:][:2] == ["fault", "doomed"]
    assert ("at address 0x10," in result.stderr) == (how == "segv")


@pytest.mark.parametrize("how", ["segv", "abort"])
def test_core_dump_is_as_without_tickprof(tickprof, shell, program, how):
    def allow_cores():
        resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)

    command = [program("crash.c"), how, "child"]
    native = shell.run(*command, preexec_fn=allow_cores)

    keep_limit = {"ASAN_OPTIONS": "disable_coredump=0"}  # A sanitized runner would lower it.
    assert tickprof.record(*command, preexec_fn=allow_cores, env=keep_limit).stdout == native.stdout


def test_handled_fault_is_no_crash(tickprof, program):
    result = tickprof.record(program("crash.c"), "handled", "main")

    assert result.profile.rows("SELECT * FROM crashes") == []
    assert "SIGSEGV" not in result.stderr


LOADER = "/lib64/ld-linux-x86-64.so.2"
SHELL = ["sh", "-c", '"$@"; exit', "sh"]


def advice_in(summary):
    """The options that the summary offers, as a shell would split them."""
    found = re.search(r"tickprof may be the cause\..* record with (--exclude .*)", summary)
    return shlex.split(found[1]) if found else None


@pytest.mark.parametrize("death", [signal.SIGSYS, signal.SIGPROF], ids=lambda death: death.name)
@pytest.mark.parametrize(
    "before, after",
    [([], []), (SHELL, []), ([], ["fork"]), ([LOADER], []), ([*SHELL, LOADER], [])],
    ids=["main", "child", "fork", "loader", "loader in a child"],
)
def test_death_that_sampling_may_have_caused_comes_with_a_remedy(tickprof, program, death, before, after):
    command = [*before, program("past_libc.c"), death.name.lower(), *after]

    advice = advice_in(tickprof.record(*command, status=128 + death).stderr)

    assert advice == ["--exclude", "past_libc"]
    assert tickprof.record(*command, flags=advice).stdout == "survived\n"


def test_remedy_names_each_program_once_whatever_its_name(tickprof, program, workdir):
    names = ["it's $(a) b", "[x]*?\\", "-é", "new\nline\udcff", "it"]
    for name in names:
        shutil.copy(program("past_libc.c"), workdir / name)
    command = ["sh", "-c", 'for name in "$@" "$@"; do "./$name" sigprof; done; env true', "sh", *names]

    first = tickprof.record(*command)
    advice = advice_in(first.stderr)
    second = tickprof.record(*command, flags=advice)

    assert len(advice) == 2 * len(names)
    assert advice_in(tickprof.run("report", "summary", first.profile.path).stdout) == advice
    assert second.stdout == "survived\n" * 2 * len(names)
    excluded = second.profile.column("SELECT count(*) FROM programs WHERE not_sampled IS NOT NULL")
    assert excluded == [2 * len(names)]


def test_remedy_for_a_script_without_an_interpreter_line_names_its_shell(tickprof, workdir):
    (workdir / "script").write_text("kill -PROF $$")
    (workdir / "script").chmod(0o755)

    advice = advice_in(tickprof.record("./script", status=128 + signal.SIGPROF).stderr)

    result = tickprof.record("./script", flags=advice, status=128 + signal.SIGPROF)
    assert "it matches --exclude" in result.stderr


@pytest.mark.parametrize(
    "build, flags, before, death",
    [
        ([], ["--exclude", "crash"], [], signal.SIGSYS),
        ([], ["--no-follow-child"], SHELL, signal.SIGPROF),
        (["-static"], ["--sampler", "preload"], SHELL, signal.SIGSYS),
        (["-static"], [], [], signal.SIGPROF),
        ([], [], [], signal.SIGTERM),
    ],
    ids=["excluded", "not followed", "static child", "placed", "another signal"],
)
def test_tickprof_takes_no_blame_for_other_deaths(tickprof, program, build, flags, before, death):
    command = [*before, program("crash.c", *build), int(death), "main"]

    result = tickprof.record(*command, flags=flags, status=128 + death)

    assert f"by {death.name}" in result.stderr and "may be the cause" not in result.stderr


@pytest.mark.parametrize("death", [signal.SIGSYS, 33], ids=["SIGSYS", "its tick"])
def test_death_that_the_placed_sampler_may_have_caused_comes_with_a_remedy(tickprof, program, death):
    command = [*SHELL, program("past_libc.c", "-static"), "sigsys" if death == signal.SIGSYS else "placed"]

    advice = advice_in(tickprof.record(*command, status=128 + death).stderr)

    assert advice == ["--exclude", "past_libc"]
    assert tickprof.record(*command, flags=advice).stdout == "survived\n"
