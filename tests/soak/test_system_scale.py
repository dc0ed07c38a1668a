"""`record --cgroup` over many processes."""

import pytest

from cgroups import new_cgroup

pytestmark = pytest.mark.soak

# Prints the runner's own memory, in KB, after each round. The first fills the page caches of SQLite.
ROUNDS = """for count in 35000 20000; do
    i=0; while [ $i -lt $count ]; do /bin/true; i=$((i + 1)); done
    sleep 5; awk '/^RssAnon/ {print $2}' /proc/$PPID/status
done"""


def test_memory_does_not_grow_with_the_number_of_processes(tickprof):
    with new_cgroup() as cgroup:
        flags = ["--cgroup", cgroup.folder, "--interval", 50]
        command = cgroup.entering("sh", "-c", ROUNDS)
        result = tickprof.record(*command, flags=flags, as_root=True, timeout=900)
    first_kb, second_kb = map(int, result.stdout.split())
    assert result.profile.value("SELECT count(*) FROM programs WHERE name = 'true'") == 55000
    assert second_kb - first_kb < 1000, result.stdout  # 50 bytes for each process.
