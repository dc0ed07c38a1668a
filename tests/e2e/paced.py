"""Records tests/programs/paced.c, and compares the profile with what the program has measured."""

import json
import math
import sqlite3
import time
from contextlib import suppress

from harness import wait_until

ESTIMATED_KIND = 4  # Of a row in `samples` that stands for time before a move to the fine clock.


def record_paced(tickprof, program, settings, *build_flags, **options):
    """Returns the profile, and the program's own seconds in each of its parts."""
    result = tickprof.record(program("paced.c", "-pthread", *build_flags), *settings.split(), **options)
    return result.profile, seconds_in_parts(result)


def record_until_noticed(tickprof, program, settings, under=(), **options):
    """The same, but the loop goes on until it has been moved or marked, which a crowded CPU can delay."""
    number = len(list(tickprof.shell.folder.glob("noticed-*.db")))
    profile, stop = tickprof.profile(f"noticed-{number}.db"), tickprof.shell.folder / f"stop-{number}"
    command = [program("paced.c", "-pthread"), *settings.split(), f"until={stop}"]
    record = [tickprof.path, "record", "-o", profile.path, "--"]
    runner = tickprof.shell.start(*under, *record, *command, **options)

    def is_noticed():
        time.sleep(0.1)
        with suppress(sqlite3.OperationalError):  # The profile is not there yet.
            return moves(profile) or marks(profile)

    wait_until(is_noticed, "the loop to be noticed")
    stop.touch()
    return profile, seconds_in_parts(runner.wait())


def seconds_in_parts(result):
    return {part: us / 1e6 for part, us in json.loads(result.stdout).items()}


def minor_percent(profile):
    minor, major = (profile.seconds(part) + profile.seconds("inlined_" + part) for part in ("minor", "major"))
    return 100 * minor / (minor + major)


def true_minor_percent(truth):
    return 100 * truth["minor"] / (truth["minor"] + truth["major"])


def margin_percent(profile):
    """Four standard errors of a share after a move, and what the samples themselves shift."""
    query = "SELECT count(*) FROM samples WHERE time_ns > (SELECT max(time_ns) FROM samples WHERE kind = ?)"
    return 4 * 50 / math.sqrt(min(profile.value(query, ESTIMATED_KIND), 2000)) + 2


def moves(profile):
    """The second of the run at which each moved thread was moved."""
    query = "SELECT max(time_ns) / 1e9 FROM samples WHERE kind = ? GROUP BY thread_id"
    return profile.column(query, ESTIMATED_KIND)


def marks(profile):
    """The second of the run since which each marked thread has been in step."""
    return profile.column("SELECT in_step_ns / 1e9 FROM threads WHERE in_step_ns")
