"""`record --cgroup`, as root, on cgroups that hold only the test's own processes.

The whole machine is profiled only in a guest: see tests/soak/test_whole_machine.py.
"""

import json
import math
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from accuracy import whole_share
from cgroups import new_cgroup, perf_hierarchy
from harness import IS_ROOT, NO_LEAK_CHECK, Shell, Tickprof, wait_until
from profiles import INCOMPLETE

pytestmark = pytest.mark.skipif(not IS_ROOT, reason="it takes root to make a cgroup and to sample it")


class RootShell(Shell):
    def start(self, *command, as_root=True, **options):
        return super().start(*command, as_root=as_root, **options)


@pytest.fixture
def root(installation, workdir):
    """The fixture `tickprof`, as root."""
    shell = RootShell(workdir)
    yield Tickprof(installation / "bin/tickprof", shell)
    shell.close()


@pytest.fixture
def cgroup():
    with new_cgroup() as made:
        yield made


def record_in(root, cgroup, *command, flags=(), **options):
    flags = ["--system", "--cgroup", cgroup.folder, "--interval", 1, *flags]
    return root.record(*cgroup.entering(*command), flags=flags, **options)


def start_recording(root, cgroup, *flags):
    """Without a command. It has begun once it answers an order."""
    runner = root.start("record", "-o", "live.db", "--cgroup", cgroup.path, *flags)
    wait_until(lambda: root.run("control", "status", "live.db", status=None).status == 0, "the recording")
    return runner, root.profile("live.db")


class Service:
    """tests/programs/service.c, which has started and waits."""

    def __init__(self, shell, path, depth, ms):
        reading, self._input = os.pipe()
        redirect = ["bash", "-c", f'exec "$@" <&{reading}', "bash"]
        self.process = shell.start(*redirect, path, depth, ms, pass_fds=[reading])
        os.close(reading)
        self.pid = self.process.pid
        self._wait_for(b"ready")

    def _wait_for(self, word):
        wait_until(lambda: word in self.process.output()[0], word)

    def work(self):
        os.write(self._input, b"x")
        self._wait_for(b"done")

    def end(self):
        os.close(self._input)
        self.process.wait()


def stolen_seconds():
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


@pytest.fixture
def about():
    """Matches the sampled time of work that took `seconds`.

    On a shared core each turn begins and ends anywhere between two samples, so at worst they fall at random.
    perf's clock and the scheduler's differ by what a host takes away from this machine.
    """
    stolen_before = stolen_seconds()

    def match(seconds, profile, is_total=False):
        chance = 0 if is_total else 4 * math.sqrt(seconds * profile.interval)
        return pytest.approx(seconds, abs=0.05 * seconds + chance + stolen_seconds() - stolen_before)

    return match


def notes_of(profile):
    return dict(profile.rows("SELECT name, count FROM notes"))


def has_function(profile, name):
    return profile.value("SELECT count(*) FROM functions WHERE name = ?", name)


def seconds_by_thread(profile):
    query = "SELECT name, total(weight_ns) / 1e9 FROM samples JOIN threads ON threads.id = thread_id"
    return dict(profile.rows(query + " GROUP BY name"))


def perf_seconds(shell, name):
    """Of the samples in perf.data that have this function as their leaf, or of all."""
    lines = shell.run("perf", "script", "-F", "period,ip,sym").stdout.splitlines()
    return sum(int(line.split()[0]) for line in lines if name in (None, line.split()[-1])) / 1e9


@pytest.mark.heavy
def test_a_known_mix_agrees_with_its_clocks_with_cpu_stat_and_with_perf(root, cgroup, about, program):
    perf = ["perf", "record", "-qaBN", "--no-bpf-event", "--synth=no", "-e", "cpu-clock", "-c", 1_370_000]
    result = record_in(root, cgroup, program("mix.c"), 1000, under=[*perf, "-G", cgroup.path[1:], "--"])
    profile, truth = result.profile, json.loads(result.stdout)

    for name, seconds in truth.items():
        assert profile.seconds("main", name) == about(seconds, profile), name
    summary = root.data("report", profile.path)
    assert summary["cpu_seconds"] == pytest.approx(profile.seconds(), abs=0.001)
    assert summary["cpu_seconds"] == about(cgroup.cpu_seconds(), profile, is_total=True)
    counted_seconds = summary["user_seconds"] + summary["system_seconds"]
    assert counted_seconds == pytest.approx(cgroup.cpu_seconds(), abs=0.01)
    assert summary["cpu_seconds"] == about(perf_seconds(root.shell, None), profile, is_total=True)
    for name in "heavy", "light":
        assert profile.self_seconds(name) == about(perf_seconds(root.shell, name), profile)
    assert whole_share(profile) > 0.99 and not summary["cpu_is_lower_bound"]

    def seconds_of(metric, function):
        selection = ["--metric", metric, "--filter", f"stack={function}"]
        return root.data("report", *selection, profile.path)["selected_seconds"]

    assert seconds_of("syscall", "read_zeroes") > 0.9 * profile.seconds("read_zeroes")
    assert seconds_of("fault", "touch_pages") >= 0.9 * profile.seconds("touch_pages", "handle_mm_fault") > 0
    assert seconds_of("user", "heavy") > 0.8 * profile.seconds("heavy")
    assert profile.seconds("read_zeroes", "vfs_read") > 0.8 * profile.seconds("read_zeroes")
    modules = "SELECT path FROM functions JOIN modules ON modules.id = module_id WHERE name = 'vfs_read'"
    assert profile.column(modules) == ["[kernel]"]
    assert f"Profiled:   cgroup {cgroup.path}\n" in result.stderr and "Programs:   mix " in result.stderr
    assert "Serial" not in result.stderr and "Mostly waiting" not in result.stderr


@pytest.mark.heavy
def test_processes_that_were_there_or_come_later_and_no_others(root, cgroup, about, program, workdir):
    shutil.copy(program("service.c"), workdir / "a-deleted-old-service")
    shutil.copy(program("service.c"), workdir / "outsider")
    older = Service(root.shell, "./a-deleted-old-service", 10, 100)
    newcomer = Service(root.shell, program("service.c"), 200, 100)
    outsider = Service(root.shell, "./outsider", 0, 20)
    (workdir / "a-deleted-old-service").unlink()
    cgroup.child("below").add(older.pid)
    runner, profile = start_recording(root, cgroup, "--interval", 1)
    cgroup.add(newcomer.pid)
    for service in older, outsider, newcomer:
        service.work()
    wait_until(lambda: has_function(profile, "early_worker"), "the deleted file to be read")
    older.end()
    os.kill(runner.pid, signal.SIGINT)
    summary = runner.wait().stderr

    found = {row["pid"]: (row["name"], row["command"], row["end_ns"] is None) for row in profile.processes()}
    assert found == {
        older.pid: ("a-deleted-old-service", "./a-deleted-old-service 10 100", False),
        newcomer.pid: (program("service.c").name, f"{program('service.c')} 200 100", True),
    }
    threads = seconds_by_thread(profile)
    assert threads["early"] == about(0.2, profile) and threads["late"] == about(0.2, profile)
    assert profile.seconds("late_worker", "serve") == about(0.2, profile)
    assert profile.seconds("early_worker", "descend", "serve") == about(0.1, profile)
    assert profile.seconds(INCOMPLETE, "descend", "serve") == about(0.1, profile)  # It is 200 KB deep.
    assert "stacks_cut" in notes_of(profile)
    assert "Command:" not in summary and "Still running" not in summary


def test_short_processes_have_their_names_and_the_command_is_left_alone(root, cgroup, program):
    script = f"env; for i in $(seq 60); do {program('burn.c')} 2 >/dev/null; done; exit 7"
    result = record_in(root, cgroup, "sh", "-c", script, status=7)
    profile = result.profile

    assert result.stdout == root.shell.run(*cgroup.entering("sh", "-c", "env")).stdout
    main, *others = profile.processes()
    burners = [row for row in others if row["name"] == program("burn.c").name]
    assert len(burners) == 60 and {row["parent_id"] for row in burners} == {main["id"]}
    assert profile.seconds("main", "outer", "middle", "inner") >= 0.09
    total_seconds = profile.value("SELECT total(cpu_ns) / 1e9 FROM processes")
    assert total_seconds == pytest.approx(profile.seconds(), abs=0.001) and main["status"] == 7
    assert not notes_of(profile).keys() & {"ends_unseen", "events_without_process", "damaged"}


def test_a_container_has_its_own_files_and_perf_map(root, cgroup, about, program, workdir):
    shutil.copy(program("burn.c"), workdir / "app")
    (workdir / "spare").mkdir()
    shutil.copy(program("jit.c"), workdir / "spare/app")
    mounts = "mount --bind spare/app app && mount -t tmpfs tmpfs spare && mount --bind spare /tmp"
    # It stays until its files have been read, as a server would.
    job = "./app replace & until grep -qs second /tmp/perf-$!.map; do sleep 0.02; done; kill -STOP $!"
    runner, profile = start_recording(root, cgroup, "--interval", 1)
    unshare = ["unshare", "--mount", "--pid", "--fork"]
    container = root.shell.start(*cgroup.entering(*unshare, "sh", "-c", f"{mounts}; {job}; >idle; sleep 60"))
    wait_until(lambda: has_function(profile, "first") and (workdir / "idle").exists(), "the perf map")
    root.run("control", "stop", profile.path)
    runner.wait()

    assert int(container.output()[0]) < 10
    assert profile.seconds("main", "run_code", "first") == about(0.2, profile)


@pytest.mark.heavy
def test_work_in_step_with_the_tick_gets_its_share(root, cgroup, program):
    result = record_in(root, cgroup, program("paced.c"), "hz=1000", "ms=1000", "minor=25")
    truth, profile = json.loads(result.stdout), result.profile
    share = profile.seconds("minor") / (profile.seconds("minor") + profile.seconds("major"))
    count = profile.seconds() / profile.interval
    expected = truth["minor"] / (truth["minor"] + truth["major"])
    assert share == pytest.approx(expected, abs=0.02 + 4 * math.sqrt(0.25 * 0.75 / count))


def test_a_pause_is_left_out_and_a_killed_run_keeps_its_data(root, cgroup, about, program):
    runner, profile = start_recording(root, cgroup, "--start-paused", "--interval", 1)
    root.shell.run(*cgroup.entering(program("mix.c"), 50))
    root.run("control", "resume", profile.path)
    root.shell.run(*cgroup.entering(program("burn.c"), 100))
    ended_ns = time.time_ns()
    wait_until(lambda: profile.value("SELECT start_unix_ns + elapsed_ns FROM runs") > ended_ns, "a commit")
    os.kill(runner.pid, signal.SIGKILL)
    runner.wait(-signal.SIGKILL)

    assert profile.seconds("inner") == about(0.1, profile) and profile.seconds("heavy") == 0
    assert "the run was cut short" in profile.report("summary")


def test_lost_samples_keep_their_time(root, cgroup, about, program):
    runner, profile = start_recording(root, cgroup, "--interval", 0.1)
    os.kill(runner.pid, signal.SIGSTOP)
    root.shell.run(*cgroup.entering("taskset", "-c", min(os.sched_getaffinity(0)), program("burn.c"), 350))
    os.kill(runner.pid, signal.SIGCONT)
    root.run("control", "stop", profile.path)
    runner.wait()

    assert profile.interval == 0.0001
    assert profile.seconds() == about(cgroup.cpu_seconds(), profile)
    lost_seconds = notes_of(profile)["samples_dropped"] * profile.interval
    assert profile.seconds("[unsampled]") == pytest.approx(lost_seconds, rel=0.02)
    assert profile.seconds("inner") > 0.1


def test_events_are_sampled_in_the_cgroup(root, cgroup, program):
    profile = record_in(root, cgroup, program("mix.c"), 50, flags=["--event", "page-faults"]).profile
    query = "report", "hotspots", "--metric", "page-faults", profile.path
    assert dict(root.rows(*query, fields="function self_count"))["touch_pages"] >= 0.9 * 5 * 1024


def test_python_gets_a_note_and_every_command_reads_the_profile(root, cgroup):
    result = record_in(root, cgroup, "python3", "-Sc", "import os\nfor _ in range(10**5): os.stat('/')")
    path = result.profile.path
    assert "python_names_missing" in notes_of(result.profile)

    for view in "hotspots", "top-down", "bottom-up", "modules":
        assert "[kernel]" in root.run("report", view, "--format", "csv", path).stdout
    for view in "processes", "threads":
        assert "python3" in root.run("report", view, path).stdout
    for form in "folded", "speedscope", "callgrind", "trace", "html":
        assert "do_syscall_64" in root.run("export", "--format", form, "-o", "/dev/stdout", path).stdout
    assert "do_syscall_64" in root.run("report", "callers", "do_syscall_64", path).stdout
    shutil.copy(path, path.with_name("copy.db"))
    root.run("symbolize", "copy.db")
    assert root.profile("copy.db").stacks == result.profile.stacks
    root.run("diff", path, "copy.db")
    again = record_in(root, cgroup, "cat", "/dev/null").profile
    root.run("merge", "-o", "both.db", path, again.path)
    both = root.profile("both.db")
    assert both.seconds() == pytest.approx(result.profile.seconds() + again.seconds(), abs=0.001)
    assert both.value("SELECT count(*) FROM functions WHERE name = 'do_syscall_64'") == 1


def test_a_duration_ends_it_and_every_spelling_finds_the_cgroup(root, cgroup):
    path = cgroup.path
    folders = [cgroup.folder, f"{cgroup.folder}/", f"{cgroup.child('below').folder}/.."]
    for name in *folders, path, path[1:], f" 0::{path}\n":
        root.run("record", "-qo", "idle.db", "--force", "--cgroup", name, "--duration", 0.02)
        assert root.profile("idle.db").value("SELECT source FROM runs") == f"cgroup {path}"
    assert root.profile("idle.db").processes() == []
    assert f"tickprof record --cgroup {path} --interval" in root.profile("idle.db").report("summary")


def test_a_cgroup_that_is_made_anew_gets_a_note(root, cgroup):
    service = cgroup.child("service").folder
    result = root.record("sh", "-c", 'rmdir "$0" && mkdir "$0"', service, flags=["--cgroup", service])
    assert "cgroup_removed" in notes_of(result.profile)
    assert [row["name"] for row in result.profile.processes()] == ["sh"]


def test_what_cannot_work_is_refused_before_the_command(root, cgroup, program, workdir):
    def refusal(*flags, under=(), **options):
        arguments = ["record", "--cgroup", *flags, "--", "touch", "ran"]
        return root.shell.run(*under, root.path, *arguments, status=125, **options).stderr

    assert f"no such cgroup. Give a folder in {perf_hierarchy()}" in refusal(f"{cgroup.path}/missing")
    assert "not a cgroup's folder" in refusal(workdir)
    assert "not a cgroup's folder" in refusal(cgroup.folder / "cgroup.procs")
    assert "empty" in refusal("")
    assert "one cgroup" in refusal(cgroup.path, "--cgroup", f"{cgroup.path}/other")
    target = f"--target-pid {root.shell.start('sleep', 60).pid}"
    for flags in "--collect threading", "--sampler ptrace", target, "--exclude x", "--no-follow-child":
        assert flags.split()[0] in refusal(cgroup.path, *flags.split())
    confined = refusal(cgroup.path, under=[program("confine.c")], env=NO_LEAK_CHECK, as_root=False)
    assert "seccomp" in confined and "`tickprof record -- COMMAND`" in confined
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 0:
        assert "perf_event_paranoid is" in refusal(cgroup.path, as_root=False)
    assert list(workdir.iterdir()) == []
