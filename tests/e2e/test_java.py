"""Java methods have names, lines and the right callers, and the JVM behaves as it does without tickprof."""

import re
import shutil
import subprocess
from collections import Counter

import pytest

from compiler import PROGRAMS
from harness import Tickprof
from jdks import JDKS, OLD_JDKS, compile_classes, version_of
from profiles import CLOCK_LABELS, INCOMPLETE
from versions import each_version

JAVA = JDKS[0] / "bin/java"
JNI_FLAGS = [f"-I{JDKS[0]}/include", f"-I{JDKS[0]}/include/linux"]
LIBRARY = "lib/tickprof/libtickprof-java.so"
MISSING = "Java names are missing"

# Which of a program's methods each of them calls.
AREAS = {"Shapes$Square.area", "Shapes$Line.area", "Shapes$Dot.area"}
SHAPES = {
    "Shapes.main": {"Shapes.work"},
    "Shapes.work": {"Shapes.plain", "Shapes.pairs"},
    "Shapes.plain": AREAS,
    "Shapes.pairs": {"Shapes$Pair.area"},
    "Shapes$Pair.area": AREAS,
}
TREES = {
    "Trees.work": {"Trees.round"},
    "Trees.round": {"Trees.build", "Trees.check"},
    "Trees.build": {"Trees.build", "Trees$Node.<init>"},
    "Trees.check": {"Trees.check"},
}
WAYS = ["copy", "compute", "allocate", "raise", "trap", "cast", "lock", "reflected"]
DETOURS = {
    "Detours.main": {"Detours.work"},
    "Detours.work": {"Detours.round"},
    "Detours.round": {"Detours.choose"},
    "Detours.choose": {f"Detours.{way}" for way in WAYS},
}
VIRTUAL = {
    "Virtual.request": {"Virtual.descend"},
    "Virtual.descend": {"Virtual.wide"},
    "Virtual.wide": {"Virtual.descend", "Virtual.spin"},
}
NOT_INLINED = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Virtual::*"]
# What the thread is called during each job.
JOBS = {
    "Names.first": "request-handler-number-1",
    "Names.second": "request-handler-for-café",
    "Names.third": "обработчик-запросов-🙂",
    "Names.fourth": "request-handler-number-4",
}
NAMES = {"Names.work": set(JOBS), **{job: {"Names.churn"} for job in JOBS}}


def each_jdk(oldest=0, is_quick=False, with_old=False):
    homes = [home for home in JDKS if version_of(home) >= oldest and (with_old or home not in OLD_JDKS)]
    return each_version("jdk", homes, lambda home: str(version_of(home)), is_quick)


@pytest.fixture(scope="session")
def classes(pytestconfig):
    return compile_classes(pytestconfig.programs_folder)


@pytest.fixture
def native_library(program):
    return program("java/mixed.c", "-shared", "-fPIC", *JNI_FLAGS, name="libmixed.so")


@pytest.fixture
def record(tickprof, classes):
    def run(jdk, *arguments, flags=()):
        result = tickprof.record(jdk / "bin/java", "-cp", classes, *arguments, flags=["-q", *flags])
        assert (result.stdout, result.stderr) == ("done\n", "")
        return result.profile

    return run


def seconds_by_verdict(profile, calls, root):
    """Of the stacks that hold one of the program's methods, or that are incomplete."""
    methods = set(calls).union(*calls.values())
    verdicts = Counter()
    for stack, seconds in profile.stacks.items():
        own = [name for name in stack if name in methods]
        if stack[0] == INCOMPLETE:
            verdicts["incomplete"] += seconds
        elif own:
            is_right = own[0] == root and all(b in calls.get(a, ()) for a, b in zip(own, own[1:]))
            verdicts["right" if is_right else stack] += seconds
    return verdicts


def assert_right_callers(profile, calls, root):
    verdicts = seconds_by_verdict(profile, calls, root)
    assert verdicts["right"] >= 0.95 * verdicts.total() > 0, verdicts
    assert verdicts.total() - verdicts["right"] - verdicts["incomplete"] <= 1.5 * profile.interval, verdicts


def assert_leaves_are_named(profile, except_under=()):
    """Stripped native libraries are not the business of Java support."""
    leaves = [
        (stack[-1], seconds)
        for stack, seconds in profile.stacks.items()
        if not any(name.startswith(except_under) for name in stack)
    ]
    labels = (*CLOCK_LABELS, "[tickprof]")
    unnamed = [leaf for leaf in leaves if leaf[0].startswith("[") and leaf[0] not in labels]
    limit = max(0.01 * profile.sampled_seconds(), 1.5 * profile.interval)
    assert sum(seconds for _, seconds in unnamed) < limit, unnamed


def assert_whole_virtual_stacks(profile, depth):
    assert_right_callers(profile, VIRTUAL, "Virtual.request")
    carrier = ["java.util.concurrent.ForkJoinWorkerThread.run", "jdk.internal.vm.Continuation.enterSpecial"]
    whole = [stack for stack in profile.stacks if "Virtual.spin" in stack and stack[0] != INCOMPLETE]
    assert {stack.count("Virtual.wide") for stack in whole} == {depth}
    assert all([name for name in stack if name in carrier] == carrier for stack in whole)


def seconds_by_thread(tickprof, profile, *options):
    folded = tickprof.run("export", "-f", "folded", "--group-by", "thread", *options, profile.path).stdout
    seconds = Counter()
    for name, microseconds in re.findall(r"^(.*?) \(tid \d+\);.* (\d+)$", folded, re.M):
        seconds[name] += int(microseconds) / 1e6
    return seconds


def assert_jobs_have_their_names(tickprof, profile):
    for method, name in JOBS.items():
        seconds = seconds_by_thread(tickprof, profile, "--filter", f"stack={method}")
        # A new name may not be read during a pause of the collector.
        assert seconds[name] > 0 and seconds.total() - seconds[name] <= 1.5 * profile.interval, seconds


def lines_of(profile, method):
    query = """SELECT path, frames.line FROM frames JOIN functions ON functions.id = function_id
               JOIN files ON files.id = frames.file_id WHERE name = ?"""
    return {tuple(row) for row in profile.rows(query, method)}


def line_with(file, text):
    lines = (PROGRAMS / "java" / file).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return file, number


@pytest.mark.heavy
@each_jdk(is_quick=True, with_old=True)
def test_binary_trees(record, jdk):
    # At the usual thresholds the compilers work for about four ticks, and may meet none.
    eager = "-XX:CompileThresholdScaling=0.01" if version_of(jdk) > 8 else "-XX:Tier3InvocationThreshold=2"
    profile = record(jdk, "-XX:+UseG1GC", "-Xmx48m", eager, "Trees", 400)

    assert_right_callers(profile, TREES, "Trees.work")
    assert_leaves_are_named(profile)
    calls = {line_with("Trees.java", "// builds"), line_with("Trees.java", "// checks")}
    assert calls <= lines_of(profile, "Trees.round")
    assert {file for file, _ in lines_of(profile, "java.lang.Thread.run")} == {"java/lang/Thread.java"}
    inlined = "SELECT name FROM frames JOIN functions ON functions.id = function_id WHERE depth > 0"
    assert "Trees$Node.<init>" in profile.column(inlined)
    threads = profile.column("SELECT name FROM threads WHERE id IN (SELECT thread_id FROM samples)")
    assert "tree-worker" in threads and any(name.startswith("GC Thread") for name in threads)
    assert any(re.fullmatch(r"C[12] CompilerThread\d+", name) for name in threads)


@pytest.mark.heavy
@each_jdk()
@pytest.mark.parametrize("mode", ["-Xmixed", "-Xint", "-XX:TieredStopAtLevel=1"])
def test_interface_calls(record, jdk, mode):
    profile = record(jdk, mode, "Shapes", 800)

    assert_right_callers(profile, SHAPES, "Shapes.main")
    assert_leaves_are_named(profile)
    assert profile.seconds("Shapes.plain") and profile.seconds("Shapes.pairs", "Shapes$Pair.area")
    assert line_with("Shapes.java", "plain();") in lines_of(profile, "Shapes.work")
    assert line_with("Shapes.java", "first.area") in lines_of(profile, "Shapes$Pair.area")


@pytest.mark.heavy
@each_jdk()
def test_the_methods_behind_method_handles_have_names(record, jdk):
    profile = record(jdk, "-XX:TieredStopAtLevel=1", "Handles", 1000)

    invoker = "java.lang.invoke.MethodHandle.invokeBasic"
    assert_leaves_are_named(profile)
    assert profile.seconds("Handles.main", "Handles.work", invoker)
    assert not lines_of(profile, invoker)  # It is in no file.


@pytest.mark.heavy
@each_jdk()
def test_java_and_native_frames_interleave(record, jdk, native_library):
    options = [] if jdk in OLD_JDKS else ["--enable-native-access=ALL-UNNAMED"]
    profile = record(jdk, *options, "Mixed", 700, native_library)

    chain = ["Mixed.main", "Mixed.work", "Mixed.inC", "Java_Mixed_inC"]
    calls = {caller: {callee} for caller, callee in zip(chain, chain[1:])}
    calls |= {"Java_Mixed_inC": {"spin_in_c", "Mixed.calledBack"}}
    assert_right_callers(profile, calls, "Mixed.main")
    assert profile.seconds(*chain, "spin_in_c")
    assert profile.seconds(*chain, "Mixed.calledBack", "java.lang.Throwable.<init>", "JVM_FillInStackTrace")


@pytest.mark.heavy
@each_jdk()
def test_code_that_is_deoptimised_and_unloaded(record, jdk):
    profile = record(jdk, "-Xss256k", "Churn", 600)

    calls = {"Churn.work": {"Churn.round"}, "Churn.round": {"Churn.overflow", "Churn.drive"}}
    calls |= {"Churn.overflow": {"Churn.overflow"}, "Churn.drive": {"Churn$Step.applyAsInt"}}
    assert_right_callers(profile, calls, "Churn.work")
    assert_leaves_are_named(profile)


@pytest.mark.heavy
@each_jdk(oldest=21)
def test_virtual_threads_have_their_frozen_callers(record, jdk):
    assert_whole_virtual_stacks(record(jdk, *NOT_INLINED, "Virtual", 2500, 8), 8)


@pytest.mark.heavy
def test_stubs_and_exceptions_keep_their_callers(record):
    assert_right_callers(record(JDKS[0], "Detours", 3000), DETOURS, "Detours.main")


@pytest.mark.heavy
@pytest.mark.parametrize("collector", ["G1", "Z"])
def test_time_is_under_the_full_name_that_a_thread_had(tickprof, record, collector):
    profile = record(JDKS[0], f"-XX:+Use{collector}GC", "-Xmx64m", "Names", 70)

    assert_jobs_have_their_names(tickprof, profile)


@pytest.mark.heavy
def test_a_thread_that_only_waits_has_its_full_name(tickprof, record):
    profile = record(JDKS[0], "Names", 10, flags=["--collect", "threading"])

    assert seconds_by_thread(tickprof, profile, "--metric", "wait")["a-thread-that-only-waits"] > 0


@pytest.mark.heavy
@each_jdk()
def test_embedded_jvm(tickprof, program, classes, jdk):
    server = jdk / ("jre/lib/amd64/server" if version_of(jdk) == 8 else "lib/server")
    embed = program("java/embed.c", *JNI_FLAGS, f"-L{server}", "-ljvm", f"-Wl,-rpath,{server}")

    profile = tickprof.record(embed, f"-Djava.class.path={classes}").profile

    assert_right_callers(profile, SHAPES, "Shapes.work")
    assert profile.seconds("main", "Shapes.work")


@each_jdk()
def test_options_and_agents_work_as_without_tickprof(tickprof, shell, native_library, jdk):
    command = [
        jdk / "bin/java",
        f"-agentpath:{native_library}=given",
        "-XX:+DisableAttachMechanism",
        "-version",
    ]
    env = {"JAVA_TOOL_OPTIONS": f"-agentpath:{native_library}=inherited"}

    usual, profiled = shell.run(*command, env=env), tickprof.record(*command, env=env, flags=["-q"])

    assert (profiled.stdout, profiled.stderr) == ("agent inherited\nagent given\n", usual.stderr)


def test_no_runtimes(record):
    profile = record(JDKS[0], "Shapes", 200, flags=["--no-runtimes"])

    assert profile.sampled_seconds() and not [name for name in profile.functions if name.startswith("Shapes")]
    assert MISSING not in profile.report("summary")


DAMAGES = {
    "deleted": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:5000]),
    "text": lambda path: path.write_text("no library\n" * 1000),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_jvm_runs_without_our_library(installation, shell, classes, damage):
    copy = shutil.copytree(installation, shell.folder / "copy")
    DAMAGES[damage](copy / LIBRARY)

    result = Tickprof(copy / "bin/tickprof", shell).record(JAVA, "-cp", classes, "Shapes", 50)

    assert result.stdout == "done\n"
    assert f"{MISSING}, because libtickprof-java.so" in " ".join(result.stderr.split())


def test_our_library_goes_along_when_the_preload_is_copied(installation, shell, classes):
    copy = shutil.copytree(installation, shell.folder / "with space")

    profile = Tickprof(copy / "bin/tickprof", shell).record(JAVA, "-cp", classes, "Shapes", 200).profile

    assert profile.seconds("Shapes.main", "Shapes.work")


def test_unknown_jvm_runs_as_usual(tickprof, program):
    library = program("java/other_vm.c", "-DLIBRARY", "-shared", "-Wl,-soname,libjvm.so", name="libjvm.so")

    result = tickprof.record(program("java/other_vm.c"), library)

    assert result.stdout == "created\n"
    assert f"{MISSING}, because tickprof does not know" in " ".join(result.stderr.split())


def test_jvm_that_may_not_read_its_memory(tickprof, program, classes):
    result = tickprof.record(JAVA, "-cp", classes, "Shapes", 200, under=[program("java/no_memory_reads.c")])

    assert result.stdout == "done\n"
    assert MISSING in result.stderr and "process_vm_readv" in result.stderr


def test_library_needs_exports_and_calls_next_to_nothing(build_folder):
    def listed(pattern, *command):
        return set(
            re.findall(pattern, subprocess.check_output([*command, build_folder / LIBRARY], text=True))
        )

    assert listed(r"\(NEEDED\).*\[(.*)\]", "readelf", "--dynamic") == {"libc.so.6"}
    assert listed(r" [A-Z] (\w+)", "nm", "--dynamic", "--defined-only") == {"tickprof_java_start"}
    assert listed(r" U (\w+)", "nm", "--dynamic") == {"dlsym", "dl_iterate_phdr"}
