"""Code that no file describes: perf maps and jitdump."""

from pathlib import Path

import pytest

from accuracy import about
from harness import IS_ROOT


@pytest.fixture
def record_jit(tickprof, program):
    def record(way, **options):
        result = tickprof.record(program("jit.c"), way, **options)
        Path(f"/tmp/perf-{int(result.stdout)}.map").unlink(missing_ok=True)
        return result

    return record


def notes(profile):
    return dict(profile.rows("SELECT name, count FROM notes WHERE name NOT LIKE 'time_%'"))


@pytest.mark.parametrize("way", ["replace", "jitdump"])
def test_code_that_is_replaced_or_moved_keeps_its_own_time(record_jit, way):
    profile = record_jit(way).profile
    assert profile.seconds("main", "run_code", "first") == about(0.2, profile, stretches=2)
    assert profile.seconds("main", "run_code", "second") == about(0.4, profile, stretches=2)


@pytest.mark.parametrize("way", ["late", "fork"])
def test_a_name_counts_though_written_at_exit_or_by_the_parent(record_jit, way):
    profile = record_jit(way).profile
    assert profile.self_seconds("first") == about(0.2, profile)
    assert notes(profile) == {"jit_entries_malformed": 1}


def test_unnamed_code_is_shown_by_its_mapping_with_a_hint(record_jit):
    result = record_jit("never")
    (name,) = [name for name in result.profile.functions if name.startswith("[anonymous code 0x")]
    assert result.profile.seconds("main", name) == about(0.2, result.profile)
    assert "/tmp/perf-PID.map" in result.stderr


@pytest.mark.parametrize("way", ["stale", "foreign"])
def test_a_map_that_is_not_the_programs_is_ignored(record_jit, way):
    if way == "foreign" and not IS_ROOT:
        pytest.skip("only root can give a file away")
    profile = record_jit(way, as_root=way == "foreign").profile
    assert "first" not in profile.column("SELECT name FROM functions")
    assert notes(profile)["jit_files_ignored"] == 1
