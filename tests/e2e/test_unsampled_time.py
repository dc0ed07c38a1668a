"""Time without samples lies where and when it was spent, and the note gives its cause."""

from dataclasses import dataclass

import pytest

from accuracy import ON_ONE_CPU, YIELDING, about

PRELOAD = ["--sampler", "preload"]


@dataclass
class Step:
    start: float  # In seconds since the start of the run.
    end: float
    cpu: float


def record(tickprof, *command, flags=()):
    """Returns the profile, and the steps as the program has timed them."""
    result = tickprof.record(*YIELDING, *command, flags=flags, under=ON_ONE_CPU)
    began = result.profile.value("SELECT start_unix_ns FROM runs") / 1e9
    lines = [map(float, line.split()[1:]) for line in result.stdout.splitlines()]
    return result.profile, [Step(start - began, end - began, cpu) for start, end, cpu in lines]


def seconds_between(tickprof, profile, start, end=""):
    folded = tickprof.run("export", "--format", "folded", "--time", f"{start}:{end}", profile.path).stdout
    return sum(int(line.split()[-1]) for line in folded.splitlines()) / 1e6


def note(profile):
    return profile.value("SELECT message FROM notes WHERE name IN ('time_unexplained', 'time_unsampled')")


CAUSES = [
    ("blocked", [], "in unsampled: the timer's signal was blocked"),
    ("thread-blocked", [], "in unsampled (thread worker): the timer's signal was blocked"),
    ("ignored", [], "SIGPROF was set to be ignored"),
    ("no-timer", [], "could not get a timer"),
    ("filtered", [], "a seccomp filter"),
    ("hidden-thread", PRELOAD, "threads were started past libc"),
    ("hidden-threads", PRELOAD, "threads were started past libc"),
    ("hidden-children", PRELOAD, "children were started past libc"),
    ("hidden-waits", PRELOAD, "children were started past libc"),
    ("work", ["--exclude", "unsampled"], "in unsampled: it is not sampled, since it matches --exclude"),
]


@pytest.mark.parametrize("step, flags, words", CAUSES, ids=[case[0] for case in CAUSES])
def test_cause_and_time(tickprof, program, step, flags, words):
    unsampled = program("unsampled.c", name="unsampled")

    profile, (work, sleep) = record(tickprof, unsampled, f"{step}300", "sleep600", flags=flags)

    assert words in note(profile)
    assert profile.seconds("[unsampled]") == about(work.cpu, profile, stretches=3)
    assert profile.value("SELECT cpu_ns FROM runs") / 1e9 == pytest.approx(profile.seconds(), rel=0.01)
    assert seconds_between(tickprof, profile, sleep.end - 0.15) < 0.25 * work.cpu


def test_dropped_samples(tickprof, program):
    result = tickprof.record(program("unsampled.c", name="unsampled"), "dropped400", "sleep600")

    profile = result.profile
    assert "samples were dropped" in note(profile)
    end = profile.value("SELECT elapsed_ns FROM runs") / 1e9
    assert seconds_between(tickprof, profile, end - 0.15) < 0.25 * profile.seconds("[unsampled]")


def test_time_after_the_data_limit(tickprof, program):
    command = [program("unsampled.c", name="unsampled"), "varied300", "work100", "sleep600"]

    profile, (_, _, sleep) = record(tickprof, *command, flags=["--data-limit", "0.15"])

    assert "the collection had stopped" in note(profile)
    assert seconds_between(tickprof, profile, sleep.end - 0.15) < 0.25 * profile.seconds("[unsampled]")


@pytest.mark.heavy
def test_a_program_without_samples_works_and_sleeps(tickprof, program):
    command = [program("unsampled.c", "-static", name="unsampled"), "thread400", "sleep2000", "work200"]

    profile, (first, sleep, second) = record(tickprof, *command, flags=PRELOAD)

    middle = (sleep.start + sleep.end) / 2
    assert "since it is statically linked" in note(profile)
    assert seconds_between(tickprof, profile, 0, middle) == about(first.cpu, profile)
    assert seconds_between(tickprof, profile, middle) == about(second.cpu, profile)
    assert seconds_between(tickprof, profile, middle - 0.3, middle + 0.3) == 0
    levels = {row["threads"]: row["elapsed_seconds"] for row in levels_of(tickprof, profile)}
    assert sum(count * seconds for count, seconds in levels.items()) == about(0.6, profile)
    assert levels[0] > 1.9


def levels_of(tickprof, profile):
    rows = tickprof.data("report", "concurrency", profile.path)["rows"]
    return [row for row in rows if not row["function"]]
