"""tickprof diff, on real runs and on profiles that are known exactly."""

import random
from collections import Counter

import pytest
from builder import Builder


def made(path, script="", module=1, **milliseconds):
    builder = Builder(path)
    for name, ms in milliseconds.items():
        builder.spend(ms, "main", name, module=module)
    return builder.save(script)


def verdicts(tickprof, *arguments):
    return {
        name: verdict
        for name, verdict in tickprof.rows("diff", *arguments, fields="function verdict")
        if verdict
    }


@pytest.mark.heavy
def test_real_runs_differ_only_where_a_slowdown_was_planted(tickprof, program):
    first, second = (tickprof.record(program("phases.c"), 300, 2500, 200).profile.path for _ in range(2))
    rebuilt = program("phases.c", "-O1", name="phases-new")
    slower = tickprof.record(rebuilt, 300, 3000, 200).profile.path

    assert verdicts(tickprof, first, second) == {}
    assert "none beyond noise" in tickprof.run("diff", "--fail-above", 0, first, second).stdout
    assert verdicts(tickprof, first, slower) == {"solve": "slower"}
    assert "over 10%: solve" in tickprof.run("diff", "--fail-above", "10%", first, slower, status=1).stderr
    tickprof.run("diff", "--fail-above", 30, first, slower)
    tickprof.run("diff", "--fail-above", 10, slower, first)


def test_a_function_is_no_worse_because_another_got_faster(tickprof, workdir):
    before = made(workdir / "a.db", steady=1000, tuned=3000)
    after = made(workdir / "b.db", steady=1000, tuned=200)
    rows = tickprof.rows("diff", before, after, fields="function change_seconds verdict total_after_seconds")
    assert rows == [("tuned", -2.8, "faster", 0.2), ("steady", 0, "", 1), ("main", 0, "", 1.2)]


def test_chance_alone_is_rarely_flagged(tickprof, workdir):
    """Each profile draws 5,000 samples from the same 200 functions."""
    names = [f"f{number}" for number in range(200)]
    weights = [1 / (rank + 5) for rank in range(200)]
    draw = random.Random(1).choices
    paths = [
        made(
            workdir / f"{run}.db",
            **{name: 4 * count for name, count in Counter(draw(names, weights, k=5000)).items()},
        )
        for run in range(21)
    ]
    assert sum(bool(verdicts(tickprof, *pair)) for pair in zip(paths, paths[1:])) <= 2


def test_functions_are_matched_across_rebuilds(tickprof, workdir):
    before = made(workdir / "a.db", **{"work.isra.0": 1000, "f(int)": 1000, "func@0x10": 1000, "gone": 400})
    renamed = "UPDATE modules SET path = '/new/app2', build_id = 'ab' WHERE id = 1"
    after = made(
        workdir / "b.db",
        renamed,
        **{"work": 1000, "f(int) [clone .cold]": 1000, "func@0x20": 1000, "new": 400},
    )
    assert verdicts(tickprof, before, after) == {"gone": "faster", "new": "slower"}


def test_equal_names_in_different_modules_stay_apart(tickprof, workdir):
    for name, in_app, in_library in ("a.db", 2000, 1000), ("b.db", 1000, 2000):
        builder = Builder(workdir / name)
        builder.spend(in_app, "hash")
        builder.spend(in_library, "hash", module=2)
        builder.save()
    for options in [], ["--group-by", "module"]:
        rows = tickprof.rows("diff", "a.db", "b.db", *options, fields="module verdict")
        assert sorted(rows) == [("app", "faster"), ("libz.so", "slower")]
    assert tickprof.rows(
        "diff", "a.db", "b.db", "--group-by", "command", fields="command change_seconds"
    ) == [("sh", 0)]


def test_what_fails_a_build(tickprof, workdir):
    many = {f"f{number}": 200 for number in range(100)}
    before = made(workdir / "a.db", **many)
    spread = made(workdir / "b.db", **{name: 240 for name in many})
    assert verdicts(tickprof, before, spread) == {}
    assert "the whole" in tickprof.run("diff", "--fail-above", 10, before, spread, status=1).stderr

    trifle = made(workdir / "c.db", new=160, **many)
    assert verdicts(tickprof, before, trifle) == {"new": "slower"}
    tickprof.run("diff", "--fail-above", 10, before, trifle)
    tickprof.run("diff", "--fail-above", 10, "--filter", "function=new", before, trifle, status=1)
    tickprof.run("diff", "--fail-above", 10, "--filter", "function=typo", before, trifle, status=125)
