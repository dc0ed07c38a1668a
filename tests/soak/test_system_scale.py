"""`record --cgroup` over many processes."""

import pytest

from cgroups import new_cgroup

pytestmark = pytest.mark.soak

# Prints the runner's own memory, in KB, after each of three rounds.
ROUNDS = """for round in 1 2 3; do
    i=0; while [ $i -lt 5000 ]; do /bin/true; i=$((i + 1)); done
    sleep 5; awk '/^RssAnon/ {print $2}' /proc/$PPID/status
done"""


def test_memory_does_not_grow_with_the_number_of_processes(tickprof):
    with new_cgroup() as cgroup:
        flags = ["--cgroup", cgroup.folder, "--interval", 50]
        command = cgroup.entering("sh", "-c", ROUNDS)
        result = tickprof.record(*command, flags=flags, as_root=True, timeout=600)
    _, second_kb, third_kb = map(int, result.stdout.split())
    assert result.profile.value("SELECT count(*) FROM programs WHERE name = 'true'") == 15000
    assert third_kb - second_kb < 1000  # 200 bytes for each process.
