"""Holds 40 MB from one function when it ends."""

import os


def by_script():
    return bytearray(40 << 20)  # by_script


kept = by_script()
os._exit(0)
