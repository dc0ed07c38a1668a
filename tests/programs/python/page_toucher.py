"""page_toucher.py PAGES: takes 3 * PAGES page faults below `thrice`, and PAGES below `once` in a thread."""

import mmap
import sys
import threading
import time


def touch(pages):
    memory = mmap.mmap(-1, pages * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    for offset in range(0, len(memory), mmap.PAGESIZE):
        memory[offset] = 1


def settle():
    """Meets a tick, and leaves tickprof time to answer."""
    end = time.thread_time() + 0.03
    while time.thread_time() < end:
        sum(range(100000))
    time.sleep(0.3)


def thrice(pages):
    settle()
    touch(3 * pages)


def once(pages):
    settle()
    touch(pages)


thrice(int(sys.argv[1]))
threading.Thread(target=once, args=[int(sys.argv[1])]).start()
