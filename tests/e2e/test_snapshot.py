"""The kernel's figures for a whole tree, and the findings that are drawn from a profile."""

import csv
import io
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from builder import Builder, typical
from harness import wait_until

MB = 1 << 20
CPUS = sorted(os.sched_getaffinity(0))
COUNTED = ["user_seconds", "system_seconds", "minor_faults", "peak_memory_bytes", "read_bytes"]
needs_two_cores = pytest.mark.skipif(len(CPUS) < 2, reason="needs two cores")


@pytest.fixture
def symptoms(program):
    return program("symptoms.c")


@pytest.fixture
def snapshot(tickprof):
    """Records a command, and returns the JSON of its snapshot."""

    def take(*command, flags=(), **options):
        result = tickprof.record(*command, flags=["--collect", "snapshot", *flags], **options)
        return tickprof.data("report", "snapshot", result.profile.path)

    return take


def findings(data):
    assert [row["finding"] for row in data["rows"]] == data["findings"].split()
    return data["findings"].split()


def with_figures(builder, run=1, **figures):
    for name, value in figures.items():
        builder.add("figures", run, name, value, 0)
    return builder


def assert_counts_megabytes(data, total, largest):
    assert total <= data["read_bytes"] / MB < total + 1
    assert total / 2 <= data["written_bytes"] / MB < total / 2 + 1
    assert largest <= data["peak_memory_bytes"] / MB < largest + 12
    assert data["system_seconds"] > 0 and data["minor_faults"] > total / 2


@pytest.mark.parametrize("sampler", ["preload", "ptrace"])
def test_figures_are_of_the_whole_tree_even_if_it_is_killed(snapshot, symptoms, sampler):
    script = f"{symptoms} megabytes 80 & {symptoms} megabytes 20; wait; kill -KILL $$"
    data = snapshot("sh", "-c", script, flags=["--sampler", sampler], status=137)
    assert_counts_megabytes(data, 100, 80)
    assert data["user_seconds"] + data["system_seconds"] == pytest.approx(data["cpu_seconds"], abs=0.02)
    assert data["voluntary_switches"] >= 50
    assert not set(data["lower_bounds"].split()) & {*COUNTED, "voluntary_switches"}


def test_the_runner_is_no_part_of_the_figures(snapshot):
    data = snapshot("sleep", "0.1")
    assert data["written_bytes"] == 0 and 0 < data["read_bytes"] < 100_000

    # What wait reports as its peak may be that of the runner's fork.
    assert data["peak_memory_bytes"] is None or "peak_memory_bytes" in data["lower_bounds"]


def test_wait_all_counts_orphans(snapshot, symptoms):
    data = snapshot("sh", "-c", f"(sleep 0.05; exec {symptoms} megabytes 80) &", flags=["--wait-all"])
    assert_counts_megabytes(data, 80, 80)
    assert not set(data["lower_bounds"].split()) & set(COUNTED)


def test_an_orphan_that_nobody_waits_for_makes_lower_bounds(snapshot, symptoms):
    data = snapshot("sh", "-c", f"({symptoms} compute 150 &) | cat; sleep 0.1")
    counted = data["user_seconds"] + data["system_seconds"]
    assert counted > 0.13 or set(COUNTED) <= set(data["lower_bounds"].split())


def test_an_early_end_counts_only_until_then(tickprof, symptoms, workdir):
    script = f"{symptoms} megabytes 20; touch ready; read line <go; {symptoms} megabytes 40"
    os.mkfifo(workdir / "go")
    recording = tickprof.start("record", "-o", "early.db", "sh", "-c", script)
    wait_until((workdir / "ready").exists, "the first child")
    tickprof.run("control", "stop", "early.db")
    wait_until(lambda: tickprof.data("report", "early.db")["finished"], "the profile")
    (workdir / "go").write_text("\n")
    recording.wait()
    data = tickprof.data("report", "early.db")
    assert 20 <= data["read_bytes"] / MB < 21
    assert {"peak_memory_bytes", "voluntary_switches"} <= set(data["lower_bounds"].split())


def test_attaching_leaves_out_what_came_before(tickprof, shell, workdir):
    script = """import ctypes, time
ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1))  # Lets anyone trace it, in spite of Yama.
open('/dev/zero', 'rb').read(100 << 20)
open('ready', 'w')
while True: pass"""
    target = shell.start("python3", "-c", script)
    wait_until((workdir / "ready").exists, "the target")
    tickprof.run("record", "-o", "attached.db", "--target-pid", target.pid, "--duration", "0.3")
    data = tickprof.data("report", "attached.db")
    assert data["read_bytes"] == 0 and MB < data["peak_memory_bytes"] < 50 * MB
    assert data["user_seconds"] + data["system_seconds"] == pytest.approx(data["cpu_seconds"], abs=0.08)


def test_missing_figures_are_unavailable_in_every_format(tickprof, workdir):
    path = with_figures(typical(workdir / "p.db"), user_seconds=0.75, read_bytes=0).save()
    for view in ("summary", "snapshot"):
        text = tickprof.run("report", view, path).stdout
        assert "user 750.0 ms, system unavailable" in text and "read 0 B, written unavailable" in text
        data = tickprof.data("report", view, path)
        assert (data["user_seconds"], data["system_seconds"], data["cores_used"]) == (0.75, None, 0.5)
        (row,) = csv.DictReader(io.StringIO(tickprof.run("report", view, "-f", "csv", path).stdout))
        assert (row["read_bytes"], row["written_bytes"], row["findings"]) == ("0", "", "")


def test_absurd_figures_do_not_stop_a_report(tickprof, workdir):
    names = [*COUNTED, "throttled_seconds", "run_queue_seconds", "cores_available", "quota_cores"]
    path = with_figures(typical(workdir / "p.db"), major_faults=-1, **dict.fromkeys(names, 1e300)).save()
    assert tickprof.data("report", "snapshot", path)["major_faults"] is None
    assert "Memory:" in tickprof.run("report", "snapshot", path).stdout


def test_runs_add_up_but_for_cores_and_peaks(tickprof, workdir):
    first = typical(workdir / "a.db")
    second = typical(workdir / "b.db")
    with_figures(first, user_seconds=1, peak_memory_bytes=5, cores_available=2, read_bytes=7).save()
    with_figures(second, user_seconds=2, peak_memory_bytes=9, cores_available=4)
    second.save("UPDATE runs SET start_unix_ns = 1")
    tickprof.run("merge", "-o", "both.db", "a.db", "b.db")
    for paths in (["a.db", "b.db"], ["both.db"]):
        data = tickprof.data("report", "snapshot", *paths)
        names = ["user_seconds", "peak_memory_bytes", "cores_available", "cores_used", "read_bytes"]
        assert [data[name] for name in names] == [3, 9, 3, 0.5, 7]
        assert data["lower_bounds"] == "read_bytes"


def test_only_a_snapshot_run_has_every_figure_in_its_summary(tickprof):
    brief = tickprof.record("true").stderr
    whole = tickprof.record("true", flags=["--collect", "performance-snapshot"]).stderr
    assert "Cores:" in brief and "Too short to judge" in brief and "Storage:" not in brief
    assert "Cores:" in whole and "Too short to judge" in whole and "Storage:" in whole


def test_at_most_three_findings_are_shown(tickprof, workdir):
    builder = Builder(workdir / "p.db")
    builder.spend(1000, "main", "malloc")
    with_figures(builder, cores_available=1, throttled_seconds=1, run_queue_seconds=9, unoptimised_seconds=1)
    data = tickprof.data("report", "snapshot", builder.save())
    assert findings(data) == ["throttled", "oversubscribed", "unoptimised"]


@pytest.mark.parametrize(
    "figures, expected",
    [
        ({"idle_cores": 1, "run_queue_seconds": 0.2}, ["serial"]),
        ({"idle_cores": 0, "run_queue_seconds": 0.2}, []),  # Brief threads may have queued unseen.
        ({"idle_cores": 1, "run_queue_seconds": 3}, []),
        ({"idle_cores": 1, "run_queue_seconds": 0.2, "throttled_seconds": 1}, ["throttled"]),
    ],
)
def test_a_lack_of_cpu_does_not_pass_for_serial_work(tickprof, workdir, figures, expected):
    builder = Builder(workdir / "p.db")
    for tid in range(200, 210):
        builder.spend(100, "work", thread=builder.add("threads", None, 1, tid, "brief", 0, 200_000_000))
    path = with_figures(builder, cores_available=2, **figures).save()
    assert findings(tickprof.data("report", "snapshot", path)) == expected


@pytest.mark.heavy
@pytest.mark.parametrize(
    "compiler, flags, arguments",
    [
        ("cc", [], ["parallel", 600, min(len(CPUS), 2)]),
        ("cc", ["-fno-omit-frame-pointer"], ["volatile", 500]),
        ("clang", ["-fno-omit-frame-pointer"], ["compute", 500]),
    ],
)
def test_a_healthy_program_has_no_findings(snapshot, program, compiler, flags, arguments):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    assert findings(snapshot(program("symptoms.c", *flags, compiler=compiler), *arguments)) == []


@pytest.mark.heavy
@pytest.mark.parametrize("compiler, debug", [("cc", "-g0"), ("clang", "-g")])
def test_finds_a_build_without_optimisation(snapshot, program, compiler, debug):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    built = program("symptoms.c", "-O0", "-fno-omit-frame-pointer", debug, compiler=compiler)
    data = snapshot(built, "compute", 600)
    assert findings(data) == ["unoptimised"] and "as in symptoms" in data["rows"][0]["evidence"]


@pytest.mark.heavy
@pytest.mark.parametrize(
    "script, expected, next_shows",
    [
        ("exec $0 allocate 600", "allocator_heavy", "allocate"),
        ("exec $0 kernel 500", "kernel_heavy", "read_zeros"),
        (f"exec taskset -c {CPUS[0]} $0 parallel 600 6", "oversubscribed", "work_freely"),
        ("for count in $(seq 400); do /bin/true; done", "start_up", "true"),
    ],
)
def test_a_finding_names_a_report_that_shows_more(tickprof, snapshot, symptoms, script, expected, next_shows):
    data = snapshot("sh", "-c", script, symptoms)
    assert findings(data) == [expected]
    command = shlex.split(data["rows"][0]["next_command"])
    assert command[0] == "tickprof" and next_shows in tickprof.run(*command[1:]).stdout


@pytest.mark.heavy
@needs_two_cores
def test_finds_threads_that_take_turns(snapshot, symptoms):
    data = snapshot(symptoms, "serial", 800, 2)
    assert findings(data) == ["serial"]
    assert data["rows"][0]["next_command"].startswith("tickprof record --collect threading -- ")


def test_finds_a_program_that_waits(snapshot):
    assert findings(snapshot("sleep", "0.5")) == ["mostly_waiting"]


def test_finds_a_run_too_short(snapshot, symptoms):
    assert findings(snapshot(symptoms, "compute", 20)) == ["too_short"]


def test_the_next_recording_keeps_the_analysis(tickprof):
    summary = tickprof.record("true", flags=["--collect", "threading"]).stderr
    assert re.search(r"tickprof record --collect threading --repeat \d+ -- true\n", summary)


def test_a_command_that_cannot_be_shown_is_not_offered(snapshot):
    assert snapshot("true", "two\nlines")["rows"][0]["next_command"].endswith(" -- COMMAND")


def stand_in_cgroup():
    """The mount point of the CPU controller, and commands that give it half a core and throttle it."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    for _, folder, kind, options, *_ in mounts:
        if kind == "cgroup" and "cpu" in options.split(","):
            quota = "echo 50000 >cpu.cfs_quota_us; echo 100000 >cpu.cfs_period_us"
            return folder, quota, "echo throttled_time {}000000000 >cpu.stat"
    for _, folder, kind, *_ in mounts:
        if kind == "cgroup2":
            return folder, "echo 50000 100000 >cpu.max", "echo throttled_usec {}000000 >cpu.stat"
    pytest.skip("no cgroup is mounted")


@pytest.fixture
def hiding_cgroups(shell):
    """hiding_cgroups(setup) is a command that runs another with a tmpfs in place of the CPU controller."""
    folder = stand_in_cgroup()[0]
    unshare = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-ec"]
    if shell.run(*unshare, f"mount -t tmpfs none {folder}", status=None).status:
        pytest.skip("needs user namespaces")
    return lambda setup: [*unshare, f'mount -t tmpfs none {folder}; (cd {folder}; {setup}); exec "$@"', "sh"]


# The sleep is long, since on a busy machine the shell's own wait for a CPU counts as demand.
@pytest.mark.parametrize("work, expected", [("$0 compute 450", "throttled"), ("sleep 2", "mostly_waiting")])
def test_throttling_is_found_if_the_program_wanted_cpu(snapshot, symptoms, hiding_cgroups, work, expected):
    folder, quota, throttle = stand_in_cgroup()
    own_folders = "cut -d: -f3- /proc/self/cgroup | sed s/^/./ | xargs -d '\\n' mkdir -p"
    script = f"{work}; cd {folder}; {throttle.format(9)}"
    under = hiding_cgroups(f"{own_folders}; {quota}; {throttle.format(7)}")
    data = snapshot("sh", "-c", script, symptoms, under=under)
    assert (data["throttled_seconds"], data["cores_available"], data["affinity_cores"]) == (2, 0.5, len(CPUS))
    assert findings(data) == [expected]


def test_a_hidden_cgroup_is_unavailable(snapshot, hiding_cgroups):
    data = snapshot("true", under=hiding_cgroups("true"))
    assert (data["throttled_seconds"], data["quota_cores"]) == (None, None)
    assert data["cores_available"] == len(CPUS)
