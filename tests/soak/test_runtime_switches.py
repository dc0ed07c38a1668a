""".NET, Julia, Erlang and Deno: the note names the runtime's own switch, and that switch gives names."""

import json
import subprocess
from pathlib import Path

import pytest

from conda import conda_prefix

pytestmark = pytest.mark.soak

DENO_SWITCH = "--v8-flags=--perf-basic-prof,--interpreted-frames-native-stack"


def dotnet(folder):
    home = conda_prefix("dotnet-sdk") / "lib/dotnet"
    (folder / "P.cs").write_text(
        """using System.Runtime.CompilerServices;
        class P {
            [MethodImpl(MethodImplOptions.NoInlining)]
            static int Fib(int n) => n < 2 ? n : Fib(n - 1) + Fib(n - 2);
            [MethodImpl(MethodImplOptions.NoInlining)]
            static int Outer() => Fib(41) + 1;
            static void Main() => System.Console.WriteLine(Outer());
        }"""
    )
    framework = max(home.glob("shared/Microsoft.NETCore.App/*"))
    libraries = [f"-r:{framework}/System.{name}.dll" for name in ("Private.CoreLib", "Runtime", "Console")]
    compiler = max(home.glob("sdk/*/Roslyn/bincore/csc.dll"))
    subprocess.run([home / "dotnet", compiler, "-o", *libraries, "P.cs"], cwd=folder, check=True)
    options = {"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": framework.name}}}
    (folder / "P.runtimeconfig.json").write_text(json.dumps(options))
    command = [home / "dotnet", "P.exe"]
    switch = "DOTNET_PerfMapEnabled=1"
    return command, switch, ["env", switch, *command], ("P::Outer()", "P::Fib(int32)")


def julia(folder):
    (folder / "f.jl").write_text(
        """@noinline fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)
        @noinline outer() = fib(42) + 1
        println(outer())"""
    )
    command = [conda_prefix("julia") / "bin/julia", "f.jl"]
    switch = "ENABLE_JITPROFILING=1"
    return command, switch, ["env", switch, *command], ("julia_outer", "julia_fib")


def erlang(folder):
    (folder / "f.erl").write_text(
        """-module(f).
        -export([main/0]).
        fib(N) when N < 2 -> N;
        fib(N) -> fib(N - 1) + fib(N - 2).
        outer() -> fib(40) + 1.
        main() -> io:format("~p~n", [outer()]), halt().
        """
    )
    subprocess.run(["erlc", "f.erl"], cwd=folder, check=True)
    command = ["erl", "-noshell", "-s", "f", "main"]
    return command, "+JPperf true", ["env", "ERL_FLAGS=+JPperf true", *command], ("f:outer/0", "f:fib/1")


def deno(folder):
    (folder / "f.js").write_text(
        """function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        function outer() { return fib(40) + 1; }
        console.log(outer());"""
    )
    start = [conda_prefix("deno") / "bin/deno", "run"]
    return [*start, "f.js"], DENO_SWITCH, [*start, DENO_SWITCH, "f.js"], ("outer", "fib")


def remove_files_of(profile):
    for process in profile.processes():
        for name in "perf-%s.map", "perfinfo-%s.map", "jit-%s.dump":
            Path("/tmp", name % process["pid"]).unlink(missing_ok=True)


@pytest.mark.parametrize("sampler", ["preload", "ptrace"])
@pytest.mark.parametrize("runtime", [dotnet, julia, erlang, deno], ids=lambda runtime: runtime.__name__)
def test_the_switch_in_the_note_gives_names_and_ends_the_note(tickprof, workdir, runtime, sampler):
    plain, switch, switched, (caller, callee) = runtime(workdir)
    options = {"flags": ["--sampler", sampler], "env": {"HOME": str(workdir), "DENO_NO_UPDATE_CHECK": "1"}}
    query = "SELECT name, message FROM notes WHERE name LIKE '%names_missing'"

    ((name, message),) = tickprof.record(*plain, **options).profile.rows(query)
    profile = tickprof.record(*switched, **options).profile
    remove_files_of(profile)

    assert name == f"{runtime.__name__}_names_missing" and switch in message
    assert not profile.rows(query)
    assert len([name for name in profile.functions if name.startswith(callee)]) == 1
    right = sum(
        seconds
        for stack, seconds in profile.stacks.items()
        if stack[-1].startswith(callee)
        and any(name.startswith(caller) for name in stack)
        and stack[0] != "[incomplete stack]"
    )
    assert right > 0.3 * profile.sampled_seconds()


def test_deno_gets_the_note_for_code_that_is_only_interpreted(tickprof, workdir):
    (workdir / "f.js").write_text(
        """const text = JSON.stringify(Array(1e5).fill({ a: 1 }));
        for (let round = 0; round < 30; round++) JSON.parse(text);"""
    )
    start, env = [conda_prefix("deno") / "bin/deno", "run"], {"HOME": str(workdir)}

    plain = tickprof.record(*start, "f.js", env=env)
    switched = tickprof.record(*start, DENO_SWITCH, "f.js", env=env)
    remove_files_of(switched.profile)

    assert DENO_SWITCH in plain.stderr and "functions are missing" not in switched.stderr
