"""Runs greenlets that were started at different depths, each for so many seconds."""

import os
import sys
import time
import zlib

from greenlet import getcurrent, greenlet

SECONDS = float(sys.argv[1])
TURNS = 4
DATA = os.urandom(40000).translate(b"ab" * 128)
MAIN = getcurrent()


def spin(seconds):
    """Seldom reads the CPU clock: see FOR_CPU_MS in burn.h."""
    end = time.process_time() + seconds
    while time.process_time() < end:
        until = time.monotonic() + end - time.process_time()
        while time.monotonic() < until:
            sum(range(9999))


def take_turns():
    while True:
        MAIN.switch()
        spin(SECONDS / TURNS)


def shallow():
    take_turns()


def deep():
    sorted([1], key=lambda item: take_turns())


def nested():
    take_turns()


def start_below(depth, new):
    """Each level has native frames, which others overwrite later."""
    return sum(map(start_below, [depth - 1], [new])) if depth else new.switch() or 0


def in_main():
    spin(SECONDS)


def switcher():
    while True:
        MAIN.switch()


def take_all_turns():
    started = [greenlet(shallow), greenlet(deep), greenlet(nested)]
    start_below(0, started[0])
    start_below(8, started[1])
    greenlet(start_below).switch(3, started[2])
    for _ in range(TURNS):
        for each in started:
            each.switch()


def native():
    """These have no Python frames."""
    end = time.process_time() + SECONDS
    while time.process_time() < end:
        greenlet(zlib.compress).switch(DATA)


def switches():
    started = [greenlet(switcher) for _ in range(4)]
    for depth, each in enumerate(started):
        start_below(depth, each)
    end = time.process_time() + SECONDS
    while time.process_time() < end:
        for each in started * 2000:
            each.switch()


take_all_turns()
in_main()
native()
switches()
