"""Damaged, foreign and unfinished profiles: one clear error or a true report, and no change to the files."""

import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from builder import released, typical, with_waits
from test_report import COMMANDS, EXPORTS


def expect_one_error(tickprof, path, message):
    for command in COMMANDS:
        result = tickprof.run(*command, path, status=125)
        assert result.stdout == ""
        (line,) = result.stderr.splitlines()
        assert line.startswith("tickprof: ") and path.name in line and message in line


def each(cases):
    return pytest.mark.parametrize("script, message", cases, ids=lambda value: value[:40])


def endless_view(table, columns):
    return f"""DROP TABLE {table}; CREATE VIEW {table} ({columns}) AS
        WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n FROM endless)
        SELECT max(n) {", 1" * columns.count(",")} FROM endless"""


IN_EVERY_FORMAT = [
    ("PRAGMA user_version = 3", "has format version 3, and this tickprof reads version 2: use a newer"),
    ("PRAGMA user_version = 0", "it has no format version"),
    ("PRAGMA application_id = 0", "another program's database"),
    ("DROP TABLE stacks", "the table stacks is missing"),
    ("ALTER TABLE runs DROP COLUMN host", "no such column"),
    ("DELETE FROM runs", "run_id refers to a row that is missing"),
    ("UPDATE runs SET analysis = 'concurrency'", "of runs, analysis has an unknown value"),
    ("UPDATE stacks SET parent_id = id", "parent_id refers"),
    ("UPDATE stacks SET parent_id = 3 WHERE id = 1", "parent_id refers"),
    ("UPDATE stacks SET location_id = 99999", "location_id refers"),
    ("UPDATE processes SET parent_id = 1", "parent_id refers"),
    ("UPDATE processes SET state = 'dancing'", "state has an unknown value"),
    ("UPDATE functions SET name = x'00'", "name is not text"),
    ("UPDATE frames SET depth = depth + 50", "out of sequence"),
    ("DELETE FROM frames", "without frames"),
    (
        """CREATE TABLE twice AS SELECT * FROM modules UNION ALL SELECT * FROM modules;
           DROP TABLE modules; ALTER TABLE twice RENAME TO modules""",
        "of modules, id is used twice",
    ),
    ("DROP TABLE files; CREATE VIRTUAL TABLE files USING fts5(id, path)", "no such module"),
    ("DROP TABLE files; CREATE TABLE files (id, hash, path AS (hex(zeroblob(1e8))))", "computed column"),
    (
        f"""DROP TABLE files; CREATE TABLE files AS SELECT id, NULL AS hash FROM samples;
            ALTER TABLE files ADD path DEFAULT '{"x" * 9999}'""",
        "more than the file holds",
    ),
]


@each(
    [
        *IN_EVERY_FORMAT,
        ("PRAGMA user_version = 1", "the table samples is missing, or is a view"),
        ("UPDATE all_samples SET stack_id = 1 + (1 << 32)", "stack_id refers"),
        ("UPDATE all_samples SET metric_id = 2", "metric_id refers"),
        ("UPDATE all_samples SET value = -1", "value is negative"),
        ("UPDATE all_samples SET value = 1 << 60", "total out of range"),
        ("UPDATE all_samples SET value = 'heavy'", "not an integer"),
        ("UPDATE all_samples SET kind = 3", "kind is out of range"),
        ("UPDATE all_samples SET time_ns = -1, duration_ns = 1 << 61", "duration_ns reaches back"),
        (endless_view("all_samples", "value, id, metric_id, time_ns"), "view"),
    ]
)
def test_bad_contents(tickprof, workdir, script, message):
    expect_one_error(tickprof, typical(workdir / "a.db").save(script), message)


SECOND_RUN = """CREATE TEMP TABLE copy AS SELECT * FROM runs; UPDATE copy SET id = 2;
    INSERT INTO runs SELECT * FROM copy;"""


@each(
    [
        *[
            (f"UPDATE metrics SET name = '{name}' WHERE id = 2", "name is not a short word")
            for name in ("", "a,b", "-x", "a b", "Heap", "x" * 65)
        ],
        ("UPDATE metrics SET name = 'cpu'", "name is used twice in its run"),
        ("UPDATE metrics SET unit = 'joules' WHERE id = 2", "a unit that this tickprof does not know"),
        ("UPDATE metrics SET kind = 'mean' WHERE id = 2", "a kind that this tickprof does not know"),
        ("UPDATE metrics SET unit = 'bytes'", "name is reserved for a sum of nanoseconds"),
        ("UPDATE metrics SET name = 'wall' WHERE id = 2", "name is reserved for cpu and wait together"),
        ("UPDATE metrics SET kind = 'sum'", "value is negative"),
        ("UPDATE all_samples SET value = value << 51 WHERE metric_id = 2", "total out of range"),
        (SECOND_RUN + "UPDATE metrics SET run_id = 2 WHERE id = 2", "a metric of another run"),
        (
            SECOND_RUN + "INSERT INTO metrics VALUES (3, 2, 'heap', 'Heap', 'events', 'level')",
            "name has another unit or kind",
        ),
    ]
)
def test_bad_metrics(tickprof, workdir, script, message):
    builder = typical(workdir / "a.db")
    heap = builder.metric("heap", "Heap", "bytes", "level")
    builder.sample(heap, 1000, "main")
    builder.sample(heap, -1000, "main")
    expect_one_error(tickprof, builder.save(script), message)


@each(
    [
        ("UPDATE wait_details SET kind = 99", "of wait_details, kind is out of range"),
        ("UPDATE wait_details SET lock_id = 7", "of wait_details, lock_id refers"),
        ("UPDATE wait_details SET count = 1 << 60", "total out of range"),
        ("UPDATE wait_details SET elapsed_ns = 1", "value is more than the wait's elapsed_ns"),
        ("UPDATE all_samples SET time_ns = 0", "duration_ns reaches back before the run"),
        ("DELETE FROM wait_details", "has no row in wait_details"),
        ("DELETE FROM wait_details WHERE kind = 0", "has no row in wait_details"),
        ("INSERT INTO wait_details VALUES (1, 0, NULL, 1, 1e9, 1)", "refers to no sample of the metric wait"),
        ("INSERT INTO wait_details VALUES (999, 0, NULL, 1, 1, 1)", "refers to no sample of the metric wait"),
        (endless_view("wait_details", "sample_id, kind"), "view"),
    ]
)
def test_bad_waits(tickprof, workdir, script, message):
    expect_one_error(tickprof, with_waits(workdir / "a.db").save(script), message)


@each(
    [
        *IN_EVERY_FORMAT,
        ("PRAGMA user_version = 2", "no such column: source"),
        ("UPDATE runs SET analysis = 'threading,snapshot'", "of runs, analysis has an unknown value"),
        ("DROP TABLE waits", "the table waits is missing"),
        ("ALTER TABLE samples DROP COLUMN kind", "no such column"),
        ("UPDATE samples SET stack_id = 1 + (1 << 32)", "row 1 of samples, stack_id refers"),
        ("UPDATE samples SET weight_ns = -1", "row 1 of samples, weight_ns is negative"),
        ("UPDATE samples SET weight_ns = 1 << 60", "row 3 of samples, weight_ns takes the total out of"),
        ("UPDATE samples SET weight_ns = 'heavy'", "row 1 of samples, weight_ns is not an integer"),
        ("UPDATE samples SET kind = 3", "row 1 of samples, kind is out of range"),
        ("UPDATE waits SET kind = 99", "row 1 of waits, kind is out of range"),
        ("UPDATE waits SET lock_id = 9999", "row 1 of waits, lock_id refers"),
        ("UPDATE waits SET end_ns = start_ns - 1", "of waits, end_ns is before the start"),
        ("UPDATE waits SET weight_ns = elapsed_ns + 1", "row 1 of waits, weight_ns is out of range"),
        ("UPDATE waits SET count = 1 << 60", "row 2 of waits, elapsed_ns takes the total out of range"),
        (endless_view("samples", "weight_ns, time_ns, thread_id, stack_id, kind, scope_id"), "view"),
    ]
)
def test_bad_contents_of_format_1(tickprof, workdir, script, message):
    path = released("threading.db", workdir)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    expect_one_error(tickprof, path, message)


@pytest.mark.parametrize("length", [20, 100, 4096, 20000, -4096, -1])
def test_truncated(tickprof, workdir, length):
    path = typical(workdir / "a.db").save()
    path.write_bytes(path.read_bytes()[:length])
    expect_one_error(tickprof, path, "truncated")


def test_other_kinds_of_file(tickprof, workdir):
    (workdir / "empty.db").touch()
    (workdir / "text.db").write_text("main;work 12\n" * 100)
    (workdir / "folder.db").mkdir()
    os.mkfifo(workdir / "fifo.db")
    expect_one_error(tickprof, workdir / "empty.db", "it is empty")
    expect_one_error(tickprof, workdir / "text.db", "not a tickprof profile")
    expect_one_error(tickprof, workdir / "folder.db", "a directory")
    expect_one_error(tickprof, workdir / "fifo.db", "not a regular file")
    expect_one_error(tickprof, workdir / "missing.db", "No such file")


@pytest.mark.parametrize("version", ["current", "released"])
def test_random_damage_never_crashes(tickprof, workdir, version):
    if version == "current":
        path = typical(workdir / "a.db").save("PRAGMA page_size = 512; VACUUM")
    else:
        path = released("threading.db", workdir)
    sound = path.read_bytes()
    generator = random.Random(1)
    statuses = set()
    for round_number in range(60):
        damaged = bytearray(sound)
        for _ in range(3):
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
        path.write_bytes(damaged)
        statuses.add(tickprof.run(*COMMANDS[round_number % len(COMMANDS)], path, status=None).status)
    assert statuses == {0, 125}


@pytest.mark.parametrize("folder_mode", [0o777, 0o555], ids=["writable", "read-only"])
@pytest.mark.parametrize("suffixes", [[""], ["", "-wal"], ["", "-wal", "-shm"]], ids=str)
def test_reading_changes_nothing(tickprof, workdir, suffixes, folder_mode):
    folder = workdir / "copy"
    folder.mkdir()
    with closing(sqlite3.connect(typical(workdir / "a.db").save())) as database:
        database.executescript("PRAGMA journal_mode = WAL; UPDATE runs SET command = 'only in the log'")
        for suffix in suffixes:
            shutil.copy(workdir / f"a.db{suffix}", folder)
            (folder / f"a.db{suffix}").chmod(folder_mode & 0o666)
    folder.chmod(folder_mode)

    def snapshot():
        return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}

    before = snapshot()
    outputs = [tickprof.run(*command, folder / "a.db").stdout for command in COMMANDS]
    assert ("only in the log" if "-wal" in suffixes else "sh build.sh") in outputs[0]
    assert snapshot() == before


@pytest.mark.parametrize("time", [1 << 61, -(1 << 61)])
def test_times_at_the_ends_of_their_range(tickprof, workdir, time):
    path = typical(workdir / "a.db").save(
        f"""UPDATE all_samples SET time_ns = iif(id % 2, {time}, {-time}), value = iif(id = 1, 1 << 59, 0);
        UPDATE processes SET start_ns = {time}, end_ns = {-time}, cpu_ns = 1 << 61, pid = -1;
        UPDATE programs SET start_ns = {time}; UPDATE threads SET start_ns = {time}, end_ns = {-time};
        UPDATE runs SET interval_ns = 1 << 61, elapsed_ns = 1 << 61, cpu_ns = 1 << 61, rank = 0"""
    )
    for command in [*COMMANDS, *EXPORTS, ("diff",), ("report", "--group-by", "rank")]:
        assert tickprof.run(*command, path, path).stdout_bytes
