"""Profiles of --collect memory whose contents are known exactly."""

from builder import MEASURED, MS, Builder

KB, MB = 1 << 10, 1 << 20


class HeapBuilder(Builder):
    def __init__(self, path, analysis="memory"):
        super().__init__(path)
        self.database.execute("UPDATE runs SET analysis = ?", (analysis,))
        self.allocated = self.metric("allocated", "Allocated", "bytes")
        self.allocations = self.metric("allocations", "Allocations", "events")
        self.temporary = self.metric("temporary", "Temporary", "events")
        self.leaked = self.metric("leaked", "Leaked", "bytes", "level")
        self.leaked_blocks = self.metric("leaked-blocks", "Leaked blocks", "events", "level")
        self._stacks = {}

    def stack(self, names, module=1):
        if (names, module) not in self._stacks:
            self._stacks[names, module] = super().stack(names, module)
        return self._stacks[names, module]

    def row(self, metric, value, name, at_ms, thread, kept):
        sign = 1 if value > 0 else -1
        where = int(at_ms * MS), 0, thread, self.stack(("main", name)), None
        sureness = sign * (kept or 1), sign * value**2 / kept if kept else None
        self.database.execute(
            """INSERT INTO all_samples
            (metric_id, time_ns, duration_ns, thread_id, stack_id, scope_id, value, kind, count, squares)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            (metric, *where, value, MEASURED, *sureness),
        )

    def block(self, size, name, at_ms, freed_ms=None, thread=1, calls=1, kept=0):
        """`calls` blocks of `size` bytes in all. They are known exactly, or from `kept` sampled ones."""
        self.row(self.allocated, size, name, at_ms, thread, kept)
        self.row(self.allocations, calls, name, at_ms, thread, kept)
        if freed_ms == at_ms:
            self.row(self.temporary, calls, name, at_ms, thread, kept)
            return
        for metric, value in (self.leaked, size), (self.leaked_blocks, calls):
            self.row(metric, value, name, at_ms, thread, kept)
            if freed_ms is not None:
                self.row(metric, -value, name, freed_ms, thread, kept)

    def unseen(self, message):
        self.database.execute(
            "INSERT INTO notes (run_id, name, message, count) VALUES (1, 'heap_unseen_static', ?, 1)",
            (message,),
        )

    def process(self, pid, command, start_ms, end_ms, state="exited"):
        """Returns its thread."""
        end = None if state == "running" else end_ms * MS
        status = {"exited": 0, "killed": 9}.get(state)
        process = self.add("processes", None, 1, 1, pid, start_ms * MS, end, state, status, None)
        program = self.add("programs", None, process, command.split()[0], command, start_ms * MS)
        return self.add("threads", None, program, pid, command.split()[0], start_ms * MS)


def build(path, scale=1):
    """`sh` holds 10 MB throughout, and 20 MB more around 0.15 s. Then `cc` and `ld` run in turn."""
    builder = HeapBuilder(path)
    builder.spend(400, "main", "parse")
    builder.block(10 * MB, "table", 10)
    builder.block(20 * MB, "buffer", 100, 200)
    builder.block(500 * MB, "churn", 300, 300, calls=9000)
    cc, ld = builder.process(200, "cc -c a.c", 400, 900), builder.process(300, "ld a.o", 1000, 1500)
    builder.block(40 * MB * scale, "tree", 500, thread=cc)
    builder.block(8 * MB, "tokens", 600, 700, thread=cc)
    builder.block(30 * MB, "symbols", 1100, thread=ld)
    return builder
