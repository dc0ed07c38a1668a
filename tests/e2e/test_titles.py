"""Process titles, which lie over the arguments and the environment, read back as without tickprof."""

import re
from pathlib import Path

import pytest

PERL = '$0 = "x" x shift; open my $file, "<", "/proc/self/cmdline"; print <$file>'
PYTHON = """import setproctitle, sys
setproctitle.setproctitle("x" * int(sys.argv[1]))
sys.stdout.write(open("/proc/self/cmdline").read())"""
SETTERS = {"perl": ["perl", "-e", PERL], "python": ["/usr/bin/python3", "-c", PYTHON]}
STARTERS = {"main": [], "child": ["sh", "-c", '"$@"; exit', "sh"], "no variables": ["env", "-i"]}


@pytest.mark.parametrize("length", [150, 3000])
@pytest.mark.parametrize("starter", STARTERS.values(), ids=STARTERS)
@pytest.mark.parametrize("command", SETTERS.values(), ids=SETTERS)
def test_title_is_the_same(tickprof, shell, command, starter, length):
    native = shell.run(*starter, *command, length, status=None)
    if "No module named" in native.stderr:
        pytest.skip("python3-setproctitle is not installed")

    assert tickprof.record(*starter, *command, length).stdout == native.stdout != ""


@pytest.mark.parametrize("starter", STARTERS.values(), ids=STARTERS)
def test_kernel_shows_none_of_our_variables(tickprof, shell, starter):
    command = [*starter, "cat", "/proc/self/environ"]
    options = {"env": {"ASAN_OPTIONS": "detect_leaks=0"}}
    native = shell.run(*command, **options).stdout

    profiled = tickprof.record(*command, **options).stdout

    assert profiled.rstrip("\0") == native.rstrip("\0")
    is_unfiltered = re.search(r"^Seccomp:\t0", Path("/proc/self/status").read_text(), re.MULTILINE)
    if is_unfiltered and Path("/proc/sys/kernel/ns_last_pid").exists():  # It comes with PR_SET_MM_MAP.
        assert profiled == native


@pytest.mark.parametrize("variables", [{}, {"ASAN_OPTIONS": "detect_leaks=0"}], ids=str)
def test_sanitized_program_sees_its_own_variables(tickprof, shell, program, variables):
    command = [program("surroundings.c", "-fsanitize=address", compiler="gcc")]
    native = shell.run(*command, env=variables, status=3)

    profiled = tickprof.record(*command, flags=["-q"], env=variables, status=3)

    assert (profiled.stdout, profiled.stderr) == (native.stdout, native.stderr)
