"""--collect threading: what is recorded agrees with what programs measure themselves."""

import os
import signal
import sys
from collections import Counter

import pytest

from accuracy import TICK, about
from harness import wait_until

THREADING = ["--collect", "threading"]
STATES = ["running_seconds", "waiting_seconds", "ready_seconds", "unobserved_seconds"]


def measured(result):
    return {name: float(seconds) for name, seconds in map(str.split, result.stdout.splitlines())}


def within_5_percent(seconds):
    return pytest.approx(seconds, rel=0.05)


def rows_of(tickprof, view, profile, *options):
    return tickprof.data("report", view, profile.path, *options)["rows"]


def seconds_in(rows, function, **fields):
    chosen = (row for row in rows if all(row[field] == value for field, value in fields.items()))
    return sum(row["wait_seconds"] for row in chosen if function in (row["stack"] or "").split(";"))


def locks_of(rows):
    return {row["lock"]: row for row in rows if row["role"] == "lock"}


@pytest.fixture
def scene(tickprof, program):
    def record(name, flags=(), **options):
        return tickprof.record(program("threading/scenes.c"), name, flags=[*THREADING, *flags], **options)

    return record


@pytest.mark.parametrize("alias", ["concurrency", "locksandwaits"])
def test_an_alias_collects_threading(tickprof, alias):
    profile = tickprof.record("sleep", 0.05, flags=["--collect", alias]).profile

    assert "sleep" in [row["kind"] for row in rows_of(tickprof, "waits", profile)]


def test_a_hot_and_a_cold_lock(tickprof, program):
    result = tickprof.record(program("threading/hot_and_cold.c"), flags=THREADING)

    rows, own = rows_of(tickprof, "locks", result.profile), measured(result)
    locks = locks_of(rows)
    assert [(name, lock["is_idle"]) for name, lock in locks.items()] == [
        ("hot_lock", False), ("cold_lock", False), ("pool_has_work", True)
    ]  # fmt: skip
    assert locks["pool_has_work"]["wait_seconds"] > locks["hot_lock"]["wait_seconds"]
    for lock in ("hot", "cold"):
        total = own[f"{lock}_lock"]
        assert locks[f"{lock}_lock"]["wait_seconds"] == within_5_percent(total)
        assert seconds_in(rows, f"want_{lock}", lock=f"{lock}_lock", role="waiter") > 0.9 * total
        holders = [row for row in rows if (row["lock"], row["role"]) == (f"{lock}_lock", "holder")]
        assert holders[0]["stack"].endswith(f"main;hold_{lock};pthread_mutex_unlock")
    assert locks["hot_lock"]["longest_seconds"] >= 0.019 and locks["hot_lock"]["count"] >= 40
    assert "hot_lock" in result.stderr and "report locks" in result.stderr


def test_each_kind_of_wait(tickprof, program):
    result = tickprof.record(program("threading/kinds.c"), flags=THREADING)

    own, waits = measured(result), rows_of(tickprof, "waits", result.profile)
    kinds = {
        "on_rwlock": "rwlock", "on_heap_lock": "mutex", "on_c11_lock": "mutex", "on_barrier": "barrier",
        "on_semaphore": "semaphore", "on_futex": "futex", "on_join": "join", "on_poll": "poll",
        "on_stream": "I/O", "on_child": "child",
    }  # fmt: skip
    found = {name: seconds_in(waits, name, kind=kind) for name, kind in kinds.items()}
    assert found == pytest.approx({name: own[name] for name in kinds}, rel=0.05)

    rows = rows_of(tickprof, "locks", result.profile)
    contended = {name.split(" (")[0]: lock for name, lock in locks_of(rows).items() if not lock["is_idle"]}
    assert set(contended) == {
        "table_lock", "c11_lock", "spin_locks+0x4", "initialised in make_heap_lock",
        "first used in on_plain_heap_lock",
    }  # fmt: skip
    assert contended["spin_locks+0x4"]["wait_seconds"] == within_5_percent(own["on_spin_lock"])
    assert seconds_in(waits, "on_spin_lock", kind="spin lock") == 0
    for name in ("on_rwlock", "on_spin_lock", "on_c11_lock"):
        assert seconds_in(rows, f"end_{name}", role="holder") > own[name] / 2


def test_a_sleep_a_read_and_a_computation(tickprof, scene):
    result = scene("phases")

    def folded(metric):
        text = tickprof.run("export", "-f", "folded", "--metric", metric, result.profile.path).stdout
        seconds = Counter()
        for stack, microseconds in (line.rsplit(" ", 1) for line in text.splitlines()):
            seconds.update(dict.fromkeys(stack.split(";"), int(microseconds) / 1e6))
        return seconds

    own, cpu, wait, wall = measured(result), folded("cpu"), folded("wait"), folded("wall")
    assert (wait["sleeps"], wait["reads"]) == within_5_percent((own["sleeps"], own["reads"]))
    assert cpu["computes"] == wall["computes"] == within_5_percent(0.4)
    assert wait["computes"] == 0 and wait["copies"] < 0.01 and cpu["sleeps"] < 0.01
    assert wall["sleeps"] == pytest.approx(wait["sleeps"] + cpu["sleeps"], abs=1e-5)

    main = rows_of(tickprof, "threads", result.profile)[0]
    assert main["running_seconds"] == about(0.5, result.profile)
    assert main["waiting_seconds"] == within_5_percent(own["sleeps"] + own["reads"])
    assert 0.11 < main["unobserved_seconds"] == pytest.approx(own["absent"], abs=0.04)
    assert wait["[unobserved wait]"] >= main["unobserved_seconds"] - 1e-5


def test_threads_that_queue_for_a_cpu_are_ready(tickprof, scene):
    profile = scene("crowd", under=["taskset", "-c", min(os.sched_getaffinity(0))]).profile

    threads = rows_of(tickprof, "threads", profile)
    workers = [thread for thread in threads if thread["tid"] != thread["pid"]]
    assert len(workers) == 6
    for thread in workers:
        assert sum(thread[state] for state in STATES) == pytest.approx(thread["duration_seconds"], abs=1e-5)
        assert thread["running_seconds"] == within_5_percent(0.15)
        assert thread["ready_seconds"] > 0.7 * thread["duration_seconds"] and not thread["waiting_seconds"]


def test_threads_that_take_turns_are_serial(tickprof, scene):
    profile = scene("convoy", flags=["--interval", 1000 * TICK]).profile

    rows = rows_of(tickprof, "concurrency", profile)
    levels = {row["threads"]: row["elapsed_seconds"] for row in rows if not row["function"]}
    assert sum(count * seconds for count, seconds in levels.items()) == about(
        profile.sampled_seconds(), profile, 3
    )
    assert levels[1] > 3 * sum(seconds for count, seconds in levels.items() if count > 1)
    assert next(row["function"] for row in rows if row["function"]) == "take_turns"


def test_short_waits_on_many_locks_are_exact_after_sigkill(tickprof, scene):
    result = scene("stripes", status=128 + signal.SIGKILL)

    locks = locks_of(rows_of(tickprof, "locks", result.profile))
    assert len(locks) > 190 and all(name.startswith("stripes") for name in locks)
    assert sum(lock["wait_seconds"] for lock in locks.values()) == within_5_percent(
        measured(result)["stripes"]
    )
    sleeps = [row for row in rows_of(tickprof, "waits", result.profile) if row["kind"] == "sleep"]
    assert sum(row["count"] for row in sleeps) == pytest.approx(2000, abs=20)
    assert result.profile.value("SELECT count(*) FROM waits") < 1500


def test_a_deadlock_shows_while_it_lasts_and_after_the_kill(tickprof, program):
    built = program("threading/scenes.c")
    run = tickprof.start("record", *THREADING, "-q", "-o", "stuck.db", "--", built, "deadlock")
    pid, profile = int(wait_until(lambda: run.output()[0], "the deadlock")), tickprof.profile("stuck.db")
    wait_until(
        lambda: "second_lock" in tickprof.run("report", "locks", profile.path, status=None).stdout, "it"
    )
    os.kill(pid, signal.SIGKILL)
    run.wait(128 + signal.SIGKILL)

    rows, elapsed = rows_of(tickprof, "locks", profile), profile.value("SELECT elapsed_ns / 1e9 FROM runs")
    for lock, waiter, holder in [
        ("first_lock", "take_in_reverse", "run_deadlock"),
        ("second_lock", "run_deadlock", "take_in_reverse"),
    ]:
        assert locks_of(rows)[lock]["count"] == 1
        assert seconds_in(rows, waiter, lock=lock, role="waiter") == pytest.approx(elapsed, rel=0.1)
        assert seconds_in(rows, holder, lock=lock, role="holder") == pytest.approx(elapsed, rel=0.1)


def test_a_wait_that_is_left_by_longjmp_does_not_go_on(tickprof, scene):
    (thread,) = rows_of(tickprof, "threads", scene("escape").profile)

    assert thread["waiting_seconds"] < 0.05 and thread["running_seconds"] == within_5_percent(0.4)


def test_a_handler_that_writes_does_not_erase_the_wait_that_it_interrupts(tickprof, scene):
    profile = scene("watchdog").profile

    rows, elapsed = rows_of(tickprof, "locks", profile), profile.value("SELECT elapsed_ns / 1e9 FROM runs")
    assert 0.29 < seconds_in(rows, "run_watchdog", role="waiter") < elapsed


def test_a_lock_that_changed_hands_is_blamed_on_its_last_owner(tickprof, scene):
    rows = rows_of(tickprof, "locks", scene("handover").profile)

    assert seconds_in(rows, "take_and_keep", role="holder") > 0.25
    assert seconds_in(rows, "main", role="holder") < seconds_in(rows, "take_and_keep", role="holder")


def test_a_hang_has_its_own_stack(tickprof, scene):
    waits = rows_of(tickprof, "waits", scene("hang", status=128 + signal.SIGALRM).profile)

    assert seconds_in(waits, "hangs") > 0.19 and seconds_in(waits, "returns_at_once") == 0


def test_unobserved_waits_are_not_charged_to_the_next_call(tickprof, scene):
    assert seconds_in(rows_of(tickprof, "waits", scene("busy_reads").profile), "read") < 0.01


def test_a_futex_is_a_lock_only_if_it_behaves_like_one(tickprof, scene):
    lock, semaphore = locks_of(rows_of(tickprof, "locks", scene("futexes").profile)).values()

    assert (lock["kind"], lock["count"], semaphore["kind"], semaphore["count"]) == (
        "futex lock",
        5,
        "futex",
        5,
    )


def test_thread_sanitizer_still_sees_the_order_of_locks(tickprof, shell, program):
    command = ["setarch", "-R", program("threading/inversion.c", "-fsanitize=thread")]

    assert "lock-order-inversion" in shell.run(*command, status=66).stderr
    assert "lock-order-inversion" in tickprof.record(*command, flags=THREADING, status=66).stderr


def test_a_python_lock_is_contention_and_a_join_is_not(tickprof):
    script = """import threading, time
lock = threading.Lock()
def want():
    with lock: time.sleep(0.1)
threads = [threading.Thread(target=want) for _ in range(2)]
for thread in threads: thread.start()
for thread in threads: thread.join()"""

    rows = rows_of(tickprof, "locks", tickprof.record(sys.executable, "-c", script, flags=THREADING).profile)
    assert (rows[0]["kind"], rows[0]["lock"].split(" (")[0]) == ("runtime lock", "first used in want")
    # On its way a join can also meet real contention, for the GIL or a mutex of the interpreter's.
    joins = [row for row in rows if row["kind"] != "mutex" and row["lock"] != "GIL"]
    assert 0 < seconds_in(joins, "Thread.join") == seconds_in(joins, "Thread.join", is_idle=True)


def test_pauses_and_an_early_end_cut_a_wait(tickprof):
    flags = [*THREADING, "--resume-after", 0.2, "--duration", 0.5]
    profile = tickprof.record("sleep", 0.7, flags=flags).profile

    times = tickprof.data("report", "summary", profile.path)
    collected = times["elapsed_seconds"] - times["paused_seconds"]
    assert rows_of(tickprof, "waits", profile)[0]["wait_seconds"] == within_5_percent(collected)


@pytest.mark.parametrize(
    "source, flags, lock, kind",
    [
        ("standard.cc", ["-std=c++20"], "shop::till", "mutex"),
        ("standard.cc", ["-std=c++20", "-O0"], "shop::till", "mutex"),
        ("standard.rs", ["-g"], "standard::TILL", "futex lock"),
    ],
)
def test_the_locks_of_standard_libraries(tickprof, program, source, flags, lock, kind):
    profile = tickprof.record(program(f"threading/{source}", *flags), flags=THREADING).profile

    first, *others = locks_of(rows_of(tickprof, "locks", profile)).values()
    assert (first["lock"], first["kind"], first["is_idle"]) == (lock, kind, False) and first[
        "wait_seconds"
    ] > 0.05
    assert all(other["is_idle"] for other in others) and len(others) == (2 if kind == "mutex" else 1)
    waiter, holder = profile.report("locks").splitlines()[2:4]
    assert "queue_up" in waiter.split(" (")[0] and "serve" in holder.split(" (")[0]


def test_an_itt_sync_object_has_its_given_name(tickprof, itt_program):
    result = tickprof.record(itt_program("itt/sync.c"), flags=THREADING)

    rows = rows_of(tickprof, "locks", result.profile)
    lock = locks_of(rows)["order book"]
    assert (lock["kind"], lock["wait_seconds"]) == ("ITT lock", within_5_percent(measured(result)["waited"]))
    assert seconds_in(rows, "release_late", role="holder") > lock["wait_seconds"] / 2


def test_waits_have_python_frames_and_follow_children(tickprof):
    script = "import time\ndef nap(): time.sleep(0.2)\nnap()"
    profile = tickprof.record(
        "sh", "-c", '"$0" -c "$1"; true', sys.executable, script, flags=THREADING
    ).profile

    waits = rows_of(tickprof, "waits", profile, "--group-by", "command")
    assert sum(row["wait_seconds"] for row in waits if "nap" in row["stack"]) >= 0.19
    assert (waits[0]["command"], waits[0]["kind"]) == ("sh", "child")


def test_the_hooks_are_loaded_only_in_this_mode(tickprof):
    assert "libtickprof-waits" not in tickprof.record("cat", "/proc/self/maps").stdout
    assert "libtickprof-waits" in tickprof.record("cat", "/proc/self/maps", flags=THREADING).stdout


@pytest.mark.parametrize(
    "words, complaint",
    [
        (["--collect", "locks", "true"], "--collect takes hotspots, threading, memory, "),
        ([*THREADING, "--sampler", "ptrace", "true"], "needs its hooks"),
    ],
)
def test_refusals(tickprof, words, complaint):
    assert complaint in tickprof.run("record", *words, status=125).stderr
