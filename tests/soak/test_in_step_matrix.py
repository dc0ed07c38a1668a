"""Periodic work at every rate and offset, and ordinary programs. Needs a free core; -s prints figures."""

import pytest

from paced import marks, minor_percent, moves, record_paced, true_minor_percent

pytestmark = pytest.mark.soak

RATES = [50, 60, 125, 250, 1000]
OFFSETS = [0, 1300, 3850]  # The last puts a tick early in the work.
KINDS = ["duty=100", "duty=90", "duty=30 wait=timerfd", "duty=5"]


def check_shares(tickprof, program, settings, *build_flags, threads=1):
    profile, truth = record_paced(tickprof, program, settings, *build_flags)
    found, true = minor_percent(profile), true_minor_percent(truth)
    print(f"\n{settings} {' '.join(build_flags)}: {found:.1f}% for {true:.1f}%, moved at {moves(profile)}")
    assert len(moves(profile)) == threads
    assert found == pytest.approx(true, abs=3)
    return profile, truth


@pytest.mark.parametrize("offset", OFFSETS)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("hz", RATES)
def test_shares(tickprof, program, hz, kind, offset):
    check_shares(tickprof, program, f"hz={hz} {kind} offset={offset}")


@pytest.mark.parametrize(
    "settings, build_flags",
    [
        ("hz=250 offset=500 inline=1", []),
        ("hz=250 offset=500", ["-DCYCLES"]),
        ("hz=250 offset=500 inline=1", ["-DCYCLES"]),
        ("hz=250 offset=500", ["-static"]),
        ("hz=125 offset=500 duty=20", ["-static"]),
        ("hz=250 offset=500 minor=4", []),
        ("hz=1000 offset=100 minor=50", []),
        ("hz=1000 duty=5 minor=30", []),
        ("hz=1000 duty=10 minor=30", ["-static"]),
        ("hz=50 duty=30 wait=relative", []),
        ("hz=250 duty=30 wait=relative", []),
        ("hz=700 duty=30 wait=relative", []),
        ("hz=250 duty=10 wait=relative", []),
        ("hz=30 duty=20 wait=relative", []),
        ("hz=144 duty=20", []),
        ("hz=344.53 duty=20 wait=timerfd", []),
        ("hz=187.5 duty=40 minor=50", []),
    ],
)
def test_other_forms(tickprof, program, settings, build_flags):
    check_shares(tickprof, program, settings, *build_flags)


def test_many_threads(tickprof, program):
    check_shares(tickprof, program, "hz=50 duty=5 threads=8", threads=8)


@pytest.mark.parametrize("settings", ["hz=250 offset=500", "hz=125 duty=20 offset=500"])
def test_a_start_up_keeps_its_samples(tickprof, program, settings):
    profile, truth = check_shares(tickprof, program, f"{settings} startup=4000")
    assert profile.seconds("startup") == pytest.approx(truth["startup"], rel=0.1)


@pytest.mark.parametrize("kind", ["duty=100", "duty=20"])
@pytest.mark.parametrize("hz", RATES)
def test_marks_without_perf(tickprof, program, hz, kind):
    profile, _ = record_paced(tickprof, program, f"hz={hz} {kind} offset=500", under=[program("confine.c")])
    assert len(marks(profile)) == 1


@pytest.mark.parametrize("settings", ["hz=250 duty=10 wait=relative", "hz=60 duty=10 wait=relative"])
def test_a_sleeper_that_ticks_skew_is_marked_without_perf(tickprof, program, settings):
    profile, _ = record_paced(tickprof, program, settings, under=[program("confine.c")])
    assert len(marks(profile)) == 1


POOL = """
import json, time
from concurrent.futures import ThreadPoolExecutor
def job(count):
    return len(json.dumps(sorted(str(number) for number in range(count))))
with ThreadPoolExecutor(4) as pool:
    for turn in range(600):
        list(pool.map(job, range(turn % 7 * 300, 4000, 500)))
        time.sleep(0.002)
"""
SQL = """CREATE TABLE t AS WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c LIMIT 2000000)
         SELECT x, hex(randomblob(8)) h FROM c; CREATE INDEX i ON t(h)"""
ORDINARY = {
    "xz": ["sh", "-c", "xz -c /usr/bin/python3 >/dev/null"],
    "pipeline": ["sh", "-c", "seq 20000000 | gzip -1 | gzip -d | wc"],
    "sqlite3": ["sqlite3", ":memory:", SQL],
    "compiler": ["sh", "-c", "echo '#include <regex>\nstd::regex r(\"a\");' | g++ -O2 -xc++ -c -o r.o -"],
    "thread pool": ["python3", "-c", POOL],
}


@pytest.mark.parametrize("is_refused", [False, True])
@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_programs_stay_on_the_tick(tickprof, program, name, is_refused):
    profile = tickprof.record(*ORDINARY[name], under=[program("confine.c")] if is_refused else []).profile
    assert not moves(profile) and not marks(profile)


@pytest.mark.parametrize("settings", ["hz=47", "hz=271"])
def test_busy_loops_that_drift_stay_on_the_tick(tickprof, program, settings):
    profile, _ = record_paced(tickprof, program, settings)
    assert not moves(profile) and not marks(profile)
