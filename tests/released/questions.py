"""The commands whose output is kept with a released format's profiles."""

import shlex

SOURCES = "--source-dir sources"
VIEWS = ["summary", "hotspots", "top-down", "bottom-up", "callers parse", f"source parse {SOURCES}",
         "asm parse --search-dir binaries", "snapshot", "processes", "threads", "modules", "tasks", "locks",
         "waits", "concurrency"]  # fmt: skip
EXPORTS = [f"html {SOURCES}", "folded", "pprof", "speedscope", "trace", "callgrind"]
KEYS = ["line", "file", "module", "thread", "process", "command", "rank", "task", "thread,function"]


def reports(views, options="", formats=("text", "csv", "json")):
    return [f"report {view} --format {format} {options}" for view in views for format in formats]


def exports(options=""):
    return [f"export --format {format} {options}" for format in EXPORTS]


def everything(options, formats=("text", "json")):
    return reports(VIEWS, options, formats) + exports(options)


def grouped(*keys, options=""):
    commands = ["report hotspots", "report top-down --format json", "export --format folded"]
    return [f"{command} --group-by {key} {options}" for key in keys for command in commands]


def filtered(*filters):
    return [f"report hotspots --filter '{each}'" for each in filters]


def diffs(options=""):
    return [f"diff --format {format} {options}" for format in ("text", "csv", "json", f"html {SOURCES}")]


# Each profile gets every view and export, and these besides.
FURTHER = {
    "tree": [
        *everything("--time 0.1:0.6", ["text"]),
        *everything("--filter stack=compute", ["json"]),
        *grouped(*KEYS),
        *filtered("function=pa*", "function!=parse", "file=*demo.c", "line=*demo.c:1*", "module=demo"),
        *filtered("command=*children*", "process=*demo*", "function=nothing"),
        *reports(["hotspots", "top-down"], "--no-inline --limit 3"),
        *reports(["hotspots"], "--metric wait", ["text"]),
        *reports(["source parse", "asm parse", "callers pars"], "", ["text"]),
        "export --format html --no-source",
    ],
    "threading": [
        *everything("--metric wait", ["text", "csv", "json"]),
        *everything("--metric wall", ["text", "csv", "json"]),
        *everything("--metric wall --time 0.1:0.3 --filter 'thread=worker*'", ["text"]),
        *grouped("thread", "task", options="--metric wait"),
        *reports(["waits"], "--group-by thread"),
    ],
    "tasks": [*grouped("task", "task,function"), *everything("--filter task=request", ["text"])],
    "python": [*grouped("line", "module"), *reports([f"source fibonacci {SOURCES}", "callers fibonacci"])],
    "crash": [],
    "ranks": [*grouped("rank", "rank,function"), *everything("--filter rank=1", ["text"])],
    "snapshot": [],
    "unfinished": reports(["summary", "threads"], "--metric wall"),
    "stripped": [],
    "symbolized": reports(["hotspots"], "--metric wall"),
}
OF_SEVERAL = {
    "rank0.db rank1.db": [*diffs(), *diffs("--fail-above 10"), *reports(["summary", "processes"])],
    "tree.db crash.db": [
        *diffs("--group-by module"),
        *diffs("--filter stack=compute"),
        *diffs("--metric wait"),
    ],
    "threading.db symbolized.db": [*diffs("--metric wait"), *diffs("--metric wall"), *reports(["locks"])],
    "tree.db threading.db python.db": everything("", ["text"]),
}


def commands():
    """Maps each profile's name, and "several", to its commands."""
    usual = everything("", ["text", "csv", "json"])
    groups = {name: [f"{each} {name}.db" for each in usual + more] for name, more in FURTHER.items()}
    groups["several"] = [f"{each} {files}" for files, some in OF_SEVERAL.items() for each in some]
    return {name: [shlex.join(shlex.split(each)) for each in some] for name, some in groups.items()}
