"""The help, and the man page against it."""

import re
import subprocess

import pytest

from harness import REPOSITORY
from help_text import help_of_subcommands, names_in, options_in

pytestmark = pytest.mark.heavy
MANUAL = REPOSITORY / "docs/tickprof.1"


@pytest.fixture(scope="module")
def words_by_heading():
    source = re.sub(r"\\f[BIR]", "", MANUAL.read_text()).replace("\\-", "-")
    parts = re.split(r"^\.S[HS] (.*)\n", source, flags=re.MULTILINE)
    return {heading: set(re.findall(r"[\w-]+", text)) for heading, text in zip(parts[1::2], parts[2::2])}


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


def test_the_page_has_all_that_the_help_lists(tickprof, words_by_heading):
    assert options_in(tickprof.run("--help").stdout) <= words_by_heading["OPTIONS"]
    for subcommand, text in help_of_subcommands(tickprof).items():
        described = words_by_heading[subcommand]
        if "VIEWING" in described:
            described = described | words_by_heading["VIEWING OPTIONS"]
        assert (options_in(text) | names_in(text, "Views|Formats|Orders")) - described == set(), subcommand


def test_the_page_has_each_variable_that_the_runner_reads(words_by_heading):
    code = "".join(path.read_text() for path in REPOSITORY.glob("runner/**/*.c"))
    variables = set(re.findall(r'getenv\("(\w+)"\)', code))
    variables |= set(re.findall(r'"([A-Z0-9]+_\w+)"', (REPOSITORY / "runner/session/rank.c").read_text()))

    assert {"NO_COLOR", "PMI_RANK"} <= variables <= words_by_heading["ENVIRONMENT"]
