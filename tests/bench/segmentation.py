"""Accuracy and speed of `segment`, beside the paper's method and its three baselines.

The data folder has mosaics/ (NAME-truth and the images NAME*) and photos/ (NAME.jpg with
NAME-truth.png). Accuracy is the share of pixels under the best matching of labels, with the true
number of regions. Each other method gets the best of both descriptors and of three windows.
"""

import itertools
import tempfile
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import numpy.typing as npt
from clips import dead_leaves
from PIL import Image
from program import PROGRAM, options, spdlrr, timed
from scipy.optimize import linear_sum_assignment

METHODS = ["lrr-ncut", "ncut", "euclidean-lrr-ncut", "riemannian-ncut"]
Labels = npt.NDArray[np.int64]
Case = tuple[Path, Labels]


def read_labels(path: Path) -> Labels:
    image = np.asarray(Image.open(path))
    return np.unique(image, return_inverse=True)[1].reshape(image.shape).astype(np.int64)


def accuracy(labels: Labels, truth: Labels) -> float:
    table = np.zeros((labels.max() + 1, truth.max() + 1))
    np.add.at(table, (labels, truth), 1)
    return float(100 * table[linear_sum_assignment(-table)].sum() / truth.size)


def noise_texture(random: np.random.Generator) -> npt.NDArray[np.float64]:
    """Noise with a random frequency, direction and skew, and the same mean and contrast as all."""
    across, down = np.meshgrid(np.fft.fftfreq(512), np.fft.fftfreq(512))
    radius, angle = np.hypot(across, down) + 1e-9, np.arctan2(down, across)
    band = np.exp(-(np.log(radius / random.uniform(0.04, 0.3)) ** 2) * 2)
    band *= np.exp(random.uniform(0, 1.5) * np.cos(2 * angle + random.uniform(0, 7)))
    field = np.fft.ifft2(np.fft.fft2(random.normal(size=(512, 512))) * band).real
    field = np.tanh(field / field.std() + random.uniform(-1, 1))
    return np.asarray(128 + 40 * (field - field.mean()) / field.std())


def make_mosaics(folder: Path, counts: Iterable[int] = (2, 4, 6, 9, 12)) -> list[Case]:
    random = np.random.default_rng(0)
    pixels = np.moveaxis(np.mgrid[:512, :512], 0, -1)
    cases = []
    for number, count in enumerate(counts):
        sites = (random.permutation(np.argwhere(np.ones((4, 4))))[:count] + 0.5) * 128
        sites += random.uniform(-30, 30, sites.shape)
        truth = ((pixels[:, :, None] - sites) ** 2).sum(-1).argmin(-1)
        image = np.choose(truth, [noise_texture(random) for _ in range(count)])
        cases.append((folder / f"mosaic-{number}.png", truth))
        cv2.imwrite(str(cases[-1][0]), image.clip(0, 255).astype(np.uint8))
    return cases


def find_sets(data: Path) -> dict[str, list[Case]]:
    sets = {}
    for truth in sorted(data.glob("mosaics/*-truth.*")):
        name = truth.stem.removesuffix("-truth")
        images = sorted(set(truth.parent.glob(name + "*")) - {truth})
        sets[name] = [(image, read_labels(truth)) for image in images]
    if photos := sorted(data.glob("photos/*.jpg")):
        sets["photos"] = [(p, read_labels(p.with_name(p.stem + "-truth.png"))) for p in photos]
    return sets


def score(cases: list[Case], output: Path, *words: object) -> float:
    scores = []
    for image, truth in cases:
        spdlrr("segment", image, "-k", truth.max() + 1, "-o", output, *words)
        scores.append(accuracy(read_labels(output), truth))
    return float(np.mean(scores))


def compare(name: str, cases: list[Case], output: Path, methods: list[str]) -> None:
    print(f"{name:10} {'regions (default)':20} {score(cases, output):5.1f}", flush=True)
    for method in methods:
        best, descriptor, window = max(
            (score(cases, output, "--method", method, "--descriptor", d, "--window", w), d, w)
            for d, w in itertools.product(["rich", "color"], [12, 20, 36])
        )
        print(f"{name:10} {method:20} {best:5.1f}  ({descriptor}, window {window})", flush=True)


def score_chosen_k(name: str, cases: list[Case], output: Path) -> None:
    chosen, scores = [], []
    for image, truth in cases:
        spdlrr("segment", image, "-o", output)
        labels = read_labels(output)
        chosen.append(labels.max() == truth.max())
        scores.append(accuracy(labels, truth))
    print(f"{name:10} right k in {sum(chosen)} of {len(cases)}, {np.mean(scores):.1f}% of pixels")


def time_sizes(folder: Path) -> None:
    random = np.random.default_rng(1)
    picture = dead_leaves(random)
    for width, height in (128, 128), (512, 512), (4240, 2830):
        image, memory = folder / "sized.jpg", folder / "memory"
        cv2.imwrite(str(image), cv2.resize(picture, (width, height)).astype(np.uint8))
        words = ["segment", image, "-k", 5, "-o", folder / "l.png", "--overlay", folder / "o.png"]
        _, seconds = timed("time", "-f", "%M", "-o", memory, PROGRAM, *words)
        megabytes = int(memory.read_text()) / 1000
        print(f"{width}x{height} with its overlay: {seconds:.2f} s, {megabytes:.0f} MB")


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--part", choices=["speed", "default", "k", "all"], default="all")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        time_sizes(folder)
        if chosen.part == "speed":
            return
        sets = find_sets(chosen.data) if chosen.data else {}
        if chosen.part == "k":
            for title, cases in {"generated": make_mosaics(folder, range(1, 17)), **sets}.items():
                score_chosen_k(title, cases, folder / "l.png")
            return
        for title, cases in {"generated": make_mosaics(folder), **sets}.items():
            compare(title, cases, folder / "l.png", METHODS if chosen.part == "all" else [])


if __name__ == "__main__":
    main()
