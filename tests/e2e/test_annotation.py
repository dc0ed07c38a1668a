"""The source and assembly views, on real programs."""

import re
import shutil

import pytest
from accuracy import about
from compiler import PROGRAMS


@pytest.fixture
def build(shell, workdir):
    (workdir / "src").mkdir()
    for name in "phases.c", "burn.h":
        shutil.copy(PROGRAMS / name, workdir / "src")
    return lambda *flags: shell.run("cc", "-O2", "-g", *flags, "src/phases.c", "-o", "phases")


@pytest.fixture
def profile(tickprof, build):
    build()
    return tickprof.record("./phases", 0, 400, 40).profile


def source_of(tickprof, profile, *options):
    return tickprof.data("report", "source", "solve", profile.path, *options)


def test_source_has_the_time_of_each_line(tickprof, profile):
    view = source_of(tickprof, profile)
    assert [row["source"].split("//")[-1] for row in view["rows"]] == [
        "NOINLINE static void solve(long ms) {",
        " The cool line.",
        " The hot line.",
        "}",
    ]
    assert [row["total_seconds"] for row in view["rows"][1:3]] == [
        about(0.1, profile, 2),
        about(0.3, profile, 2),
    ]
    assert view["notes"] == []
    text = tickprof.run("report", "source", "main", profile.path).stdout
    assert re.search(r"\d\d\.\d% +\d+ +if \(solve_ms\) solve\(", text), text


def test_source_that_has_moved_or_changed(tickprof, profile, workdir):
    original = source_of(tickprof, profile)
    (workdir / "moved").mkdir()
    (workdir / "src").rename(workdir / "moved/src")
    missing = source_of(tickprof, profile)
    assert "--source-dir" in missing["notes"][0] and missing["rows"][0]["total_seconds"] > 0
    for folder in "moved", "moved/src/":
        assert source_of(tickprof, profile, "--source-dir", folder) == original

    file = workdir / "moved/src/phases.c"
    text = file.read_bytes()
    file.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert source_of(tickprof, profile, "--source-dir", "moved") == original
    file.write_bytes(text.replace(b"hot line", b"\x1b[2J\xff"))
    changed = tickprof.run("report", "source", "solve", profile.path, "--source-dir", "moved").stdout
    assert "has changed since the profile" in changed and "\\x1b[2J\\xff" in changed


def test_source_of_python(tickprof, workdir):
    script = workdir / "work.py"
    script.write_text(
        "import time\ndef work():\n    while time.process_time() < 0.2:\n        sum(range(9999))\nwork()\n"
    )
    path = tickprof.record("python3", script).profile.path
    view = tickprof.data("report", "source", "work", path)
    assert max(view["rows"], key=lambda row: row["total_seconds"])["source"].strip() == "sum(range(9999))"
    assert {row["file_state"] for row in view["rows"]} == {"same"}
    assert "interpreted code" in tickprof.run("report", "asm", "work", path, status=125).stderr
    script.write_text("\n" + script.read_text())
    assert "has changed" in tickprof.data("report", "source", "work", path)["notes"][0]


def test_asm_agrees_with_objdump(tickprof, shell, profile):
    rows = tickprof.data("report", "asm", "solve", profile.path)["rows"]
    listing = shell.run("objdump", "--disassemble=solve", "--no-show-raw-insn", "phases").stdout
    assert [row["address"] for row in rows] == [
        "0x" + each for each in re.findall(r"^ +(\w+):\t", listing, re.M)
    ]
    assert sum(row["total_seconds"] for row in rows) == pytest.approx(profile.seconds("solve"), abs=1e-4)
    assert max(rows, key=lambda row: row["self_seconds"])["place"].startswith("phases.c:")

    calls = tickprof.data("report", "asm", "main", profile.path)["rows"]
    hottest = max(calls, key=lambda row: row["total_seconds"])
    assert re.fullmatch(r"call +0x\w+ <solve>", hottest["instruction"]) and hottest["self_seconds"] == 0


@pytest.fixture
def listing(tickprof, program):
    """The instructions of a function of odd_code.c."""

    def of(function):
        path = tickprof.record(program("odd_code.c"), function).profile.path
        rows = tickprof.data("report", "asm", function, path)["rows"]
        return [" ".join(row["instruction"].split()) for row in rows]

    return of


def test_asm_knows_avx_512_and_keeps_its_syntax(listing):
    assert listing("recent")[4:] == [
        "vpcmpeqb k0, ymm16, ymmword ptr [rdi]",
        "kmovd eax, k0",
        "vpcmpltub k1 {k2}, zmm17, zmmword ptr [rdi + rdx*4 - 0x40]",
        "vpternlogd ymm18 {k1} {z}, ymm17, dword ptr [rsi]{1to8}, 0xde",
        "vfmadd231pd zmm5, zmm1, zmm6, {rn-sae}",
        "vaddph zmm3, zmm2, zmm1",
        "tdpbssd tmm0, tmm1, tmm2",
        "rep stosq qword ptr [rdi], rax",
        "lock cmpxchg dword ptr fs:[0x28], esi",
        "and rsp, 0xfffffffffffffff0",
        "cmovae eax, ecx",
        "ret",
    ]


def test_asm_shows_as_bytes_what_is_not_known_to_be_code(listing):
    found = [re.sub(r"^(j\w+) .*", r"\1", text) for text in listing("with_data")]
    assert found == [
        *["mov eax, dword ptr [rip + 0x1f]", "jmp", ".byte 0x48, 0x89, 0xc3, 0x50", "dec rdi", "jne"],
        *["test rdi, rdi", "je", ".byte 0xd5, 0x48, 0x89, 0xc3, 0x48, 0x89, 0xd8, 0x90", "xor eax, eax"],
        *["xor edx, edx", "ret", "nop", "nop", ".byte 0x31, 0xc0, 0x90, 0xc3"],
    ]


def test_asm_resumes_where_a_sample_was(listing):
    found = listing("after_table")
    assert found[1:3] == ["jmp rax", ".byte 0x00, 0x00, 0x06, 0xb8"]
    assert found[3] == "dec rdi" and found[4].startswith("jne") and found[5:] == ["ret"]


def test_asm_lists_the_cases_of_a_switch(listing, shell, program):
    dump = shell.run("objdump", "--disassemble=choose", "--no-show-raw-insn", program("odd_code.c")).stdout
    found = listing("choose")
    assert "jmp rax" in found and not any(text.startswith(".byte") for text in found)
    assert len(found) == len(re.findall(r"^ +\w+:\t", dump, re.M))


def test_asm_takes_only_the_profiled_build(tickprof, profile, build, workdir):
    command = ["report", "asm", "solve", profile.path]
    original = tickprof.run(*command).stdout
    (workdir / "kept/deep").mkdir(parents=True)
    (workdir / "phases").rename(workdir / "kept/deep/other-name")
    assert "--search-dir" in tickprof.run(*command, status=125).stderr
    build("-O1")
    assert "rebuilt" in tickprof.run(*command, status=125).stderr
    assert tickprof.run(*command, "--search-dir", "kept").stdout == original


def test_without_debug_information_there_is_only_asm(tickprof, build):
    build("-g0")
    path = tickprof.record("./phases", 0, 100, 0).profile.path
    assert "compile it with -g" in tickprof.run("report", "source", "solve", path, status=125).stderr
    assert "imul" in tickprof.run("report", "asm", "solve", path).stdout
