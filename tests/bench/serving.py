"""A server in its own process, plain pyzmq clients for it, and seeded points to send."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
import zmq
from numpy.typing import NDArray

Array = NDArray[Any]
ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("SPDLRR", ROOT / "build" / "spdlrr")).resolve()
PATIENCE = 30


def points(count: int, d: int, seed: int = 0, classes: int = 8, world: int = 0) -> Array:
    """Sample covariances. Point k is of class k % classes, and `world` decides the classes."""
    mixing = np.eye(d) + np.random.default_rng(world).normal(size=(classes, d, d)) * 0.5 / d**0.5
    noise = np.random.default_rng(seed).normal(size=(count, d, 6 * d))
    signal = mixing[np.arange(count) % classes] @ noise
    return np.asarray(signal @ signal.transpose(0, 2, 1) / (6 * d))


def logarithms(base: Array, others: Array) -> Array:
    """Log(base^-1/2 X base^-1/2) for each X of `others`."""
    values, axes = np.linalg.eigh(base)
    root = axes / np.sqrt(values) @ axes.T
    values, axes = np.linalg.eigh(root @ others @ root)
    return np.asarray(axes * np.log(values)[..., None, :] @ axes.swapaxes(-1, -2))


def certify(atoms: Array, w: Array, lam: float) -> tuple[float, float]:
    """The objective at W, and its relative distance from a dual bound that is derived from W."""
    v = np.stack([logarithms(base, atoms).reshape(len(atoms), -1) for base in atoms])
    residuals = np.einsum("ij,ijk->ik", w, v)
    left, values, _ = np.linalg.svd(w)
    multipliers = (residuals**2).sum(1) + lam * (left**2 @ values)
    dual = multipliers[:, None] - np.einsum("ik,ijk->ij", residuals, v)
    scale, loss = min(1, lam / np.linalg.norm(dual, 2)), (residuals**2).sum() / 2
    objective = loss + lam * values.sum()
    return objective, objective / (scale * multipliers.sum() - scale**2 * loss) - 1


def connect(kind: int, endpoint: str, **options: Any) -> zmq.Socket[bytes]:
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
    for name, value in {"linger": 0, "rcvtimeo": 1000 * PATIENCE, **options}.items():
        setattr(socket, name, value)
    socket.connect(endpoint)
    return socket


def request(array: Array | None = None, **header: Any) -> list[bytes]:
    if array is None:
        return [json.dumps(header).encode()]
    header = {"dtype": str(array.dtype), "shape": array.shape, **header}
    return [json.dumps(header).encode(), array.tobytes()]


def receive(socket: zmq.Socket[bytes]) -> tuple[Any, Array]:
    """The header and the array of the next publication."""
    _, text, payload = socket.recv_multipart()
    header = json.loads(text)
    return header, np.frombuffer(payload, header["dtype"]).reshape(header["shape"])


class Server:
    def __init__(self, store: object, *options: object, **popen: Any) -> None:
        words = [str(word) for word in (PROGRAM, "serve", "--store", store, "--json", *options)]
        self.process = subprocess.Popen(words, stdout=subprocess.PIPE, **popen)
        assert self.process.stdout
        ready = json.loads(self.process.stdout.readline())
        assert "error" not in ready, ready
        self.ingest, self.publish = ready["ingest"], ready["publish"]
        self.sockets = [connect(zmq.REQ, self.ingest)]

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def exchange(self, frames: list[bytes]) -> Any:
        self.sockets[0].send_multipart(frames)
        return json.loads(self.sockets[0].recv_multipart()[0])

    def ask(self, array: Array | None = None, **header: Any) -> Any:
        return self.exchange(request(array, **header))

    def subscribe(self) -> zmq.Socket[bytes]:
        """A subscription to codes and epochs that is in force. Needs a model."""
        socket = connect(zmq.SUB, self.publish)
        self.sockets.append(socket)
        for topic in ("code", "epoch", f"snapshot {id(socket)}"):
            socket.subscribe(topic)
        while receive(socket)[0]["type"] != "snapshot":
            pass
        return socket

    def settled(self) -> Any:
        """The status once the solver and the publisher have caught up."""
        deadline = time.monotonic() + 4 * PATIENCE
        while (status := self.ask(op="status"))["backlog"]:
            assert time.monotonic() < deadline, status
            time.sleep(0.005)
        return status

    def usage(self, file: str, field: str) -> int:
        """A number from /proc, such as ("status", "VmRSS") or ("io", "write_bytes")."""
        lines = Path(f"/proc/{self.process.pid}/{file}").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(field + ":"))

    def stop(self) -> float:
        """SIGTERM, and the seconds until the server has ended."""
        start = time.perf_counter()
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0
        return time.perf_counter() - start

    def kill(self) -> None:
        with self.process:
            self.process.kill()
        for socket in self.sockets:
            socket.close()
