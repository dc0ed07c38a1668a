"""Each program in tests/gauntlet holds one hazard. It must run under tickprof as it does alone, and be seen.

A case prints "ok" last, or "skip: REASON" where the machine forbids what it needs. Its opening comment holds:

    // expect: NAME[=MS]...  functions, each with the least CPU time that the case spends in and below it, if
                          that is not WORK's 60 ms. The profile must show three quarters of it, less three
                          samples
    // exit: N            the exit status if not 0; 128 + signal for a death by signal
    // build: FLAGS       further flags for the executable
    // plugins: N         also build NAME.1.so to NAME.N.so, with -DPLUGIN=1 to N
    // plugin-build: FLAGS  further flags for those
    // after: FILE        once the command has returned, the file "returned" is created; a surviving
                          process must then write FILE, which counts as further output
    // root: differs      it does something else as root, so the native run is repeated as root

$GAUNTLET_REPEAT says how often each case is recorded as each user, for hotspots and for threading. At 1,
root leaves out threading.
"""

import pytest

from gauntlet import CASES, SOURCES, WORK_MS, Case, Forbidden


@pytest.mark.heavy
@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_is_unharmed_and_seen(source, tickprof, workdir):
    case = Case(source, workdir / "built")
    case.build()
    try:
        case.check(tickprof)
    except Forbidden as reason:
        pytest.skip(str(reason))


def test_one_call_of_two_does_not_meet_an_expectation(tickprof, program, workdir):
    profile = tickprof.record(program(CASES / "plain.c")).profile
    (workdir / "twice.c").write_text(f"// expect: main_work={2 * WORK_MS}\n")

    with pytest.raises(AssertionError, match="main_work has"):
        Case(workdir / "twice.c").assert_seen(profile)
