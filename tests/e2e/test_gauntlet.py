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
    // not-as: FORM... - REASON  the case cannot exist in these forms, which get no test
    // unseen-as: FORM... - NAME... - REASON  in these forms the profile need not show these expected
                          functions. The case must still be unharmed

The last two may be repeated, and each takes one line. The test NAME runs the case linked dynamically against
glibc, and so preloaded. FORM-NAME runs it in a form that needs the placed sampler:

    static    linked statically against glibc
    musl      linked statically against musl, or dynamically if it has plugins or includes <dlfcn.h>
    attached  the dynamic build, which waits before main until `record --target-pid` has placed its sampler.
              It also waits when it runs alone, and `record` must exit with 0

A static link defines STATIC, and musl does not define __GLIBC__.

Each case is recorded for hotspots and for memory as a plain user, and for threading as root; with `root:
differs`, for all three as both. With $GAUNTLET_REPEAT above 1 each user makes twice that many recordings,
which take turns among these, threading with memory, and memory-access. A placed form gets that many, of
hotspots and memory-access in turn, and runs as root only with `root: differs`.
"""

import pytest

from gauntlet import CASES, WORK_MS, Case, Forbidden, all_names


@pytest.mark.heavy
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] if "-" in name else []) for name in all_names()]
)
def test_is_unharmed_and_seen(name, tickprof, pytestconfig):
    case = Case.named(name, pytestconfig.shared_folder / "gauntlet")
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


def test_an_excuse_covers_only_its_forms_and_functions(tickprof, program, workdir):
    profile = tickprof.record(program(CASES / "plain.c")).profile
    source = workdir / "excused.c"
    source.write_text(
        "// expect: main_work first second\n"
        "// unseen-as: static musl - first - a reason\n"
        "// unseen-as: static - second - another\n"
    )

    Case(source, form="static").assert_seen(profile)
    with pytest.raises(AssertionError, match="second has"):
        Case(source, form="musl").assert_seen(profile)
    with pytest.raises(AssertionError, match="first has"):
        Case(source).assert_seen(profile)


@pytest.mark.parametrize(
    "line", ["not-as: musl", "not-as: preloaded - a reason", "the end of a comment. not-as: musl - a reason"]
)
def test_a_bad_directive_is_refused(line, workdir):
    (workdir / "bad.c").write_text(f"// {line}\n")

    with pytest.raises(AssertionError, match="bad directive"):
        Case(workdir / "bad.c", form="musl").exists()
