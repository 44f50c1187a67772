"""1-NN accuracy of LatLRR, rLRR and LSPP features beside pixels, PCA and LDA, in percent.

Each face is scaled to length 1. Every method learns from the training samples alone.
"""

import tempfile
from pathlib import Path

import numpy as np
import scipy.io
import scipy.linalg
from latent_common import TRAINING_IMAGES, Array, call, face_sets, split, unit_rows
from program import options
from pyriemann.tangentspace import TangentSpace
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

PCA_DIMS = 150


def corrupt(samples: Array, share: float) -> Array:
    """Replaces a share of all images' pixels, training and test, with uniform noise."""
    random = np.random.default_rng(1)
    noise = random.uniform(samples.min(), samples.max(), samples.shape)
    return np.where(random.random(samples.shape) < share, noise, samples)


def peer_maps(samples: Array, classes: Array) -> dict[str, Array]:
    centred = samples - samples.mean(axis=0)
    _, values, axes = np.linalg.svd(centred, full_matrices=False)
    dims = min(PCA_DIMS, int(np.sum(values > 1e-9 * values[0])))
    means = np.array([centred[classes == own].mean(axis=0) for own in classes])
    within = (centred - means).T @ (centred - means)
    ridge = 0.1 * np.trace(within) / len(values) * np.eye(len(within))
    discriminants = scipy.linalg.eigh(means.T @ means, within + ridge)[1]
    kept = len(np.unique(classes)) - 1
    automatic = LinearDiscriminantAnalysis(solver="eigen", shrinkage="auto").fit(samples, classes)
    return {
        "Raw": np.eye(samples.shape[1]),
        "PCA": axes[:dims].T,
        "Whitened PCA": axes[:dims].T / values[:dims],
        "LDA, fixed ridge": discriminants[:, -kept:],
        "LDA, Ledoit-Wolf": automatic.scalings_[:, :kept],
    }


def our_maps(samples: Array, classes: Array) -> dict[str, Array]:
    with tempfile.TemporaryDirectory() as folder:
        parts, labels = Path(folder) / "parts.npz", Path(folder) / "labels.npy"
        np.save(labels, classes)
        latlrr = call("decompose", samples, "--model", "latlrr")
        rlrr = call("decompose", samples, "--model", "rlrr", output=parts)
        plain = call("project", samples, "--parts", parts)
        supervised = call("project", samples, "--parts", parts, "--labels", labels)
    return {
        "LatLRR, salient": latlrr.arrays["L"].T,
        "rLRR, salient": rlrr.arrays["L"].T,
        "LSPP": plain.arrays["projection"],
        "Supervised LSPP": supervised.arrays["projection"],
    }


def accuracy(features: Array, classes: Array, training: Array, test: Array) -> float:
    known = features[training]
    nearest = np.argmin((known**2).sum(axis=1) - 2 * features[test] @ known.T, axis=1)
    return 100 * float(np.mean(classes[training][nearest] == classes[test]))


def labelled_sets(data: Path | None) -> dict[str, tuple[Array, Array, int]]:
    """Each set's samples and classes, and how many of a class to train on."""
    sets = {}
    for name, (pixels, classes) in face_sets(data).items():
        sets[name] = unit_rows(pixels), classes, TRAINING_IMAGES[name]
        sets[f"{name}, corrupted"] = unit_rows(corrupt(pixels, 0.2)), classes, TRAINING_IMAGES[name]
    digits = load_digits()
    sets["digits"] = digits.data, digits.target, 90
    if data:
        trials = scipy.io.loadmat(data / "matrices/MotorImagery.mat", simplify_cells=True)["data"]
        sets["EEG 22"] = TangentSpace().fit_transform(trials["data"].T), trials["labels"], 72
    return sets


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--only", help="one set, such as 'Yale B'")
    given = parser.parse_args()
    for name, (samples, classes, trained) in labelled_sets(given.data).items():
        if given.only not in (None, name):
            continue
        scores: dict[str, list[float]] = {}
        for seed in range(given.splits):
            training, test = split(classes, trained, seed)
            known = samples[training], classes[training]
            for method, matrix in (peer_maps(*known) | our_maps(*known)).items():
                score = accuracy(samples @ matrix, classes, training, test)
                scores.setdefault(method, []).append(score)
        print(name)
        for method, values in scores.items():
            print(f"  {method:18}{np.mean(values):7.2f} +- {np.std(values):.1f}", flush=True)


if __name__ == "__main__":
    main()
