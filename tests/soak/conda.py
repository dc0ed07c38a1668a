"""Toolchains and runtimes from conda-forge that only the soak needs. Each is fetched on first use."""

import fcntl
import shutil
import subprocess

import pytest

from harness import FETCHED_RUNTIMES


def conda_prefix(spec):
    """The folder of an environment that holds `spec`, such as "go-nocgo=1.26". Spaces separate packages."""
    prefix = FETCHED_RUNTIMES / "soak" / spec.replace("=", "-").replace(" ", "-")
    prefix.parent.mkdir(mode=0o755, parents=True, exist_ok=True)
    with open(prefix.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "conda-meta/history").exists():
            if not shutil.which("micromamba"):
                pytest.skip(f"{spec} is fetched with micromamba")
            channel = ["--override-channels", "--channel", "conda-forge"]
            command = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *channel]
            command += spec.split()
            subprocess.run(command, stdin=subprocess.DEVNULL, check=True, umask=0o022)
    return prefix
