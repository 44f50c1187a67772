"""Solves across MPI ranks, and with less memory than the logarithms take."""

import json
import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

POINTS, DIMENSION = 200, 5
LOG_BYTES = 4 * POINTS**2 * DIMENSION * (DIMENSION + 1) // 2
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
LOCAL = ["--mca", "btl", "self,vader", "--mca", "pml", "ob1", "--mca", "mpi_yield_when_idle", "1"]


def make_store(spdlrr, points):
    rng = np.random.default_rng(1)
    signals = rng.normal(size=(points, DIMENSION, 60)) * rng.lognormal(
        0, 0.4, (points, DIMENSION, 1)
    )
    np.save("points.npy", signals @ signals.transpose(0, 2, 1))
    spdlrr("run", "points.npy", "--store", "s.db", "--dictionary", 50)


def launch(spdlrr, ranks, *arguments):
    command = spdlrr.command("solve", "s.db", "--dictionary", "all", "--json", *arguments)
    return [*MPIRUN, *LOCAL, "-n", str(ranks), *command]


def solve(spdlrr, ranks, *arguments):
    done = subprocess.run(launch(spdlrr, ranks, *arguments), capture_output=True, timeout=100)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr.decode()


def test_ranks_and_memory_leave_the_objective_alone(spdlrr):
    make_store(spdlrr, POINTS)
    exact = ("--cold", "--tol", "1e-6")
    alone, _ = solve(spdlrr, 1, *exact)
    for ranks, memory in [(2, LOG_BYTES), (3, LOG_BYTES), (1, LOG_BYTES // 4), (2, LOG_BYTES // 8)]:
        result, notices = solve(spdlrr, ranks, *exact, "--memory", memory, "--threads", 2)
        assert result["converged"] and result["atoms"] == POINTS
        assert result.get("ranks", 1) == ranks
        assert result["objective"] == pytest.approx(alone["objective"], rel=2e-6)
        assert ("recomputes" in notices) == (memory < LOG_BYTES)


def test_warm_starts_work_both_ways(spdlrr):
    make_store(spdlrr, POINTS)
    shared, _ = solve(spdlrr, 2, "--tol", "1e-6")
    assert shared["logs_computed"] == POINTS * (POINTS - 1)
    alone = spdlrr.json("solve", "s.db", "--tol", "1e-4")
    again, _ = solve(spdlrr, 2)
    assert shared["passes"] > alone["passes"] == again["passes"] == 1
    assert [alone["epoch"], again["epoch"]] == [shared["epoch"] + 1, shared["epoch"] + 2]


def test_a_missing_store_ends_every_rank(spdlrr):
    done = subprocess.run(launch(spdlrr, 2), capture_output=True, text=True, timeout=100)
    assert done.returncode == 1
    assert "s.db" in json.loads(done.stdout)["error"]


def rank_process(launcher, rank):
    for child in Path(f"/proc/{launcher}/task/{launcher}/children").read_text().split():
        if f"OMPI_COMM_WORLD_RANK={rank}".encode() in Path(f"/proc/{child}/environ").read_bytes():
            return int(child)
    raise AssertionError(f"rank {rank} is not running")


def test_a_rank_that_dies_ends_the_job_and_leaves_the_last_epoch(spdlrr):
    make_store(spdlrr, 1500)
    before = spdlrr.json("status", "s.db")
    command = launch(spdlrr, 2, "--memory", 1, "--tol", "1e-9", "--threads", 1)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        while b"recomputes" not in job.stderr.readline():
            assert job.poll() is None
            time.sleep(0.01)
        os.kill(rank_process(job.pid, 1), signal.SIGKILL)
        assert b"rank 1" in job.communicate(timeout=60)[1]
    assert job.returncode != 0
    after = spdlrr.json("status", "s.db")
    assert (after["epoch"], after["objective"]) == (before["epoch"], before["objective"])
    with closing(sqlite3.connect("s.db")) as store:
        assert store.execute("PRAGMA integrity_check").fetchone() == ("ok",)
