"""The tests that may skip under .ci/run. There any other skip is a failure, so its machine must be x86-64,
give root, and allow namespaces, FUSE, ptrace and io_uring."""

from fnmatch import fnmatchcase

# Patterns for a test and for the reason that it gives.
ALLOWED = {
    # It needs glibc 2.39, and Debian 12 has 2.36. The soak runs it in the bed new-glibc.
    "*/test_gauntlet.py::*spawn_pidfd?": "*does not allow pidfd_spawn",
}


def fail_unless_allowed(report):
    """Turns the report of any other skip into that of a failure."""
    if not report.skipped:
        return
    reason = str(report.longrepr[-1] if isinstance(report.longrepr, tuple) else report.longrepr)
    patterns = [why for test, why in ALLOWED.items() if fnmatchcase(report.nodeid, test)]
    if not any(fnmatchcase(reason, pattern) for pattern in patterns):
        report.outcome = "failed"
        report.longrepr = f"{reason}\ntests/allowed_skips.py does not allow this skip."
