"""Classifiers and clusterings that earlier releases saved. A new format adds a file to labellers/,
and changes none.

`PYTHONPATH=python python tests/e2e/test_saved_labellers.py` prints the file for the format that the
program writes.
"""

import base64
import contextlib
import json
import sqlite3
import tempfile
from pathlib import Path

import numpy as np
import pytest
from conftest import Program
from serving import Server, receive
from spdlrr.estimators import _Labeller

MATRICES = np.array([[[2.0 + k % 7, k % 3 - 1], [k % 3 - 1, 1 + k * k % 11]] for k in range(30)])
TRAINED, NEW = MATRICES[:18], MATRICES[18:]
NAMES = ["left", "right", "café"]
# The command that makes each kind, its name in the store, and its key in the server's messages.
KINDS = {
    "svm": (["classify"], "classifier", "labels"),
    "mixture": (["cluster", "-k", 3], "clustering", "clusters"),
    "ncut": (["cluster", "-k", 3, "--method", "ncut", "--renumber"], "clustering", "clusters"),
}


def new_store(spdlrr, points):
    np.savez("x.npz", covs=points, labels=np.resize(NAMES, len(points)))
    spdlrr("run", "x.npz", "--store", "s.db", "--dictionary", 6, "--lambda", 0.5)


def published(key):
    with Server("s.db") as server:
        subscription, names = server.subscribe(), []
        server.ask(NEW)
        while len(names) < len(NEW):
            header, _ = receive(subscription)
            names += header.get(key, [])
        server.stop()
    return names


def probabilities(data):
    return _Labeller(data).scores("probabilities", NEW, len(NAMES), 1)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("labellers/*.json")), ids=lambda path: path.stem
)
def test_a_released_labeller_gives_the_answers_that_it_gave(spdlrr, path, kind):
    saved, (_, name, key) = json.loads(path.read_text())[kind], KINDS[kind]
    data = base64.b64decode(saved["bytes"])
    new_store(spdlrr, 3 * TRAINED[:4])
    with contextlib.closing(sqlite3.connect("s.db")) as database, database:
        database.execute("INSERT INTO blobs (name, covered, bytes) VALUES (?, 4, ?)", (name, data))
    assert published(key) == saved["names"]
    if "probabilities" in saved:
        np.testing.assert_allclose(probabilities(data), saved["probabilities"], atol=1e-3)


def record(kind):
    (command, *options), name, key = KINDS[kind]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        spdlrr = Program(folder)
        new_store(spdlrr, TRAINED)
        spdlrr(command, "s.db", *options)
        with contextlib.closing(sqlite3.connect("s.db")) as database:
            (data,) = database.execute("SELECT bytes FROM blobs WHERE name = ?", (name,)).fetchone()
        saved = {"names": published(key)}
    if kind != "ncut":
        saved["probabilities"] = probabilities(data).round(4).tolist()
    return {**saved, "bytes": base64.b64encode(data).decode()}


if __name__ == "__main__":
    print("{", ",\n".join(f'"{kind}": {json.dumps(record(kind))}' for kind in KINDS), "}", sep="\n")
