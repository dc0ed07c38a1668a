"""Profiles whose contents are known exactly."""

import functools
import os
import sqlite3
import subprocess
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from harness import REPOSITORY

MS = 1_000_000
MUTEX, SLEEP, READY, UNOBSERVED, HOLD = 0, 11, 17, 18, 19  # Kinds of wait.
CLOCK, MEASURED = 2, 3  # Kinds of sample.
HOSTILE = b'=1+1 </script><!--<script>document.title="owned"</script> "a\'b";c\n\x1b[31m\xff'
HOSTILE_SHOWN = HOSTILE[:-7].decode() + "\\x0a\\x1b[31m\\xff"


def released(name, folder, version=1):
    """Unpacks a profile that a released build wrote, and returns its path."""
    with tarfile.open(REPOSITORY / f"tests/released/format-{version}/profiles.tar.xz") as archive:
        (folder / name).write_bytes(archive.extractfile(name).read())
    return folder / name


@functools.cache
def schema():
    """The statements that lay a profile out, from one that the build under test has written."""
    runner = REPOSITORY / os.environ.get("TICKPROF_BUILD", "build") / "bin/tickprof"
    with tempfile.TemporaryDirectory() as folder:
        old, new = released("threading.db", Path(folder)), f"{folder}/new.db"
        subprocess.run([runner, "merge", "-o", new, old], check=True, capture_output=True)
        with closing(sqlite3.connect(new)) as database:
            statements = [sql for (sql,) in database.execute("SELECT sql FROM sqlite_master")]
            for pragma in "PRAGMA application_id", "PRAGMA user_version":
                statements.append(f"{pragma} = {database.execute(pragma).fetchone()[0]}")
    return "".join(f"{statement};\n" for statement in statements)


class Builder:
    """A profile of `sh build.sh`, which took 2 s and 1 s of CPU time, for a test to add to."""

    def __init__(self, path):
        self.path = path
        self.database = sqlite3.connect(path)
        self.database.executescript(
            f"""BEGIN; {schema()}
            INSERT INTO runs
            VALUES (1, '0', 'sh build.sh', 'host', 0, 4e6, 4e6, 1, 2e9, 1e9, 0, NULL, 'hotspots',
                'x86_64', 'preload');
            INSERT INTO processes VALUES (1, 1, NULL, 100, 0, 2e9, 'exited', 0, {5 * MS});
            INSERT INTO programs VALUES (1, 1, 'sh', 'sh build.sh', 0, NULL, NULL);
            INSERT INTO threads (id, program_id, tid, name, start_ns) VALUES (1, 1, 100, 'worker', 0);
            INSERT INTO modules (id, path, build_id) VALUES (1, '/bin/app', ''), (2, '/lib/libz.so', '');
            COMMIT"""
        )
        self._locations = {}
        self._now_ms = 0
        self.cpu = self.metric("cpu", "CPU", "nanoseconds")

    def add(self, table, *values):
        """Columns after the values are NULL."""
        values += (None,) * (len(self.database.execute(f"SELECT * FROM {table}").description) - len(values))
        marks = ",".join("?" * len(values))
        return self.database.execute(f"INSERT INTO {table} VALUES ({marks})", values).lastrowid

    def location(self, name, module):
        if (name, module) not in self._locations:
            kind = "label" if name[0] == "[" else "unnamed" if name.startswith("func@") else "named"
            owner = None if kind == "label" else module
            function = self.add("functions", None, owner, name, kind, None, None, None, None)
            self._locations[name, module] = self.add("locations", None, module, 0)
            self.add("frames", self._locations[name, module], 0, function, None, None)
        return self._locations[name, module]

    def stack(self, names, module=1):
        stack = None
        for name in names:
            stack = self.add("stacks", None, stack, self.location(name, module))
        return stack

    def spend(self, ms, *names, module=1, kind=0, thread=1, at_ms=None, scope=None):
        """In samples of 4 ms, which follow the last ones or begin `at_ms`."""
        stack = self.stack(names, module)
        self._now_ms = self._now_ms if at_ms is None else at_ms
        for weight in [ms] if kind else [4] * (ms // 4):
            self._now_ms += weight
            end = self._now_ms * MS
            self.add("all_samples", None, self.cpu, end, 0, thread, stack, scope, weight * MS, kind)

    def metric(self, name, title, unit, kind="sum", run=1):
        """Returns the metric's id, and adds it unless the run has it. Units: nanoseconds, bytes, events."""
        known = self.database.execute("SELECT id FROM metrics WHERE run_id = ? AND name = ?", (run, name))
        return (known.fetchone() or [self.add("metrics", None, run, name, title, unit, kind)])[0]

    def sample(self, metric, value, *names, at_ms=0, for_ms=0, module=1, kind=MEASURED, thread=1, scope=None):
        """One of any metric, whose value lies over `for_ms` before `at_ms`. Returns its id."""
        period, stack = (at_ms * MS, for_ms * MS), self.stack(names, module)
        return self.add("all_samples", None, metric, *period, thread, stack, scope, value, kind)

    def wait(self, start_ms, end_ms, kind, ms, *names, lock=None, thread=1, scope=None):
        """Makes it a threading run. For a HOLD, `ms` is how long others waited."""
        self.database.execute("UPDATE runs SET analysis = 'threading' WHERE analysis = 'hotspots'")
        metric = self.metric("wait", "Wait", "nanoseconds")
        options = {"at_ms": end_ms, "for_ms": end_ms - start_ms, "thread": thread, "scope": scope}
        options["kind"] = CLOCK if kind in (READY, UNOBSERVED) else MEASURED
        sample = self.sample(metric, 0 if kind == HOLD else ms * MS, *names, **options)
        self.add("wait_details", sample, kind, lock, 1, ms * MS, ms * MS)

    def child(self, pid, state, status, *commands, parent=1, not_sampled=None):
        end = None if state == "running" else 500 * MS
        process = self.add("processes", None, 1, parent, pid, 100 * MS, end, state, status, None)
        for command in commands:
            reason = not_sampled if command == commands[-1] else None
            self.add("programs", None, process, command.split()[0], command, 0, reason)
        return process

    def save(self, script=""):
        self.database.executescript(script)
        self.database.close()
        return self.path


def typical(path):
    builder = Builder(path)
    builder.spend(400, "main", "parse", "parse", "parse")
    builder.spend(200, "main", "parse", "lex", "parse")
    builder.spend(100, "main", "emit")
    builder.spend(120, "main", "func@0x1234", module=2)
    builder.spend(80, "[incomplete stack]", "lex")
    builder.spend(60, "[start-up]", kind=2)
    builder.spend(20, "[teardown]", kind=2)
    builder.spend(10, "[unsampled]", kind=2)
    return builder


def two_threads(path):
    """Also `cc` (pid 200), whose thread `helper` spends 200 ms in main > compile, in the second second."""
    builder = typical(path)
    builder.child(200, "exited", 0, "cc -c a.c")
    helper = builder.add("threads", None, 2, 201, "helper", 1000 * MS, 1200 * MS, None)
    builder.spend(200, "main", "compile", thread=helper, at_ms=1000)
    return builder


def with_waits(path):
    """A thread that runs for 0.4 s, waits for `table_lock` from 0.5 s to 1 s, and then sleeps until 1.8 s."""
    builder = Builder(path)
    builder.spend(400, "main", "compute")
    lock = builder.add("locks", None, 1, 0x4000, "table_lock", None, 0)
    builder.wait(500, 1000, MUTEX, 500, "main", "update", "pthread_mutex_lock", lock=lock)
    builder.wait(1000, 1000, HOLD, 500, "main", "rebuild", "pthread_mutex_unlock", lock=lock)
    builder.wait(1000, 1800, SLEEP, 800, "main", "sleep")
    builder.wait(0, 2000, READY, 200, "[ready to run]")
    return builder


def hostile(path):
    """A command, a thread and a hot function whose names try to be more than text."""
    name = f"CAST(x'{HOSTILE.hex()}' AS TEXT)"
    return two_threads(path).save(
        f"""UPDATE runs SET command = {name}; UPDATE programs SET name = {name}, command = {name};
        UPDATE threads SET name = {name}; UPDATE functions SET name = {name} WHERE name = 'parse'"""
    )
