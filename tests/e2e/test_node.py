"""Node.js: JavaScript names with their callers, and nothing that the program could notice."""

import json
import re
import shutil
import signal
from pathlib import Path

import pytest

import node_lines
from accuracy import about, whole_share
from compiler import PROGRAMS
from nodes import NODE, NODES, major_of
from versions import each_version


def each_node(is_quick=False):
    return each_version("node", NODES, lambda node: str(major_of(node)), is_quick)


@pytest.fixture
def script(workdir):
    return lambda name: shutil.copy(PROGRAMS / "node" / name, workdir)


each_tier = pytest.mark.parametrize(
    "tier", ["--no-sparkplug", "--always-sparkplug"], ids=["bytecode", "machine code"]
)


def flags_to_stay_in(tier, node):
    """--no-opt leaves Maglev on, which would replace both tiers."""
    return ["--no-opt", tier, *(["--no-maglev"] if major_of(node) >= 22 else [])]


def notes(profile):
    return set(profile.column("SELECT name FROM notes"))


def nameable_stacks(profile, node):
    """Without a start-up snapshot, Node.js 18 runs scripts of its own before V8 can be asked for names."""
    early = {stack for stack in profile.stacks if any("node::NewContext" in name for name in stack)}
    return profile.stacks.keys() - (early if major_of(node) == 18 else set())


def unnamed_share(profile, stacks):
    """Of leaves in generated code. Those in a stripped libc depend on its debug files."""
    unnamed = [stack for stack in stacks if stack[-1].startswith(("[anonymous code", "[unknown code"))]
    return sum(profile.stacks[stack] for stack in unnamed) / profile.sampled_seconds()


def files_of(profile, workdir):
    """What node has written, here or as a perf map."""
    maps = [Path(f"/tmp/perf-{process['pid']}.map") for process in profile.processes()]
    started = min(path.stat().st_mtime for path in workdir.glob("*.js"))
    made = [path for path in [*workdir.iterdir(), *maps] if path.exists() and path.stat().st_mtime >= started]
    return [path for path in made if path.suffix not in (".js", ".db")]


@pytest.mark.heavy
@each_node(is_quick=True)
def test_functions_builtins_and_patterns_have_their_callers(tickprof, script, workdir, node):
    result = tickprof.record(node, script("work.js"), 0.4)

    profile, seconds = result.profile, json.loads(result.stdout)
    for caller, callee in ("calls", "fibonacci"), ("matches", "RegExp:(a|b)*c"):
        stack = "_start", "Module._compile", "(anonymous work.js:1)", "outer", "repeat", callee
        assert profile.seconds(*stack) == about(seconds[caller], profile, stretches=3)
    assert profile.seconds("sorts", "Builtin:ArrayPrototypeSort", "(anonymous work.js:35)") > 0
    assert profile.seconds("outer", "parses") > 0.5 * seconds["parses"]  # The collector has threads too.
    stacks = nameable_stacks(profile, node)
    assert not [name for name in set().union(*stacks) if name.startswith(("Builtins_", "BytecodeHandler:"))]
    assert whole_share(profile) >= 0.98 and unnamed_share(profile, stacks) < 0.01
    definitions = profile.rows(
        "SELECT path, line FROM functions JOIN files ON files.id = file_id WHERE name = 'fibonacci'"
    )
    assert [tuple(definition) for definition in definitions] == [(str(workdir / "work.js"), 20)]
    assert files_of(profile, workdir) == []


@pytest.mark.heavy
@each_node()
@each_tier
def test_no_caller_is_skipped_while_a_frame_is_made(tickprof, script, node, tier):
    profile = tickprof.record(node, *flags_to_stay_in(tier, node), script("chain.js")).profile

    chain = ["outer", "middle", "inner"]
    for stack in profile.stacks:
        found = [name for name in stack if name in chain]
        assert found == chain[: len(found)], stack
    assert profile.seconds("outer", "middle") > 0


def assert_survivors_have_their_names(profile, node):
    # The caller has time of its own too, in versions other than 20 also in V8's helpers, and on a busy
    # machine one sample can weigh several intervals.
    own = r";useSurvivors$" if major_of(node) == 20 else r";useSurvivors(;Builtin:|;v8::|$)"
    right = 0
    for stack, seconds in profile.stacks.items():
        found = re.search(r";useSurvivors;outer_(\d+)(?:;inner_(\d+)|$)", ";".join(stack))
        assert not found or (found[1].endswith("0") and found[2] in (None, found[1])), stack
        is_own = re.search(own, ";".join(stack))
        right += seconds if found or is_own else 0
    assert right > 0.9 * profile.seconds("useSurvivors") > 0
    assert unnamed_share(profile, nameable_stacks(profile, node)) < 0.01
    assert "javascript_names_lost" not in notes(profile)


@pytest.mark.heavy
@each_node()
@each_tier
def test_code_keeps_its_name_when_moved_or_replaced(tickprof, script, node, tier):
    flags = ["--expose-gc", "--stress-compaction", *flags_to_stay_in(tier, node)]
    profile = tickprof.record(node, *flags, script("churn.js")).profile

    assert_survivors_have_their_names(profile, node)


@pytest.mark.heavy
def test_code_keeps_its_name_when_the_runner_is_behind(tickprof, script):
    """Its samples then wait for a reading of the maps, while later code takes their code's place."""
    flags = ["--expose-gc", "--stress-compaction", *flags_to_stay_in("--always-sparkplug", NODE)]
    lines = f'kill -STOP $PPID; {NODE} {" ".join(flags)} {script("churn.js")}; kill -CONT $PPID'
    profile = tickprof.record("sh", "-c", lines).profile

    assert_survivors_have_their_names(profile, NODE)


@pytest.mark.heavy
@each_node()
def test_workers_and_children(tickprof, script, node):
    profile = tickprof.record(node, script("family.js")).profile

    for role in "inWorker", "inFork", "inShell":
        assert profile.seconds(role, "spin") > 0.1 * profile.seconds("spin") > 0
    assert unnamed_share(profile, nameable_stacks(profile, node)) < 0.01


def test_the_program_sees_nothing(tickprof, shell, script):
    command, env = [NODE, "--no-warnings", script("surroundings.js")], {"NODE_OPTIONS": "--no-deprecation"}
    native = shell.run(*command, env=env)

    result = tickprof.record(*command, flags=["-q"], env=env)

    assert "--no-deprecation" in native.stdout
    assert (result.stdout, result.stderr) == (native.stdout, native.stderr)


def test_a_killed_program_has_names_and_leaves_no_file(tickprof, script, workdir):
    code = "require('./work.js'); process.kill(process.pid, 'SIGKILL')"
    script("work.js")

    profile = tickprof.record(NODE, "-e", code, "-", 0.05, status=128 + signal.SIGKILL).profile

    assert profile.seconds("outer", "fibonacci") > 0
    assert files_of(profile, workdir) == []


@pytest.mark.heavy
@pytest.mark.parametrize(
    "option, suffixes",
    [("--cpu-prof", {".cpuprofile"}), ("--prof", {".log"}), ("--perf-basic-prof", {".map"})],
)
def test_nodes_own_profilers_still_write_their_files(tickprof, script, workdir, option, suffixes):
    profile = tickprof.record(NODE, option, script("work.js"), 0.1).profile

    files = {path.suffix: path for path in files_of(profile, workdir)}
    texts = [files[suffix].read_bytes() for suffix in suffixes]
    for path in files.values():
        path.unlink()
    assert all(b"fibonacci" in text for text in texts)
    assert profile.seconds("outer", "fibonacci") > 0


@pytest.mark.heavy
@pytest.mark.parametrize("option", ["--perf-basic-prof", "--perf-prof"])
def test_without_runtimes_the_names_come_from_nodes_files(tickprof, script, workdir, option):
    command = NODE, option, "--interpreted-frames-native-stack", script("work.js"), 0.2
    result = tickprof.record(*command, flags=["--no-runtimes"])

    profile = result.profile
    for path in files_of(profile, workdir):
        path.unlink()
    seconds = json.loads(result.stdout)["calls"]
    assert profile.seconds("outer", "fibonacci") == about(seconds, profile, stretches=3)
    assert unnamed_share(profile, profile.stacks) < 0.01 and "jit_entries_malformed" not in notes(profile)


def test_no_runtimes_turns_it_off(tickprof, script):
    profile = tickprof.record(NODE, script("work.js"), 0.05, flags=["--no-runtimes"]).profile

    assert "fibonacci" not in profile.functions and "code_unnamed" in notes(profile)


@pytest.mark.parametrize("version", ["11.4.183.29-electron.0", "9.4.146.26-node.26", "99.1.2-node.1"])
def test_another_v8_runs_as_usual_with_a_note(tickprof, program, version):
    result = tickprof.record(program("node/embedder.c", "-rdynamic", f'-DVERSION="{version}"'))

    assert result.stdout == version + "\n"
    assert "JavaScript names are missing" in result.stderr


@pytest.mark.heavy
@pytest.mark.parametrize("tier", node_lines.TIERS)
@pytest.mark.parametrize("node", [NODE, NODES[-1]], ids=["system", "newest"])
def test_time_goes_to_the_hot_line_and_to_the_line_of_the_call(tickprof, workdir, node, tier):
    node_lines.check_lines(tickprof, workdir, node, tier)


@pytest.mark.heavy
def test_a_line_that_v8_gets_wrong_is_not_shown(tickprof, workdir):
    node_lines.check_maglev(tickprof, workdir, max(NODES, key=major_of))


@pytest.mark.heavy
def test_webassembly_has_its_own_callers_and_one_row_for_a_function(tickprof, workdir):
    node_lines.check_wasm(tickprof, workdir, NODE)


def test_lines_of_a_module_and_of_text_that_is_no_file(tickprof, workdir):
    spin = "function %s() {\n  let sum = 1;\n  %s\n  return sum;\n}"
    loop = "for (let round = 0; round < 2e7; round++) sum = 3 / (2 / sum + 1);"
    module = workdir / "ü module.mjs"
    module.write_text(
        f"""{spin % ("inModule", loop)}
        import vm from 'vm';
        inModule();
        eval({json.dumps("(" + spin % ("inEval", loop) + ")")})();
        vm.runInThisContext({json.dumps("(" + spin % ("inPage", loop) + ")")},
                            {{ filename: 'page.html', lineOffset: 100 }})();"""
    )

    stacks = node_lines.samples_by_stack(tickprof.record(NODE, module).profile)

    for place in ("inModule", module, 3), ("inEval", "[eval]", 3), ("inPage", "page.html", 103):
        assert node_lines.share_on_line(stacks, *place) > 0.6
