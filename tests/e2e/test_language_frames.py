"""--frames language counts the frames of an interpreter or VM for their callers, and drops no time."""

import gzip
import re
import shutil

import pytest

from builder import Builder
from jdks import JDKS, compile_classes, version_of
from nodes import NODE
from profiles import INCOMPLETE

MODULES = {
    "py": "/src/shop.py",
    "vm": "/usr/bin/python3.11",
    "json": "/usr/lib/python3.11/lib-dynload/_json.cpython-311-x86_64-linux-gnu.so",
    "numpy": "/site-packages/numpy/_multiarray_umath.so",
    "libc": "/lib/libc.so.6",
    "app": "/opt/server",
    "java": "[java]",
    "jvm": "/jdk/lib/server/libjvm.so",
    "jni": "/opt/libcodec.so",
    "js": "[javascript]",
    "node": "/opt/renamed",
}
START = "vm/_start libc/__libc_start_main vm/Py_BytesMain"
# Each stack, and what becomes of it.
STACKS = {
    f"{START} py/checkout py/price vm/pymalloc_alloc libc/mmap": "checkout;price",
    f"{START} py/checkout vm/builtin_sum py/price": "checkout;price",
    f"{START} py/checkout json/encoder_call libc/memcpy": "checkout",
    f"{START} py/checkout numpy/PyArray_Sum libc/memset": "checkout;PyArray_Sum;memset",
    f"{START} py/checkout numpy/PyArray_Sum vm/PyLong_FromLong libc/malloc": "checkout;PyArray_Sum",
    f"{START} vm/Py_FinalizeEx libc/free": "[Python runtime]",
    f"vm/{INCOMPLETE} vm/list_sort py/price vm/long_mul": f"{INCOMPLETE};price",
    "app/_start libc/__libc_start_main app/serve app/PyRun_String py/handle app/PyMem_Malloc app/arena": (
        "_start;__libc_start_main;serve;handle"
    ),
    "libc/start_thread app/flush libc/write": "start_thread;flush;write",
    "libc/start_thread jvm/JavaMain java/call_stub java/Shop.main java/vtable jvm/allocate": "Shop.main",
    "libc/start_thread jvm/JavaMain java/Shop.main jni/Java_Codec_encode": "Shop.main;Java_Codec_encode",
    "libc/start_thread jvm/Compile::Optimize": "[Java runtime]",
    "node/main node/node::Start(int) js/mix js/Builtin:ArraySort js/compare node/uprv_strlen": "mix;compare",
    "node/main node/node::Start(int) js/mix js/RegExp:a+": "mix;RegExp:a+",
}


def build(path, stacks):
    builder = Builder(path)
    modules = {key: builder.add("modules", None, file, "") for key, file in MODULES.items()}
    for text, ms in stacks.items():
        stack = None
        for module, name in (frame.split("/", 1) for frame in text.replace(" stack]", "\0").split()):
            location = builder.location(name.replace("\0", " stack]"), modules[module])
            stack = builder.add("stacks", None, stack, location)
        builder.add("all_samples", None, builder.cpu, 10**9, 0, 1, stack, None, ms * 10**6, 0)
    builder.add("files", None, MODULES["py"])
    return builder.save(f"UPDATE functions SET file_id = 1 WHERE module_id = {modules['py']}")


def folded(tickprof, *arguments):
    lines = tickprof.run("export", "--format", "folded", *arguments).stdout.splitlines()
    return {stack: int(microseconds) for stack, microseconds in (line.rsplit(" ", 1) for line in lines)}


def test_what_each_stack_becomes(tickprof, workdir):
    weights = {text: 2**index for index, text in enumerate(STACKS)}
    expected = dict.fromkeys(STACKS.values(), 0)
    for text, result in STACKS.items():
        expected[result] += 1000 * weights[text]

    assert folded(tickprof, "--frames", "language", build(workdir / "a.db", weights)) == expected


def test_a_vm_whose_language_is_unread_stays(tickprof, workdir):
    path = build(workdir / "a.db", {f"{START} vm/pymalloc_alloc": 4})

    assert folded(tickprof, "--frames", "language", path) == folded(tickprof, path)


@pytest.fixture
def allocating(workdir):
    return build(workdir / "a.db", {f"{START} py/price vm/pymalloc_alloc": 600, f"{START} py/price": 400})


@pytest.mark.parametrize(
    "command",
    [f"report {view}" for view in ("summary", "top-down", "bottom-up", "callers price", "threads")]
    + [f"export --format {name}" for name in ("html", "pprof", "speedscope", "trace", "callgrind")],
)
def test_every_view_and_export_takes_it(tickprof, allocating, command):
    def output(frames):
        printed = tickprof.run(*command.split(), "--frames", frames, allocating).stdout_bytes
        return gzip.decompress(printed) if "pprof" in command else printed

    assert b"pymalloc_alloc" in output("all")
    assert b"pymalloc_alloc" not in output("language") and b"price" in output("language")


def test_diff_takes_it(tickprof, allocating, workdir):
    after = build(workdir / "b.db", {f"{START} py/price vm/long_mul": 1000})

    rows = tickprof.rows("diff", "--frames", "language", allocating, after, fields="function after_seconds")
    assert rows == [("price", 1)]


def test_summary_folds_only_where_the_vm_would_crowd_it(tickprof, allocating, workdir):
    def top(*arguments):
        text = tickprof.run("report", "summary", *arguments).stdout
        return re.findall(r"^ *([\d.]+ m?s) .* (\w+)$", text, re.M), "--frames language" in text

    mild = build(workdir / "b.db", {f"{START} py/price vm/pymalloc_alloc": 100, f"{START} py/price": 900})
    assert top(allocating) == ([("1.00 s", "price")], True)
    assert top(mild) == ([("900.0 ms", "price"), ("100.0 ms", "pymalloc_alloc")], False)
    assert top("--filter", "module=python*", allocating) == ([("600.0 ms", "pymalloc_alloc")], False)
    assert tickprof.data("report", "summary", allocating)["rows"][0]["function"] == "pymalloc_alloc"


def test_other_words_are_refused(tickprof, allocating):
    assert "all or language" in tickprof.run("report", "--frames", "vm", allocating, status=125).stderr


PYTHON = "import time\ndef work(): [str(i) for i in range(99999)]\nwhile time.process_time() < 0.3: work()"
JAVASCRIPT = """function work() { return JSON.parse(JSON.stringify(Array.from({length: 9999}, String))); }
while (process.cpuUsage().user < 400000) work();"""


@pytest.mark.heavy
@pytest.mark.parametrize("language", ["Python", "Java", "JavaScript"])
def test_real_runtimes_leave_only_their_language(tickprof, pytestconfig, workdir, language):
    if language == "Python":
        command = [shutil.copy("/usr/bin/python3", workdir / "renamed"), "-c", PYTHON]
    elif language == "Java":
        java = max(JDKS, key=version_of) / "bin/java"
        command = [java, "-cp", compile_classes(pytestconfig.programs_folder), "Trees", 200]
    else:
        command = [NODE, "-e", JAVASCRIPT]
    profile = tickprof.record(*command).profile

    arguments = ["--frames", "language", profile.path]
    rows = tickprof.rows("report", "hotspots", *arguments, fields="module function self_seconds")
    native = [row for row in rows if not re.fullmatch(r"|\[.*\]|<.*>|.*\.py", row[0] or "")]
    assert sum(seconds for *_, seconds in native) < 0.2 * profile.sampled_seconds(), native
    assert any(function in ("work", "Trees.work") for _, function, _ in rows)
    assert sum(seconds for *_, seconds in rows) == pytest.approx(profile.seconds(), abs=0.001)
