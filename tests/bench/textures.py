"""Seeded grey textures, for benchmarks that are given no data folder."""

from pathlib import Path

import numpy as np
from PIL import Image

SIDE = 256


def write_textures(folder: Path, count: int, seed: int = 0) -> Path:
    """A folder of images of noise, each filtered by its own band of frequencies."""
    random = np.random.default_rng(seed)
    across, down = np.meshgrid(np.fft.fftfreq(SIDE), np.fft.fftfreq(SIDE))
    folder.mkdir()
    for number in range(count):
        x, y = random.uniform(-0.15, 0.15, 2)
        band = np.exp(-((across - x) ** 2 + (down - y) ** 2) / random.uniform(0.03, 0.1) ** 2)
        field = np.fft.ifft2(band * np.fft.fft2(random.normal(size=band.shape))).real
        pixels = 128 + 30 * field / field.std() + random.normal(0, 4, field.shape)
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.png")
    return folder
