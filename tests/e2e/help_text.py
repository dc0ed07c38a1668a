"""What `tickprof --help` and each subcommand's help list, and what completion offers."""

import re


def names_in(text, heading):
    """The first words of the section whose heading starts so."""
    section = re.search(rf"^(?:{heading}).*:\n((?:  .*\n)+)", text, re.MULTILINE)
    return set(re.findall(r"^  (\S+)", section[1], re.MULTILINE)) if section else set()


def options_in(text):
    lines = re.findall(r"^ {2,6}(?:(-\w), )?(--[\w-]+)", text, re.MULTILINE)
    return {name for names in lines for name in names if name}


def descriptions_in(text):
    """All that follows each long option, from the name of its value on."""
    return dict(re.findall(r"^ {2,6}(?:-\w, )?(--[\w-]+)(.*\n(?: {8}.*\n)*)", text, re.MULTILINE))


def candidates_after(tickprof, *words):
    lines = tickprof.run("__complete", *words).stdout.splitlines()
    return {line.split("\t")[0] for line in lines if not line.startswith(":")}


def help_of_subcommands(tickprof):
    subcommands = names_in(tickprof.run("--help").stdout, "Subcommands")
    assert {"record", "doctor"} <= subcommands
    return {name: tickprof.run(name, "--help").stdout for name in sorted(subcommands)}
