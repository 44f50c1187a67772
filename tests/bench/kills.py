"""Kills a loaded server at random moments: no acknowledged point may be lost or doubled.

The producers send each unacknowledged batch again to the next server, as a real one would.
"""

import contextlib
import json
import random
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import zmq
from program import options, spdlrr
from serving import Array, Server, certify, connect, points, receive, request

PRODUCERS, DIMENSION = 3, 4
SETTINGS = ("--dictionary", 96, "--flush-every", "0.03s")


def batch(producer: int, seq: int) -> Array:
    return points(1 + (seq * 7 + producer) % 20, DIMENSION, seed=seq * PRODUCERS + producer)


class Load:
    def __init__(self) -> None:
        self.ids: list[list[list[int]]] = [[] for _ in range(PRODUCERS)]
        self.epoch = 0

    def send(self, socket: zmq.Socket[bytes], producer: int) -> None:
        seq = len(self.ids[producer])
        socket.send_multipart(request(batch(producer, seq), source=f"p{producer}", seq=seq))

    def apply(self, server: Server, seconds: float) -> None:
        """Keep a batch of each producer under way for this long, and then kill the server."""
        sockets = [connect(zmq.DEALER, server.ingest) for _ in range(PRODUCERS)]
        news = connect(zmq.SUB, server.publish)
        news.subscribe("")
        server.sockets += [*sockets, news]
        for producer, socket in enumerate(sockets):
            self.send(socket, producer)
        deadline, floor = time.monotonic() + seconds, self.epoch
        while time.monotonic() < deadline:
            for socket in zmq.select([*sockets, news], [], [], 0.002)[0]:
                if socket is news:
                    header = receive(news)[0]
                    assert header["epoch"] >= self.epoch, "an epoch went back"
                    assert header["epoch"] > floor, "an epoch's number was used again"
                    self.epoch = header["epoch"]
                    continue
                producer = sockets.index(socket)
                self.ids[producer].append(json.loads(socket.recv())["ids"])
                self.send(socket, producer)
        server.kill()


def check(store: Path, load: Load) -> None:
    with Server(store, *SETTINGS, stderr=subprocess.DEVNULL) as server:
        for producer, acknowledged in enumerate(load.ids):
            seq = len(acknowledged)
            reply = server.ask(batch(producer, seq), source=f"p{producer}", seq=seq)
            acknowledged.append(reply["ids"])
        status = server.settled()
        server.stop()
    with contextlib.closing(sqlite3.connect(store)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    arrays = {}
    for name in ("descriptors", "atoms", "w"):
        spdlrr("export", store, name, "-o", store.with_name(f"{name}.npy"))
        arrays[name] = np.load(store.with_name(f"{name}.npy"))
    given = sorted(id for batches in load.ids for ids in batches for id in ids)
    assert given == list(range(status["points"])), "a point was lost or doubled"
    for producer, batches in enumerate(load.ids):
        for seq, ids in enumerate(batches):
            assert np.allclose(arrays["descriptors"][ids], batch(producer, seq), rtol=1e-14, atol=0)
    atoms = arrays["atoms"]
    _, gap = certify(arrays["descriptors"][atoms], arrays["w"][atoms], status["lambda"])
    assert status["converged"] and gap < 3e-4, gap
    print(f"{len(given)} points, none lost or doubled; the file is sound; W is within {gap:.1e}")


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--count", type=int, default=20, help="how many kills")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    chance, load = random.Random(arguments.seed), Load()
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder) / "kills.db"
        for _ in range(arguments.count):
            with Server(store, *SETTINGS, stderr=subprocess.DEVNULL) as server:
                load.apply(server, chance.uniform(0, 0.25))
        print(f"{arguments.count} kills: ", end="")
        check(store, load)


if __name__ == "__main__":
    main()
