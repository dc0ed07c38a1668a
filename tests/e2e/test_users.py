"""A run follows a change of user, and is closed to every other user."""

import os
import re
from pathlib import Path

import pytest

from accuracy import about
from harness import IS_ROOT, PLAIN_ID, wait_until
from runner_files import pool_link, socket_file

pytestmark = pytest.mark.skipif(not IS_ROOT, reason="only root can be two users")

STRANGER_ID = PLAIN_ID - 1
CALL_WITHOUT_SECRET = """
import socket, sys
for address in sys.argv[1], "\\0" + sys.argv[1]:
    caller = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    caller.connect(address)
    caller.send(bytes(16))
    print(socket.recv_fds(caller, 1, 1)[:2])
"""


def as_user(user):
    return ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]


def pools_of(pid):
    return re.findall(r"(\d+) +/memfd:tickprof", Path(f"/proc/{pid}/maps").read_text())


def start_server(tickprof, *command, **options):
    record = tickprof.start("record", "-o", "run.db", "--", *command, **options)
    wait_until(lambda: record.output()[0] or not record.is_running(), "the server to start")
    return record


def test_server_that_drops_root_and_execs_is_profiled(tickprof, shell, program, workdir):
    script = f"echo $$; exec {program('staged.c')} early100 spawn1 await"
    record = start_server(tickprof, *as_user(PLAIN_ID), "sh", "-c", script, as_root=True)
    wait_until(lambda: b"spawn1" in record.output()[0], "the server's work")

    roots_pool = pool_link(record.pid)
    (own_pool,) = pools_of(int(record.output()[0].split()[0]))
    assert int(own_pool) != roots_pool.stat().st_ino
    assert "Permission denied" in shell.run("head", "-c1", roots_pool, status=1).stderr

    (workdir / "go").touch()
    record.wait()
    os.chown(workdir / "run.db", PLAIN_ID, PLAIN_ID)
    profile = tickprof.profile("run.db")
    assert profile.seconds("main", "early") == about(0.1, profile)
    assert [process["name"] for process in profile.processes()] == ["staged", "true"]


@pytest.mark.parametrize("whose", ["children", "all"])
def test_records_keep_their_order_across_pools_where_the_clock_is_coarse(tickprof, program, whose):
    result = tickprof.record(program("coarse_workers.c"), PLAIN_ID, whose, as_root=True, status=None)
    if result.status == 77:
        pytest.skip("this machine does not allow PR_SET_TSC")

    assert [process["status"] for process in result.profile.processes()] == [0] * 101
    assert "events_without_process" not in result.profile.column("SELECT name FROM notes")


def test_process_that_enters_a_time_namespace_and_drops_root_is_profiled(tickprof, shell, program):
    unshare = ["unshare", "--time", "--monotonic=1000", "--fork"]
    holder = shell.start(*unshare, "sh", "-c", "echo ready; exec sleep 60", as_root=True)
    wait_until(lambda: holder.output()[0] or not holder.is_running(), "the namespace")
    if not holder.is_running():
        pytest.skip("needs time namespaces")
    enter = ["nsenter", f"--time=/proc/{holder.pid}/ns/time_for_children", "-S", PLAIN_ID, "-G", PLAIN_ID]

    result = tickprof.record(*enter, program("burn.c"), 100, as_root=True)

    os.chown(result.profile.path, PLAIN_ID, PLAIN_ID)
    assert result.profile.seconds("inner") == about(0.1, result.profile)


def test_process_gives_up_roots_pool_with_root(tickprof):
    script = f"""
import os
def pools(): print(*[line.split()[4] for line in open("/proc/self/maps") if "memfd:tickprof" in line])
pools(); os.setuid({PLAIN_ID}); pools()"""

    before, after = tickprof.record("python3", "-c", script, as_root=True).stdout.split()

    assert before != after


def test_stranger_gets_nothing(tickprof, shell, program, workdir):
    record = start_server(tickprof, program("staged.c"), "early50", "await", "late50", umask=0)
    stranger = {"as_root": True, "user": STRANGER_ID, "group": STRANGER_ID, "extra_groups": []}

    files = [pool_link(record.pid), *workdir.glob("run.db*")]
    assert shell.run("head", "-c1", *files, status=1, **stranger).stderr.count("denied") == len(files)
    calls = shell.run("python3", "-c", CALL_WITHOUT_SECRET, socket_file(record.pid), **stranger)
    assert calls.stdout == "(b'', [])\n" * 2

    (workdir / "go").touch()
    record.wait()
    profile = tickprof.profile("run.db")
    assert profile.path.stat().st_mode & 0o077 == 0
    assert profile.seconds("late") == about(0.05, profile)
