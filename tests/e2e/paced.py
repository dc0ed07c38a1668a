"""Records tests/programs/paced.c, and compares the profile with what the program has measured."""

import json
import math

ESTIMATED_KIND = 4  # Of a row in `samples` that stands for time before a move to the fine clock.


def record_paced(tickprof, program, settings, *build_flags, **options):
    """Returns the profile, and the program's own seconds in each of its parts."""
    result = tickprof.record(program("paced.c", "-pthread", *build_flags), *settings.split(), **options)
    return result.profile, {part: us / 1e6 for part, us in json.loads(result.stdout).items()}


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
