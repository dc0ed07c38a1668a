"""Builds each test program once."""

import fcntl
import hashlib
import subprocess

from harness import REPOSITORY, TIMEOUT_SECONDS

PROGRAMS = REPOSITORY / "tests" / "programs"
NATIVE_FLAGS = ["-O2", "-g", "-fomit-frame-pointer", "-pthread", "-D_GNU_SOURCE", f"-I{PROGRAMS}"]
NATIVE_FLAGS.append(f"-I{REPOSITORY}/include")
WITH_CGO = "-ldflags=-linkmode=external"
COMPILERS = {
    ".c": ("cc", NATIVE_FLAGS),
    ".cc": ("c++", NATIVE_FLAGS),
    ".rs": ("rustc", ["-O"]),
    ".f90": ("gfortran", ["-O2", "-g"]),
    ".go": ("go", []),
}


def allow_old_rust(command):
    """Debian 12 has Rust 1.63, in which black_box and split debug information are still unstable."""
    version = subprocess.run(["rustc", "--version"], check=True, capture_output=True, text=True).stdout
    if int(version.split(".")[1]) >= 66:
        return command
    unstable = ["-Zunstable-options", "-Zcrate-attr=feature(bench_black_box)"]
    unstable.append("-Zsplit-dwarf-inlining=no")  # As later versions have it; see docs/symbols.md.
    return ["env", "RUSTC_BOOTSTRAP=1", *command, *unstable]


def go_command(folder, source, flags, output):
    """The program is static unless the flags have it linked by the C compiler."""
    variables = [f"GOCACHE={folder}/go-cache", f"CGO_ENABLED={int(WITH_CGO in flags)}"]
    return ["env", *variables, "go", "build", "-o", output, *flags, source]


def compile_once(folder, source, flags, compiler=None, name=None):
    """Returns the built file. `folder` is shared by all of pytest's workers, and by all passes."""
    source = PROGRAMS / source
    usual_compiler, usual_flags = COMPILERS[source.suffix]
    command = [compiler or usual_compiler, *usual_flags, str(source), *map(str, flags)]
    output = folder / hashlib.sha256(repr(command).encode()).hexdigest()[:12] / (name or source.stem)
    output.parent.mkdir(exist_ok=True)
    with open(output.parent / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            if source.suffix == ".rs":
                command = allow_old_rust(command)
            is_go = source.suffix == ".go"
            command = go_command(folder, source, flags, output) if is_go else [*command, "-o", output]
            subprocess.run(command, check=True, cwd=output.parent, timeout=TIMEOUT_SECONDS)
    return output


def lines_with(source, words):
    lines = (PROGRAMS / source).read_text().splitlines()
    return [number for number, line in enumerate(lines, 1) if words in line]
