"""Stores that earlier releases wrote. A new format adds a dump to stores/, and changes none.

`python tests/e2e/test_format.py` prints the dump for the format that the program writes.
"""

import contextlib
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from serving import PROGRAM, Server, certify

MATRICES = np.array([[[2.0 + k, k % 3 - 1], [k % 3 - 1, 1 + k * k % 5]] for k in range(8)])
MESSAGE = {"source": "door", "seq": 4, "time": 12.5, "label": "cat"}


@pytest.mark.parametrize(
    "dump", sorted(Path(__file__).parent.glob("stores/*.sql")), ids=lambda path: path.stem
)
def test_a_released_store_goes_on_from_its_model_caches_and_receipts(spdlrr, dump):
    with contextlib.closing(sqlite3.connect("s.db")) as database:
        database.executescript(dump.read_text())
    point = spdlrr.json("get", "s.db", 6)
    assert point["matrix"] == MATRICES[6].tolist()
    assert [point[key] for key in ("source", "frame", "time", "label")] == ["door", 4, 12.5, "cat"]
    spdlrr("export", "s.db", "w", "-o", "w.npy")
    assert certify(MATRICES[:7], np.load("w.npy"), 0.5)[1] < 1e-3

    np.save("x.npy", MATRICES[:6])
    np.save("y.npy", MATRICES[7:])
    added = spdlrr.json("run", "x.npy", "y.npy", "--store", "s.db")
    assert (added["added"], added["logs_computed"], added["grams_computed"]) == (1, 14, 7 * 8 + 36)
    spdlrr("export", "s.db", "w", "-o", "w.npy")
    assert certify(MATRICES, np.load("w.npy"), 0.5)[1] < 1e-3
    with Server("s.db") as server:
        assert server.ask(MATRICES[6], **MESSAGE) == {"ids": [6]}


def print_dump():
    np.save("x.npy", MATRICES[:6])
    words = [PROGRAM, "run", "x.npy", "--store", "s.db", "--lambda", "0.5"]
    subprocess.run(words, check=True, capture_output=True)
    with Server("s.db") as server:
        server.ask(MATRICES[6], **MESSAGE)
        server.settled()
        server.stop()
    with contextlib.closing(sqlite3.connect("s.db")) as database:
        for mark in ("application_id", "user_version"):
            print(f"PRAGMA {mark} = {database.execute(f'PRAGMA {mark}').fetchone()[0]};")
        print(*database.iterdump(), sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        print_dump()
