"""tickprof doctor."""

import re
import resource

import pytest


@pytest.mark.heavy
def test_it_reports_a_healthy_machine_in_a_screenful(tickprof, program, workdir):
    doctor = [program("confine.c"), tickprof.path, "doctor"]
    report = tickprof.shell.run(*doctor, env={"TMPDIR": str(workdir)}).stdout
    lines = report.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 100
    assert re.search(r"tick is [\d.]+ ms", report)
    assert re.search(r"system calls here.*: 0 of \d\d+ were cut short", report)
    assert re.search(r"in the program +([\d.]+ us a sample|hidden by other load)", report)
    assert int(re.search(r"long loop +800 ms +(\d+) ms", report)[1]) == pytest.approx(800, abs=40)
    for feature in ("process_vm_readv", "ptrace"):
        assert re.search(rf"{feature} +refused", report)
    for feature in ("perf_event_open", "hardware counters", "the whole machine"):
        assert re.search(rf"{feature} +refused +a seccomp filter", report)
    assert re.search(r"Unix sockets +allowed", report)
    assert not list(workdir.iterdir())


def test_it_fails_and_says_why_where_no_timer_can_be_made(tickprof):
    def forbid_timers():
        resource.setrlimit(resource.RLIMIT_SIGPENDING, (0, 0))

    report = tickprof.run("doctor", status=1, preexec_fn=forbid_timers).stdout
    assert "could not get a timer" in report
