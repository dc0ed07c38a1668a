"""The help, and the man page against it."""

import re
import subprocess

import pytest

from harness import REPOSITORY
from help_text import candidates_after, descriptions_in, help_of_subcommands, names_in, options_in

pytestmark = pytest.mark.heavy
MANUAL = REPOSITORY / "docs/tickprof.1"


@pytest.fixture(scope="module")
def sections():
    """The page's source by heading, without changes of font."""
    source = re.sub(r"\\f[BIR]", "", MANUAL.read_text()).replace("\\-", "-")
    parts = re.split(r"^\.S[HS] (.*)\n", source, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2]))


def words_in(text):
    return set(re.findall(r"[\w-]+", text))


def entries_in(section):
    """For each option, view, format or order that has a tagged paragraph, the tag and the text below it."""
    found = re.findall(r"^\.TP.*\n\.\w+ (.*)\n((?:(?!\.[TP]P).*\n)*)", section, re.MULTILINE)
    names = re.compile(r"(?<!\S)-[\w-]+|\b[a-z][a-z-]+")
    return {name: (tag, text) for tag, text in found for name in names.findall(tag)}


def entries_of(subcommand, sections):
    shared = sections["VIEWING OPTIONS"] if "VIEWING OPTIONS" in sections[subcommand] else ""
    return entries_in(sections[subcommand]) | entries_in(shared)


def test_version(tickprof):
    version = re.search(r"^VERSION := (.*)", (REPOSITORY / "Makefile").read_text(), re.MULTILINE)[1]
    assert tickprof.run("--version").stdout == tickprof.run("-V").stdout == f"tickprof {version}\n"


def test_each_subcommand_has_an_example_of_itself(tickprof):
    for subcommand, text in help_of_subcommands(tickprof).items():
        assert f"tickprof {subcommand}" in text.partition("\nExamples:\n")[2]


@pytest.mark.parametrize("device", ["utf8", "ps"])
def test_the_page_renders_without_warnings(device):
    groff = subprocess.run(["groff", "-man", "-ww", f"-T{device}", MANUAL], capture_output=True, check=True)
    assert groff.stdout and groff.stderr == b""


def test_the_page_has_the_subcommands_and_no_others(tickprof, sections):
    subcommands = candidates_after(tickprof, "")

    assert {heading for heading in sections if heading.islower()} == subcommands
    assert set(re.findall(r"^tickprof (\w+)", sections["SYNOPSIS"], re.MULTILINE)) == subcommands
    assert set(entries_in(sections["OPTIONS"])) == candidates_after(tickprof, "-")


def test_the_page_has_an_entry_for_all_that_the_help_lists_and_no_others(tickprof, sections):
    for subcommand, text in help_of_subcommands(tickprof).items():
        listed = options_in(text) | names_in(text, "Views|Formats|Orders")
        assert set(entries_of(subcommand, sections)) == listed, subcommand


def test_the_page_agrees_on_the_values_of_options(tickprof, sections):
    for subcommand, text in help_of_subcommands(tickprof).items():
        entries = entries_of(subcommand, sections)
        for option, description in descriptions_in(text).items():
            tag, paragraph = entries[option]
            takes_value = bool(re.match(r" [A-Z]", description))
            shows_value = bool(re.search(r"\b[A-Z]+\b", tag.partition(option)[2]))
            assert takes_value == shows_value, (subcommand, option)
            if option == "--filter":  # It refers to these keys.
                paragraph += entries["--group-by"][1]
            if takes_value:
                values = {name.rstrip("=") for name in candidates_after(tickprof, subcommand, option, "")}
                assert values <= words_in(paragraph) | set(entries), (subcommand, option)


def test_the_page_has_each_variable_that_the_runner_reads(sections):
    code = "".join(path.read_text() for path in REPOSITORY.glob("runner/**/*.c"))
    variables = set(re.findall(r'getenv\("(\w+)"\)', code))
    variables |= set(re.findall(r'"([A-Z0-9]+_\w+)"', (REPOSITORY / "runner/session/rank.c").read_text()))

    assert {"NO_COLOR", "PMI_RANK"} <= variables <= words_in(sections["ENVIRONMENT"])
