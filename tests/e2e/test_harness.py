"""No test leaves a process behind, or skips unnoticed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness import REPOSITORY, TIMEOUT_SECONDS, wait_until

# Each of these tests leaves a process. The next one finds it gone, and the module's server alive.
UNTIDY_TESTS = r'''
import os
import subprocess
from pathlib import Path

import pytest

from e2e.conftest import shell, workdir
from harness import wait_until

STRAYS = {
    "job": "set -m; sh -c 'echo $$; exec sleep 100' & wait",
    "daemon": "setsid --fork sh -c 'echo $$; exec sleep 100'",
    "stopped": "setsid --fork sh -c 'echo $$; kill -STOP $$'",
    "grandchild": "setsid --fork sh -c 'setsid sleep 100 & echo $!; wait'",
    "writer": "setsid --fork bash -c 'echo $$; while ((SECONDS < 100)); do : >$((n++ % 500)); done'",
}
strays = []


def daemon():
    command = ["setsid", "sh", "-c", "sleep 100 >/dev/null & echo $!"]
    return note(int(subprocess.check_output(command)))


def note(pid):
    with open(Path(__file__).with_name("pids"), "a") as pids:
        print(pid, file=pids)
    return pid


@pytest.fixture(scope="session")
def session_server():
    return daemon()


@pytest.fixture(scope="module")
def servers(session_server):
    return [session_server, daemon()]


@pytest.fixture(autouse=True)
def check(servers):
    assert [pid for pid in strays + servers if os.path.exists(f"/proc/{pid}")] == servers


@pytest.mark.parametrize("kind", STRAYS)
def test_stray(shell, kind):
    process = shell.start("bash", "-c", STRAYS[kind])
    strays.append(note(int(wait_until(lambda: process.output()[0], "its id"))))


def test_without_a_folder():
    strays.append(daemon())


def test_last():
    pass
'''


def run_pytest(folder, file, **variables):
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "conftest", file],
        cwd=folder,
        env={"PATH": os.defpath, "PYTHONPATH": f"{REPOSITORY}/tests:{REPOSITORY}/tests/e2e", **variables},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )


def test_processes_end_with_the_test_or_fixture_that_started_them(tmp_path):
    (tmp_path / "test_untidy.py").write_text(UNTIDY_TESTS)

    result = run_pytest(tmp_path, "test_untidy.py")

    assert result.returncode == 0, result.stdout + result.stderr
    pids = (tmp_path / "pids").read_text().split()
    assert len(pids) == 8 and not [pid for pid in pids if Path("/proc", pid).exists()]


SKIPS = {
    "call": "def test(): pytest.skip('why')",
    "mark": "@pytest.mark.skipif(True, reason='why')\ndef test(): pass",
    "no versions": "@pytest.mark.parametrize('version', [])\ndef test(version): pass",
    "module": "pytest.importorskip('no_such_module')",
}


@pytest.mark.parametrize("how", SKIPS)
def test_a_skip_that_is_not_listed_fails_in_ci(tmp_path, how):
    (tmp_path / "test_skip.py").write_text(f"import pytest\n{SKIPS[how]}\n")

    result = run_pytest(tmp_path, "test_skip.py", TICKPROF_STRICT_SKIPS="1")

    assert result.returncode != 0 and "does not allow this skip" in result.stdout


@pytest.mark.parametrize("prefix", ["", "setsid"])
def test_an_orphan_that_ends_is_reaped_and_a_command_keeps_its_status(shell, prefix):
    command = shell.start("sh", "-c", f"{prefix} sleep 0.05 & echo $!; exit 3")
    orphan = int(wait_until(lambda: command.output()[0], "the orphan's id"))

    wait_until(lambda: not Path(f"/proc/{orphan}").exists(), "the orphan to be reaped")
    command.wait(status=3)
