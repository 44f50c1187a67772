"""Accuracy of each descriptor, and how often a resized frame finds its own shot.

The data folder has brodatz/, mosaics/, photos/, faces/ and video/. Without one, generated textures
are the only set.
"""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from program import options, spdlrr, timed
from segmentation import find_sets, noise_texture
from shots import LABELS, parse

METHODS = "lrr-residual-svm,lrr-residual-mixture"


def compare(name: str, descriptors: list[str], *inputs: object) -> None:
    for descriptor in descriptors:
        found, _ = spdlrr("evaluate", *inputs, "--descriptor", descriptor, "--methods", METHODS)
        scores = "  ".join(f"{row['task']} {row['accuracy']:6.1%}" for row in found["results"])
        print(f"{name:10} {descriptor:8} {scores}", flush=True)


def save_all(folder: Path, images: list[np.typing.NDArray[np.float64]]) -> list[Path]:
    paths = [folder / f"{number}.png" for number in range(len(images))]
    for path, image in zip(paths, images, strict=True):
        cv2.imwrite(str(path), image.clip(0, 255).astype(np.uint8))
    return paths


def crop_regions(data: Path, name: str) -> list[np.typing.NDArray[np.float64]]:
    """The 64x64 square deepest within each region of a set's first mosaic."""
    path, truth = find_sets(data)[name][0]
    image = np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), np.float64)
    crops = []
    for label in range(truth.max() + 1):
        depth = cv2.distanceTransform(np.pad(truth == label, 1).astype(np.uint8), cv2.DIST_C, 3)
        y, x = np.unravel_index(depth[32:-32, 32:-32].argmax(), (450, 450))
        crops.append(image[y : y + 64, x : x + 64])
    return crops


def search_resized(data: Path, folder: Path, descriptor: str) -> None:
    hits = []
    for name, text in LABELS.items():
        clip, store = data / "video" / name, folder / f"{name}-{descriptor}.db"
        starts = [first for first, _ in parse(text)]
        if not starts:
            continue
        step = spdlrr("run", clip, "--store", store, "--descriptor", descriptor)[0]["points"] // 20
        chain = f"select=not(mod(n\\,{step})),scale=iw/2:ih/2"
        timed(
            "ffmpeg", "-v", "error", "-y", "-i", clip, "-vf", chain, "-vsync", 0, folder / "h%d.png"
        )
        for number in range(20):
            found, _ = spdlrr("similar", store, folder / f"h{number + 1}.png", "-k", 1)
            shots = np.searchsorted(starts, [found["matches"][0]["frame"], number * step], "right")
            hits.append(shots[0] == shots[1])
    print(f"{descriptor}: {sum(hits)} of {len(hits)} half-size frames find their shot")


def main() -> None:
    data = options(__doc__).parse_args().data
    grey = ["texture", "rich"]
    with tempfile.TemporaryDirectory() as name:
        folder, random = Path(name), np.random.default_rng(0)
        textures = [noise_texture(random)[:128, :128] for _ in range(16)]
        compare("generated", grey, *save_all(folder, textures), "--block", 16)
        if not data:
            return
        for part in "a", "b":
            compare(f"Brodatz {part}", grey, *sorted(data.glob(f"brodatz/{part}/*")), "--block", 32)
        crops = crop_regions(data, "outex") + crop_regions(data, "randen")
        compare("mosaics", grey, *save_all(folder, crops), "--block", 16)
        compare("faces", ["face", "color", "scene"], data / "faces")
        for descriptor in "color", "scene":
            search_resized(data, folder, descriptor)


if __name__ == "__main__":
    main()
