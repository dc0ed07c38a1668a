"""Reads a profile: through the folded export as users do, and through SQL for the rest."""

import sqlite3
from collections import Counter
from contextlib import closing
from functools import cached_property, partial

INCOMPLETE = "[incomplete stack]"
CLOCK_LABELS = ("[start-up]", "[teardown]", "[unsampled]")
CLOCK_KIND = 2  # Of a row in `samples` that was read from a clock, and not taken by a timer.


class Profile:
    """Times are in seconds of CPU time."""

    def __init__(self, path, tickprof, **options):
        """The options are those of Shell.run."""
        self.path = path
        self._run = partial(tickprof.run, **options)

    def rows(self, query, *parameters):
        """Each row's columns can be read by name or by position."""
        with closing(sqlite3.connect(self.path.as_uri() + "?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda text: text.decode(errors="replace")
            return database.execute(query, parameters).fetchall()

    def column(self, query, *parameters):
        return [row[0] for row in self.rows(query, *parameters)]

    def value(self, query, *parameters):
        (only,) = self.column(query, *parameters)
        return only

    def report(self, view):
        return self._run("report", view, self.path).stdout

    @cached_property
    def stacks(self):
        """Seconds by stack, which is a tuple of names with the root first."""
        stacks = Counter()
        for line in self._run("export", "--format", "folded", self.path).stdout.splitlines():
            frames, microseconds = line.rsplit(" ", 1)
            stacks[tuple(frames.split(";"))] += int(microseconds) / 1e6
        return stacks

    @property
    def functions(self):
        return {name for stack in self.stacks for name in stack}

    def seconds(self, *names):
        """The time of the stacks that hold all of `names`; without names, of the whole profile."""
        return sum(seconds for stack, seconds in self.stacks.items() if set(names) <= set(stack))

    def self_seconds(self, name):
        return sum(seconds for stack, seconds in self.stacks.items() if stack[-1] == name)

    def sampled_seconds(self):
        return self.value("SELECT total(weight_ns) FROM samples WHERE kind != ?", CLOCK_KIND) / 1e9

    @property
    def interval(self):
        return self.value("SELECT interval_ns FROM runs") / 1e9

    def processes(self):
        """The rows of `processes`, oldest first, each with the columns of the last program that it ran."""
        return self.rows(
            """SELECT processes.*, name, command, not_sampled FROM processes JOIN programs
               ON programs.id = (SELECT max(id) FROM programs WHERE process_id = processes.id)
               ORDER BY processes.id"""
        )
