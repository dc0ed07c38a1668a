"""User and kernel time: in each sample, against getrusage, and in the reports."""

import json
import math
from collections import Counter

import pytest
from accuracy import ON_ONE_CPU
from builder import CLOCK, Builder, released
from test_views import on_terminal

USER, SYSCALL, FAULT, OTHER = 1, 2, 3, 4
POINTS = 0.05
OWED_SAMPLES = 7  # Before the kernel gets a sample against its registers.


def margin_of(profile):
    """To getrusage all ticks are alike. Samples differ in weight on a crowded CPU, or see only some ticks."""
    weights = profile.column("SELECT value FROM all_samples WHERE kind < ?", CLOCK)
    uneven = sum((weight / sum(weights) - 1 / len(weights)) ** 2 for weight in weights) ** 0.5
    skips_ticks = profile.value("SELECT interval_ns > tick_ns FROM runs")
    return POINTS + uneven + skips_ticks * OWED_SAMPLES / len(weights)


def totals(tickprof, path):
    """The kernel's share of the CPU time: the profile's, and that of getrusage."""
    cpu, user, kernel = (
        tickprof.data("report", "hotspots", "--metric", name, path)["selected_seconds"]
        for name in ("cpu", "user", "kernel")
    )
    assert user + kernel == pytest.approx(cpu, abs=2e-6)
    summary = tickprof.data("report", "summary", path)
    return kernel / cpu, summary["system_seconds"] / (summary["user_seconds"] + summary["system_seconds"])


def shares_under(tickprof, path, function):
    arguments = "report", "hotspots", path, "--group-by", "mode", "--filter", f"stack={function}"
    return Counter(dict(tickprof.rows(*arguments, fields="mode self_percent")))


@pytest.mark.heavy
@pytest.mark.parametrize(
    "link, flags, neighbours",
    [([], [], 0), (["-static"], [], 0), ([], ["--interval", "12"], 0), ([], [], 2)],
    ids=["preload", "placed", "several-ticks", "crowded"],
)
def test_each_function_has_its_mode(tickprof, shell, program, link, flags, neighbours):
    modes = program("modes.c", *link)
    for _ in range(neighbours):
        shell.start(*ON_ONE_CPU, "nice", "-n", 3, modes, 60000, "compute")
    works = "compute", "read_zeros", "compute", "read_zeros", "compute", "copy", "touch"
    under = ON_ONE_CPU if neighbours else []

    profile = tickprof.record(modes, 1500 if flags else 1000, *works, flags=flags, under=under).profile

    ours, counted = totals(tickprof, profile.path)
    assert ours == pytest.approx(counted, abs=margin_of(profile))
    shares = {name: shares_under(tickprof, profile.path, name) for name in ("compute", "read_zeros", "touch")}
    assert shares["compute"]["user"] > 60 and shares["compute"]["syscall"] == 0
    assert shares["read_zeros"]["syscall"] > 50
    assert shares["touch"]["fault"] > 20


@pytest.mark.heavy
@pytest.mark.parametrize("work", ["short_calls", "traps", "threads"])
def test_the_total_is_that_of_getrusage(tickprof, program, work):
    """A short call's end often counts as user time, a trap leaves no trace, and threads start unsampled."""
    profile = tickprof.record(program("modes.c"), 1000, work).profile
    ours, counted = totals(tickprof, profile.path)
    assert ours == pytest.approx(counted, abs=margin_of(profile))


@pytest.mark.heavy
def test_the_fine_clocks_signals_are_tickprofs_kernel_time(tickprof, program):
    path = tickprof.record(program("modes.c"), 1200, "compute", flags=["--interval", "0.1"]).profile.path

    ours, counted = totals(tickprof, path)
    assert ours == pytest.approx(counted, abs=POINTS + 2 * math.sqrt(counted / 300))  # Of 300 ticks.
    kernel, cpu = (self_ms(tickprof, "--metric", metric, path) for metric in ("kernel", "cpu"))
    assert kernel.get("compute", 0) < 0.1 * cpu["compute"]


@pytest.mark.heavy
def test_short_processes_count(tickprof):
    loop = "i=0; while [ $i -lt 600 ]; do /bin/true; i=$((i + 1)); done"
    ours, counted = totals(tickprof, tickprof.record("sh", "-c", loop).profile.path)
    assert ours == pytest.approx(counted, abs=POINTS)


def test_a_filter_that_forbids_the_clocks_is_obeyed(tickprof, program):
    path = tickprof.record(program("modes.c"), 400, "confined", "compute", "read_zeros").profile.path

    assert shares_under(tickprof, path, "compute")["user"] > 90
    assert shares_under(tickprof, path, "read_zeros")["syscall"] > 60


def with_modes(path, system_seconds=None, calls_ms=200):
    """800 ms of ticks by default, half of them in the kernel; 160 ms of start-up, and 40 ms of teardown."""
    builder = Builder(path)
    for ms, mode, *names in [
        (300, USER, "main", "parse"),
        (calls_ms, SYSCALL, "main", "load", "read"),
        (100, USER, "main", "fill"),
        (160, FAULT, "main", "fill"),
        (40, OTHER, "main", "fill"),
    ]:
        builder.spend(ms, *names)
        builder.database.execute("UPDATE all_samples SET mode = ? WHERE mode IS NULL", (mode,))
    builder.spend(160, "[start-up]", kind=CLOCK)
    builder.spend(40, "[teardown]", kind=CLOCK)
    if system_seconds is not None:
        builder.add("figures", 1, "user_seconds", 1 - system_seconds, 0)
        builder.add("figures", 1, "system_seconds", system_seconds, 0)
    return builder


@pytest.fixture
def path(workdir):
    return with_modes(workdir / "a.db").save()


def self_ms(tickprof, *arguments):
    rows = tickprof.rows("report", "hotspots", *arguments, fields="function self_seconds")
    return {name: round(seconds * 1000) for name, seconds in rows if seconds}


def test_the_metrics(tickprof, path):
    def of(metric):
        return self_ms(tickprof, "--metric", metric, path)

    assert of("user") == {"parse": 300, "fill": 100, "[start-up]": 80}
    assert of("kernel") == of(" KERNEL ") == {"read": 200, "fill": 200, "[start-up]": 80, "[teardown]": 40}
    assert (of("syscall"), of("fault")) == ({"read": 200}, {"fill": 160})
    refusal = tickprof.run("report", "--metric", "kernal", path, status=125).stderr
    assert "cpu, user, kernel, syscall or fault; did you mean 'kernel'?" in refusal


@pytest.mark.parametrize(
    "system_seconds, start_up_ms, teardown_ms",
    [(0.525, 80, 40), (0.57, 120, 40), (0.9, 160, 40), (0.45, 20, 40), (0.41, 0, 30), (0.1, 0, 0)],
)
def test_labels_make_up_the_kernels_count(tickprof, workdir, system_seconds, start_up_ms, teardown_ms):
    found = self_ms(tickprof, "--metric", "kernel", with_modes(workdir / "a.db", system_seconds).save())

    assert (found.pop("[start-up]", 0), found.pop("[teardown]", 0)) == (start_up_ms, teardown_ms)
    assert found == {"read": 200, "fill": 200}


def test_counts_of_other_time_are_not_used(tickprof, workdir):
    """They run on through a pause."""
    path = with_modes(workdir / "a.db", 0.9).save("UPDATE figures SET value = value * 2")
    assert self_ms(tickprof, "--metric", "kernel", path)["[start-up]"] == 80


def test_each_run_has_its_own_estimate(tickprof, workdir):
    paths = [with_modes(workdir / f"{seconds}.db", seconds).save() for seconds in (0.57, 0.45)]
    tickprof.run("merge", "-o", "both.db", *paths)
    for files in paths, ["both.db"]:
        assert self_ms(tickprof, "--metric", "kernel", *files)["[start-up]"] == 120 + 20


def test_the_column_and_the_summary(tickprof, shell, path):
    rows = {row["function"]: row for row in tickprof.data("report", "hotspots", path)["rows"]}
    assert list(rows["fill"].items())[-3:] == [
        ("kernel_seconds", 0.2),
        ("syscall_seconds", 0),
        ("fault_seconds", 0.16),
    ]
    assert (rows["main"]["kernel_seconds"], rows["[start-up]"]["kernel_seconds"]) == (0, 0.08)

    text = on_terminal(shell, 80, f"NO_COLOR=1 {tickprof.path} report hotspots a.db")
    assert max(map(len, text.splitlines())) <= 80
    assert ["Self", "%", "Kernel", "Total", "Module", "Function"] in map(str.split, text.splitlines())
    assert "For 20.0% of this time, user or kernel is an estimate" in text
    line = "Kernel:     about 52.0% (20.0% system calls, 16.0% page faults, 16.0% other)"
    assert line in tickprof.run("report", path).stdout


def test_the_key(tickprof, path):
    rows = tickprof.rows("report", "hotspots", "--group-by", "mode", path, fields="mode self_seconds")
    assert dict(rows) == {"user": 0.48, "syscall": 0.2, "fault": 0.16, "other-kernel": 0.16}
    kernel = self_ms(tickprof, "--metric", "kernel", path)
    assert self_ms(tickprof, "--filter", "mode=Kernel", path) == kernel
    assert self_ms(tickprof, "--filter", "mode!=user", path) == kernel
    refusal = tickprof.run("report", "--filter=mode=syscal", path, status=125).stderr
    assert "did you mean 'syscall'?" in refusal


def test_a_selection_is_set_against_the_metric(tickprof, path):
    arguments = "--metric", "kernel", "--time", ":0.403", path
    assert self_ms(tickprof, *arguments) == {"read": 100}
    assert "100.0 ms, which is 19.2% of all" in tickprof.run("report", "hotspots", *arguments).stdout
    assert self_ms(tickprof, "--metric", "kernel", "--filter", "stack=load", path) == {"read": 200}


@pytest.mark.parametrize("metric, seconds", [("user", 0.48), ("kernel", 0.52)])
def test_every_view_and_export(tickprof, path, metric, seconds):
    views = "summary snapshot top-down bottom-up threads modules concurrency".split()
    for view in [*map(str.split, views), ["callers", "fill"]]:
        assert tickprof.data("report", *view, "--metric", metric, path)["selected_seconds"] == seconds, view
    processes = tickprof.rows("report", "processes", "--metric", metric, path, fields=f"{metric}_seconds")
    assert processes == [(seconds,)]

    def export(name):
        return tickprof.run("export", "--format", name, "--metric", metric, path).stdout

    assert sum(int(line.split()[-1]) for line in export("folded").splitlines()) == seconds * 1e6
    assert sum(json.loads(export("speedscope"))["profiles"][0]["weights"]) == seconds * 1e9
    for name in "trace", "callgrind":
        assert ("parse" in export(name)) == (metric == "user")


def test_diff(tickprof, workdir, path):
    slower = with_modes(workdir / "b.db", calls_ms=800).save()
    tickprof.run("diff", "--metric", "user", "--fail-above", 50, path, slower)
    result = tickprof.run("diff", "--metric", "kernel", "--fail-above", 50, path, slower, status=1)
    assert "read" in result.stdout


@pytest.mark.heavy
def test_the_page(show, path):
    page = show("--metric", "kernel", path)
    assert page.text("#selection") == "520.0 ms of kernel time in the whole run"
    assert {row[-2]: row[0] for row in page.rows("#functions")}["read"] == "200.0 ms"


@pytest.mark.parametrize("option", ["--metric=user", "--group-by=mode", "--filter=mode=user"])
def test_a_profile_without_modes_is_refused(tickprof, workdir, path, option):
    old = released("threading.db", workdir)
    for files in [old], [path, old]:
        refusal = tickprof.run("report", "hotspots", option, *files, status=125).stderr
        assert "threading.db does not tell user time from kernel time" in refusal
    assert "Kernel" not in tickprof.run("report", "hotspots", path, old).stdout
