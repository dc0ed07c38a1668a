"""The preload is a guest in other programs: what it needs, exports and calls is held to allow-lists."""

import re
import subprocess

import pytest

from harness import REPOSITORY

# What the signal handler may take from outside its own files. None of these locks or allocates.
HANDLER_IMPORTS = {"_GLOBAL_OFFSET_TABLE_", "__errno_location"}


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=60).stdout


def symbols(*arguments):
    """The names that nm lists, without their versions, and without the absolute symbols that name those."""
    rows = [line.split() for line in output_of("nm", "--format=posix", *arguments).splitlines()]
    return {row[0].split("@")[0] for row in rows if len(row) > 1 and row[1] != "A"}


@pytest.fixture
def preload(build_folder):
    return build_folder / "lib/tickprof/libtickprof.so"


def test_needs_libc_alone(preload):
    needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", preload)))

    assert needed - {"ld-linux-x86-64.so.2"} == {"libc.so.6"}


def test_exports_no_name_that_could_be_the_programs(preload):
    waits = preload.with_name("libtickprof-waits.so")

    assert symbols("--dynamic", "--defined-only", preload) == set()
    assert symbols("--dynamic", "--defined-only", waits) == {"tickprof_waits_start"}


def test_each_hook_is_listed():
    sources = "".join(path.read_text() for path in (REPOSITORY / "preload/hooks").glob("*.c"))
    defined = set(re.findall(r"^(?:HOOK [^(]*\b|\w+_HOOK\()(\w+)[(,]", sources, flags=re.M))
    listed = set(re.findall(r"X\((\w+)\)", (REPOSITORY / "preload/next.h").read_text()))

    assert "sigaction" in defined
    assert {name.removeprefix("old_") for name in defined} - listed == set()


def test_handler_imports_only_what_is_safe_in_a_signal_handler(build_folder):
    sources = [path.relative_to(REPOSITORY) for path in (REPOSITORY / "preload/handler").glob("*.[cS]")]
    objects = [build_folder / f"preload/{source}.o" for source in sources]
    assert objects

    imports = symbols("--undefined-only", *objects) - symbols("--defined-only", "--extern-only", *objects)

    assert imports - HANDLER_IMPORTS == set()
