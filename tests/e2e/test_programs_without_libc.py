"""A program that names glibc's loader but needs no libc may have any thread pointer, and gets no preload."""

import shutil

import pytest

LOADER = "/lib64/ld-linux-x86-64.so.2"
SHELL = ["sh", "-c", '"$@"; exit', "sh"]
PRELOAD_ONLY = ["--sampler", "preload"]
BARE = ["-nostdlib", "-fno-stack-protector", "-Wl,--no-as-needed"]
STARTERS = {"itself": [], "loader": [LOADER], "with options": [LOADER, "--argv0", "x", "--inhibit-cache"]}

# The program needs lib/libouter.so, which needs lib/libinner.so: flags for the first two, and variables.
SEARCHES = {
    "runpath": (["-Wl,--enable-new-dtags,-rpath,/none:$ORIGIN/lib"], ["-Wl,-rpath,${ORIGIN}"], {}),
    "inherited rpath": (["-Wl,--disable-new-dtags,-rpath,$ORIGIN/lib"], [], {}),
    "variable": ([], [], {"LD_LIBRARY_PATH": "/none:lib"}),
}


@pytest.fixture
def build(program, workdir):
    """build(path, *flags) makes that program or library in the working folder."""

    def build(path, *flags):
        name = path.split("/")[-1]
        library = ["-DLIBRARY", "-shared", f"-Wl,-soname,{name}"] if name.endswith(".so") else ["-pie"]
        built = program("own_thread_pointer.c", *BARE, *library, *flags, name=name)
        (workdir / path).parent.mkdir(exist_ok=True)
        shutil.copy(built, workdir / path)
        return built

    return build


def reason_of(result, name="bare"):
    (reason,) = result.profile.column("SELECT not_sampled FROM programs WHERE name = ?", name)
    assert not reason or f"{name}: it {reason}" in result.stderr
    return reason


@pytest.mark.parametrize("starter", STARTERS.values(), ids=STARTERS)
def test_child_runs_unharmed_and_is_named(tickprof, build, starter):
    build("bare")

    result = tickprof.record(*SHELL, *starter, "./bare", flags=PRELOAD_ONLY, status=3)

    assert result.stdout == "computed\n"
    assert reason_of(result) == "does not use libc"


@pytest.mark.parametrize("starter", STARTERS.values(), ids=STARTERS)
@pytest.mark.parametrize("before", [[], SHELL], ids=["main", "child"])
def test_it_gets_the_placed_sampler(tickprof, build, starter, before):
    build("bare")

    result = tickprof.record(*before, *starter, "./bare", status=3)

    assert reason_of(result) is None
    assert result.stdout == "computed\n" and "compute" in result.profile.functions


def test_script_that_has_the_loader_run_it(tickprof, build, workdir):
    build("bare")
    (workdir / "script").write_text(f"#! {LOADER}  ./bare \n")
    (workdir / "script").chmod(0o755)

    result = tickprof.record(*SHELL, "./script", flags=PRELOAD_ONLY, status=3)

    assert reason_of(result, "script") == "does not use libc"


@pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)
@pytest.mark.parametrize("needs_libc", [False, True], ids=["no libc", "libc"])
def test_its_libraries_decide(tickprof, build, search, needs_libc):
    program_flags, outer_flags, variables = search
    inner = build("lib/libinner.so", *(["-lm"] if needs_libc else []))
    outer = build("lib/libouter.so", inner, *outer_flags)
    keeps = ["-DKEEPS_THREAD_POINTER"] if needs_libc else []
    build("bare", outer, f"-Wl,-rpath-link,{inner.parent}", *program_flags, *keeps)

    result = tickprof.record(*SHELL, "./bare", flags=PRELOAD_ONLY, env=variables, status=3)

    assert reason_of(result) == (None if needs_libc else "does not use libc")
    assert ("compute" in result.profile.functions) == needs_libc


def test_missing_library_fails_as_without_tickprof(tickprof, shell, build):
    build("bare", build("lib/libinner.so"))
    native = shell.run(*SHELL, "./bare", status=127)

    assert tickprof.record(*SHELL, "./bare", flags=["-q"], status=127).stderr == native.stderr


@pytest.mark.parametrize("flags, reason", [([], None), (PRELOAD_ONLY, "is statically linked")])
def test_static_program_through_the_loader(tickprof, shell, program, flags, reason):
    command = [*SHELL, LOADER, program("surroundings.c", "-static-pie")]
    native = shell.run(*command, status=None)

    result = tickprof.record(*command, flags=flags, status=native.status)

    assert result.stdout == native.stdout
    assert reason_of(result, "surroundings") == reason


def test_usual_program_through_the_loader_is_sampled(tickprof, program):
    result = tickprof.record(LOADER, "--library-path", "/none", program("burn.c"), 100)

    assert reason_of(result, "burn") is None and "inner" in result.profile.functions


@pytest.mark.heavy
@pytest.mark.slow
def test_pure_go_built_as_pie(tickprof, shell, workdir):
    if not shutil.which("go"):
        pytest.skip("go is not installed")
    (workdir / "bare.go").write_text("package main\nfunc main() {}\n")
    shell.run("go", "build", "-buildmode=pie", "bare.go", env={"CGO_ENABLED": "0"})

    assert reason_of(tickprof.record(*SHELL, "./bare", flags=PRELOAD_ONLY)) == "does not use libc"
    assert reason_of(tickprof.record(*SHELL, "./bare")) is None
