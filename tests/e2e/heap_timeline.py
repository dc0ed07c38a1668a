"""The profile of heap_builder.py, with the rest of what the page and the exports show."""

from builder import CLOCK
from heap_builder import MB, build

UNSEEN = "INSERT INTO notes VALUES (1, 'heap_unseen_static', 1, 'It is static, so its heap is unseen.')"


def with_resident(path):
    """Also a spike of 100 MB in `sh` at 1.8 s, which lasts 0.2 microseconds and is its highest point. And
    `steady` allocates 64 MB over 0.8 s."""
    builder = build(path)
    builder.block(100 * MB, "spike", 1800, 1800.0002, calls=2)
    builder.sample(builder.allocated, 64 * MB, "main", "steady", at_ms=1900, for_ms=800)
    blocks = builder.metric("leaked-blocks", "Leaked blocks", "events", "level")
    builder.database.execute("DELETE FROM all_samples WHERE metric_id = ?", (blocks,))
    changes = "SELECT time_ns, thread_id, stack_id, value FROM all_samples WHERE metric_id = ?"
    for time_ns, thread, stack, value in builder.database.execute(changes, (builder.leaked,)).fetchall():
        builder.add("all_samples", None, blocks, time_ns, 0, thread, stack, None, value // MB, 3)
    resident = builder.metric("resident", "Resident", "bytes", "level")
    for thread, at_ms, size in (1, 20, 12), (1, 120, 20), (1, 2000, -32), (2, 520, 50), (2, 900, -50):
        builder.sample(resident, size * MB, "[resident memory]", at_ms=at_ms, thread=thread, kind=CLOCK)
    builder.database.execute("UPDATE all_samples SET time_ns = CAST(round(time_ns) AS INTEGER)")
    return builder
