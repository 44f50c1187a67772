"""Cluster simulated EEG, and the sessions of a real recording, beside pyRiemann's tangent space
with scikit-learn's k-means and spectral clustering."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
import scipy.io
import scipy.linalg
from latent_common import Array
from program import options, spdlrr
from pyriemann.tangentspace import TangentSpace
from sklearn.cluster import KMeans, SpectralClustering
from tasks import column, matched

Trials = tuple[Array, Array]
SEEDS = range(1000, 1040)
RHYTHMS = 6  # the strong sources, whose power the classes lower


def simulate(seed: int, sessions: int) -> Trials:
    """Covariances of mixed sources, whose log powers have a class effect, noise in each trial,
    a common gain, a drift and sometimes artefacts. A later session shifts the mixing."""
    random = np.random.default_rng(seed)
    d, k = random.choice([8, 16, 22, 32]), random.choice([2, 3, 4, 4])
    count, samples = k * random.choice([40, 72, 144]), d + random.choice([60, 120, 250])
    classes, time = random.permutation(np.arange(count) % k), np.arange(count) / count

    effects = np.eye(k, 2 * d)
    for effect in effects:
        effect[random.choice(RHYTHMS, 2, replace=False)] += random.uniform(0.3, 1, 2)
    powers = -random.uniform(0.5, 1.5) * effects[classes]
    powers += random.normal(0, random.uniform(0.15, 0.45, 2 * d), powers.shape)
    powers += random.normal(0, random.uniform(0.03, 0.2), (count, 1))
    drift = random.normal(0, random.uniform(0, 0.15), 2 * d)
    powers += np.outer(np.sin(random.uniform(2, 9) * time), drift)
    struck = random.random((count, 2)) < random.choice([0, 0.08])
    powers[:, -2:] += struck * random.exponential(1.5, (count, 2))

    mixing = random.normal(size=(d, 2 * d)) * random.lognormal(0, 0.4, 2 * d)
    mixing[:, :RHYTHMS] *= 2.5
    shift, root = random.normal(size=(d, d)), np.linalg.cholesky(mixing @ mixing.T)
    shift = (shift + shift.T) * random.uniform(0.25, 1) / np.linalg.norm(shift + shift.T)
    mixings = np.array([mixing, root @ scipy.linalg.expm(shift) @ np.linalg.solve(root, mixing)])
    sources = np.exp(powers / 2)[:, :, None] * random.normal(size=(count, 2 * d, samples))
    signals = mixings[(sessions * time).astype(int)] @ sources
    return signals @ signals.transpose(0, 2, 1) / samples, classes


def recorded(data: Path) -> dict[str, list[Trials]]:
    """Every choice of classes, from each of two sessions and from both."""
    trials = scipy.io.loadmat(data / "matrices/MotorImagery.mat", simplify_cells=True)["data"]
    points, classes = trials["data"].T, trials["labels"]
    first = np.arange(len(points)) < len(points) // 2
    spans = {"one session": [first, ~first], "two sessions": [first | ~first]}
    sets = {}
    for (name, masks), k in itertools.product(spans.items(), (2, 3, 4)):
        choices = itertools.product(masks, itertools.combinations(np.unique(classes), k))
        kept = [mask & np.isin(classes, chosen) for mask, chosen in choices]
        sets[f"EEG 22, {name}, {k} classes"] = [(points[rows], classes[rows]) for rows in kept]
    return sets


def score(scratch: Path, points: Array, classes: Array) -> list[float]:
    k, source, table = len(np.unique(classes)), scratch / "points.npy", scratch / "out.csv"
    np.save(source, points)
    spdlrr("cluster", source, "-k", k, "-o", table)
    given = column(table, "label")
    chosen = spdlrr("cluster", source, "-o", table)[0]["k"]
    tangents = TangentSpace().fit_transform(points)
    peers = (
        KMeans(k, n_init=10, random_state=0),
        SpectralClustering(k, affinity="nearest_neighbors", n_neighbors=20, random_state=0),
    )
    found = given, *(peer.fit_predict(tangents) for peer in peers), column(table, "label")
    return [*(matched(labels, classes) for labels in found), 100 * (chosen == k)]


def main() -> None:
    data = options(__doc__).parse_args().data
    sets = {
        "Simulated, one session": [simulate(seed, 1) for seed in SEEDS],
        "Simulated, two sessions": [simulate(seed, 2) for seed in SEEDS],
        **(recorded(data) if data else {}),
    }
    print("| Trials | Sets | `cluster -k` | k-means | Spectral | Without `-k` | Right k |")
    with tempfile.TemporaryDirectory() as scratch:
        for name, cases in sets.items():
            means = np.mean([score(Path(scratch), *case) for case in cases], axis=0)
            cells = " | ".join(f"{mean:.1f}" for mean in means)
            print(f"| {name} | {len(cases)} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
