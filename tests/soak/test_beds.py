"""The gauntlet and `doctor` on the other kernels and libcs of scripts/testbed.

A case is skipped in a bed only if it does not work there without tickprof.
"""

import functools
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from fnmatch import fnmatchcase
from itertools import compress
from pathlib import Path

import pytest

import bed
from gauntlet import Case, all_names
from harness import PLAIN_ID, Shell

KERNELS = ["gvisor", "no-task-work"]
LIBCS = {"new-glibc": "2.41", "old-glibc": "2.34"}
CORES = min(len(os.sched_getaffinity(0)), 4)

# Where the placed sampler falls short on those kernels, as docs/limits.md has it: patterns for the bed, the
# case and the failure.
UNSEEN = "under *, * has * of its *"
SHORTFALLS = [
    ("*", "musl-*", UNSEEN),
    ("*", "*-signal_stack_contract", "*blocked 001, frames 0*"),
    ("*", "*call_raw_after_work", "*FAIL line *: call(*"),  # Preloaded too.
    ("gvisor", "*-exec*", UNSEEN),
    ("gvisor", "*-namespace_pid", UNSEEN),
    ("gvisor", "*-namespace_user_net", UNSEEN),
    ("gvisor", "*-call_true_interruptions", UNSEEN),
]


def new_folder(config, prefix):
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=config.shared_folder))
    folder.chmod(0o755)
    return folder


@pytest.fixture(scope="session")
def builds(pytestconfig):
    return new_folder(pytestconfig, "gauntlet-")


@functools.cache
def is_built(case, builds):
    try:
        Case.named(case, builds).build()
    except subprocess.CalledProcessError:
        return False
    return True


def selected_cases(session, name):
    choices = [item.callspec.params for item in session.items if "boots" in item.fixturenames]
    return [choice["case"] for choice in choices if choice["bed_name"] == name]


@pytest.fixture(scope="module", params=[*KERNELS, *LIBCS])
def bed_name(request):
    return request.param


@pytest.fixture(scope="module")
def boots(bed_name, request, pytestconfig, installation, builds):
    """For each selected case that compiles, the running bed that checks it."""
    folder = new_folder(pytestconfig, "bed-")
    with closing(Shell(folder)) as shell:
        bed.fetch(bed_name, shell)
    cases = selected_cases(request.session, bed_name)
    with ThreadPoolExecutor(CORES) as pool:
        cases = list(compress(cases, pool.map(lambda case: is_built(case, builds), cases)))

    # Scratch files lie outside the folder that a guest kernel shares, and so in its own memory.
    arguments = [installation / "bin/tickprof", pytestconfig.shared_folder, builds]
    # gVisor's CPU clocks run on while the host keeps a thread waiting, so it gets the machine to itself.
    count = min(len(cases), 1 if bed_name == "gvisor" else CORES)
    with ExitStack() as stack:
        boots = {}
        for share in [cases[first::count] for first in range(count)]:
            boot = stack.enter_context(closing(bed.Bed(bed_name, folder, arguments, share)))
            boots |= dict.fromkeys(share, boot)
        yield boots


@pytest.mark.parametrize("case", all_names())
def test_is_unharmed_and_seen(bed_name, boots, case):
    assert case in boots, f"{case} does not compile"

    verdict, reason = boots[case].verdict(case)

    if verdict == "skipped":
        pytest.skip(f"{case} in {bed_name}: {reason}")
    for patterns in SHORTFALLS if bed_name in KERNELS else []:
        if all(map(fnmatchcase, (bed_name, case, reason), patterns)):
            pytest.xfail(reason)
    if verdict != "passed":
        pytest.fail(reason, pytrace=False)


@pytest.mark.parametrize("name", KERNELS)
def test_doctor(name, tickprof, shell):
    bed.fetch(name, shell)
    as_plain_user = ["setpriv", f"--reuid={PLAIN_ID}", f"--regid={PLAIN_ID}", "--clear-groups"]
    as_plain_user += ["env", "-i", f"HOME={shell.folder}"]

    doctor = bed.start(name, shell, *as_plain_user, tickprof.path, "doctor")

    report = doctor.wait().stdout
    assert "the calls are shielded: 0 of" in report and "can be trusted" in report


@pytest.mark.parametrize("name", [*KERNELS, *LIBCS])
def test_the_bed_passes_on_arguments_output_files_and_status(name, shell, workdir):
    bed.fetch(name, shell)
    script = r'printf "%s\r\n\0" "$1"; echo "$WORD" >&2; uname -r >kernel; /lib64/ld-*.so.2 --version >libc'

    result = bed.start(name, shell, "sh", "-c", f"{script}; exit 7", "sh", "a 'b", env={"WORD": '"c'}).wait(7)

    assert (result.stdout, result.stderr) == ("a 'b\r\n\0", '"c\n')
    assert ((workdir / "kernel").read_text().strip() != os.uname().release) == (name in KERNELS)
    assert name in KERNELS or f"version {LIBCS[name]}" in (workdir / "libc").read_text()


@pytest.mark.parametrize("name", KERNELS)
def test_a_stopped_process_waits_on_after_an_attach(name, tickprof, shell, program):
    bed.fetch(name, shell)
    script = """"$1" pause & sleep 1; kill -STOP $!; "$2" record -q --target-pid $! --duration 0.1
                kill -CONT $!; sleep 1; kill $!; wait $!"""

    bed.start(name, shell, "sh", "-ec", script, "sh", program("until_term.c"), tickprof.path).wait(0)
