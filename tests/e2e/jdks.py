"""Finds the JDKs that tickprof knows, and compiles the Java test programs once."""

import fcntl
import os
import re
import subprocess
from pathlib import Path

from compiler import PROGRAMS
from harness import FETCHED_RUNTIMES

# CI runs one test on each old version, and the soak the rest. Tests that need any JDK take the first.
OLD_VERSIONS = (11, 8)
KNOWN_VERSIONS = (17, 21, 25, *OLD_VERSIONS)


def version_of(home):
    """From the version of its class files, since not every build has a file "release"."""
    header = home / "include/classfile_constants.h"
    match = header.exists() and re.search(r"JVM_CLASSFILE_MAJOR_VERSION (\d+)", header.read_text())
    return int(match[1]) - 44 if match else 0


def find_jdks():
    homes = [*Path("/usr/lib/jvm").glob("*"), Path(os.environ.get("JAVA_HOME", "/usr/lib/jvm/default-java"))]
    homes += [*FETCHED_RUNTIMES.glob("openjdk-*/lib/jvm"), FETCHED_RUNTIMES / "openjdk-8"]
    homes = {home.resolve() for home in homes if (home / "bin/javac").exists()}
    known = [home for home in homes if version_of(home) in KNOWN_VERSIONS]
    return sorted(known, key=lambda home: (KNOWN_VERSIONS.index(version_of(home)), home))


JDKS = find_jdks() or [Path("/usr/lib/jvm/default-java")]
OLD_JDKS = [home for home in JDKS if version_of(home) in OLD_VERSIONS]


def compile_classes(programs_folder):
    folder = programs_folder / "java-classes"
    with open(programs_folder / "java-classes.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            sources = (PROGRAMS / "java").glob("*.java")
            javac = [JDKS[0] / "bin/javac", "-J-XX:TieredStopAtLevel=1"]
            javac += ["--release", "8", "-encoding", "UTF-8"]
            subprocess.run([*javac, "-d", folder, *sources], check=True, timeout=120)
    return folder
