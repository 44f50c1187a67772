"""Feeding a running server, asking it, and following what it publishes."""

from __future__ import annotations

import json
import math
import os
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import (
    Context,
    Handle,
    InputError,
    Integers,
    Resource,
    copied,
    doubles,
    encoded,
    positive_or_default,
)
from ._structs import Connection, Message

Name = str | os.PathLike[str]


def _decoded(block: Handle) -> dict[str, Any]:
    """The header, with the payload as `codes`, or as the factors `a` and `b` of W = a b'."""
    message = Message.from_address(block.address)
    fields: dict[str, Any] = json.loads(message.header)
    if message.payload:
        payload = copied(message.payload, (message.size,), np.uint8)
        array = payload.view(fields.pop("dtype")).reshape(fields.pop("shape"))
        fields |= {"codes": array} if array.ndim == 2 else {"a": array[0], "b": array[1]}
    return fields


class _Link(Resource):
    """A socket serves one thread at a time, so threads take turns."""

    def __init__(self, kind: str, target: Name, connection: Connection) -> None:
        self._turn = threading.Lock()
        self._context = Context(1)
        self._handle = Handle(f"{kind}_free", keep=self._context)
        self._context.run(
            f"{kind}_open", self._context, encoded(target), connection, self._handle.out
        )

    def _receive(self, name: str, argument: object) -> Handle:
        block = Handle("free")
        with self._turn:
            self._context.run(name, self._open(), argument, block.out)
        return block

    def close(self) -> None:
        """A call that another thread is waiting in ends with an Error."""
        self._context.cancel(True)
        with self._turn:
            super().close()


class Subscription(_Link):
    """What a server publishes, as dicts whose "type" is "snapshot", "epoch" or "code"."""

    def next(self, timeout: float = math.inf) -> dict[str, Any] | None:
        """The next message, or None if none comes within `timeout` seconds."""
        block = self._receive("subscriber_next", float(timeout))
        return _decoded(block) if block.address else None

    def __iter__(self) -> Iterator[dict[str, Any]]:
        while message := self.next():
            yield message


class Client(_Link):
    """A connection to `spdlrr serve`, by its endpoint or by the name of its store.

    `source` names what is sent. `wait` is how many seconds to wait for a server that is away.
    `key` and `server_key` are the files for CURVE, from `spdlrr keygen`.
    """

    def __init__(
        self,
        target: Name,
        source: str | None = None,
        *,
        wait: float | None = None,
        key: Name | None = None,
        server_key: Name | None = None,
    ) -> None:
        self._target, self._source = target, source
        self._connection = Connection(
            encoded(key), encoded(server_key), positive_or_default("wait", wait)
        )
        super().__init__("client", target, self._connection)

    def _exchange(self, fields: dict[str, Any], payload: NDArray[Any] | None) -> dict[str, Any]:
        given = {name: value for name, value in fields.items() if value is not None}
        header = json.dumps(given, default=lambda value: np.asarray(value).tolist()).encode()
        request = Message(header)
        if payload is not None:
            request.payload, request.size = payload.ctypes.data, payload.nbytes
        return _decoded(self._receive("client_request", request))

    def _send(self, payload: NDArray[Any], raw: bool, **details: object) -> Integers:
        layout = {"dtype": payload.dtype.name, "shape": payload.shape} if raw else {}
        reply = self._exchange({**layout, "source": self._source, **details}, payload)
        return np.array(reply["ids"], np.int64)

    def send(
        self,
        matrices: ArrayLike,
        *,
        label: object = None,
        time: ArrayLike | None = None,
        seq: int | None = None,
    ) -> Integers:
        """Send one matrix or (n, d, d), and return the ids once they are on disk.

        `label` and `time` are one for all or one each. With a `seq`, sending the same again adds
        nothing, so the client does that by itself after a broken connection.
        """
        return self._send(doubles(matrices), True, label=label, time=time, seq=seq)

    def send_image(
        self,
        image: ArrayLike | bytes,
        *,
        bgr: bool = False,
        label: object = None,
        time: float | None = None,
        seq: int | None = None,
    ) -> Integers:
        """The same for a frame of uint8 or uint16, or for the bytes of a JPEG or a PNG."""
        raw = not isinstance(image, bytes)
        pixels = np.frombuffer(image, np.uint8) if isinstance(image, bytes) else np.asarray(image)
        if pixels.dtype.name not in ("uint8", "uint16"):
            raise InputError(f"a frame has pixels of uint8 or uint16, not {pixels.dtype}")
        if pixels.ndim == 3 and pixels.shape[2] >= 3 and not bgr:
            pixels = pixels[:, :, 2::-1]
        payload = np.ascontiguousarray(pixels, pixels.dtype.name)
        return self._send(payload, raw, label=label, time=time, seq=seq)

    def request(self, op: str, **fields: object) -> dict[str, Any]:
        """The answer to status, get, similar, solve or snapshot: `request("get", id=7)`."""
        return self._exchange({"op": op, **fields}, None)

    def status(self) -> dict[str, Any]:
        return self.request("status")

    def subscribe(self, endpoint: str | None = None) -> Subscription:
        """Follow the server: first its model, then the code of every point sent from now on.

        A client made with an endpoint must name the publishing one here.
        """
        if endpoint is None and "://" in os.fspath(self._target):
            raise InputError("name the endpoint that the server was given with --publish")
        return Subscription("subscriber", endpoint or self._target, self._connection)
