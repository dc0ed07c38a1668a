"""tickprof.h and Intel's ITT API, with their real clients."""

import json

import pytest
from accuracy import about
from harness import REPOSITORY


def tasks_of(tickprof, profile, *options):
    return {row["name"]: row for row in tickprof.data("report", "tasks", profile.path, *options)["rows"]}


def notes_of(profile):
    return set(profile.column("SELECT name FROM notes"))


@pytest.mark.parametrize(
    "compiler, flags", [("cc", ["-static"]), ("cc", ["-DTICKPROF_DISABLE"]), ("clang", []), ("musl-gcc", [])]
)
def test_the_header_needs_nothing_and_does_nothing_alone(shell, program, compiler, flags):
    assert shell.run(program("annotated.c", *flags, compiler=compiler), "names", status=7).stderr == ""


@pytest.mark.parametrize(
    "compiler, language, standard",
    [("gcc", "c", "c89"), ("clang", "c", "c17"), ("g++", "c++", "c++98"), ("clang++", "c++", "c++20")],
)
def test_the_header_is_clean_in_every_dialect(shell, compiler, language, standard):
    source = b'#include <dlfcn.h>\n#include <tickprof.h>\nint main(void) { tickprof_mark("x"); return 0; }\n'
    options = ["-x", language, f"-std={standard}", "-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror"]
    shell.run(compiler, *options, f"-I{REPOSITORY}/include", "-o", "out", "-", stdin=source, as_root=True)


def test_a_program_pauses_its_whole_tree(tickprof, program):
    built = program("annotated.c", "-no-pie", "-fno-pie")
    profile = tickprof.record(built, "pauses", flags=["--start-paused"], status=7).profile
    assert "hidden" not in profile.functions and profile.seconds("shown") == about(0.2, profile)
    assert profile.value("SELECT cpu_ns / 1e9 FROM runs") == pytest.approx(profile.seconds(), abs=0.001)
    assert profile.seconds() == about(0.2, profile) and tasks_of(tickprof, profile)["[paused]"]["count"] == 2


def test_rapid_pauses_leave_it_running(tickprof, program):
    result = tickprof.record(program("annotated.c"), "flickers", status=7)
    profile, flickering = result.profile, int(result.stdout) / 1e6 - 0.1
    assert profile.seconds("shown") == about(0.1, profile) and "events_dropped" not in notes_of(profile)
    # Each tick is a coin's toss.
    assert profile.seconds() - 0.1 == pytest.approx(
        flickering / 2, abs=2.5 * (flickering * profile.interval) ** 0.5
    )


@pytest.mark.parametrize("compiler", ["cc", "c++"])
def test_regions(tickprof, program, compiler):
    profile = tickprof.record(
        program("annotated.c", compiler=compiler), "regions", flags=["--no-itt"], status=7
    ).profile

    tasks = tasks_of(tickprof, profile)
    assert (tasks["outer"]["count"], tasks["begin"]["kind"], "scope" in tasks) == (
        3,
        "mark",
        compiler == "c++",
    )
    assert (tasks["outer"]["cpu_seconds"], tasks["inner"]["cpu_seconds"]) == (
        about(0.45, profile, 3),
        about(0.3, profile, 3),
    )
    assert tasks["inner"]["elapsed_seconds"] >= 0.36 and tasks["inner"]["p50_seconds"] >= 0.12

    def seconds(*options):
        return tickprof.data("report", *options, profile.path)["selected_seconds"]

    assert seconds("--filter", "task=outer") == tasks["outer"]["cpu_seconds"]
    assert seconds("--filter", "task=outer", "--filter", "task!=inner") == about(0.15, profile, 3)
    groups = dict(
        tickprof.rows("report", "hotspots", "--group-by", "task", profile.path, fields="task self_seconds")
    )
    assert (groups["inner"], groups["[no task]"]) == (tasks["inner"]["cpu_seconds"], about(0.1, profile))


@pytest.mark.heavy
def test_a_flood_of_tasks_has_exact_totals_even_after_sigkill(tickprof, program):
    profile = tickprof.record(program("annotated.c"), "flood", status=137).profile

    tasks = tasks_of(tickprof, profile)
    assert (tasks["common"]["count"], tasks["rare"]["count"]) == (1500000, 500000)
    assert notes_of(profile) - {"time_unexplained", "time_unsampled"} == {"tasks_thinned"}
    assert profile.path.stat().st_size < 2e6
    assert profile.sampled_seconds() == about(profile.value("SELECT cpu_ns / 1e9 FROM runs"), profile)
    assert tasks["rare"]["min_seconds"] <= tasks["rare"]["p50_seconds"] <= tasks["rare"]["p99_seconds"]


def test_limits_are_counted(tickprof, program):
    profile = tickprof.record(program("annotated.c"), "names", status=7).profile
    assert profile.value("SELECT sum(count) FROM tasks WHERE kind = 'mark'") == 3000
    assert profile.value("SELECT sum(count) FROM tasks WHERE kind = 'region'") == 256
    assert profile.value("SELECT count FROM notes WHERE name = 'tasks_dropped'") == 44
    assert "tasks_without_room" in notes_of(profile)


def test_a_threads_first_region_neither_calls_malloc_nor_leaks(tickprof, program):
    profile = tickprof.record(program("hard_regions.c"), "threads").profile
    assert tasks_of(tickprof, profile)["first"]["count"] == 200


def test_regions_in_a_signal_handler(tickprof, program):
    result = tickprof.record(program("hard_regions.c"), "signals")
    tasks = tasks_of(tickprof, result.profile)
    assert result.stdout == f"{tasks['loop']['count']} {tasks['handler']['count']}\n"


def test_a_region_that_is_open_at_a_fork_counts_once(tickprof, program):
    tasks = tasks_of(tickprof, tickprof.record(program("hard_regions.c"), "forks").profile)
    assert (tasks["outer"]["count"], tasks["inner"]["count"]) == (1, 2)


def test_regions_stay_paired_while_the_pool_is_resized(tickprof, program):
    outer = tasks_of(tickprof, tickprof.record(program("hard_regions.c"), "resizing").profile)["outer"]
    assert outer["count"] == 1 and outer["elapsed_seconds"] >= 0.2


def test_regions_on_another_thread_do_not_make_mlockall_end_the_collection(tickprof, program):
    profile = tickprof.record(program("hard_regions.c"), "visitors").profile
    assert "afterwards" in tasks_of(tickprof, profile)


def test_tbb(tickprof, program):
    built = program("itt/tbb.cc", "-ltbb")
    profile = tickprof.record(built).profile
    assert tasks_of(tickprof, profile)["tbb_parallel_for"]["cpu_seconds"] == about(0.4, profile, 2)
    assert "TBB Worker Thread" in profile.column("SELECT name FROM threads")
    assert tasks_of(tickprof, tickprof.record(built, flags=["--no-itt"]).profile) == {}


def test_libomp_submits_its_parallel_regions_as_frames(tickprof, program):
    profile = tickprof.record(
        program("itt/openmp.c", "-fopenmp", compiler="clang"), env={"KMP_BLOCKTIME": "0"}
    ).profile
    (region,) = (row for name, row in tasks_of(tickprof, profile).items() if "$omp$parallel" in name)
    assert (region["kind"], region["count"], region["cpu_seconds"]) == ("frame", 10, about(0.4, profile, 3))
    outside = tickprof.rows(
        "report", "hotspots", "--filter", "task!=*parallel*", profile.path, fields="function"
    )
    assert outside[0] == ("serial",)


@pytest.fixture
def client(itt_program):
    return lambda *flags, **options: itt_program("itt/client.c", *flags, **options)


def test_intel_library_in_two_copies(tickprof, client):
    profile = tickprof.record(
        client(), "tasks", client("-DPLUGIN", "-shared", "-fPIC", name="plugin.so")
    ).profile

    tasks = tasks_of(tickprof, profile)
    for name, kind, count, seconds in (
        ("outer", "task", 1, 0.2),
        ("inner", "task", 2, 0.15),
        ("request", "task", 1, 0.1),
        ("render", "frame", 20, 0.195),
    ):
        assert [tasks[name][field] for field in ("kind", "count", "cpu_seconds")] == [
            kind,
            count,
            about(seconds, profile, 2),
        ]
    assert tasks["request"]["elapsed_seconds"] >= 0.15
    assert 0.005 <= tasks["render"]["p50_seconds"] < 0.05 and tasks["render"]["p99_seconds"] >= 0.1
    assert (tasks["load"]["kind"], tasks["ready"]["kind"]) == ("event", "mark")
    assert [tasks[name]["value"] for name in ("level", "early", "bytes")] == [-2.5, 9, 4096]
    assert "a thread with a long name" in profile.column("SELECT name FROM threads")

    events = json.loads(tickprof.run("export", "-f", "trace", profile.path).stdout)["traceEvents"]
    assert [event["ph"] for event in events if event["name"] in ("request", "ready")] == ["b", "e", "i"]
    assert [event["args"]["value"] for event in events if event["name"] == "early"] == [10, 9]
    tickprof.run("merge", "-o", "twice.db", profile.path, profile.path)
    merged = tasks_of(tickprof, tickprof.profile("twice.db"))["inner"]
    assert (merged["count"], merged["cpu_seconds"]) == (
        4,
        pytest.approx(2 * tasks["inner"]["cpu_seconds"], abs=1e-5),
    )


def test_calls_that_make_no_sense_are_harmless(tickprof, client):
    profile = tickprof.record(client(), "nonsense").profile
    tasks = tasks_of(tickprof, profile)
    assert {name: row["count"] for name, row in tasks.items()} == {"never ends": 0, "[no name]": 1}
    assert tasks["never ends"]["cpu_seconds"] == about(0.1, profile)


def test_ids_and_names_of_different_kinds_are_apart(tickprof, client):
    profile = tickprof.record(client(), "kinds").profile
    assert tasks_of(tickprof, profile)["app"]["elapsed_seconds"] >= 0.05
    assert profile.column("SELECT count FROM tasks WHERE name = 'same'") == [1] * 32


def test_itt_pause_and_detach(tickprof, client):
    result = tickprof.record(client(), "control")
    assert "hidden" not in result.profile.functions and "__itt_detach" in result.stderr
    assert result.profile.seconds() == about(0.15, result.profile)
    profile = tickprof.record(client(), "control", flags=["--no-itt"]).profile
    assert profile.seconds("hidden") == about(0.3, profile, 2)


def test_the_jit_api(tickprof, client):
    profile = tickprof.record(client(), "jit").profile
    assert profile.seconds("main", "count_down") == about(0.2, profile)
    rows = tickprof.rows(
        "report", "hotspots", "--group-by", "line", profile.path, fields="function file line"
    )
    assert rows[0] == ("count_down", "script.txt", 11)


def test_a_missing_library_is_harmless(tickprof, shell, installation, program, workdir):
    shell.run("cp", "-r", installation, "copy")
    (workdir / "copy/lib/tickprof/libtickprof-annotations.so").write_bytes(b"\x7fELF")
    shell.run("copy/bin/tickprof", "record", program("annotated.c"), "names", status=7)
    assert shell.run("copy/bin/tickprof", "record", program("itt/tbb.cc", "-ltbb")).stdout == "done\n"
