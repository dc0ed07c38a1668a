"""VTune's spelling of a command line."""

import pytest
from builder import two_threads
from harness import wait_until


def test_collect(tickprof, program, workdir):
    options = "-collect hotspots -r r%p -knob sampling-mode=sw -knob=sampling-interval=20"
    options += " -data-limit 0 --duration=unlimited"
    script = f"{program('burn.c')} 20; exit 4"
    result = tickprof.run(
        *options.split(),
        "-no-follow-child",
        "-search-dir",
        "all:r=.",
        "-q",
        "--",
        "sh",
        "-c",
        script,
        status=4,
    )

    assert (result.stdout, result.stderr, [path.name for path in workdir.iterdir()]) == (
        "burned\n",
        "",
        ["r%p"],
    )
    profile = tickprof.profile("r%p")
    assert profile.interval == 0.02 and "inner" not in profile.functions
    assert "Elapsed" in tickprof.run("-R", "summary", "-r", "r%p").stdout


def test_collect_takes_a_set(tickprof):
    tickprof.run("-collect", "Performance-Snapshot, locksandwaits", "-r", "run", "--", "true")

    assert tickprof.profile("run").value("SELECT analysis FROM runs") == "threading,snapshot"


def test_the_memory_analyses_take_their_knobs_and_events(tickprof):
    options = "-collect memory-access -r run --event page-faults -knob Analyze_Mem_Objects=True"
    options += " -knob mem-object-size-min-thres=1024 -k dram-bandwidth-limits=false -k analyze-openmp=false"
    tickprof.run(*options.split(), "--", "true")

    profile = tickprof.profile("run")
    assert profile.value("SELECT analysis FROM runs") == "memory-access"
    assert profile.value("SELECT count(*) FROM metrics WHERE name IN ('page-faults', 'allocated')") == 2


def test_command_and_attach(tickprof, shell):
    runner = tickprof.start(*"-result-dir=run -c hotspots -start-paused -follow-child sleep 60".split())
    status = "-command status -r run".split()
    wait_until(lambda: tickprof.run(*status, status=None).stdout.startswith("paused"), "the recording")
    tickprof.run(*"-command resume -r run".split())
    assert tickprof.run(*status).stdout.startswith("running")
    tickprof.run(*"-C detach -r run".split())
    assert runner.is_running() and tickprof.data("report", "./run")["finished"]
    assert (
        "no such process"
        in tickprof.run(*"-collect hotspots -target-pid 2147483647".split(), status=125).stderr
    )


@pytest.mark.parametrize(
    "theirs, ours",
    [
        (
            "-report hotspots -r a.db -limit 2 -format=csv -csv-delimiter comma",
            "report hotspots a.db --limit 2 -f csv",
        ),
        (
            "-report callstacks -r a.db -filter module!=libz.so -search-dir .",
            "report bottom-up a.db --filter module!=libz.so",
        ),
        (
            "--report=top-down -r a.db -group-by thread-id,source-file",
            "report top-down a.db --group-by thread,file",
        ),
        ("-report hotspots -r a.db -r b.db", "diff a.db b.db"),
    ],
)
def test_report(tickprof, workdir, theirs, ours):
    for name in "a.db", "b.db":
        two_threads(workdir / name).save()
    assert tickprof.run(*theirs.split(), "-report-output", "out").stdout == ""
    assert (workdir / "out").read_text() == tickprof.run(*ours.split()).stdout != ""


@pytest.mark.parametrize(
    "options, message",
    [
        ("-collect hpc-performance", "particular to a CPU's model"),
        ("-collect hpc-performance", "the nearest is -collect uarch-exploration with a PMU"),
        ("-collect threading -analyze-system", "--system"),
        ("-collect gpu-offload", "is not one of tickprof's"),
        ("-collect threading,hpc-performance", "the analysis 'hpc-performance' needs counters"),
        ("-collect threading,", "empty name in 'threading,'"),
        ("-collect hotspots -knob stack-size=0", "unknown knob"),
        ("-collect hotspots -knob analyze-mem-objects=true", "goes with -collect memory-access or"),
        ("-collect memory-access -knob analyze-mem-objects=yes", "takes true or false"),
        ("-collect memory-access -knob analyze-mem-objects", "needs a value"),
        ("-collect memory-access -knob dram-bandwidth-limits=true", "no memory bandwidth"),
        ("-collect memory-access -knob analyze-openmp=true", "leave out the knob analyze-openmp=true"),
        ("-collect memory-consumption -knob mem-object-size-min-thres=-1", "takes a number of bytes"),
        ("-report hotspots -group-by memory-object,thread", "cannot be grouped by 'thread' too"),
        ("-collect hotspots -mrte-mode auto", "is no VTune option"),
        ("-collect hotspots -limit 3", "-limit goes with -report"),
        ("-collect hotspots -report summary", "only one of"),
        ("-r out", "give -collect, -report or -command"),
    ],
)
def test_refusals_come_before_the_program(tickprof, workdir, options, message):
    assert message in tickprof.run(*options.split(), "--", "touch", "ran", status=125).stderr
    assert list(workdir.iterdir()) == []
