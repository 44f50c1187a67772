"""Time classify, cluster, outliers and report as whole processes, beside pyRiemann and
scikit-learn, and score their answers."""

import csv
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from program import options, spdlrr, timed
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix
from sklearn.model_selection import StratifiedShuffleSplit
from textures import write_textures

PARTS = "cluster", "scale", "classify", "k", "outliers"
BLOCKS = "--block", 32, "--labels-from", "file"


def peer(*words: object, threads: int = 1) -> tuple[Any, float]:
    clean = "env", "-u", "OPENBLAS_CORETYPE", "-u", "OPENBLAS_L2_SIZE"
    limits = f"OMP_NUM_THREADS={threads}", f"OPENBLAS_NUM_THREADS={threads}"
    script = Path(__file__).with_name("tasks_peer.py")
    answer = json.loads(timed(*clean, *limits, sys.executable, script, *words)[0])
    return np.array(answer["labels"]), answer["seconds"]


def column(table: Path, name: str) -> Any:
    with table.open() as rows:
        return np.array([row[name] for row in csv.DictReader(rows)])


def matched(labels: Any, truth: Any) -> float:
    shared = contingency_matrix(truth, labels)
    return float(100 * shared[linear_sum_assignment(-shared)].sum() / len(truth))


def new_store(scratch: Path, *words: object) -> tuple[Path, float]:
    store = Path(tempfile.mkdtemp(dir=scratch), "points.db")
    return store, spdlrr("run", *words, "--store", store)[1]


def time_clustering(scratch: Path, folder: Path, descriptor: str) -> None:
    files, table = sorted(folder.glob("*.png")), scratch / "out.csv"
    words, ask = (*files, *BLOCKS, "--descriptor", descriptor), ("-k", len(files), "-o", table)

    def through_store() -> float:
        store, seconds = new_store(scratch, *words)
        return seconds + spdlrr("cluster", store, *ask)[1]

    ways = {
        "cluster FILES": lambda: spdlrr("cluster", *words, *ask)[1],
        "with --dictionary all": lambda: spdlrr("cluster", *words, *ask, "--dictionary", "all")[1],
        "run, then cluster STORE": through_store,
    }
    runs = [peer("cluster", folder, descriptor, threads=threads) for threads in (1, 2)]
    labels, peer_seconds = min(runs, key=lambda run: run[1])
    truth = np.repeat(range(len(files)), len(labels) // len(files))
    print(f"images to clusters, {folder.name}, {descriptor}")
    print(f"  peer: {peer_seconds:.3f} s, {matched(labels, truth):.1f}%")
    for name, way in ways.items():
        seconds = float(np.median([way() for _ in range(3)]))
        accuracy = matched(column(table, "label"), truth)
        print(f"  {name}: {seconds:.3f} s, {accuracy:.1f}%, {peer_seconds / seconds:.1f}x")


def time_scale(scratch: Path, count: int) -> None:
    random, truth = np.random.default_rng(0), np.arange(count) % 12
    mixings = np.eye(5) + 0.25 * random.normal(size=(12, 5, 5))
    signals = mixings[truth] @ random.normal(size=(count, 5, 60))
    np.savez(scratch / "many.npz", covs=signals @ signals.transpose(0, 2, 1), labels=truth)
    store, table = new_store(scratch, scratch / "many.npz")[0], scratch / "out.csv"
    line = f"{count} points at d = 5:"
    for task in "cluster", "classify":
        seconds = spdlrr(task, store, "-o", table)[1]
        line += f" {task} {seconds:.2f} s, {matched(column(table, 'label'), truth):.1f}%;"
    line += f" outliers {spdlrr('outliers', store, '-o', table)[1]:.2f} s;"
    print(f"{line} report {spdlrr('report', store, '-o', scratch / 'page.html')[1]:.2f} s")


def score_classifying(scratch: Path, name: str, *words: object) -> None:
    store, table, points = (
        new_store(scratch, *words)[0],
        scratch / "out.csv",
        scratch / "points.npy",
    )
    spdlrr("export", store, "descriptors", "-o", points)
    spdlrr("classify", store, "-o", table)
    truth, rows = np.unique(column(table, "known"), return_inverse=True)[1], []
    for train, test in StratifiedShuffleSplit(5, test_size=0.5, random_state=0).split(truth, truth):
        known = scratch / "known.csv"
        np.savetxt(known, np.c_[train, truth[train]], "%d", ",", header="id,label", comments="")
        np.save(scratch / "known.npy", np.where(np.isin(range(len(truth)), train), truth, -1))
        seconds = spdlrr("classify", store, "--labels", known, "-o", table)[1]
        theirs, peer_seconds = peer("classify", points, scratch / "known.npy")
        ours = column(table, "label").astype(int)
        scores = [100 * np.mean(labels[test] == truth[test]) for labels in (ours, theirs)]
        rows.append([scores[0], seconds, scores[1], peer_seconds])
    accuracy, seconds, peer_accuracy, peer_seconds = np.mean(rows, 0)
    print(
        f"classify {name}: {accuracy:.2f}% in {seconds:.2f} s; "
        f"peer {peer_accuracy:.2f}% in {peer_seconds:.2f} s; {peer_seconds / seconds:.1f}x"
    )


def score_outliers(scratch: Path, name: str, points: Any) -> None:
    shares, table = [], scratch / "out.csv"
    for seed in range(20):
        np.save(scratch / "points.npy", np.random.default_rng(seed).permutation(points))
        store, _ = new_store(scratch, scratch / "points.npy", "--dictionary", len(points) // 2)
        spdlrr("outliers", store, "-o", table)
        scores, atom = column(table, "score").astype(float), column(table, "atom") == "1"
        shares.append(100 * np.mean(scores[~atom] > np.quantile(scores[atom], 0.95)))
    print(f"outliers, {name}: {np.mean(shares):.1f}% of new points pass the atoms' 95th percentile")


def labelled_sets(data: Path) -> dict[str, list[object]]:
    a, b = data / "brodatz/a", data / "brodatz/b"
    return {
        "a": [a, *BLOCKS],
        "b": [b, *BLOCKS],
        "a + b": [a, b, *BLOCKS],
        "a, texture": [a, *BLOCKS, "--descriptor", "texture"],
        "faces": [data / "faces"],
        "EEG 16": [data / "matrices/eeg-motor.npz"],
        "EEG 22": [data / "matrices/MotorImagery.mat"],
    }


def show_chosen_k(data: Path) -> None:
    sets = labelled_sets(data)
    for path in sorted((data / "video").iterdir()):
        sets[path.name] = [path]
    for title, words in sets.items():
        print(f"clusters chosen in {title}: {spdlrr('cluster', *words)[0]['k']}")


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--only", choices=PARTS, help="one part of the benchmark")
    given = parser.parse_args()
    parts, data = [given.only] if given.only else PARTS, given.data
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        textures = data / "brodatz/a" if data else write_textures(scratch / "generated", 16)
        if "cluster" in parts:
            for descriptor in "texture", "rich":
                time_clustering(scratch, textures, descriptor)
        if "scale" in parts:
            for count in 10_000, 100_000:
                time_scale(scratch, count)
        if "classify" in parts:
            sets = labelled_sets(data) if data else {"generated": [textures, *BLOCKS]}
            for title, words in sets.items():
                score_classifying(scratch, title, *words)
        if "k" in parts and data:
            show_chosen_k(data)
        if "outliers" in parts and data:
            score_outliers(scratch, "EEG 16", np.load(data / "matrices/eeg-motor.npz")["covs"])


if __name__ == "__main__":
    main()
