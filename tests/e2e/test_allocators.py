"""--collect memory counts each call of each allocator once, and sees every way in which a block goes back."""

import re
import subprocess
from collections import Counter

import pytest

JEMALLOC, TCMALLOC, MIMALLOC = "libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"
KEEP_ALL = ["-q", "--collect", "memory", "--memory-interval", "0"]
SIZE = 100000  # As in indirect.c.


def preloading(*libraries):
    return ["env", "LD_PRELOAD=" + ":".join(map(str, libraries))]


def by_function(tickprof, profile, pattern):
    """The calls, the bytes and the leaked bytes below each function whose name matches."""
    columns = []
    for metric in ("allocations", "allocated", "leaked"):
        columns.append(Counter())
        folded = tickprof.run("export", "--format", "folded", "--metric", metric, profile.path).stdout
        for stack, value in (line.rsplit(" ", 1) for line in folded.splitlines()):
            for name in {name for name in stack.split(";") if re.fullmatch(pattern, name)}:
                columns[-1][name] += int(value)
    return {name: tuple(column[name] for column in columns) for name in set().union(*columns)}


def assert_counts_are_the_programs(tickprof, *command, among):
    result = tickprof.record(*command, flags=KEEP_ALL)

    said = {name: tuple(map(int, rest)) for name, *rest in map(str.split, result.stdout.splitlines())}
    assert among in said
    assert by_function(tickprof, result.profile, r"form_\w+") == said
    return result.profile


@pytest.fixture
def forms(program):
    return lambda *flags: program("allocators/forms.cc", "-std=c++17", "-fno-builtin", "-O1", *flags)


@pytest.fixture
def wrapper(program):
    return program("allocators/wrapper.c", "-shared", "-fPIC", "-fno-builtin")


@pytest.mark.parametrize(
    "library, special",
    [("", "form_pvalloc"), (JEMALLOC, "form_rallocx"), (TCMALLOC, "form_tc_new"), (MIMALLOC, "form_mi_heap")],
)
class TestEachForm:
    def test_counts_once(self, tickprof, forms, library, special):
        assert_counts_are_the_programs(tickprof, *preloading(library), forms(), among=special)

    def test_counts_once_behind_a_wrapper(self, tickprof, forms, wrapper, library, special):
        command = [*preloading(wrapper, library), forms()]

        profile = assert_counts_are_the_programs(tickprof, *command, among=special)

        assert by_function(tickprof, profile, "wrapper_start") == {"wrapper_start": (1, 7777, 7777)}


def test_a_linked_allocator_and_an_executable_at_a_fixed_address(tickprof, forms):
    built = forms("-no-pie", "-fno-pie", "-Wl,--no-as-needed", f"-l:{JEMALLOC}")

    assert_counts_are_the_programs(tickprof, built, among="form_rallocx")


def test_rusts_default_allocator(tickprof, program):
    assert_counts_are_the_programs(tickprof, program("allocators/forms.rs"), among="form_aligned_grown")


@pytest.mark.parametrize("library, binding", [("", "plain"), ("", "deep"), (JEMALLOC, "deep")])
def test_libc_the_loader_and_plugins_allocate_for_the_program(tickprof, program, library, binding):
    plugin = program("allocators/indirect.c", "-shared", "-fPIC", "-DPLUGIN", "-fno-builtin")
    command = [*preloading(library), program("allocators/indirect.c", "-fno-builtin"), plugin, binding]

    found = by_function(tickprof, tickprof.record(*command, flags=KEEP_ALL).profile, r"(keeps|returns)_\w+")

    assert {name: leaked for name, (_, _, leaked) in found.items()} == {
        **dict.fromkeys(["keeps_in_plugin", "keeps_asprintf"], SIZE),
        **{f"returns_{way}": 0 for way in ["in_plugin", "getline", "through_table", "with_thread"]},
    }
    assert min(allocated for _, allocated, _ in found.values()) == SIZE


@pytest.mark.parametrize("library", [JEMALLOC, TCMALLOC, MIMALLOC])
def test_every_export_that_frees_or_moves_a_block_has_a_hook(tickprof, program, library):
    path = subprocess.check_output(["cc", f"-print-file-name={library}"], text=True).strip()
    exports = subprocess.check_output(["nm", "-Dj", "--defined-only", path], text=True)
    freeing = r"_Zd[la]Pv\w*|(?!_Z)\w*(free|delete|re[cz]?alloc|[rxd]allocx|expand|destroy)\w*"
    names = {name for name in exports.split() if re.fullmatch(freeing, name)}
    # The first leaves the blocks to another heap.
    names -= {"mi_heap_delete", "mi_register_deferred_free"}

    result = tickprof.record(*preloading(library), program("allocators/where.c"), *names, flags=KEEP_ALL)

    assert {"free", "realloc", "_ZdaPvm"} < names and result.stdout == ""


def test_tickprofs_own_allocations_do_not_count(tickprof, program):
    profile = tickprof.record(program("allocators/annotates.c"), flags=KEEP_ALL).profile

    assert profile.column("SELECT name FROM tasks") == ["region"]
    assert by_function(tickprof, profile, r"main|.*dlopen.*|\[.*\]") == {"main": (1, 1234, 0)}


@pytest.mark.parametrize("start, early", [("-DEARLY", {"remember": (1, 4321, 4321)}), ("-DLATE", {})])
def test_a_library_that_wants_to_start_first(tickprof, program, start, early):
    library = program("allocators/early.c", "-shared", "-fPIC", "-DPLUGIN", "-Wl,-z,initfirst")
    built = program("allocators/early.c", library, start, "-no-pie", "-fno-pie")

    profile = tickprof.record(built, flags=KEEP_ALL).profile

    assert by_function(tickprof, profile, "main|remember") == {"main": (1, 1234, 0), **early}


@pytest.mark.heavy
def test_what_the_runtime_keeps_is_no_leak(tickprof, program):
    def never_freed(*arguments):
        profile = tickprof.record(program("allocators/clean.cc"), *arguments, flags=KEEP_ALL).profile
        facts = tickprof.data("report", "memory", profile.path)
        assert facts["runtime_kept_bytes"] == facts["leaked_bytes"] - facts["never_freed_bytes"] > 70000
        return facts["never_freed_bytes"]

    assert never_freed() == 0
    assert never_freed(0) == len("leaked") + 1
    assert never_freed(100) > 100 * 4096


@pytest.mark.heavy
def test_tags_leave_a_sanitizer_its_addresses(tickprof, program):
    built = program("allocators/forgets.c", "-fsanitize=thread", compiler="gcc")

    result = tickprof.record("setarch", "-R", built, flags=["-q", "--collect", "memory-access"])

    assert "Sanitizer" not in result.stderr


def test_time_in_the_allocator_stays_the_allocators(tickprof, program):
    built = program("allocators/busy.c", "-fno-builtin")

    profile = tickprof.record(built, flags=["--collect", "memory", "--interval", 1]).profile

    callees = {stack[stack.index("allocate") + 1] for stack in profile.stacks if "allocate" in stack[:-1]}
    assert callees - {"malloc@plt", "free@plt", "[tickprof]"} == {"malloc", "free"}
    assert profile.seconds("malloc") + profile.seconds("free") > profile.seconds("[tickprof]")


@pytest.mark.heavy
def test_a_sanitizer_finds_the_same_leak(tickprof, shell, program):
    built = program("companion.c", "-fsanitize=address", compiler="gcc")
    command = ["sh", "-c", '"$@" 2>&1 | grep SUMMARY', "sh", built, "leak"]

    result = tickprof.record(*command, flags=["--collect", "memory"])

    assert "leaked" in result.stdout and result.stdout == shell.run(*command).stdout
