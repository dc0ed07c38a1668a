"""A JVM survives being sampled while it collects, deoptimises and unloads. JAVA_SOAK_RUNS shortens this."""

import os
import time

import pytest

from jdks import JDKS, compile_classes

RUNS = int(os.environ.get("JAVA_SOAK_RUNS", 200))
CLOCK_MONOTONIC_COARSE = 6
TICK_MS = time.clock_getres(CLOCK_MONOTONIC_COARSE) * 1000  # The shortest interval.
COLLECTORS = ["-XX:+UseG1GC", "-XX:+UseParallelGC", "-XX:+UseSerialGC", "-XX:+UseZGC", "-XX:+UseG1GC"]
# A small code cache makes the JVM reuse its addresses.
COMPILERS = [
    [],
    ["-XX:CompileThresholdScaling=0.02", "-XX:ReservedCodeCacheSize=8m"],
    ["-XX:-TieredCompilation"],
]


@pytest.mark.parametrize("run", range(RUNS))
def test_jvm_survives(pytestconfig, tickprof, run):
    java = JDKS[run % len(JDKS)] / "bin/java"
    variant = run // len(JDKS)
    options = [COLLECTORS[variant % len(COLLECTORS)], *COMPILERS[variant % len(COMPILERS)], "-Xmx128m"]
    classes = compile_classes(pytestconfig.programs_folder)

    result = tickprof.record(
        java, *options, "-cp", classes, "Churn", 1500, flags=["-q", "--interval", TICK_MS]
    )

    assert (result.stdout, result.stderr) == ("done\n", "")
    assert result.profile.seconds("Churn.round", "Churn.drive")
