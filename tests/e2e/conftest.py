"""Fixtures for end-to-end tests of the build in $TICKPROF_BUILD (default: build).

Programs run as a plain user even when the tests run as root, so all that they touch lies in a temporary
folder that this user can reach. Put a test's files in `workdir`, not in pytest's private `tmp_path`.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "profiles", "accuracy", "nested", "gauntlet", "heaps")

import descendants  # noqa: E402
from compiler import compile_once  # noqa: E402
from harness import IS_ROOT, PLAIN_ID, REPOSITORY, Shell, Tickprof, wait_until  # noqa: E402
from targets import allow_tracers  # noqa: E402


@pytest.fixture(scope="session")
def build_folder():
    return REPOSITORY / os.environ.get("TICKPROF_BUILD", "build")


@pytest.fixture(scope="session")
def installation(pytestconfig, build_folder):
    """A copy of the build's bin/ and lib/ that every user can read."""
    folder = Path(tempfile.mkdtemp(prefix="installation-", dir=pytestconfig.shared_folder))
    for part in ("bin", "lib"):
        if (build_folder / part).exists():
            shutil.copytree(build_folder / part, folder / part)
    assert (folder / "bin/tickprof").exists(), f"nothing is built in {build_folder}: run make"
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    return folder


@pytest.fixture(scope="session")
def program(pytestconfig):
    """program("burn.c", *flags, compiler=None, name=None) is the path of a built test program."""

    def build(source, *flags, **options):
        return compile_once(pytestconfig.programs_folder, source, flags, **options)

    return build


@pytest.fixture
def itt_program(program):
    """The same, linked with Intel's static ITT library."""
    folder = REPOSITORY / os.environ.get("TICKPROF_ITT", "build/itt")
    if not (folder / "lib/libittnotify.a").exists():
        pytest.skip("Intel's ITT library is missing: scripts/test fetches it with micromamba")
    return lambda source, *flags, **options: program(
        source, f"-I{folder}/include", folder / "lib/libittnotify.a", *flags, **options
    )


@pytest.fixture(scope="session")
def consumers():
    """The folder of other tools' readers, which scripts/test fetches with npm."""
    folder = REPOSITORY / "tests/consumers"
    if not (folder / "node_modules/speedscope").exists():
        pytest.skip("the packages in tests/consumers/package.json are not installed")
    return folder


@pytest.fixture
def workdir(pytestconfig):
    """The empty folder that a test's programs run in and own. They end before it is removed."""
    folder = Path(tempfile.mkdtemp(prefix="work-", dir=pytestconfig.shared_folder))
    folder.chmod(0o755)
    if IS_ROOT:
        os.chown(folder, PLAIN_ID, PLAIN_ID)
    with descendants.ended_on_exit():
        yield folder
    pytestconfig.remove_tree(folder)


@pytest.fixture
def shell(workdir):
    """shell.run(*command, status=0) runs a program without tickprof."""
    shell = Shell(workdir)
    yield shell
    shell.close()


@pytest.fixture
def target(shell):
    """Starts a program to attach to. With `is_ready`, waits for its first output."""

    def start(*command, is_ready=False, **options):
        process = shell.start(*command, preexec_fn=allow_tracers, **options)
        wait_until(lambda: not is_ready or process.output()[0], "its start")
        return process

    return start


@pytest.fixture
def tickprof(installation, shell):
    """tickprof.run(*arguments, status=0), tickprof.record(*command, flags=[...]).profile, and so on."""
    return Tickprof(installation / "bin/tickprof", shell)


@pytest.fixture(scope="module")
def browser():
    from browser import Browser  # Selenium is slow to import, and few tests need it.

    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def show(tickprof, browser, workdir):
    def open_page(*arguments, command="export"):
        tickprof.run(command, "--format", "html", "-o", "page.html", *arguments)
        browser.open(workdir / "page.html")
        return browser

    yield open_page
    assert browser.complaints() == []  # An exception would be one, and so would a request for another file.
