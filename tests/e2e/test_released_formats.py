"""Every released profile still opens, and prints what its own build printed. See tests/released/README.md."""

import json
import lzma
import re
import shutil
import tarfile

import pytest

from harness import REPOSITORY
from released import answers

SETS = {
    folder: json.loads(lzma.decompress((folder / "answers.json.xz").read_bytes()))
    for folder in sorted(REPOSITORY.glob("tests/released/format-*"))
}
PROFILES = [(folder, name) for folder, kept in SETS.items() for name in kept["queries"]]
GROUPS = [(folder, name) for folder, kept in SETS.items() for name in kept["commands"]]
MANUAL = REPOSITORY / "docs/format.md"
FORMAT_VERSION = int(re.search(r"format version, \*\*(\d+)\*\*", MANUAL.read_text())[1])


def short_id(value):
    return getattr(value, "name", value)


each_set = pytest.mark.parametrize("release", SETS, ids=short_id)
each_profile = pytest.mark.parametrize("release, name", PROFILES, ids=short_id)


@pytest.fixture
def kept(release, workdir):
    """Unpacks the release's profiles into `workdir`, and gives its answers."""
    owner = workdir.stat()
    with tarfile.open(release / "profiles.tar.xz") as archive:
        for member in archive:
            member.uid, member.gid = owner.st_uid, owner.st_gid
            archive.extract(member, workdir)
    return SETS[release]


def with_advice_to_repeat(text):
    text = text.replace("profile a longer run.", "profile a longer run, or use --repeat.")
    advice = r"Repeat it, give it more work, or lower --interval.\1--repeat 5 -- "
    return re.sub(r"(?s)Give it more work\.(.{1,80}?)-- ", advice, text)


def as_of_today(answer, old_version, version):
    """Applies to a kept answer the changes that were made on purpose since."""
    answer = json.loads(with_advice_to_repeat(json.dumps(answer)))
    if "page" not in answer:
        return answer | {"stdout": answer["stdout"].replace(f'"{old_version}"', f'"{version}"')}
    # A page no longer tells which files exist.
    page = json.dumps(answer["page"]).replace(
        "cannot be read here:", "is left out, since no file here is known to be the profiled one:"
    )
    return answer | {"page": json.loads(page)}


def as_typed_today(command):
    """The summary's text now folds an interpreter's frames, unless it is told not to."""
    return re.sub(r"^report summary --format text(?= python.db)", r"\g<0> --frames all", command)


def without_new_members(found, expected):
    """A page's data may gain members, a program that was not sampled has gained its time, and a stripped one
    advice in its summary."""
    text = re.sub(r"     1.0 ms(?=  ldconfig: it is statically linked)", "", json.dumps(found))
    advice = r'(\\n| +\\"|tickprof: )Code without names:.*?in demo-stripped: .*?\\n'
    found = json.loads(re.sub(advice, "", text))
    if "page" in found and "page" in expected:
        return found | {"page": {member: found["page"].get(member) for member in expected["page"]}}
    return found


def assert_prints_as_kept(tickprof, kept, name, folder, also_right=()):
    """`also_right` has a second right answer for some commands."""
    versions = kept["version"], tickprof.run("--version").stdout.strip()
    for command, answer in kept["commands"][name].items():
        expected = as_of_today(answer, *versions)
        printed = answers.of_command(tickprof.path, as_typed_today(command), folder)
        found = without_new_members(printed, expected)
        if command in also_right and found == as_of_today(also_right[command], *versions):
            continue
        for part in expected:
            assert found.get(part) == expected[part], f"the {part} of: tickprof {command}\n{found['stderr']}"


def assert_queries_give_as_kept(kept, name, path):
    for query, rows in kept["queries"][name].items():
        assert answers.of_query(query, path) == rows, query


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def version_of(path):
    return answers.of_query("PRAGMA user_version", path)[0][0]


@pytest.mark.parametrize("release, name", GROUPS, ids=short_id)
def test_prints_what_its_release_printed_and_is_not_changed(name, kept, tickprof, workdir):
    before = contents(workdir)
    assert_prints_as_kept(tickprof, kept, name, workdir)
    assert contents(workdir) == before


@each_set
@pytest.mark.parametrize("name", ["threading", "unfinished"])
def test_opens_in_a_read_only_folder(name, kept, tickprof, workdir):
    before = contents(workdir)
    for path in [*workdir.iterdir(), workdir]:
        path.chmod(0o555)
    for command in (f"report summary --format text {name}.db", f"export --format folded {name}.db"):
        assert answers.as_text(tickprof.run(*command.split()).stdout_bytes) == (
            with_advice_to_repeat(kept["commands"][name][command]["stdout"])
        )
    assert contents(workdir) == before


@each_profile
def test_merged_alone_it_is_the_same_in_the_current_format(name, kept, tickprof, workdir, shell):
    before = contents(workdir)
    shell.run("sh", "-c", "mkdir new && cp -r sources binaries new")
    tickprof.run("merge", "-o", f"new/{name}.db", f"{name}.db")

    assert contents(workdir) == before
    assert version_of(workdir / f"new/{name}.db") == FORMAT_VERSION
    # The release's own merge renumbers rows, which shows in the ids of exports and in the order of ties.
    assert_prints_as_kept(tickprof, kept, name, workdir / "new", also_right=kept["after_merge"][name])
    assert_queries_give_as_kept(kept, name, workdir / f"new/{name}.db")


@each_profile
def test_its_queries_are_still_documented(name, kept, workdir):
    assert set(kept["queries"][name]) <= set(answers.queries_in(MANUAL))
    assert_queries_give_as_kept(kept, name, workdir / f"{name}.db")


@each_set
def test_merges_and_diffs_with_a_fresh_recording(kept, tickprof, program, workdir):
    flags = ["--collect", "threading"]
    fresh = tickprof.record(program("demo.c"), "threads", "tasks", flags=flags).profile.path

    def totals(*paths):
        exports = [tickprof.run("export", "-f", "folded", "--metric", metric, *paths) for metric in metrics]
        return [sum(int(line.split()[-1]) for line in each.stdout.splitlines()) / 1e6 for each in exports]

    metrics = ["cpu", "wait", "wall"]
    old_totals, fresh_totals = totals("threading.db"), totals(fresh)
    assert min(old_totals + fresh_totals) > 0
    for order, paths in enumerate([("threading.db", fresh), (fresh, "threading.db")]):
        merged = workdir / f"merged-{order}.db"
        tickprof.run("merge", "-o", merged, *paths)
        assert version_of(merged) == FORMAT_VERSION
        sums = [old + new for old, new in zip(old_totals, fresh_totals)]
        assert totals(merged) == totals(*paths) == pytest.approx(sums, abs=1e-4)
        for view in ("tasks", "locks", "waits", "threads"):
            of_sum = tickprof.data("report", view, *paths)["rows"]
            assert of_sum and tickprof.data("report", view, merged)["rows"] == of_sum

    for metric in metrics:
        fields = "function before_seconds after_seconds"
        changes = tickprof.rows("diff", "--metric", metric, "threading.db", fresh, fields=fields)
        for column, expected in ((1, old_totals), (2, fresh_totals)):
            total = sum(change[column] for change in changes)
            assert total == pytest.approx(expected[metrics.index(metric)], abs=1e-4)
        assert any(before and after for _, before, after in changes)


@each_set
def test_symbolize_gives_what_its_release_gave(kept, tickprof, workdir):
    shutil.copy(workdir / "stripped.db", workdir / "symbolized.db")
    tickprof.run("symbolize", "symbolized.db", "--search-dir", "binaries")

    assert_prints_as_kept(tickprof, kept, "symbolized", workdir)
    assert_queries_give_as_kept(kept, "symbolized", workdir / "symbolized.db")
