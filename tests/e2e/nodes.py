"""Finds the Node.js programs to test: the one in PATH, then those that scripts/runtimes fetched."""

import functools
import shutil
import subprocess
from pathlib import Path

from harness import FETCHED_RUNTIMES

NODE = Path(shutil.which("node") or "/usr/bin/node")
NODES = [NODE, *sorted(FETCHED_RUNTIMES.glob("nodejs-*/bin/node"))]


@functools.cache
def major_of(node):
    return int(subprocess.check_output([node, "--version"]).split(b".")[0][1:]) if node.exists() else 0
