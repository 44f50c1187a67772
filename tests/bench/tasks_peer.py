"""What a user of NumPy, pyRiemann and scikit-learn would run for the tasks.

    tasks_peer.py cluster FOLDER DESCRIPTOR   from image files to cluster labels
    tasks_peer.py classify POINTS.npy KNOWN.npy   tangent space and a tuned SVM; -1 is unknown

Prints the labels and the seconds of the work, without the imports, as JSON.
"""

import json
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pyriemann.geometry.distance import pairwise_distance
from pyriemann.tangentspace import TangentSpace
from sklearn.cluster import SpectralClustering
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

BLOCK = 32


def block_covariances(path: Path, descriptor: str) -> Any:
    grey = np.asarray(Image.open(path).convert("L"), dtype=float) / 255
    padded = np.pad(grey, 1, mode="edge")
    left, right, up, down = padded[1:-1, :-2], padded[1:-1, 2:], padded[:-2, 1:-1], padded[2:, 1:-1]
    slopes = np.array([right - left, down - up, left + right - 2 * grey, up + down - 2 * grey])
    planes = (
        [grey, *abs(slopes)] if descriptor == "texture" else [grey, *slopes, *abs(slopes) ** 0.5]
    )
    d, rows = len(planes), len(grey) // BLOCK
    tiles = np.reshape(planes, (d, rows, BLOCK, -1, BLOCK)).transpose(1, 3, 0, 2, 4)
    samples = tiles.reshape(-1, d, BLOCK * BLOCK)
    samples = samples - samples.mean(2, keepdims=True)
    return samples @ samples.transpose(0, 2, 1) / BLOCK**2 + 1e-8 * np.eye(d)


def cluster(folder: str, descriptor: str) -> Any:
    files = sorted(Path(folder).glob("*.png"))
    points = np.concatenate([block_covariances(path, descriptor) for path in files])
    distances = pairwise_distance(points, metric="riemann")
    affinity = "precomputed_nearest_neighbors"
    return SpectralClustering(len(files), affinity=affinity, random_state=0).fit_predict(distances)


def classify(points: str, known: str) -> Any:
    vectors, labels = TangentSpace().fit_transform(np.load(points)), np.load(known)
    gammas = np.array([1 / 32, 1 / 8, 1 / 2, 2, 8]) / vectors.var(0).sum()
    search = GridSearchCV(SVC(), {"C": [1, 10, 100], "gamma": gammas})
    return search.fit(vectors[labels >= 0], labels[labels >= 0]).predict(vectors)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    start = time.perf_counter()
    found = {"cluster": cluster, "classify": classify}[sys.argv[1]](*sys.argv[2:])
    print(json.dumps({"labels": found.tolist(), "seconds": time.perf_counter() - start}))
