"""CPython's functions, files and lines, among the native frames."""

import json
import re
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from accuracy import about, whole_share
from harness import FETCHED_RUNTIMES, NO_LEAK_CHECK, REPOSITORY
from nodes import NODE
from profiles import INCOMPLETE
from python_driver import build_driver
from pythons import NEWEST, OLDER, SCRIPTS, SUPPORTED, SYSTEM, UNSUPPORTED, script
from versions import each_version

SECONDS = 0.08
GUEST = REPOSITORY / "runtimes/python/guest"
SOURCE = (SCRIPTS / "workload.py").read_text().splitlines()


def each(pythons, is_quick=False):
    return each_version("python", pythons, is_quick=is_quick)


@pytest.fixture
def record(tickprof, workdir):
    """The profile of some scenarios, and the CPU time of each."""

    def run(python, *scenarios, switches=(), seconds=SECONDS, **options):
        command = [python.path, "-B", *switches, script("workload.py", workdir), seconds, *scenarios]
        result = python.record(tickprof, *command, **options)
        return result.profile, json.loads(result.stdout)

    return run


def line_of(label):
    (number,) = [number for number, text in enumerate(SOURCE, 1) if text.endswith(f"# line: {label}")]
    return number


def frames_of(profile, function):
    return profile.rows(
        """SELECT DISTINCT path, frames.line FROM frames JOIN functions ON functions.id = function_id
           JOIN files ON files.id = frames.file_id WHERE name = ?""",
        function,
    )


def lines_of(profile, function):
    return {line for _, line in frames_of(profile, function)}


def python_chains(profile):
    """Seconds by the Python functions of a stack."""
    names = set(
        profile.column(
            "SELECT name FROM functions JOIN modules ON modules.id = module_id WHERE path LIKE '%.py'"
        )
    )
    chains = Counter()
    for stack, seconds in profile.stacks.items():
        chains[tuple(name for name in stack if name in names)] += seconds
    return chains


def seconds_ending_in(profile, *functions):
    chains = python_chains(profile).items()
    return sum(seconds for chain, seconds in chains if chain[-len(functions):] == functions)


def notes(profile):
    return {name for name in profile.column("SELECT name FROM notes") if name.startswith("python")}


def unnamed_leaf_share(profile, modules="%"):
    unnamed = profile.value(
        """SELECT total(weight_ns) FROM samples JOIN stacks ON stacks.id = stack_id
           JOIN frames USING (location_id) JOIN functions ON functions.id = function_id
           LEFT JOIN modules ON modules.id = module_id
           WHERE depth = 0 AND functions.kind = 'unnamed' AND coalesce(path LIKE ?, 1)""",
        modules,
    )
    return unnamed / 1e9 / profile.sampled_seconds()


def test_summary_is_led_by_the_python_function_and_its_file(record):
    profile, _ = record(SYSTEM, "plain", seconds=0.3)

    rows = [line.split() for line in profile.report("summary").splitlines()]
    header = next(index for index, row in enumerate(rows) if row[:1] == ["Self"])
    assert {"workload.py", "spin"} <= set(rows[header + 1])
    interpreter = str(Path(SYSTEM.path).resolve())  # Stripped extension modules keep their unnamed functions.
    assert interpreter in profile.column("SELECT path FROM modules")
    assert unnamed_leaf_share(profile, interpreter) < 0.01


@pytest.mark.heavy
@each(SUPPORTED, is_quick=True)
def test_functions_lines_and_native_frames(record, python, workdir):
    method = "Shape.größe_面积" if python.minor >= 11 else "größe_面积"
    chains = {
        "plain": ("<module>", "plain", "spin"),
        "method": ("<module>", "method", method, "spin"),
        "callback": ("<module>", "callback", "key", "spin"),
        "generator": ("<module>", "generator", "delegate", "produce", "spin"),
        "coroutine": ("outer_task", "inner_task", "spin"),
        "threads": ("Thread.run" if python.minor >= 11 else "run", "compress"),
    }
    profile, used = record(python, *chains, "reuse", "children")

    for scenario, chain in chains.items():
        assert seconds_ending_in(profile, *chain) == about(used[scenario], profile), scenario
    for child in "forked", "spawned":
        assert seconds_ending_in(profile, child, "spin") == about(SECONDS, profile)
    assert whole_share(profile) > 0.99 and not notes(profile)
    assert unnamed_leaf_share(profile, "%python3.%[0-9]") < 0.01

    assert {path for path, _ in frames_of(profile, "plain")} == {str(workdir / "workload.py")}
    for function in "plain", "callback", "produce", "compress":
        assert line_of(function) in lines_of(profile, function)
    assert line_of("arithmetic") in lines_of(profile, "spin")
    assert max(lines_of(profile, "spin")) == line_of("arithmetic")

    for letter in "abcd":
        assert 0 < seconds_ending_in(profile, f"made_{letter}", "spin") == about(SECONDS / 2, profile)
        assert (f"𝓯ile_{letter}.py", 2) in map(tuple, frames_of(profile, f"made_{letter}"))

    # C that Python called, and C that called back into Python.
    assert profile.seconds("compress", "deflate") == about(used["threads"], profile)
    for stack in profile.stacks:
        if "deflate" in stack:
            assert stack.index("compress") < stack.index("deflate")
        if "key" in stack and "builtin_sorted" in stack:
            assert stack.index("callback") < stack.index("builtin_sorted") < stack.index("key")
        if "outer_task" in stack:
            callers = stack[:stack.index("outer_task")]
            assert not callers[-1].endswith("_run") and any(name.endswith("_run") for name in callers)
        assert "spin" not in stack or "_PyEval_EvalFrameDefault" not in stack


def names_by_label(tickprof, profile):
    """The names under which each function of named.py ran."""
    found = {}
    folded = tickprof.run("export", "--format", "folded", "--group-by", "thread,function", profile.path)
    for line in folded.stdout.splitlines():
        if match := re.match(r"(.*) \(tid \d+\);.*;(\w+);burn\b", line):
            found.setdefault(match[2], set()).add(match[1])
    return found


def assert_threads_have_their_names(tickprof, workdir, python, **options):
    command = [python.path, "-B", script("named.py", workdir), 0.03]

    profile = python.record(tickprof, *command, **options).profile

    program = Path(python.path).name
    names = {label: label for label in ("crowded", "slotted", "inspected")}
    names |= {"main": program, "renamed_main": "coordinator", "foreign": program, "pooled": "pool_0"}
    names |= {"long": "a name that is longer than the kernel's"}
    names |= {"before": "first job", "after": "größe-面积-🧵"}
    found = names_by_label(tickprof, profile)
    assert found == {label: {names[label]} for label in found}
    assert len(found) >= len(names) - 2  # On a crowded machine so short a stretch can miss every tick.


@pytest.mark.heavy
@each([python for python in SUPPORTED if python is SYSTEM or python.minor != SYSTEM.minor])
def test_threads_have_their_names(tickprof, workdir, python):
    assert_threads_have_their_names(tickprof, workdir, python)


def test_a_thread_that_only_waits_has_its_name(tickprof):
    code = "import threading, time; threading.Thread(target=time.sleep, args=[0.2], name='sleeper').start()"

    profile = tickprof.record(SYSTEM.path, "-c", code, flags=["--collect", "threading"]).profile

    assert "sleeper" in profile.column("SELECT name FROM threads")


def assert_greenlets_are_whole(tickprof, workdir, python, seconds, **options):
    command = [python.path, "-B", script("greenlets.py", workdir), seconds]

    profile = python.record(tickprof, *command, **options).profile

    chains = python_chains(profile)
    key = "deep.<locals>.<lambda>" if python.minor >= 11 else "<lambda>"
    for entry in ("shallow",), ("nested",), ("deep", key):
        assert 0 < chains[(*entry, "take_turns", "spin")] == about(seconds, profile, stretches=4), entry
    assert chains["<module>", "in_main", "spin"] == about(seconds, profile)
    assert profile.seconds("deflate") > 0 and whole_share(profile) > 0.97
    for stack in profile.stacks:
        if {"take_turns", "deflate"} & set(stack):
            assert re.search("inner_bootstrap|g_initialstub", stack[0]), stack
        if "in_main" in stack:
            assert "Py_RunMain" in stack


@pytest.mark.heavy
def test_a_greenlet_is_whole_at_its_own_entry(tickprof, workdir):
    assert_greenlets_are_whole(tickprof, workdir, SYSTEM, 0.12)


@pytest.mark.heavy
@each(OLDER)
def test_recursion_5000_deep(record, python):
    profile, _ = record(python, "recursion")

    chain = ("<module>", "recursion", *["descend"] * 5001, "spin")
    assert python_chains(profile)[chain] == about(SECONDS, profile)


@pytest.mark.heavy
def test_samples_that_outlast_the_interval_leave_the_program_half_its_time(tickprof, workdir):
    python = min(SUPPORTED, key=lambda python: python.minor)  # Frames cost most up to 3.10.

    result = python.record(tickprof, python.path, "-B", script("crawl.py", workdir))

    # The first large sample is not paced, and the last one's rest may be cut short.
    assert float(result.stdout) < 0.6
    assert result.profile.seconds("watch") == about(0.5, result.profile, stretches=2)


@pytest.mark.skipif(SYSTEM.minor < 11, reason="the native stack would overflow")
def test_too_deep_a_stack_keeps_its_inner_frames_and_says_so(record):
    profile, _ = record(SYSTEM, "bottomless")

    assert profile.seconds(INCOMPLETE, "descend", "spin") == about(SECONDS, profile)
    assert profile.seconds("spin", "Py_RunMain") == 0


@pytest.mark.heavy
@each([python for python in OLDER if python.minor >= 12])
def test_unwinds_through_perf_trampolines(record, python):
    profile, used = record(python, "callback", "generator", switches=["-X", "perf"])
    Path(f"/tmp/perf-{profile.processes()[0]['pid']}.map").unlink()

    assert python_chains(profile)["<module>", "callback", "key", "spin"] == about(used["callback"], profile)
    assert whole_share(profile) > 0.99
    assert not [name for name in profile.functions if name.startswith(("py::", "[anonymous", "[unknown"))]


@pytest.mark.heavy
@each([python for python in OLDER if ".so" in python.library and Path(python.library).exists()])
@pytest.mark.parametrize("how", ["linked", "loaded"])
def test_embedded_and_finalised_twice(tickprof, program, python, how):
    library = Path(python.library)
    flags = ["-DLOADED"] if how == "loaded" else [library, f"-Wl,-rpath,{library.parent}"]

    profile = python.record(tickprof, program("python/embed.c", *flags), library).profile

    assert profile.seconds("main", "<module>", "embedded") == about(0.2, profile, stretches=2)
    assert profile.seconds("afterwards") == about(0.1, profile, stretches=2)


@pytest.mark.heavy
def test_embedded_in_node_it_has_its_javascript_caller(tickprof, program):
    addon = program("node/python_addon.c", "-shared", "-fPIC", f"-lpython3.{SYSTEM.minor}")
    code = f"""const load = () => process.dlopen({{ exports: {{}} }}, '{addon}');
               load();
               (function compiledLast() {{ load(); }})();"""

    profile = tickprof.record(NODE, "-e", code).profile

    assert profile.seconds("compiledLast", "embedded") == about(0.2, profile, stretches=2)


def test_faulthandler_leaves_the_names(record):
    """It installs a small signal stack, and pytest turns it on."""
    profile, used = record(SYSTEM, "generator", switches=["-X", "faulthandler"])

    assert seconds_ending_in(profile, "delegate", "produce", "spin") == about(used["generator"], profile)


def test_needs_no_process_vm_readv(record, program):
    profile, used = record(SYSTEM, "generator", under=[program("confine.c")], env=NO_LEAK_CHECK)

    assert seconds_ending_in(profile, "delegate", "produce", "spin") == about(used["generator"], profile)


def test_no_runtimes_leaves_native_frames(record):
    profile, _ = record(SYSTEM, "plain", flags=["--no-runtimes"])

    assert "spin" not in profile.functions and not notes(profile)
    assert profile.seconds("_PyEval_EvalFrameDefault") > SECONDS / 2


@each(UNSUPPORTED)
def test_other_versions_have_native_frames_and_a_note(record, python):
    profile, _ = record(python, "plain")

    assert "spin" not in profile.functions and notes(profile) == {"python_unsupported"}
    assert profile.seconds("_PyEval_EvalFrameDefault") > SECONDS / 2
    assert "only native frames" in profile.report("summary")


def altered(python, change, folder):
    """A copy of the executable whose version or debug offsets say something else."""
    program = bytearray(Path(python.path).read_bytes())
    (offsets,) = [found.start() for found in re.finditer(rb"xdebugpy\xf0..\x03\0\0\0\0", program, re.S)]
    exports = subprocess.check_output(["nm", "--dynamic", python.path], text=True)
    version = int(re.search(r"(\w+) R Py_Version$", exports, re.M)[1], 16)
    assert program[version:version + 8] == program[offsets + 8:offsets + 16]
    for at in version, offsets + 8:
        program[at] = {"an alpha": 0xA1, "a release candidate": 0xC1}.get(change, 0xF0)
        program[at + 2] += change == "a later version"
    if change == "a word more":
        program[offsets + 8 * 26:offsets + 8 * 96] = program[offsets + 8 * 25:offsets + 8 * 95]
    (folder / "python").write_bytes(program)
    (folder / "python").chmod(0o755)
    return replace(python, path=str(folder / "python"))


def record_altered(record, workdir, change):
    fetched = [python for python in NEWEST if Path(python.path).is_relative_to(FETCHED_RUNTIMES)]
    if not fetched:
        pytest.skip("scripts/runtimes fetches a Python that is one executable")
    prefix = Path(fetched[-1].path).parents[1]
    home = {"PYTHONHOME": str(prefix), "LD_LIBRARY_PATH": str(prefix / "lib")}

    return record(altered(fetched[-1], change, workdir), "plain", env=home)[0]


@pytest.mark.heavy
@pytest.mark.slow
def test_a_later_version_has_native_frames_and_a_note(record, workdir):
    profile = record_altered(record, workdir, "a later version")

    assert "spin" not in profile.functions and notes(profile) == {"python_unsupported"}


@pytest.mark.parametrize("command", ["gcc", "musl-gcc"])
def test_the_state_is_found_in_a_librarys_thread_local_storage(shell, program, command):
    """As from 3.15. conda-forge has no shared library of that version."""
    compiler, *flags = command.split()
    source = "python/thread_local.c"
    library = program(source, "-DLIBRARY", "-shared", "-fPIC", "-O2", *flags, compiler=compiler)
    host = program(source, *GUEST.glob("arch/x86_64/*.c"), f"-I{REPOSITORY}", compiler=compiler)

    assert shell.run(host, library).stdout == "right\n"


@pytest.mark.heavy
@each(SUPPORTED, is_quick=True)
def test_offsets_agree_with_the_headers(python, tmp_path):
    if python is not SYSTEM and not Path(python.headers, "Python.h").exists():
        pytest.skip("its headers are not installed")
    sources = [SCRIPTS / "layout.c.in", *(GUEST / name for name in ("layout.c", "debug_offsets.c"))]
    flags = ["-shared", "-fPIC", f"-I{python.headers}", f"-I{REPOSITORY}"]
    subprocess.run(["cc", *flags, "-xc", *sources, "-o", tmp_path / "layout.so"], check=True)

    check = "import ctypes, sys; ctypes.PyDLL(sys.argv[1]).check_layout()"
    output = subprocess.check_output([python.path, "-c", check, tmp_path / "layout.so"], text=True)
    assert output == f"checked 3.{python.minor}\n"


@each(OLDER, is_quick=True)
def test_the_same_walk_reads_another_process(shell, program, workdir, python):
    """So it goes through target.h alone: in the reader's own memory, the frames are gone by then."""
    outsider = build_driver(program, "outsider.c")

    result = shell.run(python.path, "-B", script("frozen.py", workdir), outsider, as_root=python.is_private)

    entries, are_the_same = map(int, result.stdout.split())
    assert entries >= 10 and are_the_same
