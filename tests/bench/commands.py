"""Every command as a whole process, on 10 to a million points, beside SQLite's own rate."""

import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from matrices import covariances
from program import PROGRAM, options, spdlrr, timed

SIZES = 10, 3000, 101_024, 1_001_024  # the last two have 10^5 and 10^6 beyond the dictionary
DIMENSION, CLASSES = 5, 12


def best(*words: object) -> float:
    times = [spdlrr(*words)[1]]
    while len(times) < 5 and sum(times) < 0.5:
        times.append(spdlrr(*words)[1])
    return min(times)


def time_commands(folder: Path, count: int) -> dict[str, float]:
    store, table, array = folder / "s.db", folder / "out.csv", folder / "out.npy"
    points = covariances(count + 1, DIMENSION, CLASSES)
    np.save(folder / "all.npy", points[:-1])
    np.save(folder / "one.npy", points[-1:])
    known = np.arange(min(count, 1200))
    labels = np.c_[known, known % min(CLASSES, count // 5)]
    np.savetxt(folder / "known.csv", labels, "%d", ",", header="id,label", comments="")
    times = {"run": spdlrr("run", folder / "all.npy", "--store", store)[1]}
    commands: dict[str, list[object]] = {
        "status": ["status", store],
        "get": ["get", store, count // 2],
        "similar": ["similar", store, count // 2],
        "export embedding": ["export", store, "embedding", "-o", array],
        "export descriptors": ["export", store, "descriptors", "-o", array],
        "classify": ["classify", store, "--labels", folder / "known.csv", "-o", table],
        "cluster": ["cluster", store, "-k", min(CLASSES, count // 5), "-o", table],
        "outliers": ["outliers", store, "-o", table],
        "shots": ["shots", store],
        "report": ["report", store, "-o", folder / "report.html"],
    }
    times |= {name: best(*words) for name, words in commands.items()}
    times["backup"] = spdlrr("backup", store, folder / "copy.db")[1]
    times["run, one more point"] = spdlrr("run", folder / "one.npy", "--store", store)[1]
    times["solve"] = best("solve", store)
    return times


def time_blobs(folder: Path) -> float:
    """SQLite alone, writing and syncing blobs of the sizes of 1,024 atoms' logarithms."""
    row = 4 * DIMENSION * (DIMENSION + 1)
    data = memoryview(np.random.default_rng(0).bytes(1024 * row))
    start = time.perf_counter()
    with closing(sqlite3.connect(folder / "blobs.db")) as database, database:
        database.execute("CREATE TABLE blobs (bytes)")
        database.executemany(
            "INSERT INTO blobs VALUES (?)", ([data[: k * row]] for k in range(1024))
        )
    return time.perf_counter() - start


def main() -> None:
    options(__doc__).parse_args()
    columns = []
    for count in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(time_commands(Path(folder), count))
    print("| Command |", " | ".join(f"{count:,}" for count in SIZES), "| Growth |")
    print("|---" * (len(SIZES) + 2) + "|")
    for name in columns[0]:
        cells = " | ".join(f"{column[name]:.3f}" for column in columns)
        print(f"| {name} | {cells} | {columns[-1][name] / columns[-2][name]:.1f}x |")
    with tempfile.TemporaryDirectory() as folder:
        print(f"\nSQLite alone writes the cache's blobs in {time_blobs(Path(folder)):.3f} s.")
    print(f"Start-up takes {min(timed(PROGRAM, '--version')[1] for _ in range(9)):.3f} s.")


if __name__ == "__main__":
    main()
