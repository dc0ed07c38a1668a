"""make install, deb and dist, by a plain user in a copy of the tree: no git, and a space in its path."""

import os
import re
import shlex
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

from harness import IS_ROOT, PLAIN_ID, REPOSITORY
from installed import assert_profiles

pytestmark = pytest.mark.heavy
needs_dpkg = pytest.mark.skipif(not shutil.which("dpkg-query"), reason="the notices come from dpkg")

LIBRARIES = {f"lib/tickprof/libtickprof{kind}.so" for kind in ("", "-annotations", "-java", "-waits")}
BUNDLED = "bzip2 elfutils json-c libiberty libunwind protobuf-c sqlite3 xxhash xz-utils zlib zydis"
GLIBC = {"ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6"}
ESSENTIALS = LIBRARIES | {
    "bin/tickprof",
    "include/tickprof.h",
    "share/bash-completion/completions/tickprof",
    "share/doc/tickprof/LICENSE",
    "share/doc/tickprof/README.md",
    "share/doc/tickprof/docs/install.md",
}


@pytest.fixture(scope="module")
def tree(pytestconfig, build_folder):
    """The copies keep their times, so make compiles nothing."""
    folder = Path(tempfile.mkdtemp(prefix="source tree-", dir=pytestconfig.shared_folder))
    ignored = shutil.ignore_patterns(".*", "build", "node_modules", "__pycache__", "tickprof-*.db*")
    shutil.copytree(REPOSITORY, folder, ignore=ignored, dirs_exist_ok=True)
    for part in "bin", "lib", "generated", "placed", "preload", "runner":
        shutil.copytree(build_folder / part, folder / "build" / part)
    if IS_ROOT:
        subprocess.run(["chown", "-R", f"{PLAIN_ID}:{PLAIN_ID}", folder], check=True)
    return folder


@pytest.fixture
def make(shell, tree):
    return lambda *arguments, **options: shell.run("make", "-s", *arguments, cwd=tree, umask=0o077, **options)


def contents(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")}


def assert_everyone_can_read(folder):
    assert [path for path in folder.rglob("*") if path.stat().st_mode & 0o7777 not in (0o644, 0o755)] == []


def needed_libraries(shell, *binaries):
    return set(re.findall(r"\(NEEDED\).*\[(.*)\]", shell.run("readelf", "--dynamic", *binaries).stdout))


def assert_needs_only_glibc(shell, root):
    listing = shell.run("ldd", root / "bin/tickprof").stdout
    loaded = dict(re.findall(r"(\S+) => (.*?)(?: \(0x\w+\))?$", listing, re.MULTILINE))
    from_outside = {name for name, path in loaded.items() if not path.startswith(f"{root}/")}
    assert from_outside - {"ld-linux-x86-64.so.2"} == {"libc.so.6", "libm.so.6"}


def test_install_and_uninstall(make, shell, workdir, program):
    variables = f"DESTDIR={workdir}/it's staged", "PREFIX=/opt/my tools"
    root = workdir / "it's staged/opt/my tools"
    make("install", *variables)

    assert contents(root) >= ESSENTIALS | {"share/man/man1/tickprof.1", "share/zsh/site-functions/_tickprof"}
    assert_everyone_can_read(root)
    (workdir / "link").symlink_to(root / "bin/tickprof")
    assert_profiles(workdir / "link", shell, program)

    make("uninstall", *variables)
    assert contents(root) == set()


def test_uninstall_leaves_the_files_of_others(make, workdir):
    make("install", "PREFIX=~/.local")
    (workdir / ".local/share/man/man1/other.1").touch()
    make("uninstall", "PREFIX=~/.local")

    assert contents(workdir / ".local") == {"share", "share/man", "share/man/man1", "share/man/man1/other.1"}


def test_a_prefix_that_cannot_serve_is_explained(make, workdir):
    (workdir / "locked").mkdir(0o555)
    assert "PREFIX=~/.local" in make("install", f"PREFIX={workdir}/locked", status=2).stderr
    assert "absolute" in make("install", "PREFIX=here", status=2).stderr
    assert "absolute" in make("uninstall", "PREFIX=", f"DESTDIR={workdir}", status=2).stderr


@needs_dpkg
def test_deb(make, tree, shell, workdir, program):
    deb = tree / make("deb", "MAINTAINER=A Team <team@example.org>").stdout.strip()
    shell.run("dpkg-deb", "--extract", deb, "unpacked")
    root = workdir / "unpacked/usr"

    def field(name):
        return shell.run("dpkg-deb", "--field", deb, name).stdout.strip()

    assert deb.parent == tree / "build"
    assert field("Maintainer") == "A Team <team@example.org>"
    assert re.search(r"libc6 \(>= 2.*libdw1.*libsqlite3.*libunwind8.*libzydis", field("Depends"))
    assert field("Built-Using").startswith("libiberty (= ")
    listing = shell.run("dpkg-deb", "--contents", deb).stdout.splitlines()
    assert {line.split()[1] for line in listing} == {"root/root"}
    assert contents(root) >= ESSENTIALS | {
        "share/doc/tickprof/copyright",
        "share/doc/tickprof/licences/libiberty.txt",
        "share/man/man1/tickprof.1.gz",
        "share/zsh/vendor-completions/_tickprof",
    }
    assert_everyone_can_read(root)
    assert_profiles(root / "bin/tickprof", shell, program)


@needs_dpkg
def test_tarball(make, tree, shell, workdir, program):
    tarball = tree / make("dist").stdout.strip()
    shell.run("mkdir", "with space")
    shell.run("tar", "-xf", tarball, "-C", "with space", "--strip-components=1")
    root = workdir / "with space"
    documents = root / "share/doc/tickprof"

    with tarfile.open(tarball) as archive:
        assert {(member.uid, member.gid) for member in archive} == {(0, 0)}
    assert contents(root) >= ESSENTIALS
    assert_everyone_can_read(root)
    assert needed_libraries(shell, *(root / library for library in LIBRARIES)) <= GLIBC
    assert_needs_only_glibc(shell, root)
    assert_profiles(root / "bin/tickprof", shell, program)

    linked = set(re.findall(r"libunwind\.a\((.*?)\)", (tree / "build/package/dist.map").read_text()))
    assert linked == {"setcontext.o"}, "its _Unwind_* and backtrace must not replace those of gcc and glibc"

    notices = (documents / "NOTICES").read_text()
    for library in BUNDLED.split():
        assert f"\n    {library} " in notices
        assert "copyright" in (documents / f"licences/{library}.txt").read_text().lower()
    assert {"GPL-3.txt", "LGPL-2.txt", "LGPL-3.txt"} <= set(os.listdir(documents / "licences"))
    assert re.search(r"apt-get source .* elfutils=\S+ libiberty=\S+\n", notices)

    relink = "\n".join(re.findall(r"^    ((?:gzip|cc) .*)", notices, re.MULTILINE))
    shell.run("sh", "-ec", f"{relink}\nmv tickprof {shlex.quote(str(root))}/bin", cwd=documents)
    assert shell.run(root / "bin/tickprof", "--version").stdout.startswith("tickprof ")
    assert_needs_only_glibc(shell, root)


@needs_dpkg
@pytest.mark.parametrize(
    "flags, message",
    [("-Wl,-u,fibheap_new", "fibheap.o"), ("-Wl,-u,crypt -l:libcrypt.a", "Check the licence of libxcrypt")],
)
def test_code_of_unchecked_licence_is_not_packaged(make, tree, flags, message):
    assert message in make("dist", f"LDFLAGS={flags}", status=2).stderr
    assert list(tree.glob("build/*.tar.gz")) == []
