"""Checks of the lines and callers in JavaScript, which CI and the soak run on different versions."""

import collections
import shutil

from compiler import PROGRAMS
from nodes import major_of

TIERS = "optimised", "baseline", "interpreted"


def flags_for(tier, node):
    """Maglev has a check of its own."""
    return (["--no-maglev"] if major_of(node) >= 22 else []) + {
        "optimised": [],
        "baseline": ["--always-sparkplug", "--no-opt"],
        "interpreted": ["--no-sparkplug", "--no-opt"],
    }[tier]


def copy_scripts(folder):
    """They get CRLF line ends."""
    for name in "lines.js", "inlined.js":
        (folder / name).write_bytes((PROGRAMS / "node" / name).read_bytes().replace(b"\n", b"\r\n"))
    return folder / "lines.js"


def marked_line(script, function):
    lines = (PROGRAMS / "node" / script).read_text().splitlines()
    return 1 + next(index for index, line in enumerate(lines) if line.endswith(f"// {function}"))


def samples_by_stack(profile):
    """A stack is its (function, file, line), from the root."""
    frames = collections.defaultdict(tuple)
    for location, *frame in profile.rows(
        """SELECT location_id, name, path, frames.line FROM frames
           JOIN functions ON functions.id = function_id LEFT JOIN files ON files.id = frames.file_id
           ORDER BY location_id, depth"""
    ):
        frames[location] += (tuple(frame),)
    stacks = {None: ()}
    for stack, parent, location in profile.rows("SELECT id, parent_id, location_id FROM stacks ORDER BY id"):
        stacks[stack] = stacks[parent or None] + frames[location]
    counts = collections.Counter()
    for stack in profile.column("SELECT stack_id FROM samples"):
        counts[stacks[stack]] += 1
    return counts


def share_on_line(stacks, function, file, line, callee=None):
    """Of the samples in which `function` is the leaf, or calls `callee`."""
    lines = collections.Counter()
    for stack, count in stacks.items():
        for frame, next_frame in zip(stack, [*stack[1:], (None,)]):
            if (frame[0], next_frame[0]) == (function, callee):
                lines[frame[1:]] += count
    assert lines.total() >= 5, (function, lines)
    return lines[str(file), line] / lines.total()


def check_lines(tickprof, folder, node, tier, seconds=0.25):
    main = copy_scripts(folder)
    profile = tickprof.record(node, *flags_for(tier, node), main, seconds).profile

    stacks = samples_by_stack(profile)
    for function, script, callee, least in [
        ("grind", "lines.js", None, 0.35),
        ("divide", "inlined.js", None, 0.35),
        ("delegate", "lines.js", "divide", 0.8),
        ("repeat", "lines.js", "grind", 0.8),
    ]:
        line = marked_line(script, function)
        assert share_on_line(stacks, function, folder / script, line, callee) > least, function
    assert profile.value("SELECT count(*) FROM functions WHERE name LIKE '%grind'") == 1


def check_maglev(tickprof, folder, node, seconds=0.2):
    """That compiler has no lines in Node.js 24, and later gives all of a loop the line of its head."""
    main = copy_scripts(folder)
    stacks = samples_by_stack(tickprof.record(node, "--max-opt=2", main, seconds).profile)

    right_or_unknown = marked_line("lines.js", "grind"), None
    assert sum(share_on_line(stacks, "grind", main, line) for line in right_or_unknown) > 0.5


def check_wasm(tickprof, folder, node, seconds=0.3):
    script = shutil.copy(PROGRAMS / "node/wasm.js", folder)
    flags = ["--no-wasm-inlining"] if major_of(node) >= 24 else []
    profile = tickprof.record(node, *flags, script, seconds).profile

    assert profile.seconds("drive", "run", "leaf") > 0.1 * profile.seconds("drive") > 0
    assert profile.seconds("run", "leaf") > 0.8 * profile.seconds("leaf")
    assert all(stack[-2] == "run" for stack in profile.stacks if "run" in stack and stack[-1] == "leaf")
