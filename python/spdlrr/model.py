"""A solved problem."""

from __future__ import annotations

import ctypes

import numpy as np
from numpy.typing import ArrayLike

from ._library import (
    Floats,
    Handle,
    InputError,
    Integers,
    call,
    compute,
    copied,
    doubles,
    library,
    saved,
)
from ._structs import ModelInfo, points_of


class Model:
    """The atoms and the factors of W. It never changes, and can be pickled.

    Attributes: `dimension`, `rank`, `lam`, `objective`, `gap`, `converged`, `passes`, `atoms`
    (their ids) and `atom_codes`.
    """

    def __init__(self, handle: Handle) -> None:
        info = ModelInfo()
        library.spdlrr_model_describe(handle, ctypes.byref(info))
        self.handle = handle
        self.dimension: int = info.dimension
        self.rank: int = info.rank
        self.lam: float = info.lam
        self.objective: float = info.objective
        self.gap: float = info.gap
        self.converged: bool = info.converged
        self.passes: int = info.passes
        self.atoms: Integers = copied(info.ids, (info.atoms,), np.int64)
        self.atom_codes: Floats = copied(info.codes, (info.atoms, info.rank))

    @classmethod
    def from_bytes(cls, data: bytes) -> Model:
        handle = Handle("model_free")
        call("model_load", data, len(data), handle.out)
        return cls(handle)

    def __bytes__(self) -> bytes:
        return saved("model_save", self.handle)

    def __reduce__(self) -> tuple[object, ...]:
        return self.from_bytes, (bytes(self),)

    def __repr__(self) -> str:
        return f"<Model of {len(self.atoms)} atoms, rank {self.rank}, gap {self.gap:.1e}>"

    def code(self, X: ArrayLike, n_jobs: int | None = None) -> Floats:
        """The codes (n, rank) of matrices (n, d, d): they have the inner products of W's rows."""
        points = points_of(X)
        codes = np.empty((points.count, self.rank))
        compute("model_code", self.handle, points, codes, n_jobs=n_jobs)
        return codes

    def features(self, X: ArrayLike, n_jobs: int | None = None) -> Floats:
        """Each code in the manifold's units, and then what it leaves of the matrix."""
        points, result, width = points_of(X), Handle("free"), ctypes.c_size_t()
        arguments = (self.handle, points, result.out, ctypes.byref(width))
        compute("model_features", *arguments, n_jobs=n_jobs)
        features: Floats = copied(result.address, (points.count, width.value))
        return features

    def expand(self, codes: ArrayLike) -> Floats:
        """The rows of W (n, atoms) that codes stand for."""
        array = doubles(codes)
        if array.shape[1:] != (self.rank,):
            raise InputError(f"the codes must have the shape (n, {self.rank}), not {array.shape}")
        rows = np.empty((len(array), len(self.atoms)))
        call("model_expand", self.handle, array, len(array), rows)
        return rows

    def outlier_scores(self, X: ArrayLike, n_jobs: int | None = None) -> Floats:
        """High where the model explains a matrix badly. Atoms and new points score alike."""
        points = points_of(X)
        scores = np.empty(points.count)
        compute("model_outliers", self.handle, points, scores, n_jobs=n_jobs)
        return scores
