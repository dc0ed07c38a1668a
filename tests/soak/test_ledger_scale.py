"""Totals and frees with millions of blocks, and thousands of threads and processes."""

import pytest

from heaps import KEEP_ALL, MB, MEMORY, by_thread
from test_ledger import LEAKED, assert_exact, by_caller, counts_of, ledger, notes_of  # noqa: F401

pytestmark = pytest.mark.soak


def test_millions_of_live_blocks_are_all_kept(tickprof, ledger):  # noqa: F811
    result = tickprof.record(ledger, "many", 2_000_000, flags=KEEP_ALL, timeout=900)

    assert_exact(result)
    assert by_caller(tickprof, result.profile, "allocations") == {"hold": 2_000_000, "leak": 100}
    assert by_caller(tickprof, result.profile, "leaked") == {"leak": LEAKED}
    assert "heap_unseen_unkept" not in notes_of(result.profile)


@pytest.mark.parametrize("threads, rounds", [(4000, 1), (20, 1000)])
def test_each_of_thousands_of_threads_has_its_totals(tickprof, ledger, threads, rounds):  # noqa: F811
    result = tickprof.record(ledger, "threads", threads, 10, rounds, flags=MEMORY, timeout=300)

    ((pid, size, _),) = counts_of(result)
    sizes = by_thread(result.profile, "allocated")
    del sizes[pid]
    assert sum(sizes.values()) == size - LEAKED
    assert min(sizes.values()) == (size - LEAKED) // (threads * rounds)
    assert set(by_caller(tickprof, result.profile, "leaked")) <= {"leak"}
    assert notes_of(result.profile) == set()


def test_the_slots_of_killed_processes_are_used_again(tickprof, ledger):  # noqa: F811
    result = tickprof.record(ledger, "kills", 6000, flags=MEMORY, timeout=300)

    assert "heap_unseen_uncounted" not in notes_of(result.profile)
    ((pid, size, _),) = counts_of(result)
    assert by_thread(result.profile, "allocated")[pid] == size


@pytest.mark.parametrize("leaked, size, churn", [(5 * MB, 16, 20), (5 * MB, 1000, 1000), (150 * MB, 64, 3)])
def test_a_leak_is_right_every_time(tickprof, ledger, leaked, size, churn):  # noqa: F811
    for _ in range(5):
        result = tickprof.record(ledger, "beside_churn", leaked, size, churn, flags=MEMORY)
        assert by_caller(tickprof, result.profile, "leaked")["leak"] == pytest.approx(leaked, rel=0.05)


def test_thousands_of_processes_at_once(tickprof, ledger):  # noqa: F811
    result = tickprof.record(ledger, "crowd", 6000, flags=MEMORY, timeout=300)

    assert list(by_thread(result.profile, "allocated").values()) == [1000] * 6000


def test_more_threads_than_slots(tickprof, ledger):  # noqa: F811
    result = tickprof.record(ledger, "threads", 9000, 2, 1, flags=MEMORY, timeout=300)

    ((_, _, calls),) = counts_of(result)
    assert sum(by_thread(result.profile, "allocations").values()) == calls + 9000  # libc has one for each.
