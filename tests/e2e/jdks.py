"""Finds the JDKs that tickprof knows, and compiles the Java test programs once."""

import fcntl
import os
import re
import subprocess
from pathlib import Path

from compiler import PROGRAMS
from harness import FETCHED_RUNTIMES

KNOWN_VERSIONS = (17, 21, 25)


def version_of(home):
    release = home / "release"
    match = release.exists() and re.search(r'^JAVA_VERSION="(\d+)', release.read_text(), re.M)
    return int(match[1]) if match else 0


def find_jdks():
    homes = [*Path("/usr/lib/jvm").glob("*"), Path(os.environ.get("JAVA_HOME", "/usr/lib/jvm/default-java"))]
    homes += FETCHED_RUNTIMES.glob("openjdk-*/lib/jvm")
    homes = {home.resolve() for home in homes if (home / "bin/javac").exists()}
    known = [home for home in homes if version_of(home) in KNOWN_VERSIONS]
    return sorted(known, key=lambda home: (version_of(home), home))


JDKS = find_jdks() or [Path("/usr/lib/jvm/default-java")]


def compile_classes(programs_folder):
    folder = programs_folder / "java-classes"
    with open(programs_folder / "java-classes.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            sources = (PROGRAMS / "java").glob("*.java")
            javac = [JDKS[0] / "bin/javac", "-J-XX:TieredStopAtLevel=1"]
            subprocess.run([*javac, "-d", folder, *sources], check=True, timeout=120)
    return folder
