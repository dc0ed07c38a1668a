"""Where the hooks of --collect memory cannot see, and only there, a note names the program and the cause."""

import shutil
import sqlite3
import sysconfig
from contextlib import suppress
from pathlib import Path

import pytest

from compiler import WITH_CGO
from harness import wait_until

MEMORY = ["--collect", "memory"]
PREFIX = "heap_unseen_"
LIBRARIES = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"))


def notes_of(profile):
    rows = profile.rows("SELECT name, message FROM notes WHERE name LIKE ?", f"{PREFIX}%")
    return {name.removeprefix(PREFIX): message for name, message in rows}


def leaked_bytes(tickprof, profile, frame=""):
    folded = tickprof.run("export", "--format", "folded", "--metric", "leaked", profile.path).stdout
    return sum(int(line.rsplit(" ", 1)[1]) for line in folded.splitlines() if frame in line)


def wait_for_live(profile, condition, what):
    def holds():
        with suppress(sqlite3.OperationalError):  # It is not there yet.
            return condition(profile)

    wait_until(holds, what)


@pytest.fixture
def plain(program):
    return program("unseen_heap.c")


@pytest.mark.heavy
def test_each_blind_program_of_a_tree_is_named(tickprof, program, plain, workdir):
    def built(name, *flags, **options):
        return program("unseen_heap.c", *flags, name=name, **options)

    for name in ["breaker", "opener", "left-out"]:
        shutil.copy(plain, workdir / name)
    commands = [
        f"{built('linked-statically', '-static', '-DSTATIC')} malloc",
        f"{built('with-musl', '-DSTATIC', compiler='musl-gcc')} malloc",
        f"{built('self-made', '-DOWN_MALLOC')} malloc",
        f"{built('checked', '-fsanitize=leak')} nothing",
        "./breaker sbrk",
        "./opener dlmopen",
        "./left-out malloc",
        f"{plain} malloc",
    ]

    result = tickprof.record("sh", "-c", ";".join(commands), flags=[*MEMORY, "--exclude", "left-out"])

    notes = notes_of(result.profile)
    named = {"static": "linked-statically", "musl": "with-musl", "own_malloc": "self-made"}
    named |= {"sanitizer": "checked", "break": "breaker", "dlmopen": "opener"}
    named |= {"not_sampled": "left-out (it matches --exclude)"}
    assert notes.keys() == named.keys()
    for cause, name in named.items():
        assert f" {name} " in notes[cause] and plain.name not in notes[cause]
    assert "cannot take the hooks" in result.stderr
    assert "metrics_not_sampled" not in result.profile.column("SELECT name FROM notes")


def test_an_own_malloc_is_found_without_a_gnu_hash_table(tickprof, program):
    built = program("unseen_heap.c", "-DOWN_MALLOC", "-Wl,--hash-style=sysv")

    assert notes_of(tickprof.record(built, "malloc", flags=MEMORY).profile).keys() == {"own_malloc"}


def test_an_allocator_is_known_without_its_symbols(tickprof, plain, workdir):
    library = (LIBRARIES / "libmimalloc.so.2").read_bytes()
    renamed = library.replace(b"\0mi_malloc\0", b"\0nH_malloc\0")  # The loader's hash is the same.
    assert renamed != library
    (workdir / "libother.so").write_bytes(renamed)

    notes = notes_of(tickprof.record(plain, "./libother.so", flags=MEMORY).profile)

    assert notes.keys() == {"mimalloc"} and "unseen_heap (in libother.so)" in notes["mimalloc"]


@pytest.mark.heavy
def test_ordinary_programs_get_no_note(tickprof, program, plain):
    wrapper = program("unseen_heap.c", "-DWRAPPER")
    script = f"(sleep 0.5; touch go) & {wrapper} malloc; {plain} inherited; {plain} variables wait"

    assert notes_of(tickprof.record("sh", "-c", script, flags=MEMORY).profile) == {}


@pytest.mark.parametrize("way, cause", [("raw", "resident"), ("sparse", "sparse")])
def test_resident_memory_is_noted_live_and_after_sigkill(way, cause, tickprof, plain, workdir):
    script = f"{plain} {way} wait & until [ -e kill ]; do sleep 0.05; done; kill -9 $!"
    recorder = tickprof.start("record", *MEMORY, "-o", "live.db", "--", "sh", "-c", script)
    profile = tickprof.profile("live.db")

    wait_for_live(profile, notes_of, "the note")
    (workdir / "kill").touch()
    recorder.wait()

    notes = notes_of(profile)
    assert notes.keys() == {cause} and "of unseen_heap is" in notes[cause]


def test_an_attached_program(tickprof, target, plain):
    process = target(plain, "malloc", "wait", is_ready=True)
    attach = ["--target-pid", process.pid, "--duration", "0.1"]

    tickprof.run("record", "--collect", "memory-access", "-o", "a.db", *attach)

    assert notes_of(tickprof.profile("a.db")).keys() == {"attached"}


@pytest.mark.parametrize("setting, causes", [("pymalloc", {"python"}), ("malloc", set())])
def test_pythons_small_objects(setting, causes, tickprof):
    script = """import mmap, os
def hoard(floats):
    for index in range(len(floats)):
        floats[index] = index + 0.5
mmap.mmap(-1, 2**20)
floats = [None] * 400000
hoard(floats)
os._exit(0)"""

    result = tickprof.record("/usr/bin/python3", "-Sc", script, flags=MEMORY, env={"PYTHONMALLOC": setting})

    assert notes_of(result.profile).keys() == causes
    assert leaked_bytes(tickprof, result.profile, ";hoard") > 400000 * 24 / 2


@pytest.mark.heavy
@pytest.mark.parametrize(
    "cause, command",
    [("java", ["java", "-Xint", "-Xms16m", "-Xmx64g", "-version"]), ("v8", ["node", "-e", "0"])],
)
def test_a_collected_heap_and_its_reservations(cause, command, tickprof):
    profile = tickprof.record(*command, flags=MEMORY).profile

    assert notes_of(profile).keys() == {cause}
    assert 0 < leaked_bytes(tickprof, profile) < 2**30


@pytest.mark.heavy
@pytest.mark.parametrize("flags", [[], [WITH_CGO]], ids=["static", "cgo"])
def test_go(flags, tickprof, program):
    profile = tickprof.record(program("relay.go", *flags), 30, flags=MEMORY, status=1).profile

    assert notes_of(profile).keys() == {"go"}
    assert (0 < leaked_bytes(tickprof, profile) < 2**27) == bool(flags)


@pytest.mark.heavy
@pytest.mark.parametrize("flags, causes", [(["-Cstrip=symbols"], {"rust"}), (["--cfg", "counting"], set())])
def test_rusts_global_allocator(flags, causes, tickprof, program):
    profile = tickprof.record(program("global_allocator.rs", *flags), flags=MEMORY).profile

    assert notes_of(profile).keys() == causes
