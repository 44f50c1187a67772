"""run, solve, status, get, similar, export, forget and backup, on a store without a server."""

import contextlib
import csv
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from serving import certify, logarithms, points


@pytest.fixture
def run(spdlrr):
    """Save an array under a name and add it to s.db."""

    def add(array, *options, name="x.npy"):
        np.save(name, array)
        return spdlrr.json("run", name, "--store", "s.db", *options)

    return add


def export(spdlrr, *what, store="s.db"):
    spdlrr("export", store, *what, "-o", "out.npy")
    return np.load("out.npy")


def sql(statement, store="s.db"):
    with contextlib.closing(sqlite3.connect(store, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def write_video(name, frames, size=(96, 64)):
    """Two shots, each a drifting texture of its own."""
    video = cv2.VideoWriter(name, cv2.VideoWriter_fourcc(*"MJPG"), 10, size)
    noise = np.random.default_rng(0).integers(256, size=(2, size[1], size[0], 3), dtype=np.uint8)
    shots = [cv2.GaussianBlur(noise[0], (0, 0), 1.5), cv2.blur(noise[1], (15, 2)) // 2]
    for number in range(frames):
        video.write(np.roll(shots[2 * number // frames], number, axis=1))
    video.release()
    return shots


def test_w_is_optimal_and_its_rows_sum_to_one(spdlrr, run):
    matrices = points(90, 4)
    result = run(matrices, "--tol", "1e-6")
    w = export(spdlrr, "w")
    objective, gap = certify(matrices, w, result["lambda"])
    assert result["converged"] and result["gap"] <= 1e-6
    assert gap < 5e-5  # a bound derived from W alone magnifies its rounding to about 1e-5
    assert objective == pytest.approx(result["objective"], rel=1e-6)
    assert np.abs(w.sum(1) - 1).max() < 1e-6
    codes = export(spdlrr, "embedding")
    assert np.allclose(codes @ codes.T, w @ w.T, atol=1e-9)
    assert np.allclose(spdlrr.json("get", "s.db", 7)["code"], codes[7])
    shared = ("points", "dimension", "atoms", "epoch", "lambda", "rank", "objective", "gap")
    status = spdlrr.json("status", "s.db")
    assert all(status[key] == result[key] for key in shared)


@pytest.mark.parametrize("budget", ["0", "all"])
def test_exported_logs_and_grams_follow_their_definitions(spdlrr, run, budget):
    matrices = points(30, 3)
    run(matrices, "--gram-cache", budget)
    logs = logarithms(matrices[4], matrices)
    assert np.allclose(export(spdlrr, "log", 4, 9), logs[9], atol=1e-12)
    assert np.allclose(export(spdlrr, "gram", 4), np.einsum("jab,kab->jk", logs, logs), atol=1e-5)
    assert spdlrr.json("export", "s.db", "gram", 4, "-o", "q.npy")["cached"] == (budget == "all")


def test_a_gram_that_was_asked_for_is_cached_next(spdlrr, run):
    run(points(40, 3), "--gram-cache", 8000)
    assert not spdlrr.json("export", "s.db", "gram", 33, "-o", "q.npy")["cached"]
    spdlrr("solve", "s.db")
    assert spdlrr.json("export", "s.db", "gram", 33, "-o", "q.npy")["cached"]
    assert sql("SELECT sum(length(entries)) FROM gram_rows")[0][0] <= 8000


def test_an_arrival_computes_only_its_own_row_and_column(spdlrr, run):
    n, matrices = 50, points(51, 3)
    assert run(matrices[:n], "--gram-cache", "all")["logs_computed"] == n * (n - 1)
    second = run(matrices[n:], name="y.npy")
    assert second["logs_computed"] == 2 * n and second["passes"] <= 5
    assert second["grams_computed"] == n * (n + 1) + (n + 1) * (n + 2) // 2
    again = spdlrr.json("solve", "s.db", "--lambda", 0.5)
    check = spdlrr.json("solve", "s.db", "--method", "svt", "--cold")
    for result in (again, check):
        assert (result["logs_computed"], result["grams_computed"], result["lambda"]) == (0, 0, 0.5)
    assert check["objective"] == pytest.approx(again["objective"], rel=2e-4)
    assert spdlrr.json("solve", "s.db", "--lambda", "auto")["lambda"] == pytest.approx(
        second["lambda"]
    )


@pytest.mark.parametrize("keep", ["spread", "recent", "mixed"])
def test_the_result_does_not_depend_on_batches(spdlrr, run, keep):
    matrices, options = points(100, 3), ("--dictionary", 24, "--keep", keep, "--tol", "1e-6")
    run(matrices, *options)
    atoms, w = export(spdlrr, "atoms"), export(spdlrr, "w")
    Path("s.db").unlink()
    for part in np.split(matrices, [1, 30, 31]):
        run(part, *options)
    assert np.array_equal(export(spdlrr, "atoms"), atoms) and len(atoms) == 24
    assert np.allclose(export(spdlrr, "w"), w, atol=2e-3) and w.shape == (100, 24)
    recent = {"spread": 0, "recent": 24, "mixed": 6}[keep]
    assert set(range(100 - recent, 100)) <= set(atoms)


def test_an_input_is_known_by_its_content(spdlrr, run):
    first = run(points(20, 3))
    again = run(points(20, 3), name="renamed.npy")
    assert (again["points"], again["epoch"], again["logs_computed"]) == (20, first["epoch"], 0)
    assert run(points(20, 3, seed=1))["points"] == 40


def test_an_interrupted_run_keeps_what_it_read_and_resumes(spdlrr):
    write_video("clip.avi", 1200)
    words = (
        "run",
        "clip.avi",
        "--descriptor",
        "texture",
        "--block",
        8,
        "--dictionary",
        4,
        "--threads",
        1,
        "--store",
    )
    # An input that never ends keeps the run from finishing before the signal.
    process = spdlrr.start(*words, "s.db", "-", stdin=subprocess.PIPE)
    while not (Path("s.db-wal").exists() and spdlrr.json("status", "s.db")["points"]):
        assert process.poll() is None
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 1 and "the same command goes on" in process.stderr.read()
    kept = spdlrr.json("status", "s.db")["points"]
    resumed = spdlrr.json(*words, "s.db")
    assert (resumed["skipped"], resumed["points"]) == (kept, 1200 * 96) and kept > 0
    assert sql("SELECT count(*), count(DISTINCT frame) FROM points") == [(1200 * 96, 1200)]
    assert sql("SELECT count(*) FROM points WHERE frame != id / 96") == [(0,)]


def test_frames_keep_their_source_number_and_time(spdlrr):
    shots = write_video("clip.avi", 40)
    assert spdlrr.json("run", "clip.avi", "--store", "s.db")["points"] == 40
    spdlrr("export", "s.db", "points", "--since", "0:01", "--until", 1.25, "-o", "p.csv")
    rows = list(csv.DictReader(Path("p.csv").read_text().splitlines()))
    assert [(row["id"], row["source"], row["frame"]) for row in rows] == [
        (str(k), "clip.avi", str(k)) for k in (10, 11, 12)
    ]
    assert export(spdlrr, "embedding", "--source", "clip.avi", "--since", 3).shape[0] == 10
    assert "no point" in spdlrr.error("export", "s.db", "w", "--source", "other", "-o", "w.npy")
    assert spdlrr.json("forget", "s.db", "--until", "7d")["forgotten"] == 0
    assert sql("SELECT count(*) FROM thumbnails") == [(8,)]
    cv2.imwrite(
        "large.png",
        cv2.resize(np.roll(shots[1], 30, axis=1), None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC),
    )
    assert min(spdlrr.json("similar", "s.db", "large.png", "-k", 5)["ids"]) >= 20


def test_images_become_points_in_order_and_a_bad_one_loses_nothing(spdlrr):
    names = [f"{k}.png" for k in range(40)]
    for k, name in enumerate(names):
        cv2.imwrite(name, np.random.default_rng(k).integers(256, size=(16, 16), dtype=np.uint8))
    whole = Path(names[25]).read_bytes()
    Path(names[25]).write_bytes(whole[:30])
    assert names[25] in spdlrr.error("run", *names, "--store", "s.db", "--thumbnails", "off")
    Path(names[25]).write_bytes(whole)
    assert spdlrr.json("run", *names, "--store", "s.db")["skipped"] == 25
    assert sql("SELECT source FROM points ORDER BY id") == [(name,) for name in names]
    assert sql("SELECT count(*) FROM thumbnails") == [(0,)]


def test_input_that_contradicts_the_store_gets_a_message(spdlrr):
    write_video("clip.avi", 6)
    np.save("x.npy", points(5, 3))
    assert "smaller than a block" in spdlrr.error(
        "run", "clip.avi", "--store", "s.db", "--block", 99
    )
    spdlrr("run", "clip.avi", "--store", "s.db", "--descriptor", "texture", "--block", 32)
    for option in (("--descriptor", "face"), ("--block", 16), ("--uncentred",)):
        message = spdlrr.error("run", "clip.avi", "--store", "s.db", *option)
        assert "--descriptor texture --block 32" in message
    assert "5x5 matrices, not 3x3" in spdlrr.error("run", "x.npy", "--store", "s.db")
    write_video("more.avi", 8)
    assert spdlrr.json("run", "more.avi", "--store", "s.db")["points"] == 14 * 6


def test_a_solve_that_falls_short_says_so(spdlrr, run):
    run(points(30, 3))
    result = spdlrr.json("solve", "s.db", "--tol", "1e-15", status=1)
    assert not result["converged"] and "did not converge" in result["error"]


def test_logarithms_beyond_the_memory_are_recomputed_and_not_cached(spdlrr, run):
    expected = run(points(120, 4))["objective"]
    done = spdlrr("run", "x.npy", "--store", "t.db", "--memory", "150K")
    assert "fit in memory" in done.stderr
    assert spdlrr.json("status", "t.db")["objective"] == pytest.approx(expected, rel=2e-4)
    assert "not cached" in spdlrr("run", "x.npy", "--store", "u.db", "--log-cache", "1K").stderr
    assert [sql("SELECT count(*) FROM logs", name) for name in ("t.db", "u.db")] == [[(0,)]] * 2


def test_damaged_caches_and_models_are_rebuilt(spdlrr, run):
    first = run(points(40, 3), "--gram-cache", "all")
    sql("UPDATE logs SET entries = zeroblob(length(entries)) WHERE atom = 9")
    sql("UPDATE gram_rows SET entries = zeroblob(length(entries)) WHERE base = 3")
    sql("UPDATE model SET bytes = zeroblob(length(bytes))")
    assert "damaged" in spdlrr.error("export", "s.db", "w", "-o", "w.npy")
    mended = spdlrr.json("solve", "s.db")
    assert (mended["logs_computed"], mended["grams_computed"]) == (2 * 39, 40 * 41 // 2)
    assert mended["objective"] == pytest.approx(first["objective"], rel=2e-4)
    assert spdlrr.json("solve", "s.db")["logs_computed"] == 0


@pytest.mark.parametrize("table", ["logs", "gram_rows"])
@pytest.mark.parametrize("command", [("solve",), ("forget", 39)])
def test_a_cache_whose_pages_are_broken_is_rebuilt(spdlrr, run, table, command):
    matrices = points(60, 6)
    run(matrices, "--gram-cache", "all")
    inner = f"SELECT pageno FROM dbstat WHERE name = '{table}' AND pagetype != 'internal'"
    pages = subprocess.check_output(["sqlite3", "s.db", inner]).split()
    with open("s.db", "r+b") as file:
        for page in pages[-9:]:
            file.seek(4096 * (int(page) - 1))
            file.write(b"\xee" * 4096)
    spdlrr(command[0], "s.db", *command[1:])
    again = spdlrr.json("solve", "s.db")
    assert (again["logs_computed"], again["grams_computed"]) == (0, 0)
    assert sql("PRAGMA integrity_check") == [("ok",)]
    assert np.allclose(export(spdlrr, "descriptors")[:39], matrices[:39], rtol=1e-14)


def test_the_space_of_evicted_atoms_is_reused(run):
    sizes = []
    for seed in range(6):
        run(points(64, 6, seed), "--dictionary", 64, "--keep", "recent")
        sizes.append(Path("s.db").stat().st_size)
    assert sizes[-1] - sizes[1] < 4 * 64 * 1000 < sizes[0] / 3


def test_the_views_read_from_the_shell(spdlrr, run):
    matrices = points(12, 3) * [[1, -1, 1], [-1, 1, -1], [1, -1, 1]] * 1e-9
    result = run(matrices)

    def shell(statement):
        return subprocess.check_output(["sqlite3", "s.db", statement], text=True).strip("[]\n")

    triangle = np.float64(shell("SELECT lower_triangle FROM points WHERE id = 5").split(","))
    assert np.allclose(triangle, matrices[5][np.tril_indices(3)], rtol=1e-13, atol=0)
    code = np.float64(shell("SELECT code FROM codes WHERE id = 5").split(","))
    assert np.allclose(code, export(spdlrr, "embedding")[5], rtol=1e-6)
    assert shell("SELECT epoch, rank FROM history") == f"1|{result['rank']}"


def test_similar_finds_the_nearest_codes(spdlrr, run):
    matrices = points(1500, 4)
    run(matrices, "--dictionary", 100)
    codes = export(spdlrr, "embedding")
    distances = np.linalg.norm(codes - codes[77], axis=1)
    found = spdlrr.json("similar", "s.db", 77)
    assert found["ids"] == list(np.argsort(distances)[1:11])
    assert np.allclose([row["distance"] for row in found["matches"]], distances[found["ids"]], 1e-4)
    np.save("one.npy", matrices[77])
    assert spdlrr.json("similar", "s.db", "one.npy", "-k", 1)["ids"] == [77]


def test_forget_leaves_no_trace_and_solves_again(spdlrr, run):
    public, secret = points(30, 3), points(10, 3, seed=5)
    run(public)
    run(secret, name="secret.npy")
    assert secret[4, 0, 0].tobytes() in Path("s.db").read_bytes()
    spdlrr("forget", "s.db", status=2)
    assert spdlrr.json("forget", "s.db", "--older-than", "1h")["forgotten"] == 0
    assert "it has 'secret.npy'" in spdlrr("forget", "s.db", "--source", "secret").stderr
    assert spdlrr.json("forget", "s.db", "--source", "secret.npy")["forgotten"] == 10
    stored = Path("s.db").read_bytes()
    assert b"secret" not in stored and all(x.tobytes() not in stored for x in secret[:, 0, 0])
    assert spdlrr.json("forget", "s.db", 3, "10-19", 500)["points"] == 19
    assert "no point 3" in spdlrr.error("get", "s.db", 3)
    left = np.delete(public, [3, *range(10, 20)], axis=0)
    assert certify(left, export(spdlrr, "w"), spdlrr.json("status", "s.db")["lambda"])[1] < 3e-4
    assert run(secret, name="secret.npy")["points"] == 29
    assert export(spdlrr, "atoms")[-1] == 49
    time.sleep(1.05)
    assert spdlrr.json("forget", "s.db", "--older-than", "0.01s")["points"] == 0
    assert spdlrr.json("status", "s.db")["atoms"] == 0


def test_a_backup_is_a_store_and_overwrites_nothing(spdlrr, run):
    run(points(20, 3))
    assert spdlrr.json("backup", "s.db", "copy.db")["points"] == 20
    assert np.array_equal(export(spdlrr, "w", store="copy.db"), export(spdlrr, "w"))
    assert "exists" in spdlrr.error("backup", "s.db", "x.npy")
    assert sorted(path.name for path in Path().glob("*.db*")) == ["copy.db", "s.db"]


def test_a_refused_run_leaves_the_settings_alone(spdlrr, run):
    before = run(points(9, 3))["settings"]
    np.save("y.npy", points(3, 2))
    words = ("run", "y.npy", "--store", "s.db", "--lambda", 7, "--block", 8)
    assert spdlrr.error(*words).startswith("y.npy: wrong dimension")
    assert spdlrr.json("status", "s.db")["settings"] == before
    assert "it has 'x.npy'" in spdlrr.error("export", "s.db", "w", "--source", "x", "-o", "w.npy")


def test_a_forgotten_file_can_be_read_again_whatever_else_its_source_has(spdlrr, run):
    old, new = points(5, 2), points(5, 2, seed=1)
    run(old)
    run(new)
    spdlrr("forget", "s.db", "0-5")
    assert (run(new)["added"], run(old)["added"]) == (0, 5)


def test_a_backup_never_reuses_the_epoch_of_a_stored_code(spdlrr, run):
    run(points(9, 2), "--dictionary", 4)
    sql("UPDATE point_codes SET epoch = 2")
    sql("UPDATE counters SET epochs = 1000")
    spdlrr("backup", "s.db", "copy.db")
    assert 2 < spdlrr.json("solve", "copy.db")["epoch"] < 1000


def test_an_export_to_stdout_keeps_its_place_in_a_shared_file(spdlrr, run):
    run(points(3, 2))
    script = '{ echo before; "$0" export s.db points -o /dev/stdout; echo after; } > all.txt'
    subprocess.run(["sh", "-c", script, spdlrr.path], check=True)
    lines = Path("all.txt").read_text().splitlines()
    assert [line.split(",")[0] for line in lines] == ["before", "id", "0", "1", "2", "after"]
