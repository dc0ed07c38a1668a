"""The preload is a guest in other programs: what it needs, exports and calls is held to allow-lists."""

import graphlib
import re
import subprocess
from dataclasses import dataclass

import pytest

from harness import REPOSITORY

# What the code that a signal handler reaches may take from outside. None of these locks or allocates.
HANDLER_IMPORTS = {"_GLOBAL_OFFSET_TABLE_", "__errno_location"}

# Where that code starts: the handlers, the stubs, and what guests give the host to call from a handler.
HANDLER_ROOTS = [
    "preload/handler/*.c",
    "preload/arch/**/*.[cS]",
    "preload/base/*.c",
    "preload/companions/annotations/open_tasks.c",
    "preload/companions/heap/areas.c",
    "preload/companions/heap/tag_reader.c",
    "preload/companions/waits/gil_holders.c",
    "runtimes/*/*/sampler.c",
]

FOLDERS = ["preload", "common", "runtimes/*/guest", "runtimes/*/companion", "runtimes/*/placed"]
PLACED = "libtickprof-placed.so"


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=60).stdout


def symbols(*arguments):
    """The names that nm lists, without their versions, and without the absolute symbols that name those."""
    rows = [line.split() for line in output_of("nm", "--format=posix", *arguments).splitlines()]
    return {row[0].split("@")[0] for row in rows if len(row) > 1 and row[1] != "A"}


def sources(*patterns):
    return {str(path.relative_to(REPOSITORY)) for pattern in patterns for path in REPOSITORY.glob(pattern)}


def library_of(source):
    if re.match(r"preload/placed/|runtimes/\w+/placed/", source):
        return PLACED
    companion = re.match(r"preload/companions/(\w+)/(?!guest/)|runtimes/(\w+)/companion/", source)
    return f"libtickprof-{companion[1] or companion[2]}.so" if companion else "libtickprof.so"


@dataclass
class Links:
    """For each source file, the files of its library whose symbols it uses, and the symbols that none has."""

    needs: dict
    imports: dict

    def closure(self, roots):
        reached, pending = set(), set(roots)
        while pending:
            reached |= pending
            pending = {needed for source in pending for needed in self.needs[source]} - reached
        return reached


@pytest.fixture(scope="module")
def links(build_folder):
    cpu = output_of("cc", "-dumpmachine").split("-")[0]
    objects = {
        source: build_folder / ("placed" if library_of(source) == PLACED else "preload") / f"{source}.o"
        for source in sources(*(f"{folder}/**/*.[cS]" for folder in FOLDERS))
        if not re.search(rf"/arch/(?!{cpu}/)\w+/", source)
    }
    definer = {
        (library_of(source), name): source
        for source, path in objects.items()
        for name in symbols("--defined-only", "--extern-only", path)
    }
    found = Links({}, {})
    for source, path in objects.items():
        used = {name: definer.get((library_of(source), name)) for name in symbols("--undefined-only", path)}
        found.needs[source] = {needed for name, needed in used.items() if needed}
        found.imports[source] = {name for name, needed in used.items() if not needed}
    return found


@pytest.fixture
def preload(build_folder):
    return build_folder / "lib/tickprof/libtickprof.so"


def test_needs_libc_alone(preload):
    needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", preload)))

    assert {name for name in needed if not name.startswith("ld-linux")} == {"libc.so.6"}


def test_the_placed_sampler_needs_no_symbol_no_tls_and_no_library(preload):
    placed = preload.with_name(PLACED)
    relocations = re.findall(r"\bR_\w+", output_of("readelf", "--wide", "--relocs", placed))
    segments = re.findall(r"^  ([A-Z_]+) +0x", output_of("readelf", "--wide", "--segments", placed), re.M)

    assert symbols("--undefined-only", placed) == symbols("--dynamic", placed) == set()
    assert {name.rsplit("_", 1)[1] for name in relocations} == {"RELATIVE"}
    assert segments.count("LOAD") == 2 and not {"TLS", "INTERP"} & set(segments)
    assert not re.search(r"\((NEEDED|INIT|INIT_ARRAY)\)", output_of("readelf", "--dynamic", placed))


def test_the_placed_sampler_uses_no_vector_register_and_no_thread_pointer(preload):
    """Assembly saves xmm15 for Go. The one read through the segment is for a refused arch_prctl."""
    code = output_of("objdump", "--disassemble", "--no-show-raw-insn", preload.with_name(PLACED))

    assert "syscall" in code and set(re.findall(r"%[xyz]mm\d+", code)) <= {"%xmm15"}
    assert set(re.findall(r"%fs:\w+", code)) <= {"%fs:0x0"}


def test_the_placed_sampler_takes_little_address_space(preload):
    """It counts against the program's `ulimit -v` and `ulimit -l`."""
    total = output_of("size", preload.with_name(PLACED)).splitlines()[1].split()[3]

    assert int(total) < 2.5 * 2**20


def test_exports_no_name_that_could_be_the_programs(preload):
    waits = preload.with_name("libtickprof-waits.so")

    assert symbols("--dynamic", "--defined-only", preload) == set()
    assert symbols("--dynamic", "--defined-only", waits) == {"tickprof_waits_start"}


def test_each_hook_is_listed():
    text = "".join(path.read_text() for path in (REPOSITORY / "preload/hooks").glob("*.c"))
    defined = set(re.findall(r"^(?:HOOK [^(]*\b|\w+_HOOK\()(\w+)[(,)]", text, flags=re.M))
    listed = set(re.findall(r"X\((\w+)\)", (REPOSITORY / "preload/binding/next.h").read_text()))

    assert {"sigaction", "dlopen"} <= defined
    assert {name.removeprefix("old_") for name in defined} - listed == set()


def test_each_runtime_has_its_sampler_where_the_next_test_looks():
    setters = {
        source.split("/")[1]
        for source in sources("runtimes/*/guest/*.c", "runtimes/*/companion/*.c")
        if "set_sampler(" in (REPOSITORY / source).read_text()
    }

    assert "python" in setters
    assert setters == {source.split("/")[1] for source in sources("runtimes/*/*/sampler.c")}


def test_handler_imports_only_what_is_safe_in_a_signal_handler(links):
    assert all(sources(pattern) for pattern in HANDLER_ROOTS)

    reached = links.closure(sources(*HANDLER_ROOTS) & links.needs.keys())

    assert {"preload/signals/relay.c", "preload/transport/record.c"} <= reached
    assert {"runtimes/python/guest/frames.c", "runtimes/java/companion/sites.c"} <= reached
    assert {(source, name) for source in reached for name in links.imports[source] - HANDLER_IMPORTS} == set()
    # Through these it could call libc by pointer, which no list of imports shows.
    assert {source for source in reached if source.startswith("preload/binding/")} == set()


def test_no_objects_use_each_other_in_a_circle(links):
    assert "preload/transport/pool.c" in links.needs["preload/transport/record.c"]

    graphlib.TopologicalSorter(links.needs).prepare()  # Its CycleError names the files.


def test_no_files_include_each_other_in_a_circle(links):
    """A source file and its header count as one, and so a use of a symbol and an include add up."""

    def unit(path):
        return path.rsplit(".", 1)[0]

    files = sources(*(f"{folder}/**/*.[chS]" for folder in ["include", *FOLDERS]))
    graph = {unit(file): set() for file in files}
    for file in files:
        names = re.findall(r'^#include "(.*)"', (REPOSITORY / file).read_text(), flags=re.M)
        included = {root + name for name in names for root in ("", "include/", "preload/")} & files
        graph[unit(file)] |= set(map(unit, included | links.needs.get(file, set()))) - {unit(file)}
    assert "preload/base/state" in graph["preload/transport/pool"]

    graphlib.TopologicalSorter(graph).prepare()


def test_guests_reach_the_preload_through_the_host_table_alone(links):
    guests = sources("preload/companions/*/guest/*.c", "runtimes/*/guest/*.c")
    assert guests

    def folder(source):
        return source.rsplit("/", 1)[0].split("/arch/")[0]

    outward = {need for guest in guests for need in links.needs[guest] if folder(need) != folder(guest)}
    inward = {source for source in links.needs.keys() - guests if links.needs[source] & guests}

    assert outward <= {"preload/base/builtins.c"}
    assert inward == {"preload/host/guests.c"}


def test_probes_reach_the_placed_sampler_through_the_host_table_alone(links, build_folder):
    probes = sources("runtimes/*/placed/*.c")
    objects = list((build_folder / "placed/runtimes").rglob("*.o"))
    used = set().union(*(symbols("--undefined-only", path) for path in objects))
    defined = set().union(*(symbols("--defined-only", path) for path in objects))

    assert used - defined <= {"memcpy", "memset", "_GLOBAL_OFFSET_TABLE_"}
    assert {source for source in links.needs if links.needs[source] & probes} == {"preload/placed/guests.c"}
