"""Names threads in each way, and burns so many seconds under each name, in a function that labels it."""

import _thread
import concurrent.futures
import sys
import threading
import time

SECONDS = float(sys.argv[1])
LONG = "a name that is longer than the kernel's"


def burn():
    """Seldom reads the CPU clock: see FOR_CPU_MS in burn.h."""
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        until = time.monotonic() + end - time.thread_time()
        while time.monotonic() < until:
            sum(range(9999))


def labelled(label):
    scope = {"burn": burn}
    exec(f"def {label}(): burn()", scope)
    return scope[label]


def run(thread):
    thread.start()
    thread.join()


def renamed():
    labelled("before")()
    threading.current_thread().name = "größe-面积-🧵"
    labelled("after")()


class Crowded(threading.Thread):
    """Has too many attributes to share its keys, and its dictionary has been asked for."""

    def __init__(self):
        vars(self).update({f"field_{number}": number for number in range(300)})
        super().__init__(name="crowded", target=labelled("crowded"))


class Slotted(threading.Thread):
    __slots__ = ("extra",)


def foreign(done):
    threading.current_thread()  # As logging does. Python then makes a name up.
    labelled("foreign")()
    done.release()


labelled("main")()
run(threading.Thread(name=LONG, target=labelled("long")))
run(threading.Thread(name="first job", target=renamed))
run(Crowded())
run(Slotted(name="slotted", target=labelled("slotted")))
inspected = threading.Thread(name="inspected", target=labelled("inspected"))
vars(inspected)
run(inspected)
with concurrent.futures.ThreadPoolExecutor(1, thread_name_prefix="pool") as pool:
    pool.submit(labelled("pooled"))

done = threading.Lock()
done.acquire()
_thread.start_new_thread(foreign, (done,))
done.acquire()

threading.current_thread().name = "coordinator"
labelled("renamed_main")()
