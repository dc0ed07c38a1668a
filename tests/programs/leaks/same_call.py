"""Leaks as many blocks as its argument says, through the same C calls as 60 times as much churn."""

import os
import sys

kept = []


def leak():
    kept.append(bytearray(1000))  # leaks


def churn():
    return [bytearray(1000) for _ in range(60)]


for _ in range(int(sys.argv[1])):
    leak()
    churn()
os._exit(0)
