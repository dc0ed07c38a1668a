"""The folders depend on each other in one direction, that of a sample's way. See docs/architecture.md.

A folder may use itself and those on earlier lines. Folders on one line, or under one `*`, may not use each
other. A folder's own `arch/` counts as part of it. test_preload_linkage.py has the preload's symbols.
"""

import graphlib
import re
import subprocess
from pathlib import PurePosixPath

import pytest

from harness import REPOSITORY

SHARED = """
    common/arch runtimes
    include/wire
    common/bare
    include
    common/launch runtimes/*
"""

PRELOAD = """
    preload/arch
    preload/base
    preload/transport
    preload/binding
    preload/signals
    preload/handler
    preload/code
    preload/process
    preload/host preload/sites
    preload/hooks preload/placed
    preload
"""

# These reach the preload through include/host.h alone.
GUESTS = """
    preload/arch
    preload/companions/* runtimes/*/companion
    preload/companions/*/guest runtimes/*/guest
    runtimes/*/placed
"""

RUNNER = """
    runner/base
    runner/domain runner/arch
    runner/os
    runner/os/files runner/os/usage
    runner/code/image runner/code/jit
    runner/code/unwind
    runner/code/symbols
    runner/code/catalog
    runtimes/*/reader runner/sources
    runner/sources/ptrace runner/sources/perf runner/model
    runner/sources/*
    runner/sink runner/resolver
    runner/metrics
    runner/metrics/*
    runner/recorder runner/store
    runner/store/file
    runner/store/read
    runner/store/write runner/query
    runner/store/sink runner/symbolize runner/output
    runner/output/diff
    runner/output/views
    runner/output/html
    runner/output/export
    runner/session runner/doctor
    runner/cli
"""

STORE_AND_LATER = ("runner/store", "runner/symbolize", "runner/query", "runner/output")
RECORDING = ("runner/sources", "runner/model", "runner/sink", "runner/resolver", "runner/metrics")

FILES = {
    str(path.relative_to(REPOSITORY))
    for top in ("common", "include", "preload", "runner", "runtimes")
    for path in (REPOSITORY / top).rglob("*.[chS]")
}


def folder_of(file):
    """runner/code/unwind/arch/x86_64/guess.c is in runner/code/unwind, and runner/arch is a folder."""
    parts = PurePosixPath(file).parent.parts
    return "/".join(parts[: max(parts.index("arch"), 2)] if "arch" in parts else parts)


def rank(folder, order):
    for number, line in enumerate((SHARED + order).splitlines()):
        if any(PurePosixPath("/", folder).match("/" + pattern) for pattern in line.split()):
            return number
    return None


def order_for(folder):
    orders = [order for order in (PRELOAD, GUESTS, RUNNER) if rank(folder, order) is not None]
    assert orders, f"{folder} needs a line in this file"
    return orders[0]


def included_by(file):
    side = "runner/" if order_for(folder_of(file)) is RUNNER else "preload/"
    here = PurePosixPath(file).parent
    for name in re.findall(r'^#include "(.*)"', (REPOSITORY / file).read_text(), flags=re.M):
        found = [path for path in (f"{here}/{name}", side + name, f"include/{name}", name) if path in FILES]
        assert found or name.endswith((".pb-c.h", ".inc")), f"{file} includes {name} of the other side"
        yield from found[:1]


def against_the_order(uses):
    def is_allowed(folder, used):
        order = order_for(folder)
        return folder == used or (rank(used, order) is not None and rank(used, order) < rank(folder, order))

    return sorted((file, used) for file, used in uses if not is_allowed(folder_of(file), folder_of(used)))


@pytest.fixture(scope="module")
def includes():
    return {(file, used) for file in FILES for used in included_by(file)}


@pytest.fixture(scope="module")
def runner_calls(build_folder):
    """The pairs of the runner's files of which the first uses a symbol of the second."""
    objects = {str(path): file for file in FILES if (path := build_folder / f"runner/{file}.o").exists()}
    command = ["nm", "--extern-only", "--format=posix", "--print-file-name", *objects]
    listing = subprocess.run(command, check=True, capture_output=True, text=True, timeout=60).stdout
    rows = [(objects[path], *rest.split()[:2]) for path, rest in re.findall(r"(.*): (.*)", listing)]
    definer = {name: file for file, name, kind in rows if kind not in "Uwv"}  # Or weak and undefined.
    return {(file, definer[name]) for file, name, kind in rows if kind == "U" and name in definer}


def test_includes_follow_the_order(includes):
    assert ("runner/output/views/hotspots.c", "runner/query/flat.h") in includes
    assert ("preload/handler/sample.c", "preload/transport/record.h") in includes

    assert against_the_order(includes) == []


def test_an_include_against_the_order_would_be_found():
    wrong = [
        ("preload/base/state.c", "preload/process/process.h"),
        ("runner/model/tree.c", "runner/store/rows.h"),
        ("runner/sources/ptrace/arch/x86_64/registers.c", "runner/sources/pool/pools.h"),
        ("runtimes/python/guest/frames.c", "preload/base/state.h"),
    ]

    assert against_the_order(wrong) == wrong


def test_the_runners_calls_follow_the_order(runner_calls):
    assert ("runner/cli/record.c", "runner/session/session.c") in runner_calls

    assert against_the_order(runner_calls) == []


def test_no_files_of_the_runner_call_each_other_in_a_circle(runner_calls):
    graph = {}
    for file, used in runner_calls:
        graph.setdefault(file, set()).add(used)

    graphlib.TopologicalSorter(graph).prepare()  # Its CycleError names the files.


def test_only_the_profiles_sink_sees_both_the_recording_and_the_store(includes):
    sees_recording = {folder_of(file) for file, used in includes if used.startswith(RECORDING)}

    assert {name for name in sees_recording if name.startswith(STORE_AND_LATER)} == {"runner/store/sink"}
    assert not [file for file, used in includes if "/recorder/" in file and used.startswith(STORE_AND_LATER)]


def test_what_is_particular_to_a_cpu_lies_in_arch():
    particular = re.compile(r"\bREG_R\w+|__x86_64__|EM_X86_64|R_X86_64_|REGISTER_R[A-Z0-9]{2}\b")

    found = {file for file in FILES if particular.search((REPOSITORY / file).read_text())}

    assert "preload/arch/x86_64/context.h" in found
    assert {file for file in found if "/arch/" not in file} == set()
