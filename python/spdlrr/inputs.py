"""Points from images and files, and what is found in pictures."""

from __future__ import annotations

import ctypes
import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import (
    Floats,
    Handle,
    InputError,
    compute,
    copied,
    count_or_default,
    encoded,
    weight_or_default,
    whole,
)
from ._structs import Descriptor, Image, PointSet, ReadSettings, points_of

_PIXEL_TYPES = ("uint8", "uint16", "float32", "float64")


@dataclass(frozen=True)
class Dataset:
    """Matrices (n, d, d), and their labels: None if there are none, else a str or None each."""

    matrices: Floats
    labels: NDArray[Any] | None


def image_of(pixels: ArrayLike, bgr: bool) -> Image:
    array = np.asarray(pixels)
    if array.dtype.name not in _PIXEL_TYPES or array.ndim not in (2, 3):
        raise InputError(
            f"an image is (height, width) or (height, width, channels) of "
            f"{', '.join(_PIXEL_TYPES)}, not {array.shape} of {array.dtype}"
        )
    array = np.ascontiguousarray(array, array.dtype.name)
    height, width, channels = (*array.shape, 1)[:3]
    kind = _PIXEL_TYPES.index(array.dtype.name)
    image = Image(height, width, channels, kind, bgr, array.ctypes.data)
    image.array = array
    return image


def matrices_in(found: PointSet) -> Floats:
    points = found.points
    matrices: Floats = copied(points.matrices, (points.count, points.dimension, points.dimension))
    return matrices


def texts_in(texts: Any, length: int) -> NDArray[Any]:
    return np.array([text and text.decode(errors="replace") for text in texts[:length]], object)


def labels_in(found: PointSet) -> NDArray[Any] | None:
    address = ctypes.cast(found.labels, ctypes.c_void_p).value
    if not copied(address, (found.points.count,), np.uintp).any():
        return None
    labels = texts_in(found.labels, found.points.count)
    return labels if any(labels) else None


def _descriptor(
    kind: str | None, block: int | None, uncentred: bool, area: int | None
) -> Descriptor:
    return Descriptor(
        encoded(kind), count_or_default("block", block), uncentred, count_or_default("area", area)
    )


def descriptors(
    images: NDArray[Any] | Iterable[ArrayLike],
    kind: str | None = None,
    block: int | None = None,
    *,
    uncentred: bool = False,
    area: int | None = None,
    bgr: bool = False,
    n_jobs: int | None = None,
) -> Floats:
    """The covariance descriptors (n, d, d) of one image or of several, which may differ in size.

    `kind` is texture, color, face, rich or scene. With `block` there is a matrix per block, row by
    row. Otherwise whole images are scaled to `area` pixels. The first image sets what is left out,
    so name both where the results of several calls are to be compared.
    """
    if isinstance(images, np.ndarray) and (
        images.ndim == 2 or (images.ndim == 3 and images.shape[2] <= 4)
    ):
        images = [images]
    held = [image_of(image, bgr) for image in images]
    result = Handle("point_set_free")
    settings = _descriptor(kind, block, uncentred, area)
    compute("describe", (Image * len(held))(*held), len(held), settings, result.out, n_jobs=n_jobs)
    return matrices_in(PointSet.from_address(result.address))


def read(
    *inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    variable: str | None = None,
    label_variable: str | None = None,
    labels_from: str | None = None,
    layout: str | None = None,
    skip_invalid: bool = False,
    window: int | str | None = None,
    hop: int | None = None,
    channels: str | None = None,
    shrinkage: float | None = None,
    descriptor: str | None = None,
    block: int | None = None,
    uncentred: bool = False,
    n_jobs: int | None = None,
) -> Dataset:
    """The points of any files and folders that `spdlrr run` reads, under the same options.

    Each input is a path or a list of them.
    """
    paths = [
        p for one in inputs for p in ([one] if isinstance(one, (str, bytes, os.PathLike)) else one)
    ]
    settings = ReadSettings(
        _descriptor(descriptor, block, uncentred, None),
        *map(encoded, (variable, label_variable, labels_from, layout, channels)),
        count_or_default("window", window),
        count_or_default("hop", hop),
        weight_or_default("shrinkage", shrinkage),
        skip_invalid,
    )
    result = Handle("point_set_free")
    names = (ctypes.c_char_p * len(paths))(*map(encoded, paths))
    compute("read", names, len(paths), settings, result.out, n_jobs=n_jobs)
    found = PointSet.from_address(result.address)
    for warning in takewhile(bool, (found.warnings[k] for k in count())):
        warnings.warn(warning.decode(errors="replace"), stacklevel=2)
    return Dataset(matrices_in(found), labels_in(found))


def segment(
    image: ArrayLike,
    k: int | None = None,
    *,
    bgr: bool = False,
    seed: int = 0,
    n_jobs: int | None = None,
) -> NDArray[np.uint8]:
    """A region for each pixel: `k` of them, or as many as stand out."""
    picture = image_of(image, bgr)
    labels = np.empty((picture.height, picture.width), np.uint8)
    regions, start = count_or_default("k", k), ctypes.c_uint64(whole("seed", seed, 0))
    compute("segment", picture, regions, start, labels, n_jobs=n_jobs)
    return labels


def shots(
    frames: ArrayLike, sensitivity: float = 1.0, *, fps: float = 0.0, n_jobs: int | None = None
) -> list[tuple[int, int]]:
    """The (first, last) frame of each boundary, from the descriptors of consecutive frames.

    Give `fps` for video of more than 40 frames a second.
    """
    result, length = Handle("free"), ctypes.c_size_t()
    arguments = (
        points_of(frames),
        float(fps),
        float(sensitivity),
        result.out,
        ctypes.byref(length),
    )
    compute("shots", *arguments, n_jobs=n_jobs)
    spans = copied(result.address, (length.value, 2), np.uintp)
    return [(first, last) for first, last in spans.tolist()]
