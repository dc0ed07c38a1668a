"""Has outsider.c copy this process deep in code that is then freed, and read the copy's frames afterwards."""

import ctypes
import gc
import sys

SOURCE = """
def descend(depth):
    return descend(depth - 1) if depth else outsider.freeze()

def produce():
    yield sorted([5], key=lambda depth: counts.append(descend(depth)))

next(produce())
"""

outsider = ctypes.PyDLL(sys.argv[1])
counts = []
exec(SOURCE, {"outsider": outsider, "counts": counts})
gc.collect()
litter = [bytes([255]) * size for size in range(600) for _ in range(50)]  # Takes the freed memory.
print(counts[0], outsider.thaw())
