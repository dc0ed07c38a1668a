"""Makes one temporary folder for all of pytest's workers, and lets no process outlive what started it.

With $TICKPROF_STRICT_SKIPS set, a skip fails unless allowed_skips.py lists it.

Only hooks at this level run before the workers start.
"""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

import allowed_skips
import descendants


def remove_tree(folder):
    subprocess.run(["chmod", "-R", "u+rwX", folder], check=True)  # Tests leave read-only folders.
    shutil.rmtree(folder)


def forget_inherited_signals():
    """Under nohup, or in the background of a script, signals are ignored, and programs would inherit that."""
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ}:  # subprocess restores these two.
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def pytest_configure(config):
    os.umask(0o022)
    forget_inherited_signals()
    descendants.adopt_orphans()
    cleanup = ExitStack()
    config.add_cleanup(cleanup.close)
    config.remove_tree = remove_tree
    if hasattr(config, "workerinput"):
        config.shared_folder = Path(config.workerinput["shared_folder"])
    else:
        config.shared_folder = Path(tempfile.mkdtemp(prefix="tickprof-tests-", dir="/tmp"))
        config.shared_folder.chmod(0o755)
        cleanup.callback(remove_tree, config.shared_folder)
    # scripts/test names a folder that its passes share.
    config.programs_folder = Path(os.environ.get("TICKPROF_PROGRAMS", config.shared_folder))
    # For what a session's fixtures leave, or a worker that crashed.
    cleanup.enter_context(descendants.ended_on_exit())


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["shared_folder"] = str(node.config.shared_folder)


def judge_skip(outcome):
    if os.environ.get("TICKPROF_STRICT_SKIPS"):
        allowed_skips.fail_unless_allowed(outcome.get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    judge_skip((yield))


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    judge_skip((yield))


@pytest.fixture(scope="module", autouse=True)
def processes_of_the_module():
    with descendants.ended_on_exit():
        yield


@pytest.fixture(autouse=True)
def processes_of_the_test():
    """Fixtures of a wider scope are set up before this one, so their processes are spared."""
    with descendants.ended_on_exit():
        yield
