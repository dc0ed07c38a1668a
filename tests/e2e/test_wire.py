"""The runner and the libraries must agree on the wire, whatever libc and options each was built with."""

import re
import subprocess

import pytest

from harness import REPOSITORY, TIMEOUT_SECONDS

HEADERS = sorted([*REPOSITORY.glob("include/wire/*.h"), *REPOSITORY.glob("runtimes/*/wire.h")])
INCLUDES = "".join(f'#include "{header}"\n' for header in HEADERS)
SEARCH = [f"-I{REPOSITORY}/include", f"-I{REPOSITORY}"]

# These declare the functions that wire/waits.h names, and may define some of those names as macros.
LIBC = "aio fcntl mqueue netdb poll pthread semaphore signal stdio stdlib threads unistd".split()
LIBC += "sys/epoll sys/mman sys/select sys/sendfile sys/socket sys/uio sys/wait".split()

BUILDS = {
    "musl": ["musl-gcc", "-D_GNU_SOURCE", "-D_LARGEFILE64_SOURCE"],
    "clang": ["clang", "-D_GNU_SOURCE"],
    "strict POSIX": ["gcc", "-std=c11", "-D_POSIX_C_SOURCE=200809L"],
    "large files and times": ["gcc", "-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64"],
    "fortified": ["gcc", "-D_GNU_SOURCE", "-O2", "-D_FORTIFY_SOURCE=2"],
}


def run(*command, source=None):
    options = dict(input=source, text=True, stdout=subprocess.PIPE, check=True, timeout=TIMEOUT_SECONDS)
    return subprocess.run(command, **options).stdout


@pytest.fixture(scope="module")
def declarations():
    """The headers with their macros expanded. This fails if they need any header of libc's."""
    own_headers = run("gcc", "-print-file-name=include").strip()
    bare = ["-ffreestanding", "-nostdinc", "-isystem", own_headers]
    return run("gcc", *bare, *SEARCH, "-E", "-P", "-xc", "-", source=INCLUDES)


@pytest.fixture(scope="module")
def describe(declarations, tmp_path_factory):
    """Builds and runs a program that prints each struct's size, each constant, and each call's name."""
    structs = set(re.findall(r"\bstruct wire_\w+(?= {)", declarations))
    numbers = {f"{measure}({struct})" for struct in structs for measure in ("sizeof", "_Alignof")}
    numbers |= set(re.findall(r"\b(?:WIRE|RUNTIME)_\w+", declarations))
    source = "".join(f"#include <{name}.h>\n" for name in LIBC) + INCLUDES
    source += '#define SHOW(number) printf("%s = %lld\\n", #number, (long long)(number));\n'
    source += '#define SHOW_CALL(name, kind) printf("%d is %s %s\\n", WIRE_CALL_##name, #name, #kind);\n'
    source += "int main(void) {\nWIRE_CALLS(SHOW_CALL)\n"
    source += "".join(f"SHOW({number})\n" for number in sorted(numbers)) + "}\n"
    program = tmp_path_factory.mktemp("wire") / "describe"

    def build_and_run(compiler):
        run(*compiler, *SEARCH, "-xc", "-", "-o", program, source=source)
        return run(program).splitlines()

    return build_and_run


@pytest.fixture(scope="module")
def usual(describe):
    return describe(["gcc", "-D_GNU_SOURCE"])


def test_every_field_has_a_fixed_width(declarations):
    bodies = re.findall(r"^struct wire_\w+ {(.*?)^};", declarations, flags=re.M | re.S)
    fields = [field.strip() for body in bodies for field in re.split(r"[;{}]", body)]
    qualifiers = r"(_Alignas\(\w+\) |_Atomic )*"
    fixed = qualifiers + r"(u?int\d+_t|char|double|struct wire_\w+)( [^*]+)?|union|parts\[\w+\]|"

    assert len(bodies) > 30
    assert [field for field in fields if not re.fullmatch(fixed, field)] == []


def test_no_condition_can_add_or_drop_a_call():
    conditions = [re.findall(r"^\s*#\s*(?:if|el).*", header.read_text(), flags=re.M) for header in HEADERS]

    assert all(len(found) == 1 and found[0].startswith("#ifndef TICKPROF_") for found in conditions)


@pytest.mark.parametrize("compiler", BUILDS.values(), ids=BUILDS)
def test_numbers_names_and_sizes_do_not_depend_on_the_build(describe, usual, compiler):
    assert {"0 is pthread_mutex_lock MUTEX", "sizeof(struct wire_record) = 32"} <= set(usual)

    assert describe(compiler) == usual


def test_hooks_keep_their_names_in_a_build_with_large_files(tmp_path):
    """glibc's headers would rename the definition of aio_read to aio_read64, and the link would fail."""
    built = tmp_path / "preload/preload/hooks/notify.c.o"
    run("make", "-C", REPOSITORY, f"BUILD={tmp_path}", "CPPFLAGS=-D_FILE_OFFSET_BITS=64", built)

    assert "aio_read" in run("nm", "--defined-only", built).split()
