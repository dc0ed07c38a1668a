"""Usage: unshare --uts --pid --fork --mount-proc python3 tests/released/record.py CHECKOUT

Records profiles with the build in CHECKOUT/build, and keeps them in format-N with all that it prints of them.
"""

import json
import lzma
import os
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import answers
import questions

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE.parent / "programs"
STAGE = Path("/tmp/demo")  # The profiles hold this path.
ENVIRONMENT = {"PATH": f"{STAGE}/bin:/usr/bin:/bin"}
TICKPROF = "build/bin/tickprof"
COMMIT_WAIT_SECONDS = 3  # For a recording to commit what it has.

RECORDINGS = """
cc="cc -O2 -g -pthread -D_GNU_SOURCE -I. -Iitt/include"
$cc demo.c -o demo
$cc client.c itt/lib/libittnotify.a -o client
$cc client.c itt/lib/libittnotify.a -DPLUGIN -shared -fPIC -o plugin.so
strip demo -o demo-stripped

record() { name=$1; shift; tickprof record --quiet -o "$name.db" "$@"; }
record tree -- sh -c \
    './demo 100 children & ./demo 40 threads; wait; /sbin/ldconfig -V >/dev/null; exec ./demo 20'
record threading --collect threading -- ./demo threads children
record tasks -- sh -c './demo tasks; ./client tasks ./plugin.so'
record python --resume-after 0.1 -- python3 -I -S demo.py  # Starts after the imports.
record crash -- ./demo 40 crash || test $? = 139
record snapshot --collect snapshot -- ./demo 200 threads
record stripped --collect threading -- ./demo-stripped threads tasks crash || test $? = 139
PMI_RANK=0 PMI_SIZE=2 record rank%r -- ./demo 40 tasks
PMI_RANK=1 PMI_SIZE=2 record rank%r -- ./demo 400 tasks
tickprof merge -o ranks.db rank0.db rank1.db
"""


def shell(script, folder):
    subprocess.run(["sh", "-ec", script], cwd=folder, env=ENVIRONMENT, check=True)


def set_stage(checkout):
    for part in ("bin", "lib"):
        shutil.copytree(checkout / "build" / part, STAGE / part)
    (STAGE / "itt").symlink_to(HERE.parents[1] / os.environ.get("TICKPROF_ITT", "build/itt"))
    programs = [PROGRAMS / name for name in ("demo.c", "burn.h", "itt/client.c")]
    for source in [*programs, HERE / "demo.py", checkout / "include/tickprof.h"]:
        shutil.copy(source, STAGE)


def record_unfinished():
    """The program outlives the runner, and ends with the pid namespace."""
    command = "tickprof record -q --collect threading -o unfinished.db -- ./demo 60 threads linger".split()
    with subprocess.Popen(command, cwd=STAGE, env=ENVIRONMENT, stdout=subprocess.PIPE) as runner:
        runner.stdout.readline()
        time.sleep(COMMIT_WAIT_SECONDS)
        runner.kill()


def gather(folder):
    """Takes from the stage what a reader of the profiles gets."""
    for path in [*STAGE.glob("*.db"), STAGE / "unfinished.db-wal"]:
        shutil.copy(path, folder)
    for part, names in {"sources": ["demo.c", "burn.h", "demo.py"], "binaries": ["demo"]}.items():
        (folder / part).mkdir()
        for name in names:
            shutil.copy(STAGE / name, folder / part)


def anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.isdir() else 0o644
    return member


def ask(checkout, folder):
    tickprof = checkout / TICKPROF

    def ask_all(name, where):
        return {command: answers.of_command(tickprof, command, where) for command in asked[name]}

    asked = questions.commands()
    commands = {name: ask_all(name, folder) for name in asked}
    shell("mkdir merged; cp -r sources binaries merged", folder)
    after_merge = {}
    for name in questions.FURTHER:
        shell(f"{tickprof} merge -o merged/{name}.db {name}.db", folder)
        merged = ask_all(name, folder / "merged")
        after_merge[name] = {key: answer for key, answer in merged.items() if answer != commands[name][key]}
    queries = {}
    for name in questions.FURTHER:
        profile = folder / f"{name}.db"
        files = answers.of_query("SELECT path FROM files", profile)
        if present := [path for (path,) in files if os.path.isabs(path) and os.path.exists(path)]:
            sys.exit(f"A sample of {name}.db fell in a source file of this machine: {present}. Try again.")
        documented = answers.queries_in(checkout / "docs/format.md")
        queries[name] = {query: answers.of_query(query, profile) for query in documented}
    version = answers.of_command(tickprof, "--version", folder)["stdout"].strip()
    return {"version": version, "commands": commands, "after_merge": after_merge, "queries": queries}


def main(checkout, folder):
    socket.sethostname("example")
    STAGE.mkdir()
    try:
        set_stage(checkout)
        shell(RECORDINGS, STAGE)
        record_unfinished()
        gather(folder)
    finally:
        shutil.rmtree(STAGE)
    shutil.copy(folder / "stripped.db", folder / "symbolized.db")
    shell(f"{checkout}/{TICKPROF} symbolize symbolized.db --search-dir binaries", folder)

    [[version]] = answers.of_query("PRAGMA user_version", folder / "tree.db")
    kept = folder.parent / f"format-{version}"
    kept.mkdir()
    with tarfile.open(kept / "profiles.tar.xz", "w:xz") as archive:
        for path in sorted(folder.iterdir()):
            archive.add(path, path.name, filter=anonymous)
    with lzma.open(kept / "answers.json.xz", "wt") as file:
        json.dump(ask(checkout, folder), file, indent=1)
    shutil.copytree(kept, HERE / kept.name)


if __name__ == "__main__":
    if len(sys.argv) != 2 or os.getpid() != 1:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        Path(temporary, "profiles").mkdir()
        main(Path(sys.argv[1]).resolve(), Path(temporary, "profiles"))
