"""Burns so many seconds in a subinterpreter: on the main thread, and then in a pool. From Python 3.14."""

import sys
from concurrent import interpreters
from concurrent.futures import InterpreterPoolExecutor

SOURCE = f"""
import time
def inside():
    end = time.thread_time() + {sys.argv[1]}
    while time.thread_time() < end:
        sum(range(999999))
inside()
"""


def outside():
    interpreter = interpreters.create()
    interpreter.exec(SOURCE)
    interpreter.close()


outside()
with InterpreterPoolExecutor(1, thread_name_prefix="isolated") as pool:
    pool.submit(exec, SOURCE, {}).result()
