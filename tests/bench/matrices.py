"""Seeded covariance matrices for the benchmarks."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def covariances(count: int, d: int, classes: int = 12, seed: int = 0) -> Array:
    """Sample covariances of signals whose mixing depends on the class, and whose gains drift.

    Point k is of class k % classes. One class gives a W of high rank, as EEG does.
    """
    rng = np.random.default_rng([seed, d, classes])
    mixings = np.eye(d) + 0.3 * rng.normal(size=(classes, d, d)) / np.sqrt(d)
    mixings *= rng.lognormal(0, 0.3, (classes, d, 1))
    # Bartlett's factor of a Wishart matrix, which saves drawing the samples.
    samples = 10 * d
    noise = np.tril(rng.normal(size=(count, d, d)), -1)
    noise[:, range(d), range(d)] = np.sqrt(rng.chisquare(samples - np.arange(d), (count, d)))
    factors = rng.lognormal(0, 0.1, (count, d, 1)) * (mixings[np.arange(count) % classes] @ noise)
    return np.asarray(factors @ factors.transpose(0, 2, 1) / samples)
