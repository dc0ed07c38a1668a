"""Code keeps its names where the runner cannot find its file by name."""

import shutil

import pytest

from accuracy import about, whole_share

BUILD_IDS = pytest.mark.parametrize("build_id", ["sha1", "none"])


@pytest.fixture
def library(program):
    def build(build_id):
        flags = ["-shared", "-fPIC", f"-Wl,--build-id={build_id},-soname,libwork.so"]
        return program("vanishing_library.c", *flags, name="libwork.so")

    return build


@pytest.fixture
def linked(program, library, workdir):
    def build(build_id):
        shutil.copy(library(build_id), workdir)
        shutil.copy(
            program("vanishing_linked.c", library(build_id), "-Wl,-rpath,$ORIGIN"), workdir / "linked"
        )

    return build


def check_names(profile, seconds, module):
    assert profile.seconds("main", "public_work", "private_work") == about(seconds, profile)
    assert whole_share(profile) == 1
    paths = profile.column(
        "SELECT path FROM modules JOIN functions ON module_id = modules.id WHERE name = 'private_work'"
    )
    assert paths and all(path.endswith(module) for path in paths)


@BUILD_IDS
@pytest.mark.parametrize("function", ["public_work", "-"], ids=["dlsym", "constructor"])
@pytest.mark.parametrize("how", ["deleted", "memfd"])
def test_library_that_is_gone_at_once(tickprof, program, library, how, function, build_id):
    host = program("vanishing.c", "-rdynamic")

    profile = tickprof.record(host, how, library(build_id), function, 100).profile

    check_names(profile, 0.1, "libvanishing.so")


@BUILD_IDS
def test_program_that_deletes_itself_and_its_library(tickprof, linked, build_id):
    linked(build_id)

    check_names(tickprof.record("./linked", 100, "linked", "libwork.so").profile, 0.1, "libwork.so")


@BUILD_IDS
@pytest.mark.parametrize("namespaces", ["-rm", "-rmn", "-rmpf"])
def test_files_that_only_another_mount_namespace_has(tickprof, shell, linked, workdir, namespaces, build_id):
    if shell.run("unshare", namespaces, "true", status=None).status != 0:
        pytest.skip("this machine gives users no namespaces")
    linked(build_id)
    (workdir / "private").mkdir()
    script = "mount -t tmpfs none private && cp linked libwork.so private && private/linked 100 && true"

    profile = tickprof.record("unshare", namespaces, "sh", "-c", script).profile

    check_names(profile, 0.1, "private/libwork.so")
