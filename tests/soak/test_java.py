"""A JVM survives being sampled while it collects, deoptimises and unloads, and has its names with every
release, collector and sampler. JAVA_SOAK_RUNS shortens the first part."""

import os

import pytest

from accuracy import TICK
from e2e import test_java as java
from jdks import JDKS, OLD_JDKS, version_of
from profiles import INCOMPLETE

classes, native_library, record = java.classes, java.native_library, java.record  # Fixtures.

RUNS = int(os.environ.get("JAVA_SOAK_RUNS", 200))
TICK_MS = TICK * 1000
PLACED = ["--sampler", "ptrace"]
# Old releases lack some options, and warn of others.
LENIENT = ["-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UnlockExperimentalVMOptions", "-XX:-PrintWarnings"]
# The first and the last release that has it, and the options.
HEAPS = {
    "g1": (8, 25, "-XX:+UseG1GC"),
    "parallel": (8, 25, "-XX:+UseParallelGC"),
    "serial": (8, 25, "-XX:+UseSerialGC"),
    "cms": (8, 11, "-XX:+UseConcMarkSweepGC"),
    "z": (11, 25, "-XX:+UseZGC"),
    "generational-z": (21, 21, "-XX:+UseZGC -XX:+ZGenerational"),
    "shenandoah": (17, 25, "-XX:+UseShenandoahGC"),
    "generational-shenandoah": (25, 25, "-XX:+UseShenandoahGC -XX:ShenandoahGCMode=generational"),
    "wide-oops": (8, 25, "-XX:+UseG1GC -XX:-UseCompressedOops"),
    "wide-classes": (8, 25, "-XX:-UseCompressedOops -XX:-UseCompressedClassPointers -Xshare:off"),
    "based-oops": (8, 25, "-XX:+UseParallelGC -XX:HeapBaseMinAddress=64g"),
    "compact-headers": (25, 25, "-XX:+UseG1GC -XX:+UseCompactObjectHeaders"),
}
# A small code cache makes the JVM reuse its addresses.
COMPILERS = [
    [],
    ["-XX:CompileThresholdScaling=0.02", "-XX:ReservedCodeCacheSize=8m"],
    ["-XX:-TieredCompilation"],
]


def heaps_of(jdk):
    return {
        name: [*LENIENT, *options.split(), "-Xmx96m"]
        for name, (first, last, options) in HEAPS.items()
        if first <= version_of(jdk) <= last
    }


def each_heap(oldest=0):
    cases = [
        pytest.param(jdk, options, id=f"{version_of(jdk)}-{name}")
        for jdk in JDKS
        for name, options in heaps_of(jdk).items()
        if version_of(jdk) >= oldest
    ]
    return pytest.mark.parametrize("jdk, heap", cases)


each_old_jdk = pytest.mark.parametrize("jdk", OLD_JDKS, ids=version_of)


@pytest.mark.parametrize("run", range(RUNS))
def test_jvm_survives(record, run):
    jdk, variant = JDKS[run % len(JDKS)], run // len(JDKS)
    heaps = list(heaps_of(jdk).values())
    options = [*heaps[variant % len(heaps)], *COMPILERS[(variant + variant // len(heaps)) % len(COMPILERS)]]

    profile = record(jdk, *options, "Churn", 1500, flags=["--interval", TICK_MS])

    assert profile.seconds("Churn.round", "Churn.drive")


@each_heap()
def test_threads_are_sampled_while_the_heap_is_made(record, jdk, heap):
    record(jdk, *heap, "Shapes", 0, flags=["--collect", "threading"])


@each_heap()
def test_names_of_threads_and_methods(tickprof, record, jdk, heap):
    profile = record(jdk, *heap, "Names", 100)

    java.assert_jobs_have_their_names(tickprof, profile)
    java.assert_right_callers(profile, java.NAMES, "Names.work")


@pytest.mark.parametrize("jdk", [jdk for jdk in JDKS if version_of(jdk) > 8], ids=version_of)
def test_barriers_keep_their_callers(record, jdk):
    profile = record(jdk, *heaps_of(jdk)["z"], "Trees", 3000)

    java.assert_right_callers(profile, java.TREES, "Trees.work")


@each_heap(oldest=21)
def test_frozen_frames(record, jdk, heap):
    java.assert_whole_virtual_stacks(record(jdk, *heap, *java.NOT_INLINED, "Virtual", 6000, 8), 8)


@java.each_jdk(oldest=21, is_quick=True)
@pytest.mark.parametrize("options, flags", [(["-Xint"], []), ([], []), (java.NOT_INLINED, PLACED)])
def test_frozen_frames_in_other_modes(record, jdk, options, flags):
    java.assert_whole_virtual_stacks(record(jdk, *options, "Virtual", 3000, 40, flags=flags), 40)


@java.each_jdk(oldest=21, is_quick=True)
def test_more_frozen_frames_than_a_sample_holds_are_marked(record, jdk):
    profile = record(jdk, "-XX:+UseSerialGC", "-Xss16m", *java.NOT_INLINED, "Virtual", 1000, 2000)

    assert {stack[0] for stack in profile.stacks if "Virtual.spin" in stack} == {INCOMPLETE}


@java.each_jdk(is_quick=True, with_old=True)
def test_placed_sampler(tickprof, record, jdk):
    profile = record(jdk, "-Xmx96m", "Names", 100, flags=PLACED)

    java.assert_jobs_have_their_names(tickprof, profile)
    java.assert_right_callers(profile, java.NAMES, "Names.work")


@java.each_jdk(is_quick=True, with_old=True)
def test_stubs_and_exceptions(record, jdk):
    java.assert_right_callers(record(jdk, "Detours", 10000), java.DETOURS, "Detours.main")


@each_old_jdk
@pytest.mark.parametrize("mode", ["-Xmixed", "-Xint", "-XX:TieredStopAtLevel=1"])
def test_interface_calls(record, jdk, mode):
    java.test_interface_calls(record, jdk, mode)


@each_old_jdk
def test_method_handles(record, jdk):
    java.test_the_methods_behind_method_handles_have_names(record, jdk)


@each_old_jdk
def test_native_frames(record, jdk, native_library):
    java.test_java_and_native_frames_interleave(record, jdk, native_library)


@each_old_jdk
def test_deoptimised_code(record, jdk):
    java.test_code_that_is_deoptimised_and_unloaded(record, jdk)


@each_old_jdk
def test_embedded_jvm(tickprof, program, classes, jdk):
    java.test_embedded_jvm(tickprof, program, classes, jdk)
