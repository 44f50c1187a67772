"""Times an exact solve on one and on two single-threaded MPI ranks, and takes their memory."""

import json
import tempfile
from pathlib import Path

import numpy as np
from matrices import covariances
from program import PROGRAM, options, spdlrr, timed


def solve(store: Path, ranks: int) -> tuple[float, str]:
    peaks = store.with_suffix(f".{ranks}")
    text, seconds = timed(
        *("mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1", "-n", ranks),
        *("/usr/bin/time", "--format", "%M", "--append", "--output", peaks),
        *(PROGRAM, "solve", store, "--dictionary", "all", "--cold", "--threads", 1, "--json"),
    )
    result = json.loads(text)
    memory = max(map(int, peaks.read_text().split())) / 1024
    exchanged = result.get("bytes_exchanged", 0) / result["passes"] / 1e6
    return seconds, (
        f"| {ranks} | {seconds:.2f} s | {memory:,.0f} MiB | {result['passes']} "
        f"| {result['rank']} | {exchanged:.1f} MB | {result['objective']:.8g} |"
    )


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--points", type=int, default=4096)
    parser.add_argument("--matrices", type=Path, help="a .npy to draw the points from")
    given = parser.parse_args()
    if given.matrices:
        points = np.random.default_rng(0).permutation(np.load(given.matrices))[: given.points]
    else:
        points = covariances(given.points, 9)
    with tempfile.TemporaryDirectory() as folder:
        file, store = Path(folder, "points.npy"), Path(folder, "points.db")
        np.save(file, points)
        # One rank would also write the logarithms to the store, which two do not.
        spdlrr("run", file, "--store", store, "--dictionary", 16, "--log-cache", 1)
        print("| Ranks | Time | Memory per rank | Passes | Rank of W | Per pass | Objective |")
        print("|---|---|---|---|---|---|---|")
        runs = [solve(store, ranks) for _ in range(3) for ranks in (1, 2)]
    one, two = min(runs[::2]), min(runs[1::2])
    print(f"{one[1]}\n{two[1]}\n\nTwo ranks are {one[0] / two[0]:.2f}x as quick as one.")


if __name__ == "__main__":
    main()
