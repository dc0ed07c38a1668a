"""Real programs, profiled by a plain user who may not trace, read other processes, or use perf events."""

import lzma
import random
import shutil

import pytest

from accuracy import whole_share
from harness import REPOSITORY
from profiles import CLOCK_KIND, CLOCK_LABELS, INCOMPLETE

pytestmark = pytest.mark.heavy


@pytest.fixture
def record_confined(tickprof, program, workdir):
    """Records a command, and checks the profile against the kernel's CPU time."""

    def record(*command):
        timed = [program("cpu_time.c"), "kernel-seconds", *command]
        result = tickprof.record(*timed, under=[program("confine.c")], timeout=300)
        profile = result.profile
        kernel = pytest.approx(float((workdir / "kernel-seconds").read_text()), rel=0.03)

        assert profile.seconds() == kernel
        assert profile.value("SELECT cpu_ns FROM runs") / 1e9 == kernel
        by_clock = profile.value("SELECT total(weight_ns) FROM samples WHERE kind = ?", CLOCK_KIND) / 1e9
        assert sum(map(profile.seconds, CLOCK_LABELS)) == pytest.approx(by_clock, abs=0.001)
        assert whole_share(profile) >= 0.99
        return result

    return record


def roots(profile):
    return {stack[0] for stack in profile.stacks} - {INCOMPLETE, *CLOCK_LABELS}


def test_xz_with_two_threads(record_confined, workdir):
    numbers = random.Random(1)
    text = b" ".join(b"%d" % numbers.randrange(100_000) for _ in range(700_000))
    (workdir / "data").write_bytes(text)

    result = record_confined("xz", "-T2", "--block-size=1MiB", "--stdout", "data")

    profile = result.profile
    assert lzma.decompress(result.stdout_bytes) == text
    assert profile.sampled_seconds() > 0.95 * profile.seconds()
    busy_threads = "SELECT thread_id FROM samples GROUP BY thread_id HAVING sum(weight_ns) > ?"
    assert len(profile.rows(busy_threads, 0.2e9 * profile.seconds())) == 2
    # Two programs' entry points, the loader's, and clone: a stack cut anywhere else would add a root.
    assert len(roots(profile)) <= 4, roots(profile)


def test_sqlite3(record_confined):
    script = """CREATE TABLE t AS SELECT hex(randomblob(8)) AS k FROM generate_series(1, 1000000);
                CREATE INDEX i ON t(k); SELECT count(k) FROM t"""

    result = record_confined("sqlite3", ":memory:", script)

    profile = result.profile
    assert result.stdout == "1000000\n"
    assert profile.seconds("__libc_start_main", "sqlite3_step") > 0.9 * profile.seconds()


@pytest.mark.slow
def test_parallel_make_of_this_project(record_confined, workdir):
    ignored = shutil.ignore_patterns(".git", "build", "node_modules", "__pycache__", "*.db*")
    shutil.copytree(REPOSITORY, workdir, ignore=ignored, copy_function=shutil.copyfile, dirs_exist_ok=True)
    for folder in workdir.glob("**"):
        folder.chmod(0o755)

    profile = record_confined("make", "-j2").profile

    assert (workdir / "build/bin/tickprof").exists()
    objects = sum(not path.name.endswith(".hooks.o") for path in workdir.glob("build/**/*.o"))  # objcopy's.
    assemblers = [process for process in profile.processes() if process["name"].split("-")[-1] == "as"]
    assert len(assemblers) == objects
    assert {(process["state"], process["status"]) for process in assemblers} == {("exited", 0)}
    assert profile.seconds("[start-up]") > 0 and profile.seconds("[teardown]") > 0
    assert profile.sampled_seconds() > 0.7 * profile.seconds()
