"""Reading a store, also while a server writes to it."""

from __future__ import annotations

import ctypes
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import (
    ALL,
    Floats,
    Handle,
    InputError,
    Integers,
    Resource,
    call,
    compute,
    copied,
    encoded,
    whole,
)
from ._structs import PointSet
from .inputs import Dataset, labels_in, matrices_in, texts_in
from .model import Model


@dataclass(frozen=True)
class StoredPoints(Dataset):
    """Points in order of id. A time is NaN where there is none."""

    ids: Integers
    sources: NDArray[Any]
    frames: Integers
    times: Floats


class Store(Resource):
    """A store's points, and its model as it was when first asked for or at the last `refresh`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._handle = Handle("store_free")
        call("store_open", encoded(path), self._handle.out)
        self._solved: tuple[Model, int] | None = None

    def __len__(self) -> int:
        points = ctypes.c_int64()
        call("store_count", self._open(), ctypes.byref(points))
        return points.value

    def points(
        self, source: str | None = None, first: int = 0, limit: int | None = None
    ) -> StoredPoints:
        """The points from the id `first` on, of one source or of all."""
        result, most = Handle("point_set_free"), ALL if limit is None else whole("limit", limit)
        call("store_read", self._open(), encoded(source), ctypes.c_int64(first), most, result.out)
        found = PointSet.from_address(result.address)
        shape = (found.points.count,)
        return StoredPoints(
            matrices=matrices_in(found),
            labels=labels_in(found),
            ids=copied(found.ids, shape, np.int64),
            sources=texts_in(found.sources, *shape),
            frames=copied(found.frames, shape, np.int64),
            times=copied(found.times, shape),
        )

    def refresh(self) -> None:
        """Move on to the newest model on disk. Codes from before and after do not compare."""
        self._solved = None

    def _current(self) -> tuple[Model, int]:
        if not self._solved:
            result, epoch = Handle("model_free"), ctypes.c_int64()
            call("store_model", self._open(), result.out, ctypes.byref(epoch))
            self._solved = Model(result), epoch.value
        return self._solved

    @property
    def model(self) -> Model:
        return self._current()[0]

    @property
    def epoch(self) -> int:
        return self._current()[1]

    def codes(self, ids: ArrayLike | None = None) -> Floats:
        """The codes (n, rank) of the points with these ids, or of all."""
        chosen = self.points().ids if ids is None else np.ravel(ids)
        if chosen.size and chosen.dtype.kind not in "iu":
            raise InputError(f"ids are whole numbers, not {chosen.dtype}")
        model, epoch = self._current()
        codes = np.empty((len(chosen), model.rank))
        wanted = (ctypes.c_int64(epoch), chosen.astype(np.int64), len(chosen))
        compute("store_codes", self._open(), model.handle, *wanted, codes)
        return codes

    def representation(self, ids: ArrayLike | None = None) -> Floats:
        """Their rows of W, with a column for each of `model.atoms`."""
        return self.model.expand(self.codes(ids))
