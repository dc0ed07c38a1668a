"""Completion: its candidates against the help, and the Tab key in bash and zsh."""

import functools
import re

import pytest

from harness import REPOSITORY
from help_text import candidates_after, descriptions_in, help_of_subcommands, names_in, options_in
from terminal import PROMPT, Terminal

pytestmark = pytest.mark.heavy
SCRIPTS = REPOSITORY / "packaging/completion"


@pytest.fixture
def candidates(tickprof):
    return functools.partial(candidates_after, tickprof)


def test_all_that_the_help_lists_is_offered(tickprof, candidates):
    helps = help_of_subcommands(tickprof)
    assert candidates("") == candidates("help", "") == set(helps)
    assert candidates("-") == options_in(tickprof.run("--help").stdout)
    for subcommand, text in helps.items():
        assert candidates(subcommand, "-") == options_in(text) | {"-h", "--help"}
        assert candidates(subcommand, "") == names_in(text, "Views|Orders")


@pytest.mark.parametrize(
    "words",
    [
        "record --collect",
        "record --sampler",
        "report --format",
        "report --group-by",
        "report --filter",
        "export --format",
        "export --group-by",
        "diff --format",
    ],
)
def test_the_values_are_those_that_the_option_takes(tickprof, candidates, words):
    subcommand, option = words.split()
    files = ["a.db", "b.db"] if subcommand == "diff" else []
    refusal = tickprof.run(subcommand, option, "wrong=1", *files, status=125).stderr
    listed = re.search(r"(?:takes|are:) ([\w-]+(?:(?:, | or )(?!not )[\w-]+)+)", refusal)[1]

    assert {name.rstrip("=") for name in candidates(*words.split(), "")} == set(re.split(", | or ", listed))


def test_the_help_of_an_option_names_each_of_its_values(tickprof, candidates):
    named = set()
    for subcommand, text in help_of_subcommands(tickprof).items():
        for option, description in descriptions_in(text).items():
            values = {name.rstrip("=") for name in candidates(subcommand, option, "")}
            if (subcommand, option) == ("export", "--format"):
                assert values == names_in(text, "Formats")
            elif re.match(r" [A-Z]", description):  # It takes a value.
                assert values <= set(re.findall(r"\w[\w-]*", description)), (subcommand, option)
                named |= values
    assert {"snapshot", "ptrace", "wall", "stack", "html"} <= named


@pytest.mark.parametrize("value", ["x\n:command 1\nx,", "x\ty,"])
def test_what_was_typed_cannot_pose_as_an_answer(tickprof, value):
    assert tickprof.run("__complete", "report", "--group-by", value).stdout == ""


@pytest.mark.parametrize("words", [[], ["frobnicate", ""], ["help", "record", ""], ["record", "--no-="]])
def test_odd_lines_complete_without_a_message(tickprof, words):
    assert tickprof.run("__complete", *words).stderr == ""


# What is typed before Tab, and what Tab adds.
KEYSTROKES = [
    ("sym", "bolize "),
    ("--vers", "ion "),
    ("record --no-f", "ollow-child "),
    ("record --collect th", "reading "),
    ("record --collect=sn", "apshot "),
    ("record --collect threading,sn", "apshot "),
    ("record --collect=snapshot,th", "reading "),
    ("record --samp pt", "race "),
    ("record -qo be", "fore.db "),
    ("record --output=be", "fore.db "),
    ("record --search-dir bin", "aries/"),
    ("record --interval be", ""),
    ("record --interval 4 sha256s", "um "),
    ("record -- sha256s", "um "),
    ("record -- ./binaries/pr", "ogram "),
    ("record --interval=4 -- cat be", "fore.db "),
    ("record cat --no-f", ""),
    ("-collect hotspots -- sha256s", "um "),
    ("control res", "ume "),
    ("report bot", "tom-up "),
    ("report --time 1:2 --limit=3 hot", "spots "),
    ("report hotspots hot", ""),
    ("report hotspots wi", "th\\ space.db "),
    ("report source be", ""),
    ("report source main be", "fore.db "),
    ("report --metric wai", "t "),
    ("report --group-by thread,modu", "le "),
    ("report --group-by=thread,modu", "le "),
    ("report --filter sta", "ck="),
    ("report --filter=sta", "ck="),
    ("export -f spe", "edscope "),
    ("diff --format h", "tml "),
    ("diff --group-by co", "mmand "),
    ("diff with\\ space.db be", "fore.db "),
    ("doctor be", ""),
]

# Each binds Ctrl-T to print the line.
BASH = """source ./tickprof.bash; bind -x '"\\C-t": printf "<<%s>>" "$READLINE_LINE"'\n"""
ZSH = """fpath=(~/functions $fpath); autoload compinit; compinit -u -D
show() { print -rn -- "<<$BUFFER>>" }; zle -N show; bindkey -e; bindkey '^T' show\n"""
SHELLS = {
    "bash": (["bash", "--norc", "-i"], BASH),
    "bash-completion": (["bash", "--norc", "-i"], ". /usr/share/bash-completion/bash_completion\n" + BASH),
    "zsh": (["zsh", "-f", "-i"], ZSH),
}


@pytest.mark.parametrize("name", SHELLS)
def test_tab(installation, shell, workdir, name):
    command, setup = SHELLS[name]
    for folder in "binaries", "functions", "my tools":
        (workdir / folder).mkdir()
    for file in "before.db", "with space.db", "binary.txt", "binaries/program":
        (workdir / file).touch(0o755)
    (workdir / "my tools/tickprof").symlink_to(installation / "bin/tickprof")
    (workdir / "tickprof.bash").write_text((SCRIPTS / "tickprof.bash").read_text())
    (workdir / "functions/_tickprof").write_text((SCRIPTS / "tickprof.zsh").read_text())
    (workdir / "setup").write_text(setup)
    shell.environment |= {"TERM": "vt100", "PATH": f"{workdir}/my tools:/usr/bin:/bin"}
    terminal = Terminal(shell, *command)
    terminal.expect(PROMPT)
    terminal.type(". ./setup; echo ready$?\n")
    terminal.expect(f"(?s)ready0.*{PROMPT}")

    def line_after_tab(typed):
        terminal.type(f"{typed}\t\x14")
        line = re.search("<<(.*)>>", terminal.expect("<<.*>>"))[1]
        terminal.type("\x15")
        return line

    pid = str(terminal.leader.pid)
    lines = {f"tickprof {typed}": added for typed, added in KEYSTROKES}
    lines |= {"~/my\\ tools/tickprof rep": "ort ", f"tickprof record --target-pid {pid}": " "}
    found = {typed: line_after_tab(typed) for typed in lines}
    for text in "$(touch ran)", "`touch ran`", "a[$(touch ran)]":
        assert text in line_after_tab(f"tickprof report --group-by '{text},mo").replace("\\", "")
    terminal.hang_up()

    assert found == {typed: typed + added for typed, added in lines.items()}
    assert not (workdir / "ran").exists()
