"""The views and the folded export, on profiles whose contents are known exactly."""

import os
import subprocess

import pytest
from builder import Builder, typical

VIEWS = ["summary", "hotspots", "top-down", "bottom-up", "processes", "threads", "modules", "tasks"]
COMMANDS = [("report", view) for view in VIEWS] + [
    ("report", "callers", "*"),
    ("export", "--format", "folded"),
]
EXPORTS = [("export", "--format", name) for name in ["html", "pprof", "speedscope", "trace", "callgrind"]]
DATA = [("report", "hotspots", "--format", name) for name in ["csv", "json"]]


@pytest.fixture
def builder(workdir):
    return typical(workdir / "a.db")


def lines(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def test_summary_accounts_for_the_cpu_time(tickprof, builder):
    summary = lines(tickprof.run("report", builder.save()))
    assert summary[:5] == [
        "Command: sh build.sh",
        "Elapsed: 2.00 s",
        "CPU time: 1.00 s in 1 process",
        "Accounted: 99.0% (90.0% sampled, 6.0% start-up, 2.0% teardown, 1.0% unsampled)",
        "Samples: 225 at an interval of 4.0 ms; 91.1% have whole stacks",
    ]
    assert summary[10] == "600.0 ms 60.6% 600.0 ms 60.6% app parse"
    assert summary[-1] == f"Profile: {builder.path}"


def test_summary_admits_what_it_does_not_know(tickprof, builder):
    path = builder.save("UPDATE runs SET finished = 0, cpu_ns = NULL; DELETE FROM all_samples WHERE id > 10")
    summary = tickprof.run("report", path).stdout
    assert "cut short" in summary and "at least 40.0 ms" in summary and "Too few samples" in summary
    assert "Accounted" not in summary
    assert "cut short" in tickprof.run("export", "--format", "folded", path).stderr


def test_summary_lists_incidents_within_bounds(tickprof, builder):
    for number in range(50):
        builder.child(200 + number, "running", None, "sleep 60")
        builder.child(300 + number, "exited", 0, "busybox ls", not_sampled="is statically linked")
    builder.child(400, "killed", 9, "cc big.c")
    builder.child(401, "killed", 13, "yes")
    builder.add("notes", 1, "samples_dropped", 3, "3 samples were dropped.")
    builder.add("modules", None, "/lib/gone.so", "", "it was deleted", None)
    builder.add("crashes", 1, 0, 11, 0, builder.stack(["main"] + ["descend"] * 5000 + ["store"]))
    summary = lines(tickprof.run("report", builder.save()))
    assert {
        "0.0 ms busybox (50 times): it is statically linked",
        "pid 200: sleep 60",
        "and 42 more; see `tickprof report processes`",
        "pid 400 by SIGKILL: cc big.c",
        "Ended by SIGPIPE, as is usual in a pipeline: yes",
        "3 samples were dropped.",
        "/lib/gone.so: it was deleted",
        "Crash of sh (pid 100): SIGSEGV at address 0x0, in thread 100 (worker):",
        "#0 store in app",
        "... the same 4,999 more times",
        "#5001 main in app",
    } <= set(summary)
    assert len(summary) < 50


def test_hotspots_count_recursion_once(tickprof, builder):
    assert lines(tickprof.run("report", "hotspots", builder.save()))[1:6] == [
        "600.0 ms 60.6% 600.0 ms 60.6% app parse",
        "120.0 ms 12.1% 120.0 ms 12.1% libz.so func@0x1234",
        "100.0 ms 10.1% 100.0 ms 10.1% app emit",
        "80.0 ms 8.1% 280.0 ms 28.3% app lex",
        "60.0 ms 6.1% 60.0 ms 6.1% [start-up]",
    ]


def test_top_down_puts_the_heaviest_callee_first(tickprof, builder):
    header, *rows = tickprof.run("report", "top-down", builder.save()).stdout.splitlines()
    tree = [row[header.index("Function"):] for row in rows]
    assert tree[:6] == ["main", "  parse", "    parse (up to 2 deep)", "    lex", "      parse", "  emit"]
    assert "  func@0x1234 [libz.so]" in tree


def test_processes_form_a_tree(tickprof, builder):
    make = builder.child(101, "exited", 2, "sh build.sh", "env make", "make")
    builder.child(102, "running", None, "sh build.sh", "daemon", not_sampled="is setuid")
    builder.child(103, "killed", 11, "make", "cc a.c", parent=make)
    result = tickprof.run("report", "processes", builder.save())
    assert lines(result)[1:] == [
        "100 0.0 ms 2.00 s 5.0 ms exit 0 sh build.sh",
        "101 100.0 ms 400.0 ms exit 2 make",
        "(exec from: env make)",
        "103 100.0 ms 400.0 ms SIGSEGV cc a.c",
        "102 100.0 ms 1.90 s still running daemon",
        "(not sampled: it is setuid)",
    ]
    header, *rows = result.stdout.splitlines()
    assert rows[3][header.index("Command"):] == "    cc a.c"


def test_folded_merges_stacks_that_read_alike(tickprof, workdir):
    builder = Builder(workdir / "a.db")
    builder.spend(8, "main", "a;b\n")
    builder.spend(4, "main", "a:b\n", module=2)
    builder.spend(4, "func@0x10", module=2)
    builder.spend(1, "[start-up]", kind=2)
    path = builder.save("INSERT INTO frames VALUES (5, 1, 1, NULL, NULL)")  # main, inlined into func@0x10
    expected = "main;a:b\\x0a 12000\nfunc@0x10 [libz.so];main 4000\n[start-up] 1000\n"
    assert tickprof.run("export", "--format", "folded", path).stdout == expected
    assert tickprof.run("export", path, "--format=folded", "-o", "out").stdout == ""
    assert (workdir / "out").read_text() == expected


@pytest.mark.parametrize("command", COMMANDS + EXPORTS)
def test_very_deep_stacks(tickprof, workdir, command):
    builder = Builder(workdir / "a.db")
    builder.spend(4, *["even", "odd"] * 32768)
    builder.add("crashes", 1, 0, 11, None, 65536)
    output = tickprof.run(*command, builder.save()).stdout
    assert 0 < len(output) < 65536 * 200
    assert "folded" not in command or output.count(";") == 65535


@pytest.mark.parametrize("command", COMMANDS + EXPORTS + DATA)
def test_a_profile_without_samples(tickprof, workdir, command):
    result = tickprof.run(*command, Builder(workdir / "a.db").save(), status=125 * ("callers" in command))
    assert bool(result.stdout_bytes) == ("callers" not in command and "folded" not in command)


@pytest.mark.parametrize("command", COMMANDS)
def test_names_cannot_control_the_terminal(tickprof, builder, command):
    builder.child(101, "running", None, "a", "b", not_sampled="c")
    builder.add("notes", 1, "name", 1, "")
    builder.add("tasks", 1, 1, "task", "", "", 1, 1, 1, 1, 0)
    builder.add("crashes", 1, 0, 6, None, 1)
    text = "größe\x1b]0;x\a\r\n\x9b\u202e".encode() + b"\xff"
    columns = "runs.command programs.name programs.command programs.not_sampled threads.name modules.path"
    columns += " modules.problem functions.name notes.message tasks.name tasks.domain"
    update = "UPDATE {} SET {} = CAST(x'" + text.hex() + "' AS TEXT);"
    path = builder.save("".join(update.format(*column.split(".")) for column in columns.split()))
    output = tickprof.run(*command, path, env={"LC_ALL": "C"}).stdout_bytes.decode()
    assert "größe\\x1b" in output
    assert output.replace("\n", "").isprintable()


def test_columns_align_by_display_width(tickprof, builder):
    path = builder.save("UPDATE modules SET path = '/日本語.so' WHERE id = 1")
    header, first, *_ = tickprof.run("report", "hotspots", path).stdout.splitlines()
    assert first.index("parse") + len("日本語") == header.index("Function")


def test_the_newest_profile_is_the_default(tickprof, workdir):
    assert "no profile" in tickprof.run("report", status=125).stderr
    for name, time in [("tickprof-001.db", 3), ("tickprof-002.db", 2), ("other.db", 4)]:
        os.utime(typical(workdir / name).save(), (time, time))
    assert lines(tickprof.run("report"))[-1] == "Profile: tickprof-001.db"


def test_export_never_overwrites_a_profile(tickprof, builder, workdir):
    path = builder.save()
    path.chmod(0o666)
    before = path.read_bytes()
    (workdir / "link").symlink_to(path)
    result = tickprof.run("export", "--format", "folded", "-o", "link", path, status=125)
    assert "is a profile" in result.stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize("command", COMMANDS + EXPORTS + DATA)
def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(tickprof, builder, command):
    path = builder.save()
    with subprocess.Popen(["true"], stdin=subprocess.PIPE) as reader:
        reader.wait()
        assert tickprof.run(*command, path, stdout=reader.stdin).stderr == ""
    with open("/dev/full", "w") as full:
        assert "No space left" in tickprof.run(*command, path, stdout=full, status=125).stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("", "Usage"),
        ("frobnicate", "unknown subcommand 'frobnicate'"),
        ("report hotspot", "the views are: summary, hotspots"),
        ("report --nope=1", "unknown option '--nope'; see `tickprof report --help`"),
        ("report --help=1", "option '--help' takes no value"),
        ("report hotspot", "did you mean 'hotspots'?"),
        ("report callers", "callers needs a function"),
        ("report --group-by modules", "did you mean 'module'?"),
        ("report threads --group-by line", "threads takes no --group-by"),
        ("report callers f --group-by file", "it takes line, function"),
        ("report --filter thred=x", "did you mean 'thread'?"),
        ("report --filter module", "KEY=GLOB"),
        ("report --filter module=", "has no pattern"),
        ("report --time 2", "FROM:TO"),
        ("report --time nan:", "FROM:TO"),
        ("report --time 2:1", "does not end after it begins"),
        ("report --limit 0", "above 0"),
        ("report --format xml", "text, csv, json"),
        ("report source f --source-dir nowhere", "cannot read --source-dir"),
        ("diff a.db", "two profiles"),
        ("diff --fail-above much a.db b.db", "takes a percentage"),
        ("merge", "needs profiles"),
        ("export", "needs --format"),
        ("export --format", "option '--format' needs a value"),
        ("export --format=folded -xh", "unknown option '-x'"),
        ("export --format svg", "unknown format 'svg'"),
    ],
)
def test_bad_usage(tickprof, arguments, message):
    assert message in tickprof.run(*arguments.split(), status=125).stderr


@pytest.mark.parametrize(
    "arguments", ["--help", "help", "help report", "report -h", "export --help", "diff -h", "merge -h"]
)
def test_help_has_examples(tickprof, arguments):
    assert "Examples:" in tickprof.run(*arguments.split()).stdout
