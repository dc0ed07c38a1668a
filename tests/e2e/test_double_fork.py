"""The middle of a double fork may have ended before its child has begun."""

DOUBLE_FORKS = "for _ in $(seq 200); do (: &); done"


def test_the_runner_survives_it(tickprof):
    profile = tickprof.record("sh", "-c", DOUBLE_FORKS).profile

    assert len(profile.processes()) > 200
