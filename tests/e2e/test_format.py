"""What the format holds besides CPU time, and how files of two formats become one."""

import re
import sqlite3
from contextlib import closing

import pytest

from builder import MS, Builder, released, typical, with_waits
from file_systems import file_system
from harness import REPOSITORY


def rows(path, query):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(query).fetchall()


def with_heap(path, unit="bytes", kind="level", value=4096):
    builder = typical(path)
    heap = builder.metric("heap", "Live heap", unit, kind)
    builder.sample(heap, value, "main", "parse", at_ms=10)
    builder.sample(heap, -1024 if kind == "level" else 0, "main", "emit", at_ms=20)
    return builder.save()


def test_merge_keeps_every_metric_with_its_run(tickprof, workdir):
    paths = with_waits(workdir / "a.db").save(), with_heap(workdir / "b.db")
    tickprof.run("merge", "-o", "all.db", *paths)

    (query,) = re.findall(r"```sql\n(SELECT metrics[^`]*)```", (REPOSITORY / "docs/format.md").read_text())
    assert rows(workdir / "all.db", query) == [
        ("cpu", "nanoseconds", 100, 990 * MS),
        ("cpu", "nanoseconds", 100, 400 * MS),
        ("heap", "bytes", 100, 3072),
        ("wait", "nanoseconds", 100, 1500 * MS),
    ]
    assert rows(workdir / "all.db", "SELECT run_id, name, title, kind FROM metrics") == [
        (1, "cpu", "CPU", "sum"),
        (1, "wait", "Wait", "sum"),
        (2, "cpu", "CPU", "sum"),
        (2, "heap", "Live heap", "level"),
    ]
    assert rows(workdir / "all.db", "SELECT sum(weight_ns) FROM samples") == [(1390 * MS,)]


@pytest.mark.parametrize(
    "other, message",
    [
        ({"unit": "events"}, "its metric heap has another unit or kind"),
        ({"kind": "sum"}, "its metric heap has another unit or kind"),
        ({"value": (1 << 61) - 1024}, "takes the total of the metric heap out of range"),
    ],
)
def test_metrics_of_one_name_must_fit_together(tickprof, workdir, other, message):
    paths = with_heap(workdir / "a.db"), with_heap(workdir / "b.db", **other)
    tickprof.run("report", paths[1])

    for command in ["report"], ["merge", "-o", "all.db"]:
        (line,) = tickprof.run(*command, *paths, status=125).stderr.splitlines()
        assert "b.db" in line and message in line
    assert not (workdir / "all.db").exists()


def test_ids_need_not_be_dense(tickprof, workdir):
    expected = tickprof.run("export", "-f", "folded", typical(workdir / "a.db").save()).stdout
    sparse = typical(workdir / "b.db").save(
        """UPDATE stacks SET id = id << 40 WHERE id > 3;
        UPDATE stacks SET parent_id = parent_id << 40 WHERE parent_id > 3;
        UPDATE all_samples SET stack_id = stack_id << 40 WHERE stack_id > 3"""
    )
    assert tickprof.run("export", "-f", "folded", sparse).stdout == expected


def test_the_schema_explains_itself(workdir):
    ((sql,),) = rows(Builder(workdir / "a.db").save(), "SELECT sql FROM sqlite_master WHERE name = 'metrics'")
    assert re.search(r"unit TEXT NOT NULL, +-- 'nanoseconds', 'bytes' or 'events'\n", sql)


def test_the_views_give_what_format_1_had_in_tables(tickprof, workdir):
    old = released("threading.db", workdir)
    tickprof.run("merge", "-o", "new.db", old)

    for name in "samples", "waits":
        columns = f"SELECT name FROM pragma_table_info('{name}')"
        assert rows(workdir / "new.db", columns) == rows(old, columns)
        query = f"SELECT {', '.join(column for (column,) in rows(old, columns)[1:])} FROM {name} ORDER BY id"
        assert rows(workdir / "new.db", query) == rows(old, query) != []
    assert rows(workdir / "new.db", "SELECT name, title FROM metrics") == [("cpu", "CPU"), ("wait", "Wait")]


def test_symbolize_migrates_format_1(tickprof, workdir):
    path = released("stripped.db", workdir)
    path.chmod(0o666)
    (workdir / "binaries").mkdir()
    released("binaries/demo", workdir)
    tickprof.run("symbolize", path, "--search-dir", "binaries")

    assert rows(path, "PRAGMA user_version") == [(2,)]
    assert rows(path, "SELECT architecture, source FROM runs") == [("x86_64", None)]


def test_unfinished_format_1_is_read_through_a_copy_where_locks_are_missing(tickprof, program, workdir):
    paths = [released(name, workdir) for name in ("unfinished.db", "unfinished.db-wal")]
    before = [path.read_bytes() for path in paths]

    folded = tickprof.run("export", "-f", "folded", paths[0], env=file_system(program, "no locks")).stdout

    assert folded and folded == tickprof.run("export", "-f", "folded", paths[0]).stdout
    assert [path.read_bytes() for path in sorted(workdir.iterdir())] == before
