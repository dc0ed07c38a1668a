"""One profile for each rank, several files in a view, and tickprof merge."""

import os
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from accuracy import about
from builder import Builder, two_threads

IMBALANCE = "function min_seconds mean_seconds max_seconds max_rank imbalance_percent"
ONE_HOST = {"UCX_TLS": "self,sm"}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.heavy
def test_mpich(tickprof, shell, program, workdir):
    uneven = program("mpi/uneven.c", compiler="mpicc.mpich")
    result = shell.run("mpirun.mpich", "-n", 4, tickprof.path, "record", "--", uneven, env=ONE_HOST)

    files = [f"tickprof-000.rank{rank}of4.db" for rank in range(4)]
    assert (result.stdout, names_in(workdir), result.stderr.count("Elapsed:")) == ("sum 6\n", files, 1)
    assert "Runs:       4 on 1 host, ranks 0 to 3" in tickprof.run("report").stdout
    rows = {
        row[0]: row[1:] for row in tickprof.rows("report", "hotspots", "--group-by", "rank", fields=IMBALANCE)
    }
    first = tickprof.profile(files[0])
    assert rows["uneven"][:4] == (about(0.1, first), about(0.25, first), about(0.4, first), 3)
    assert rows["even"][:3] == (about(0.1, first),) * 3

    tickprof.run("merge", "-o", "job.db", *files)
    for view in "hotspots --group-by rank", "top-down", "source uneven", "asm uneven", "threads":
        assert tickprof.data("report", *view.split(), "job.db") == tickprof.data(
            "report", *view.split(), *files
        )


@pytest.mark.parametrize(
    "variables, options, name, rank",
    [
        ("", "-o job.%r.db", "job.0.db", None),
        ("", "-o 100%%-%d%", "100%-%d%", None),
        ("PMI_RANK=x", "", "tickprof-000.db", None),
        ("OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=4 SLURM_PROCID=0", "", "tickprof-000.rank2of4.db", 2),
        ("PMI_RANK=3 PMI_SIZE=4", "-o job.%r.db", "job.3.db", 3),
        ("PMI_RANK=3 PMI_SIZE=4", "-o job.db", "job.rank3.db", 3),
        ("PMI_RANK=3 PMI_SIZE=4", "-o job-03.db", "job-03.db", 3),
        ("PMI_RANK=0 PMI_SIZE=1", "-o job.db", "job.db", 0),
        ("SLURM_PROCID=7 SLURM_STEP_NUM_TASKS=8", "-o job", "job.rank7", 7),
        ("SLURM_PROCID=0 SLURM_NTASKS=8", "-o batch.db", "batch.db", 0),
        ("PMI_RANK=3 PMI_SIZE=4", "-o rank3.db", "rank3.db", 3),
        ("PMI_RANK=1 PMI_SIZE=4", "-o run1.db", "run1.rank1.db", 1),
        ("SLURM_PROCID=2", "-o job.db", "job.rank2.db", 2),
        ("FLUX_TASK_RANK=1 FLUX_JOB_SIZE=2", "", "tickprof-000.rank1of2.db", 1),
        ("FLUX_TASK_RANK=0 FLUX_JOB_SIZE=1", "-o job.db", "job.db", 0),
        ("OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0 SLURM_PROCID=0", "-o a.db", "a.db", 0),
        ("PMIX_RANK=1 PMIX_NAMESPACE=slurm.pmix SLURM_STEP_NUM_TASKS=2", "", "tickprof-000.rank1of2.db", 1),
    ],
)
def test_names(tickprof, workdir, variables, options, name, rank):
    tickprof.run("record", *options.split(), "true", env=dict(each.split("=") for each in variables.split()))
    assert names_in(workdir) == [name]
    assert tickprof.profile(name).value("SELECT rank FROM runs") == rank


@pytest.mark.parametrize(
    "variable, around",
    [
        *((each, "") for each in "PMIX_RANK PALS_RANKID ALPS_APP_PE FLUX_TASK_RANK PMI_ID PMI_RANK".split()),
        ("PALS_RANKID", "SLURM_PROCID=0"),
        ("PMI_ID", "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2"),
        ("PMIX_RANK", "PMIX_NAMESPACE=prterun-host-1@1 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1"),
        ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS=3 PMI_RANK=0 PMI_SIZE=1"),
    ],
)
def test_no_rank_is_lost(tickprof, workdir, variable, around):
    outer = dict(each.split("=") for each in around.split())
    for rank in range(3):
        tickprof.run("record", "-o", "job.db", "true", env=outer | {variable: str(rank)})
    assert names_in(workdir) == [f"job.rank{rank}.db" for rank in range(3)]
    assert tickprof.profile("job.rank2.db").value("SELECT rank FROM runs") == 2


@pytest.mark.parametrize("stem", ["run0", "run1", "run-1", "2026-02-01"])
def test_a_number_in_a_shared_name_is_not_the_rank(tickprof, workdir, stem):
    for rank in range(3):
        tickprof.run("record", "-o", f"{stem}.db", "true", env={"PMI_RANK": str(rank), "PMI_SIZE": "3"})
    assert names_in(workdir) == [f"{stem}.rank{rank}.db" for rank in range(3)]


def test_mpich_without_a_count(tickprof, shell, workdir):
    shell.run("mpirun.mpich", "-pmi-port", "-n", 2, tickprof.path, "record", "-o", "run1.db", "true")
    assert names_in(workdir) == ["run1.rank0.db", "run1.rank1.db"]


def test_host_and_pid_in_a_name(tickprof, workdir):
    runner = tickprof.start("record", "-o", "%h-%p.db", "true")
    runner.wait()
    assert names_in(workdir) == [f"{os.uname().nodename}-{runner.pid}.db"]


def test_jobs_of_different_sizes_are_never_mixed(tickprof):
    for size in 2, 3, 2:
        for rank in range(size):
            tickprof.run("record", "true", env={"PMI_RANK": str(rank), "PMI_SIZE": str(size)})
        assert tickprof.data("report")["runs"] == size
    assert "Profiles:   tickprof-001.rank0of2.db and 1 more" in tickprof.run("report").stdout


@pytest.fixture
def ranks(workdir):
    for rank, ms in enumerate([100, 200, 600]):
        builder = Builder(workdir / f"{rank}.db")
        builder.spend(ms, "main", "solve")
        builder.spend(0 if rank else 60, "main", "output")
        builder.add("notes", 1, "samples_dropped", 3, "3 samples were dropped.")
        builder.add("crashes", 1, 0, 11, None, 2)
        builder.save(f"UPDATE runs SET rank = {rank}")
    return ["0.db", "1.db", "2.db"]


def test_imbalance(tickprof, ranks):
    command = ["report", "hotspots", "--group-by", "rank", *ranks]
    assert tickprof.rows(*command, fields=IMBALANCE) == [
        ("[all functions]", 0.16, 0.32, 0.6, 2, 87.5),
        ("solve", 0.1, 0.3, 0.6, 2, 100),
        ("output", 0, 0.02, 0.06, 0, 200),
    ]
    assert tickprof.rows(*command, "--filter", "function=output", fields="mean_seconds") == [(0.02,), (0.02,)]
    assert tickprof.rows(*command, "--filter", "rank!=2", fields="mean_seconds")[1] == (0.15,)
    assert tickprof.rows(*command, "--group-by", "function", fields="rank function")[0] == (2, "solve")


def test_a_merged_file_shows_what_its_parts_do(tickprof, ranks):
    assert "merged 3 runs into tickprof-000.db" in tickprof.run("merge", *ranks).stderr
    for command in ["export", "-f", "trace"], ["export", "-f", "speedscope"], ["report", "-f", "json"]:
        assert tickprof.run(*command).stdout == tickprof.run(*command, *ranks).stdout
    summary = tickprof.run("report").stdout
    assert (
        "In 3 of 3 runs, such as: 3 samples were dropped." in summary and "Crash of sh (rank 2, " in summary
    )
    assert tickprof.profile("tickprof-000.db").rows("PRAGMA foreign_key_check") == []


def test_merge_loses_nothing(tickprof, ranks, workdir):
    tickprof.run("merge", "-o", "all.db", *ranks)
    (workdir / "cut.db").write_bytes((workdir / "0.db").read_bytes()[:-100])
    before = {path: path.read_bytes() for path in workdir.iterdir()}
    for arguments, message in [
        ("-o all.db 0.db", "already exists"),
        ("-o all.db --force 0.db cut.db", "cut.db is truncated"),
        ("-o all.db --force ./all.db 0.db", "one of the files to merge"),
        ("-o new.db 0.db missing.db", "cannot read missing.db"),
    ]:
        assert message in tickprof.run("merge", *arguments.split(), status=125).stderr
        assert {path: path.read_bytes() for path in workdir.iterdir()} == before
    assert "all.db and 1.db hold the same run" in tickprof.run("report", "all.db", "1.db").stderr


@pytest.mark.heavy
@pytest.mark.heavy
@pytest.mark.slow
def test_a_thousand_ranks_cost_no_more_each_than_a_hundred(tickprof, shell, workdir):
    builder = two_threads(workdir / "model")
    for number in range(100):
        builder.spend(8, "main", f"f{number}")
    model = builder.save()
    files = [f"{rank}.db" for rank in range(1000)]
    for rank, name in enumerate(files):
        with closing(sqlite3.connect(shutil.copy(model, workdir / name))) as database:
            database.executescript(
                f"""PRAGMA synchronous = OFF; UPDATE runs SET rank = {rank};
                UPDATE functions SET name = 'only_in_{rank}' WHERE name = 'f0'"""
            )

    def cost(*arguments):
        text = shell.run("time", "-f", "cost %U %S %M", tickprof.path, *arguments).stderr
        user, system, kilobytes = map(float, re.search(r"cost (\S+) (\S+) (\S+)", text).groups())
        return user + system, kilobytes

    for command in ["merge", "--force", "-o", "all"], ["report", "hotspots", "--group-by", "rank"]:
        (few_seconds, few_kilobytes), (seconds, kilobytes) = cost(*command, *files[:100]), cost(
            *command, *files
        )
        # A cost that grew with the square would be a hundred times as high; the margin is for a noisy clock.
        assert seconds < 25 * (few_seconds + 0.02) and kilobytes < 10 * few_kilobytes
    merged = tickprof.data("report", "hotspots", "--group-by", "rank", "all")
    assert (merged["ranks"], merged["selected_seconds"]) == (1000, 1990)
