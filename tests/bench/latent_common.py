"""What the benchmarks of `decompose` and `project` share: data, and a way to call the program."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from numpy.typing import NDArray
from program import spdlrr

Array = NDArray[Any]
FACE_FILES = {"Yale B": ("YaleB_32x32.mat", "fea", "gnd"), "ORL": ("ORL.mat", "X", "Y")}
TRAINING_IMAGES = {"Yale B": 30, "ORL": 5, "generated": 20}


@dataclass
class Run:
    summary: dict[str, Any]
    arrays: dict[str, Array]
    seconds: float


def call(command: str, samples: Array, *options: object, output: Path | None = None) -> Run:
    """Runs a command on an array. The time is the whole process's."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "samples.npy"
        output = output or Path(folder) / "output.npz"
        np.save(source, samples)
        summary, seconds = spdlrr(command, source, *options, "-o", output)
        return Run(summary, dict(np.load(output)), seconds)


def generated_faces() -> tuple[Array, Array]:
    """Ten classes under strong shared lighting, with a spectrum that decays as images' does."""
    random = np.random.default_rng(0)
    classes = np.repeat(np.arange(10), 40)
    lighting = random.normal(size=(400, 4)) @ random.normal(size=(4, 256))
    detail = (random.normal(size=(400, 256)) / np.arange(2, 258)) @ random.normal(size=(256, 256))
    return 10 + lighting + 0.5 * random.normal(size=(10, 256))[classes] + detail, classes


def face_sets(data: Path | None) -> dict[str, tuple[Array, Array]]:
    if data is None:
        return {"generated": generated_faces()}
    sets = {}
    for name, (file, pixels, people) in FACE_FILES.items():
        arrays = scipy.io.loadmat(data / "vectors" / file)
        sets[name] = arrays[pixels].astype(float), arrays[people].ravel()
    return sets


def split(classes: Array, per_class: int, seed: int) -> tuple[Array, Array]:
    random = np.random.default_rng(seed)
    members = [np.flatnonzero(classes == own) for own in np.unique(classes)]
    training = np.concatenate([random.permutation(own)[:per_class] for own in members])
    return training, np.setdiff1d(np.arange(len(classes)), training)


def unit_rows(samples: Array) -> Array:
    lengths: Array = np.linalg.norm(samples, axis=1, keepdims=True)
    return samples / np.where(lengths > 0, lengths, 1)
