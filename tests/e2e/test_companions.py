"""Programs give the same results, and a useful profile, beside tools that use tickprof's own mechanisms."""

import re

import pytest

from accuracy import about, whole_share

pytestmark = pytest.mark.heavy

OUTPUT = "child\nparent saw 0\n"  # Of companion.c.
# The harness takes a sanitizer's report on stderr for a fault in tickprof.
ALL_TO_STDOUT = ["sh", "-c", 'exec "$@" 2>&1', "sh"]


def assert_shows_the_work(profile):
    """companion.c spends 100 ms in each of two functions, on each of three threads."""
    for function in ("churn", "compute"):
        assert profile.seconds("work", function) == about(0.3, profile, stretches=3)
    assert whole_share(profile) >= 0.95


def without_numbers(text):
    return re.sub(r"0x[0-9a-f]+|\d{2,}", "N", text)


@pytest.mark.parametrize("set_for", ["tickprof", "program"])
def test_jemalloc_with_its_own_threads_and_heap_profiler(tickprof, program, workdir, set_for):
    settings = "background_thread:true,prof:true,prof_final:true"
    env = {"LD_PRELOAD": "libjemalloc.so.2", "MALLOC_CONF": settings}
    through_env = ["env", *(f"{name}={value}" for name, value in env.items())]
    prefix, env = ([], env) if set_for == "tickprof" else (through_env, {})

    result = tickprof.record(*prefix, program("companion.c"), flags=["-q"], env=env)

    assert (result.stdout, result.stderr) == (OUTPUT, "")
    assert_shows_the_work(result.profile)
    assert any("libjemalloc" in path for path in result.profile.column("SELECT path FROM modules"))
    assert list(workdir.glob(f"jeprof.{result.profile.processes()[0]['pid']}.*.heap"))


def test_another_preload_sees_the_same_calls(tickprof, shell, program):
    other = program("companion_preload.c", "-shared", "-fPIC", name="other.so")
    command = ["env", f"LD_PRELOAD={other}", program("companion.c")]
    native = shell.run(*command)

    result = tickprof.record(*command, flags=["-q"])

    assert "pthread_create\nfork\n" in native.stdout
    assert (result.stdout, result.stderr) == (native.stdout, native.stderr)
    assert_shows_the_work(result.profile)
    assert result.profile.seconds("other_constructor") == about(0.2, result.profile, stretches=2)


# gcc links a sanitizer's runtime as a shared library, which comes after the preload; clang, into the program.
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
class TestSanitizers:
    @pytest.mark.parametrize("sanitizer", ["address", "thread", "undefined"])
    def test_a_correct_program_is_profiled_without_a_report(self, tickprof, program, compiler, sanitizer):
        built = program("companion.c", f"-fsanitize={sanitizer}", compiler=compiler)

        result = tickprof.record(built, flags=["-q"])

        assert (result.stdout, result.stderr) == (OUTPUT, "")
        assert_shows_the_work(result.profile)

    @pytest.mark.parametrize(
        "sanitizer, fault, finding",
        [
            ("address", "overflow", "heap-buffer-overflow"),
            ("address", "leak", "detected memory leaks"),
            ("address", "segv", "SEGV on unknown address"),
            ("thread", "race", "data race"),
            ("undefined", "arithmetic", "signed integer overflow"),
        ],
    )
    def test_the_report_is_the_same(self, tickprof, shell, program, compiler, sanitizer, fault, finding):
        built = program("companion.c", f"-fsanitize={sanitizer}", compiler=compiler)
        command = [*ALL_TO_STDOUT, built, fault]
        native = shell.run(*command, status=None)

        result = tickprof.record(*command, status=native.status)

        assert finding in native.stdout and finding in result.stdout
        if fault != "race":  # Its report depends on which thread came first.
            assert without_numbers(result.stdout) == without_numbers(native.stdout)


def test_the_users_asan_options_apply(tickprof, program):
    command = [*ALL_TO_STDOUT, program("companion.c", "-fsanitize=address", compiler="gcc"), "overflow"]

    result = tickprof.record(*command, env={"ASAN_OPTIONS": "exitcode=42"}, status=42)

    assert "heap-buffer-overflow" in result.stdout


def test_a_program_is_seen_before_asan_starts(tickprof, program):
    built = program("companion.c", "-fsanitize=address", compiler="gcc")

    profile = tickprof.record("env", "ASAN_OPTIONS=detect_leaks=bogus", built, status=1).profile

    assert profile.column("SELECT not_sampled FROM programs") == [None, None]


def test_gprof_and_tickprof_are_both_right(tickprof, shell, program):
    built = program("companion_gprof.c", "-pg", "-fno-omit-frame-pointer", compiler="gcc")

    profile = tickprof.record(built).profile

    flat = shell.run("gprof", "--brief", "--flat-profile", built, "gmon.out").stdout
    rows = {row[-1]: row for row in map(str.split, flat.splitlines()) if row}
    for function, seconds, calls in (("heavy", 0.6, 3), ("light", 0.2, 2)):
        assert profile.seconds("main", function) == about(seconds, profile, stretches=calls)
        assert int(rows[function][3]) == calls
        # gprof counts signals, and gets one only for all the periods that a busy machine lets pass.
        assert 0.5 * seconds < float(rows[function][2]) < 1.5 * seconds, flat


def gdb(*commands):
    return ["gdb", "-batch", "-nx", *(word for command in commands for word in ("-ex", command)), "--args"]


def test_tickprof_around_gdb(tickprof, shell, program):
    steps = ["break middle", "run", "backtrace", "step", "finish", "continue"]
    command = [*gdb(*steps), program("burn.c"), 300, 3]
    native = shell.run(*command)

    result = tickprof.record(*command, flags=["-q"])

    assert "in outer" in native.stdout and "exited with code 03" in native.stdout
    assert without_numbers(result.stdout) == without_numbers(native.stdout)
    assert result.stderr == native.stderr
    assert result.profile.seconds("main", "outer", "middle", "inner") == about(0.3, result.profile)


def test_gdb_around_tickprof(tickprof, program):
    result = tickprof.record(program("companion.c"), under=gdb("run"))

    assert "parent saw 0\n" in result.stdout and "exited normally" in result.stdout
    assert_shows_the_work(result.profile)


def test_a_second_tickprof_takes_over_its_own_program(tickprof, program):
    inner = tickprof.profile("inner.db")

    result = tickprof.record(tickprof.path, "record", "-q", "-o", inner.path, program("companion.c"))

    outer = result.profile
    assert result.stdout == OUTPUT
    assert_shows_the_work(inner)
    assert "runs under another tickprof" in result.stderr
    assert outer.seconds("[unsampled]") >= 0.97 * inner.seconds()
