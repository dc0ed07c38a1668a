"""`record --system` on all of a machine, which is the qemu guest of scripts/testbed.

One boot makes all the profiles. An emulated CPU can stand still while its clock runs on, so times are set
against perf's of the same run.
"""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import bed
from harness import Shell, Tickprof

pytestmark = pytest.mark.soak

GUEST_SECONDS = 1500


@pytest.fixture(scope="module")
def guest_folder(pytestconfig, installation, program):
    folder = Path(tempfile.mkdtemp(prefix="guest-", dir=pytestconfig.shared_folder))
    shutil.copy(program("mix.c"), folder / "mix")
    job = Path(__file__).with_name("whole_machine_job.sh")
    with closing(Shell(folder)) as shell:
        bed.fetch("whole-machine", shell)
        bed.start("whole-machine", shell, "bash", job, installation).wait(timeout=GUEST_SECONDS)
    for path in folder, *folder.rglob("*.db"):
        path.chmod(0o755)
    return folder


@pytest.fixture
def results(guest_folder, installation):
    with closing(Shell(guest_folder)) as shell:
        yield Tickprof(installation / "bin/tickprof", shell)


def text_of(results, name):
    return (results.shell.folder / name).read_text()


def names_in(profile):
    return {row["name"] for row in profile.processes()}


def test_shares_agree_with_perf(results):
    profile = results.profile("mix.db")
    lines = [line.split() for line in text_of(results, "perf.txt").splitlines()]
    for name in "heavy", "light":
        seconds = sum(int(words[0]) for words in lines if words[-1] == name) / 1e9
        margin = 0.05 * seconds + 4 * (2 * seconds * profile.interval) ** 0.5
        assert profile.self_seconds(name) == pytest.approx(seconds, abs=margin) and seconds > 0
    assert profile.seconds("main", "heavy") == pytest.approx(profile.seconds("heavy"), rel=0.02)
    assert "Profiled:   the whole machine" in text_of(results, "mix.txt")


def test_the_kernel_and_the_runner_are_in_it_and_idle_time_is_not(results):
    profile = results.profile("mix.db")
    assert "tickprof" in names_in(profile) and "[rcu_sched]" in names_in(profile)
    assert profile.seconds("read_zeroes", "vfs_read") > 0 and profile.seconds("ret_from_fork", "kthread") > 0
    assert any(name.endswith(" [9pnet]") for name in profile.functions)
    assert profile.seconds("do_idle") == 0


def test_an_older_process_is_named_and_a_sleeping_one_left_out(results):
    profile = results.profile("older.db")
    assert "older" in names_in(profile) and profile.seconds("main", "heavy") > 0
    assert profile.column("SELECT name FROM programs WHERE name = 'sleep'") == []


def test_events_and_vtunes_option(results):
    query = "report", "hotspots", "--metric", "page-faults", "faults.db"
    assert dict(results.rows(*query, fields="function self_count"))["touch_pages"] >= 0.9 * 5 * 1024
    assert "Profiled:   the whole machine" in text_of(results, "vtune.txt")


def test_a_cgroup_of_v1(results):
    profile = results.profile("box.db")
    assert names_in(profile) == {"sh", "older"} and profile.seconds("main", "heavy") > 0


def test_what_the_machine_withholds_is_explained(results):
    assert "perf_event_paranoid is 3" in text_of(results, "refused.txt")
    assert text_of(results, "refused.txt").endswith("\n125\n")
    assert "kptr_restrict" in text_of(results, "hidden.txt")
    assert results.profile("hidden.db").seconds("read_zeroes", "[kernel code] [kernel]") > 0
