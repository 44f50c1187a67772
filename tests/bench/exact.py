"""The paper's segmentation problem with every pixel of a 128x128 image as an atom, beside smaller
dictionaries. It takes minutes, and 15 GB."""

import resource
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from program import options, spdlrr
from segmentation import accuracy, read_labels


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("image", type=Path)
    parser.add_argument("truth", type=Path, help="its regions, as an image")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        image, regions, output = (Path(folder, f"{name}.png") for name in ("in", "truth", "out"))
        Image.open(given.image).resize((128, 128), Image.Resampling.BOX).save(image)
        Image.open(given.truth).resize((128, 128), Image.Resampling.NEAREST).save(regions)
        truth, found = read_labels(regions), []
        print("| Atoms | Time | Memory | Passes | Rank | Gap | Right | As with the default |")
        print("|---" * 8 + "|")
        for size in [], ["--dictionary", "1024"], ["--dictionary", "all", "--memory", "12GiB"]:
            paper = "--descriptor", "color", "--method", "lrr-ncut", "-k", np.max(truth) + 1
            result, seconds = spdlrr("segment", image, *paper, *size, "-o", output)
            found.append(read_labels(output))
            memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
            print(
                f"| {result['atoms']:,} | {seconds:.1f} s | {memory:.2f} GB | {result['passes']} "
                f"| {result['rank']} | {result['gap']:.1e} | {accuracy(found[-1], truth):.1f}% "
                f"| {accuracy(found[-1], found[0]):.1f}% |",
                flush=True,
            )


if __name__ == "__main__":
    main()
