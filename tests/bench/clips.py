"""Edits seeded clips with known cuts, dissolves, fades and wipes, and flashes and fast pans."""

import itertools
import subprocess
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import numpy.typing as npt

WIDTH, HEIGHT, RATE = 320, 180, 25
Picture = npt.NDArray[np.float32]
Span = tuple[int, int]


def dead_leaves(random: np.random.Generator) -> Picture:
    """Overlapping discs of all sizes, whose statistics are close to a photo's."""
    canvas = np.zeros((480, 720, 3), np.uint8)
    colors = random.uniform(40, 215, 3) + random.normal(0, 1, (5, 3)) * random.uniform(10, 50)
    for radius in np.sort(random.uniform(2, 6) / np.sqrt(random.uniform(1e-4, 1, 6000)))[::-1]:
        color = colors[random.integers(5)] * random.uniform(0.5, 1.3)
        centre = (int(random.integers(720)), int(random.integers(480)))
        cv2.circle(canvas, centre, int(radius), color.clip(0, 255).tolist(), -1, cv2.LINE_AA)
    return canvas.astype(np.float32)


def film(still: Picture, random: np.random.Generator) -> Iterator[Picture]:
    """Pans and zooms over a picture. A quarter of the shots move fast."""
    still = np.asarray(cv2.resize(still, (720, 480), interpolation=cv2.INTER_CUBIC))
    speed = 0.12 if random.random() < 0.25 else 0.015
    rates, phases = random.uniform(0.3, 1, 3) * speed, random.uniform(0, 7, 3)
    for number in itertools.count():
        x, y, zoom = np.sin(rates * number + phases)
        scale = 1.4 + 0.1 * zoom
        view = np.array([[scale, 0, 115 + 110 * x], [0, scale, 100 + 95 * y]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        yield np.asarray(cv2.warpAffine(still, view, (WIDTH, HEIGHT), flags=flags))


def mix(kind: str, before: Picture, after: Picture, share: float) -> Picture:
    if kind == "dissolve":
        return np.asarray(before + share * (after - before))
    if kind == "fade":
        return before * (1 - 2 * share) if share < 0.5 else after * (2 * share - 1)
    edge = int(share * WIDTH)
    return np.hstack([after[:, :edge], before[:, edge:]])


def edit(stills: list[Picture], seed: int, spans: list[Span]) -> Iterator[Picture]:
    random = np.random.default_rng(seed)
    shots = [film(still, random) for still in stills]
    number = 0
    for shot, following in itertools.zip_longest(shots, shots[1:]):
        length = int(random.integers(20, 80))
        flash = random.integers(5, length - 8) if random.random() < 0.25 else -9
        flash_end = flash + random.integers(1, 4)
        for age in range(length):
            yield next(shot) * 1.6 + 60 if flash <= age < flash_end else next(shot)
        number += length
        if following is None:
            return
        kind = str(random.choice(["cut", "dissolve", "fade", "wipe"], p=[0.5, 0.25, 0.15, 0.1]))
        length = 0 if kind == "cut" else int(random.integers(8, 36))
        for age in range(length):
            yield mix(kind, next(shot), next(following), (age + 1) / (length + 1))
        spans.append((number, number + max(length - 1, 0)))
        number += length


def write_clip(path: Path, stills: list[Picture], seed: int) -> list[Span]:
    """Writes H.264 with a shot per picture, and returns the boundaries."""
    spans: list[Span] = []
    raw = f"-f rawvideo -pix_fmt bgr24 -s {WIDTH}x{HEIGHT} -r {RATE} -i -"
    command = f"ffmpeg -v error -y {raw} -pix_fmt yuv420p -preset veryfast".split()
    with subprocess.Popen([*command, str(path)], stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        for picture in edit(stills, seed, spans):
            encoder.stdin.write(picture.clip(0, 255).astype(np.uint8).tobytes())
    return spans
