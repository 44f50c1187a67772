"""F1 and time of `shots`, beside FFmpeg's scdet and PySceneDetect.

The data folder has video/ with the clips named below, and photos/ to edit more clips from.
A boundary is right if it comes within two frames of a true one that no other has matched.
"""

import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import scenedetect
from clips import Span, dead_leaves, write_clip
from program import options, spdlrr, timed

# climate.mp4 has its source's labels; the others are model-labelled.
LABELS = {
    "bikes.mp4": "30 76 137 187 242",
    "megamind.avi": "98 154 200",
    "vtest.avi": "",
    "climate.mp4": "92 156 231 313 354 454-477 541-577 607-643 674-696 773-798 885-886 1020 1236 "
    "1400 1554",
}
Detector = Callable[[Path], list[Span]]


def ours(clip: Path) -> list[Span]:
    found, _ = spdlrr("shots", clip)
    return [(boundary["first"], boundary["last"]) for boundary in found["boundaries"]]


def ours_stored(clip: Path) -> list[Span]:
    with tempfile.TemporaryDirectory() as folder:
        spdlrr("run", clip, "--store", f"{folder}/clip.db")
        return ours(Path(folder) / "clip.db")


def scdet(threshold: float) -> Detector:
    def detect(clip: Path) -> list[Span]:
        chain = f"scdet=t={threshold},metadata=print:key=lavfi.scd.time:file=-"
        text, _ = timed("ffmpeg", "-v", "error", "-i", clip, "-an", "-vf", chain, "-f", "null", "-")
        return [(int(frame), int(frame)) for frame in re.findall(r"frame:(\d+)", text)]

    return detect


def pyscenedetect(kind: Callable[[], scenedetect.SceneDetector]) -> Detector:
    def detect(clip: Path) -> list[Span]:
        starts = [start.frame_num for start, _ in scenedetect.detect(str(clip), kind())[1:]]
        return [(frame, frame) for frame in starts]

    return detect


def count_hits(found: list[Span], truth: list[Span]) -> int:
    left = list(truth)
    for first, last in found:
        near = [span for span in left if first <= span[1] + 2 and last >= span[0] - 2]
        if near:
            left.remove(near[0])
    return len(truth) - len(left)


def compare(title: str, clips: dict[Path, list[Span]]) -> None:
    detectors = {
        "spdlrr shots": ours,
        "spdlrr run, then shots": ours_stored,
        "scdet, threshold 10": scdet(10),
        "scdet, threshold 5": scdet(5),
        "PySceneDetect content": pyscenedetect(scenedetect.ContentDetector),
        "PySceneDetect adaptive": pyscenedetect(scenedetect.AdaptiveDetector),
    }
    true = sum(map(len, clips.values()))
    print(f"{title}: {true} boundaries")
    for name, detect in detectors.items():
        start = time.perf_counter()
        # A boundary after a clip's first, black frame is held against nobody.
        found = {clip: [span for span in detect(clip) if span[1] > 2] for clip in clips}
        seconds = time.perf_counter() - start
        hits = sum(count_hits(found[clip], truth) for clip, truth in clips.items())
        false = sum(map(len, found.values())) - hits
        print(
            f"  {name:24} F1 {2 * hits / (hits + false + true):.3f}"
            f"  missed {true - hits:3}  false {false:3}  {seconds:5.2f} s",
            flush=True,
        )


def parse(text: str) -> list[Span]:
    return [(int(word.split("-")[0]), int(word.split("-")[-1])) for word in text.split()]


def main() -> None:
    data = options(__doc__).parse_args().data
    if data:
        compare("labelled", {data / "video" / name: parse(text) for name, text in LABELS.items()})
    paths = sorted(data.glob("photos/*.jpg")) if data else []
    photos = [np.asarray(cv2.imread(str(path)), np.float32) for path in paths]
    with tempfile.TemporaryDirectory() as folder:
        clips = {}
        for seed in range(4):
            random = np.random.default_rng(seed)
            stills = [photos[k] for k in random.permutation(len(photos))]
            stills += [dead_leaves(random) for _ in range(20 - len(stills))]
            clip = Path(folder) / f"{seed}.mp4"
            clips[clip] = write_clip(clip, stills, seed)
        compare("edited", clips)


if __name__ == "__main__":
    main()
