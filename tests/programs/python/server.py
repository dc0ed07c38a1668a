"""Busy until it is killed: with so many threads, and with so many short-lived workers at a time."""

import os
import sys
import threading
import zlib

THREADS, WORKERS = map(int, sys.argv[1:])
DATA = os.urandom(20000).translate(b"ab" * 128)


def price(count):
    total = 0
    for number in range(count):
        total += number * number % 7
    return total


def serve():
    while True:
        price(50000)
        zlib.compress(DATA)


def work():
    price(500000)
    os._exit(0)


def supervise():
    while True:
        for child in [os.fork() or work() for _ in range(WORKERS)]:
            assert os.waitpid(child, 0)[1] == 0


for _ in range(THREADS):
    threading.Thread(target=serve).start()
print("ready", flush=True)
if WORKERS:
    supervise()
