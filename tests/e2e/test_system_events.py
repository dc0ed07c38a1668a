"""--event under --cgroup, as root, on a cgroup that holds only the test's own processes."""

import json

import pytest
from cgroups import new_cgroup
from harness import IS_ROOT

pytestmark = pytest.mark.skipif(not IS_ROOT, reason="it takes root to make a cgroup and to sample it")


def test_a_cgroups_faults_lie_on_its_functions(tickprof, program):
    with new_cgroup() as cgroup:
        command = cgroup.entering(program("page_toucher.c"), 4000)
        flags = ["--cgroup", cgroup.folder, "--event", "page-faults"]
        profile = tickprof.record(*command, flags=flags, as_root=True).profile

    report = tickprof.run("report", "events", "--format", "json", profile.path, as_root=True)
    found = {row["function"]: row["page_faults"] for row in json.loads(report.stdout)["rows"]}
    assert (found["thrice"], found["once"]) == pytest.approx((12000, 4000), abs=1400)
    assert 16000 < sum(found.values()) < 17000
