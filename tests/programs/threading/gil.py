"""Scenes for the GIL and Python's own locks. The argument names one."""

import ctypes
import multiprocessing
import queue
import sys
import threading
import time


def heavy():
    total = 0
    for number in range(30000):
        total += number * number % 7


def light():
    total = 0
    for number in range(10000):
        total += number * number % 7


def rest():
    time.sleep(0.0001)


def rounds():
    """For 0.2 s of the thread's CPU time, which it reads seldom."""
    while time.thread_time() < 0.2:
        yield from range(10)


def work():
    for _ in rounds():
        heavy()
        light()


def work_and_rest():
    """It gives up the GIL only in `rest`, which hardly holds it."""
    for _ in rounds():
        heavy()
        light()
        rest()


def together(*targets):
    threads = [threading.Thread(target=target) for target in targets]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def busy():
    together(work, work, work)


def polite():
    sys.setswitchinterval(1)
    together(*[work_and_rest] * 4)


def children():
    for method in "fork", "spawn":
        child = multiprocessing.get_context(method).Process(target=busy)
        child.start()
        child.join()


def relay():
    for _ in range(3):
        child = multiprocessing.get_context("fork").Process(target=together, args=[work])
        child.start()
        child.join()


def sleepers():
    def nap():
        for _ in range(50):
            time.sleep(0.01)

    together(*[nap] * 20)


def blocking():
    has_ended = []

    def wait_for_it():
        while not has_ended:
            time.sleep(0.01)

    def keep():
        ctypes.PyDLL(None).usleep(600000)
        has_ended.append(True)

    together(wait_for_it, keep)


def locks():
    lock, other, items = threading.Lock(), threading.RLock(), queue.Queue()
    arrived = []

    def want():
        arrived.append(True)
        with lock:
            time.sleep(0.02)

    def want_other():
        arrived.append(True)
        with other:
            time.sleep(0.02)

    def consume():
        items.get()

    def produce():
        with lock, other:
            others = threading.Thread(target=together, args=[want, want_other] * 3)
            others.start()
            while len(arrived) < 6:
                time.sleep(0.01)
            time.sleep(0.1)
        items.put(None)
        others.join()

    together(consume, produce)


def interpreters():
    """From 3.14."""
    from concurrent import interpreters

    code = f"import runpy; runpy.run_path({__file__!r})['busy']()"
    both = [interpreters.create(), interpreters.create()]
    together(*[lambda each=each: each.exec(code) for each in both])
    for each in both:
        each.close()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
