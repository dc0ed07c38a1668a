"""Every way to start a process or a program is followed, into one tree."""

import shlex
import signal

import pytest

from accuracy import about

LAUNCHERS = """execl execle execlp execv execve execveat execvp execvpe fexecve
               vfork posix_spawn posix_spawnp system popen""".split()


def ancestors(process, processes):
    by_id = {each["id"]: each for each in processes}
    while process["parent_id"] is not None:
        process = by_id[process["parent_id"]]
        yield process


@pytest.mark.parametrize("how", LAUNCHERS)
def test_child_is_followed(tickprof, program, how):
    burn = program("burn.c")

    result = tickprof.record(program("launch.c"), how, burn, 100, env={"PATH": f"/usr/bin:{burn.parent}"})

    profile = result.profile
    assert result.stdout == "burned\n"
    assert profile.seconds("main", "outer", "middle", "inner") == about(0.1, profile)
    assert profile.seconds("main", "after_child") == about(0.1, profile)
    processes = profile.processes()
    (child,) = [process for process in processes if process["command"] == f"{burn} 100"]
    assert (child["state"], child["status"], child["not_sampled"]) == ("exited", 0, None)
    assert list(ancestors(child, processes))[-1]["name"] == "launch"


def test_forks_are_followed_to_any_depth(tickprof, program):
    profile = tickprof.record(program("fork_chain.c"), 5).profile

    processes = profile.processes()
    assert [process["parent_id"] for process in processes] == [None] + [each["id"] for each in processes[:-1]]
    assert [process["status"] for process in processes] == [0, 1, 2, 3, 4, 5]
    assert profile.seconds("main", "first_work") == about(0.1, profile)
    assert profile.seconds("main", "descendant_work") == about(0.5, profile, stretches=5)


@pytest.mark.parametrize("how", ["tsc", "seccomp"])
@pytest.mark.parametrize("parents, count, at_once", [(1, 400, 40), (1, 400, 1), (40, 1, 1)])
def test_each_process_has_one_row_where_the_clock_is_coarse(tickprof, program, how, parents, count, at_once):
    """The shell's own clock stays precise."""
    command = f"{program('coarse_forks.c')} {how} {count} {at_once} || exit; "
    result = tickprof.record("sh", "-c", command * parents, status=None)
    if result.status == 77:
        pytest.skip(f"this machine does not let a program forbid its clock by {how}")

    statuses = [0, *[0, *(child % 200 for child in range(count))] * parents]
    assert sorted(process["status"] for process in result.profile.processes()) == sorted(statuses)
    assert "events_without_process" not in result.profile.column("SELECT name FROM notes")


@pytest.mark.parametrize("shift_seconds", [1000, 1, -5])
def test_a_time_namespace_loses_no_event_and_shifts_no_time(tickprof, shell, program, shift_seconds):
    unshare = ["unshare", "--user", "--map-root-user", "--time", f"--monotonic={shift_seconds}", "--fork"]
    if shell.run(*unshare, "true", status=None).status:
        pytest.skip("needs user and time namespaces")
    script = f"i=0; while [ $((i += 1)) -le 300 ]; do (exit 3); done; exec {program('burn.c')} 100"

    profile = tickprof.record(*unshare, "sh", "-c", script).profile

    outer, inner, *children = profile.processes()
    assert [child["status"] for child in children] == [3] * 300
    times = [time for child in children for time in (child["start_ns"], child["end_ns"])]
    times = [inner["start_ns"], *times, inner["end_ns"], outer["end_ns"]]
    assert times == sorted(set(times))
    assert profile.seconds("inner") == about(0.1, profile)
    assert "events_without_process" not in profile.column("SELECT name FROM notes")


def test_exec_keeps_the_process_and_counts_its_time_once(tickprof, program):
    burn = program("burn.c")

    profile = tickprof.record("env", "nice", "-n0", burn, 200).profile

    assert len(profile.processes()) == 1
    assert profile.column("SELECT name FROM programs ORDER BY id") == ["env", "nice", "burn"]
    assert profile.seconds("inner") == about(0.2, profile)
    assert profile.seconds() == about(profile.processes()[0]["cpu_ns"] / 1e9, profile)


def test_child_with_an_empty_environment_is_followed(tickprof, program):
    profile = tickprof.record("env", "-i", program("burn.c"), 200).profile

    assert profile.seconds("inner") == about(0.2, profile)


def test_tree_holds_commands_parents_times_and_endings(tickprof, program):
    burn = str(program("burn.c"))
    killed = ["sh", "-c", "kill -TERM $$", "it's two words"]
    script = f"echo $$; {burn} 100 3; {shlex.join(killed)}; {burn} 200; exit 5"

    result = tickprof.record("sh", "-c", script, status=5)

    main, *children = processes = result.profile.processes()
    assert [(shlex.split(each["command"]), each["state"], each["status"]) for each in processes] == [
        (["sh", "-c", script], "exited", 5),
        ([burn, "100", "3"], "exited", 3),
        (killed, "killed", signal.SIGTERM),
        ([burn, "200"], "exited", 0),
    ]
    assert main["pid"] == int(result.stdout.split()[0])
    assert [each["parent_id"] for each in processes] == [None] + 3 * [main["id"]]
    times = [main["start_ns"], *(each[end] for each in children for end in ("start_ns", "end_ns"))]
    assert times == sorted(times) and times[-1] <= main["end_ns"]
    for child, seconds in (children[0], 0.1), (children[2], 0.2):
        assert child["cpu_ns"] / 1e9 == about(seconds, result.profile)
        assert child["end_ns"] - child["start_ns"] >= seconds * 1e9

    report = result.profile.report("processes")
    assert all(str(each["pid"]) in report for each in processes)


@pytest.mark.parametrize("how", ["execv", "vfork", "posix_spawn", "system"])
def test_no_follow_child_samples_only_the_main_process(tickprof, program, how):
    result = tickprof.record(program("launch.c"), how, program("burn.c"), 100, flags=["--no-follow-child"])

    assert result.stdout == "burned\n"
    assert result.profile.seconds("after_child") == about(0.1, result.profile)
    assert "inner" not in result.profile.functions


def test_no_follow_child_leaves_out_plain_forks(tickprof, program):
    profile = tickprof.record(program("fork_chain.c"), 1, flags=["--no-follow-child"]).profile

    assert profile.seconds("first_work") == about(0.1, profile)
    assert "descendant_work" not in profile.functions


def test_no_follow_child_follows_the_main_process_through_exec(tickprof, program):
    profile = tickprof.record("env", program("burn.c"), 100, flags=["--no-follow-child"]).profile

    assert profile.seconds("inner") == about(0.1, profile)
