"""Descriptors beside NumPy and the peak rate of multiply-adds, and `run` beside decoding alone.

Needs build/tests/bench-descriptors. The data folder has video/. Descriptors are compared one core
with one core.
"""

import json
import tempfile
import timeit
from pathlib import Path

import cv2
import numpy as np
import numpy.typing as npt
from clips import dead_leaves
from program import PROGRAM, options, spdlrr, timed
from threadpoolctl import threadpool_limits

Floats = npt.NDArray[np.float32]


def numpy_descriptors(image: npt.NDArray[np.uint8], block: int) -> Floats:
    """The paper's 5x5 per block, or its 9x9 of a whole colour frame, in single precision."""
    height, width = image.shape[:2]
    if not block and height * width > 500_000:
        scale = (500_000 / (height * width)) ** 0.5
        image = np.asarray(
            cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        )
        height, width = image.shape[:2]
    planes = np.moveaxis(image, -1, 0).astype(np.float32, order="C") / 255
    luma = planes[0] if block else 0.299 * planes[0] + 0.587 * planes[1] + 0.114 * planes[2]
    wide = np.pad(luma, 1, "edge")
    left, right, above, below = wide[1:-1, :-2], wide[1:-1, 2:], wide[:-2, 1:-1], wide[2:, 1:-1]
    slopes = [(right - left) / 2, (below - above) / 2, left + right - 2 * luma]
    features = [*planes, *map(np.abs, [*slopes, above + below - 2 * luma])]
    if block:
        tiles = np.stack(features).reshape(5, height // block, block, width // block, block)
        stack = tiles.transpose(1, 3, 0, 2, 4).reshape(-1, 5, block * block)
    else:
        axes = [np.linspace(0, 1, size, dtype=np.float32) for size in (width, height)]
        stack = np.stack([*np.meshgrid(*axes, copy=False), *features]).reshape(1, 9, -1)
    stack -= stack.mean(-1, keepdims=True)
    return np.asarray(stack @ stack.transpose(0, 2, 1) / stack.shape[-1])


def compare_descriptors() -> None:
    cv2.setNumThreads(1)
    square = np.ones((1536, 1536), np.float32)
    other = square.copy()
    peak = 1536**3 / min(timeit.repeat(lambda: square @ other, number=1, repeat=5)) / 1e9
    print(f"a large matrix product reaches {peak:.0f} G multiply-adds/s")
    text, _ = timed(PROGRAM.parent / "tests" / "bench-descriptors")
    for row in map(json.loads, text.splitlines()):
        if row["descriptor"] != ("texture" if row["block"] else "color"):
            continue
        shape = (row["height"], row["width"], 1 if row["block"] else 3)
        image = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
        names = {"describe": numpy_descriptors, "image": image, "block": row["block"]}
        peer = 1e3 * min(timeit.repeat("describe(image, block)", globals=names, number=1, repeat=7))
        print(
            f"{row['width']}x{row['height']} {row['descriptor']:8} {row['simd']:9}"
            f"{row['ms']:7.3f} ms, {peer / row['ms']:5.1f}x NumPy, "
            f"{row['gmacs'] / peak:4.0%} of peak"
        )


def make_clip(folder: Path) -> Path:
    """Ten seconds of 1080p H.264 at 8 Mbit/s: a pan with grain."""
    picture, clip = folder / "still.png", folder / "1080p.mp4"
    still = dead_leaves(np.random.default_rng(0)).astype(np.uint8)
    cv2.imwrite(str(picture), cv2.resize(still, (2880, 1920), interpolation=cv2.INTER_CUBIC))
    chain = "format=yuv420p,loop=299:1,crop=1920:1080:3*n:2*n,noise=c0s=4:c0f=t"
    encoding = ["-c:v", "libx264", "-preset", "veryfast", "-b:v", "8M"]
    timed("ffmpeg", "-v", "error", "-r", 30, "-i", picture, "-vf", chain, *encoding, clip)
    return clip


def compare_run(clip: Path) -> None:
    words = ["ffmpeg", "-v", "error", "-i", clip, "-an", "-f", "null", "-"]
    decoding = min(timed(*words)[1] for _ in range(2))
    for descriptor in "auto", "color":
        with tempfile.TemporaryDirectory() as folder:
            store = f"{folder}/clip.db"
            result, seconds = spdlrr("run", clip, "--store", store, "--descriptor", descriptor)
        print(
            f"{clip.name:14} --descriptor {descriptor:6} {seconds:5.2f} s, "
            f"{result['points'] / seconds:5.0f} frames/s, {seconds / decoding:.1f}x decoding alone"
        )


def main() -> None:
    data = options(__doc__).parse_args().data
    with threadpool_limits(1):
        compare_descriptors()
    with tempfile.TemporaryDirectory() as folder:
        for clip in [make_clip(Path(folder)), *(sorted(data.glob("video/*")) if data else [])]:
            compare_run(clip)


if __name__ == "__main__":
    main()
