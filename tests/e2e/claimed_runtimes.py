"""The versions of Java, Python and Node.js that docs/languages.md claims, and which of them are here.

As a program it prints, for scripts/runtimes, the conda package and the folder of each one that is missing.
"""

import re

import jdks
import nodes
import pythons
from harness import FETCHED_RUNTIMES, REPOSITORY


def claimed(runtime):
    """Reads "17, 21" or "3.9 to 3.13" from the manual's table. Only the last number of a version counts."""
    text = re.search(rf"^\| {runtime}[^|]*\|([^|]+)", (REPOSITORY / "docs/languages.md").read_text(), re.M)[1]
    numbers = [int(version.split(".")[-1]) for version in re.findall(r"[\d.]+", text)]
    return list(range(numbers[0], numbers[1] + 1)) if " to " in text else numbers


MINORS = claimed("CPython")
REQUIRED = [
    *(f"openjdk={version}" for version in claimed("Java")),
    # The one before the range must get native frames and a note.
    *(f"python=3.{minor}" for minor in (MINORS[0] - 1, *MINORS)),
    "python-freethreading=3.14",
    # An odd version is supported for half a year, so the soak runs it.
    *(f"nodejs={major}" for major in claimed("Node.js") if major % 2 == 0),
]
FOUND = {
    *(f"openjdk={jdks.version_of(home)}" for home in jdks.JDKS),
    *(python.package for python in [pythons.SYSTEM, *pythons.OTHERS] if python.is_plain_release),
    *(f"nodejs={nodes.major_of(node)}" for node in nodes.NODES),
}

if __name__ == "__main__":
    for package in REQUIRED:
        if package not in FOUND:
            print(package, FETCHED_RUNTIMES / package.replace("=", "-"))
