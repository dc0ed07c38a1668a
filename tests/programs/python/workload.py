"""Runs the named scenarios, and prints the CPU time of each as JSON. Works from Python 3.6."""

import asyncio
import json
import multiprocessing
import os
import sys
import threading
import time
import zlib

SECONDS = float(sys.argv[1])
# Slow to compress, also when repeated: two letters at random, and more of them than deflate's window holds.
DATA = os.urandom(40000).translate(b"ab" * 128)


def spin(seconds=SECONDS):
    """Seldom reads the CPU clock: see FOR_CPU_MS in burn.h."""
    end = time.process_time() + seconds
    while time.process_time() < end:
        until = time.monotonic() + end - time.process_time()
        while time.monotonic() < until:
            for number in range(20000):  # line: loop
                number = number * number % 7  # line: arithmetic


def plain():
    spin()  # line: plain


class Shape:
    def __init__(self):
        spin(0)

    def größe_面积(self):
        spin()


def method():
    for _ in range(20):  # Often enough for the call to be specialised.
        shape = Shape()
    shape.größe_面积()


def key(item):
    spin(SECONDS / 2)
    return item


def callback():
    sorted([1, 2], key=key)  # line: callback


def produce():
    for _ in range(2):
        yield spin(SECONDS / 2)  # line: produce


def delegate():
    yield from produce()


def generator():
    list(delegate())


async def inner_task():
    await asyncio.sleep(0)
    spin()


async def outer_task():
    await inner_task()


def coroutine():
    loop = asyncio.new_event_loop()
    loop.run_until_complete(outer_task())
    loop.close()


def compress():
    """Few and long calls: reading the CPU clock and taking the GIL can each end the thread's turn."""
    stream = zlib.compressobj(8)  # One for all calls, so that the time is in deflate and not in its set-up.
    end = time.process_time() + 2 * SECONDS
    while time.process_time() < end:
        stream.compress(DATA)  # line: compress


def threads():
    workers = [threading.Thread(target=compress) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def descend(depth):
    return descend(depth - 1) if depth else spin()


def recursion():
    sys.setrecursionlimit(10 ** 5)
    descend(5000)


def bottomless():
    sys.setrecursionlimit(10 ** 5)
    descend(20000)


def reuse():
    """Each function is freed before the next is made, at the same address."""
    for letter in "abcd":
        scope = {"spin": spin}
        source = "def made_{0}():\n    spin({1})\nmade_{0}()".format(letter, SECONDS / 2)
        exec(compile(source, "𝓯ile_{}.py".format(letter), "exec"), scope)
        scope.clear()


def forked():
    spin()


def spawned():
    spin()


def children():
    for start, target in ("fork", forked), ("spawn", spawned):
        child = multiprocessing.get_context(start).Process(target=target)
        child.start()
        child.join()


if __name__ == "__main__":
    used = {}
    for name in sys.argv[2:]:
        began = time.process_time()
        globals()[name]()
        used[name] = time.process_time() - began
    print(json.dumps(used))
