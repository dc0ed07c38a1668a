"""Usage: bed_guest.py TICKPROF SCRATCH BUILDS NAME...

Checks gauntlet cases, built in BUILDS, inside a test bed. It prints a line of JSON, [VERDICT, REASON],
before each run and after each case. The first kind has "if lost" as a third item: it is the verdict on the
case should the bed hang or die now.
"""

import json
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import descendants
from gauntlet import Broken, Case, Forbidden
from harness import Shell, Tickprof


def say(*items):
    print(json.dumps(items), flush=True)


def judge(case, tickprof):
    run = None

    def announce(analysis, user):
        nonlocal run
        run = f"under {analysis} {user}" if analysis else f"broken here without tickprof, {user}"
        say("failed" if analysis else "skipped", run, "if lost")

    try:
        case.check(tickprof, announce)
    except Forbidden as reason:
        return "skipped", str(reason)
    except Broken as reason:
        return "skipped", f"broken here without tickprof, {reason}"
    except AssertionError as reason:
        return "failed", f"{reason}\n({run})"
    return "passed", ""


def main(binary, scratch, builds, *names):
    descendants.adopt_orphans()
    for name in names:
        folder = Path(tempfile.mkdtemp(prefix="work-", dir=scratch))
        folder.chmod(0o755)
        with descendants.ended_on_exit(), closing(Shell(folder)) as shell:
            verdict = judge(Case.named(name, builds), Tickprof(binary, shell))
        shutil.rmtree(folder)
        say(*verdict)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), *sys.argv[4:])
