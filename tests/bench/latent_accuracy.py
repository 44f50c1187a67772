"""1-NN accuracy of LatLRR, rLRR and LSPP features beside pixels, PCA and LDA, in percent.

Each image is scaled to length 1. Every method learns from the training images alone.
"""

import tempfile
from pathlib import Path

import numpy as np
import scipy.linalg
from latent_common import TRAINING_IMAGES, Array, call, face_sets, split, unit_rows
from program import options

PCA_DIMS = 150


def corrupt(samples: Array, share: float) -> Array:
    """Replaces a share of all images' pixels, training and test, with uniform noise."""
    random = np.random.default_rng(1)
    noise = random.uniform(samples.min(), samples.max(), samples.shape)
    return np.where(random.random(samples.shape) < share, noise, samples)


def peer_maps(samples: Array, classes: Array) -> dict[str, Array]:
    centred = samples - samples.mean(axis=0)
    _, values, axes = np.linalg.svd(centred, full_matrices=False)
    means = np.array([centred[classes == own].mean(axis=0) for own in classes])
    within = (centred - means).T @ (centred - means)
    ridge = 0.1 * np.trace(within) / len(values) * np.eye(len(within))
    discriminants = scipy.linalg.eigh(means.T @ means, within + ridge)[1]
    return {
        "Pixels": np.eye(samples.shape[1]),
        "PCA": axes[:PCA_DIMS].T,
        "Whitened PCA": axes[:PCA_DIMS].T / values[:PCA_DIMS],
        "Shrinkage LDA": discriminants[:, 1 - len(np.unique(classes)) :],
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


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--corrupted", type=float, nargs="+", default=[0, 0.2])
    arguments = parser.parse_args()
    for share in arguments.corrupted:
        for name, (pixels, classes) in face_sets(arguments.data).items():
            samples = unit_rows(corrupt(pixels, share))
            scores: dict[str, list[float]] = {}
            for seed in range(arguments.splits):
                training, test = split(classes, TRAINING_IMAGES[name], seed)
                known = samples[training], classes[training]
                for method, matrix in (peer_maps(*known) | our_maps(*known)).items():
                    score = accuracy(samples @ matrix, classes, training, test)
                    scores.setdefault(method, []).append(score)
            print(f"{name}, {share:.0%} of pixels corrupted")
            for method, values in scores.items():
                print(f"  {method:18}{np.mean(values):6.1f} +- {np.std(values):.1f}", flush=True)


if __name__ == "__main__":
    main()
