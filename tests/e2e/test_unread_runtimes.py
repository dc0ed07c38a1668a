"""The summary says so where an interpreter has run scripts whose functions tickprof cannot read."""

import shutil

import pytest

from targets import YAMA_SCOPE

LUA_LOOP = "local sum = 1 for round = 1, %s do sum = 3 / (2 / sum + 1) end"
# Each takes about 0.1 s, of which a note needs a tenth.
SCRIPTS = {
    "ruby": ("Ruby", "--disable-gems", "-e", "def f(n) = n < 2 ? n : f(n - 1) + f(n - 2); f(31)"),
    "php": ("PHP", "-n", "-r", "function f($n) { return $n < 2 ? $n : f($n - 1) + f($n - 2); } f(31);"),
    "perl": ("Perl", "-e", "$sum = 3 / (2 + $sum) for 1 .. 1.5e6"),
    "lua5.4": ("Lua", "-e", LUA_LOOP % "5e6"),
    "luajit": ("Lua", "-e", LUA_LOOP % "1e7"),
}


def missing(profile):
    return set(profile.column("SELECT name FROM notes WHERE name LIKE '%names_missing'"))


@pytest.mark.parametrize("sampler", ["preload", "ptrace"])
@pytest.mark.parametrize("interpreter", SCRIPTS)
def test_an_interpreter_of_any_name_gets_a_note(tickprof, workdir, interpreter, sampler):
    if sampler == "ptrace" and YAMA_SCOPE > 1:
        pytest.skip("Yama forbids ptrace")
    language, *arguments = SCRIPTS[interpreter]
    renamed = shutil.copy(shutil.which(interpreter), workdir / "server")

    result = tickprof.record(renamed, *arguments, flags=["--sampler", sampler])

    assert missing(result.profile) == {f"{language.lower()}_names_missing"}
    assert f"The functions of {language} scripts are missing" in result.stderr


@pytest.mark.parametrize("rounds, own_ms, notes", [("2e7", 0, {"lua_names_missing"}), ("1", 600, set())])
def test_an_embedded_one_gets_it_only_if_it_took_time(tickprof, program, rounds, own_ms, notes):
    result = tickprof.record(program("embeds_lua.c"), LUA_LOOP % rounds, own_ms)

    assert missing(result.profile) == notes
