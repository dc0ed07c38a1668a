"""What is made to be shared holds no local file merely because a profile names it."""

import gzip
import os
import shutil

import pytest
from compiler import PROGRAMS

SECRET = "PRIVATE-NOTE"
OWN_LINE = "The hot line"


@pytest.fixture
def secret(workdir):
    path = workdir / "src-private/notes.txt"
    path.parent.mkdir()
    path.write_text(f"{SECRET}\n" * 100)
    os.utime(path, (0, 0))  # Older than any binary, as a source file is.
    return path


@pytest.fixture
def source(workdir):
    (workdir / "src").mkdir()
    return shutil.copy(PROGRAMS / "phases.c", workdir / "src")


@pytest.fixture
def record(tickprof, shell, source):
    def run(*flags, strip=False):
        shell.run("cc", "-O2", "-g", "-D_GNU_SOURCE", f"-I{PROGRAMS}", *flags, source, "-o", "unstripped")
        shell.run("objcopy", *["--strip-debug"] * strip, "unstripped", "app")
        return tickprof.record("./app", 0, 50, 0).profile.path

    return run


@pytest.fixture
def forge(shell, record):
    def run(path, hash="hash"):
        profile = record()
        change = f"UPDATE files SET path = '{path}', hash = {hash} WHERE path LIKE '%phases.c'"
        shell.run("sqlite3", profile, change)
        return profile

    return run


def page_of(tickprof, *arguments):
    return tickprof.run("export", "--format", "html", *arguments).stdout


def test_own_source_is_shown_until_it_changes(tickprof, record, source, workdir):
    profile = record()
    tickprof.run("merge", "-o", "merged.db", profile)
    assert OWN_LINE in page_of(tickprof, profile) and OWN_LINE in page_of(tickprof, "merged.db")

    with open(source, "a") as file:
        file.write("// An edit.\n")
    (workdir / "link").symlink_to("src")
    page = page_of(tickprof, profile)
    assert OWN_LINE not in page and "name its folder with --source-dir" in page
    for folder in "src", "link/", ".", "/":
        assert OWN_LINE in page_of(tickprof, profile, "--source-dir", folder)


@pytest.mark.parametrize("hash", ["hash", "NULL", "''"])
def test_no_output_holds_a_named_file(tickprof, forge, secret, hash):
    profile = forge(secret, hash)
    tickprof.run("merge", "-o", "merged.db", profile)
    tickprof.run("symbolize", "merged.db")

    for format in "html", "speedscope", "trace", "callgrind", "folded":
        assert SECRET not in tickprof.run("export", "--format", format, profile).stdout
    assert SECRET.encode() not in gzip.decompress(tickprof.run("export", "-f", "pprof", profile).stdout_bytes)
    assert SECRET not in page_of(tickprof, "merged.db")
    assert SECRET not in tickprof.run("diff", "--format", "html", profile, "merged.db").stdout


def test_a_page_does_not_tell_whether_a_file_exists(tickprof, forge, secret):
    profile = forge(secret)
    page = page_of(tickprof, profile)
    secret.unlink()
    assert page_of(tickprof, profile) == page


@pytest.mark.parametrize(
    "path", ["{secret}", "src-private/notes.txt", "../src-private/notes.txt", "alias", "/a/link/notes.txt"]
)
def test_no_path_leads_out_of_a_source_dir(tickprof, forge, secret, workdir, path):
    (workdir / "src/alias").symlink_to(secret)
    (workdir / "src/link").symlink_to(secret.parent)
    assert SECRET not in page_of(tickprof, forge(path.format(secret=secret), "NULL"), "--source-dir", "src")


def test_symbolize_does_not_vouch_for_what_debug_information_names(tickprof, record, source, secret):
    profile = record(f"-fdebug-prefix-map={os.path.dirname(source)}={secret.parent}", strip=True)
    secret.rename(secret.with_name("phases.c"))

    tickprof.run("symbolize", profile, "--search-dir", ".")

    page = page_of(tickprof, profile)
    assert "src-private/phases.c" in page and SECRET not in page
    assert OWN_LINE in page_of(tickprof, profile, "--source-dir", "src")
