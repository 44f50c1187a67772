"""Seeded SPD matrices for the tests of files and of the Python package."""

import numpy as np


def signals(count=24, channels=4, samples=60, classes=2, seed=0):
    """Epochs (count, channels, samples), and their classes."""
    random = np.random.default_rng(seed)
    mixing = np.eye(channels) + 0.5 * random.normal(size=(classes, channels, channels))
    labels = np.arange(count) % classes
    return mixing[labels] @ random.normal(size=(count, channels, samples)), labels


def covariances(epochs):
    products = epochs @ epochs.transpose(0, 2, 1) / epochs.shape[2]
    return (products + products.transpose(0, 2, 1)) / 2


def matrices(count=24, d=4, **options):
    return covariances(signals(count, d, **options)[0])
