"""Code that several functions share names them all, and functions of one name can be told apart."""

import json
import re
import shutil

import pytest

from accuracy import about
from compiler import PROGRAMS
from nested import assert_lines_and_inlining
from test_views import on_terminal

FOLDING = ["-fno-ipa-icf", "-ffunction-sections", "-Wl,--icf=all"]
EXPORTED, LOCAL = "decode_audio | hash_password", "local_unused | local_used"


@pytest.mark.parametrize("linker, debug", [("gold", "-g"), ("lld", "-g0"), ("mold", "-g")])
def test_what_a_linker_has_folded(tickprof, program, linker, debug):
    profile = tickprof.record(program("names/folded.c", *FOLDING, f"-fuse-ld={linker}", debug)).profile

    assert {stack[stack.index("main") + 1] for stack in profile.stacks if "main" in stack[:-1]} >= {
        EXPORTED,
        LOCAL,
        "work",
    }
    assert {name for name in profile.functions if " | " in name} == {EXPORTED, LOCAL}


def test_any_alias_finds_the_row(tickprof, program):
    profile = tickprof.record(program("names/folded.c", *FOLDING, "-fuse-ld=lld", "-DMANY")).profile

    name = "many_00 | many_01 | many_02 | +17"
    assert profile.seconds(name) == about(0.062, profile) and profile.seconds(name)
    for view in "callers", "source", "asm":
        assert (name,) in tickprof.rows("report", view, "many_34", profile.path, fields="function")
    by_pattern = "report", "hotspots", "--filter", "stack=many_3*", profile.path
    selected = tickprof.rows(*by_pattern, fields="function")
    assert (name,) in selected and (EXPORTED,) not in selected


def test_what_gcc_has_folded(tickprof, program):
    assert tickprof.record(program("names/folded.c", "-g0")).profile.seconds("main", LOCAL)


def test_a_thunk_that_gcc_has_left(tickprof, shell, program):
    binary = program("names/thunk.c")
    shell.run("strip", "-o", "stripped", binary)
    stripped = tickprof.record("./stripped").profile
    tickprof.run("symbolize", stripped.path, "--search-dir", binary.parent)

    for profile in tickprof.record(binary).profile, stripped:
        assert profile.seconds("main", "called | never_called") == about(0.06, profile)
        assert "never_called" not in profile.functions


def test_what_rustc_has_merged(tickprof, program):
    profile = tickprof.record(program("names/merged.rs")).profile

    assert profile.seconds(EXPORTED) > 0.5 * profile.sampled_seconds()


NAMESAKES = [
    "main::{lambda()#1}::operator()() const",
    "main::{lambda()#2}::operator()() const",
    "main::{lambda()#3}::operator()() const::{lambda(int)#1}::operator()(int) const",
    "main::{lambda(auto)#4}::operator()<int>(int) const",
    "main::{lambda(auto)#4}::operator()<double>(double) const",
    "apply<main::{lambda(int)#5}>(main::{lambda(int)#5})",
    "apply<main::{lambda(int)#6}>(main::{lambda(int)#6})",
    "convert(int)",
    "convert(char const*, unsigned long&)",
    "(anonymous namespace)::a_table_with_a_long_name<float>::put(float) const",
    "(anonymous namespace)::a_table_with_a_long_name<double>::put(double) const",
]


@pytest.mark.heavy
def test_lambdas_overloads_and_instances_differ_in_every_view(tickprof, shell, program):
    profile = tickprof.record(program("names/namesakes.cc")).profile

    assert profile.functions >= set(NAMESAKES)
    assert set(NAMESAKES[:2]) <= {
        name for (name,) in tickprof.rows("diff", profile.path, profile.path, fields="function")
    }
    for command in "report hotspots", "report summary", "report top-down", f"diff {profile.path}":
        text = on_terminal(shell, 80, f"NO_COLOR=1 {tickprof.path} {command} {profile.path} --limit 40")
        lines = text.splitlines()
        start = next(line.index("Function") for line in lines if line.endswith("Function"))
        names = [line[start:].strip() for line in lines if re.search("{la|put|convert|apply", line[start:])]
        assert len(set(names)) == len(names) >= 9, text
        assert len([name for name in names if re.search("put.*(float|double)", name)]) == 2, text
    page = tickprof.run("export", "--format", "html", "-o", "-", profile.path).stdout
    assert json.dumps("(anonymous namespace)::a_table_with_a_long_name::put [float]") in page


def test_static_functions_of_one_name_get_their_files(tickprof, program):
    profile = tickprof.record(program("names/twins.c", PROGRAMS / "names/twin.c")).profile

    assert profile.seconds("parse [twins.c]") == about(0.18, profile)
    assert profile.seconds("parse [twin.c]") == about(0.06, profile)
    both = {("parse [twins.c]",), ("parse [twin.c]",)}
    assert both <= set(tickprof.rows("diff", profile.path, profile.path, fields="function"))
    assert both == set(tickprof.rows("report", "source", "parse", profile.path, fields="function"))
    one = tickprof.rows("report", "source", "parse [twin.c]", profile.path, fields="function")
    assert set(one) == {("parse [twin.c]",)}


def test_a_long_name_is_demangled(tickprof, program):
    profile = tickprof.record(program("names/long_name.cc", "-g0")).profile

    (name,) = [name for name in profile.functions if "relax" in name]
    assert name.startswith("void relax<0, 1, ") and name.endswith("tag<398>, tag<399>)")


def test_a_dwarf_package_is_read_or_named(tickprof, shell, program, workdir):
    binary = program("inlining/nested.c", "-gdwarf-4", "-gsplit-dwarf", "-DPACKAGED")
    shutil.copy(binary, workdir / "app")
    shell.run("llvm-dwp", "-o", "app.dwp", *binary.parent.glob("*.dwo"))
    hidden = [path.rename(path.with_suffix(".hidden")) for path in binary.parent.glob("*.dwo")]
    try:
        result = tickprof.record("./app")
    finally:
        for path in hidden:
            path.rename(path.with_suffix(".dwo"))

    if f"{workdir}/app.dwp needs libdw 0.191" not in result.stderr:
        assert_lines_and_inlining(result.profile)


@pytest.mark.parametrize("linker", ["gold", "lld", "mold"])
def test_other_linkers_stubs_have_names(tickprof, program, linker):
    profile = tickprof.record(program("names/stubs.c", "-fno-builtin", f"-fuse-ld={linker}")).profile

    listing = tickprof.run("report", "asm", "call_stubs", profile.path).stdout
    assert "<toascii@plt>" in listing and "<isascii@plt>" in listing


def test_code_without_symbols_or_unwind_data_is_split(tickprof, shell, program):
    original = program("neighbours.c", "-g0", "-fno-asynchronous-unwind-tables")
    symbols = shell.run("nm", original).stdout
    shell.run("objcopy", "--only-keep-debug", original, "app.debug")
    shell.run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", original, "app")
    shell.run("mv", "app.debug", "elsewhere")

    result = tickprof.record("./app")

    for function, seconds in ("first_hidden", 0.2), ("second_hidden", 0.4):
        name = "func@0x" + re.search(rf"^0*(\w+) \w {function}$", symbols, re.MULTILINE)[1]
        assert result.profile.seconds(f"{name} [app]") == about(seconds, result.profile)
        assert f"{name} in app" in tickprof.run("report", "asm", name, result.profile.path).stdout
    assert re.search(r"Code without names:\n.*% in app: .* its debug file, app\.debug\n", result.stderr)


def test_the_summary_names_a_debug_package(tickprof):
    result = tickprof.record("dash", "-c", "i=0; while [ $i -lt 400000 ]; do i=$((i + 1)); done")

    assert "% in dash: install dash-dbgsym" in result.stderr
    assert "dbgsym" not in tickprof.run("export", "--format", "html", result.profile.path).stdout
