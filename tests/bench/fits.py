"""A cold fit through C, Python, the command and the wire, beside a solver in NumPy.

--reference names a Python file with fit(X). Without one, the peer is only the logarithms that any
solver needs, by pyRiemann, so each ratio is a lower bound. The peer gets the same atoms and the
better of one and two threads. The command is timed on the atoms alone, which it also stores, syncs
and caches, and then on all points, which like the wire it also codes.
"""

import runpy
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from subprocess import DEVNULL, check_output

import numpy as np
from matrices import Array, covariances
from package import seconds
from package import spdlrr as package
from program import PROGRAM, options, spdlrr
from pyriemann.tangentspace import tangent_space
from serving import Server
from threadpoolctl import threadpool_limits

# Points, dimension, classes, and the dictionary if it is not the default.
GRID = [
    *((10, d, 12, None) for d in (2, 27, 128)),
    *((200, d, 12, None) for d in (2, 7, 13, 27, 64, 128)),
    *((200, d, 1, None) for d in (7, 27)),
    (3000, 2, 12, 3000),
    *((3000, d, 12, None) for d in (7, 13, 27, 64)),
    *((100_000, d, 12, None) for d in (2, 7)),
]
# A peer that takes longer than this on one thread count is not run on the other.
PATIENCE = 15


def logarithms(points: Array) -> None:
    for base in points:
        tangent_space(points, base)


class Peer:
    def __init__(self, fit: Callable[[Array], object]) -> None:
        self.fit, self.threads = fit, [1, 2]

    def seconds(self, atoms: Array) -> float:
        """Tries first the number of threads that was quicker last time."""
        times: dict[int, float] = {}
        for threads in self.threads:
            with threadpool_limits(threads), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                times[threads] = seconds(partial(self.fit, atoms))
            if times[threads] > PATIENCE:
                return min(times.values())
        self.threads.sort(key=times.__getitem__)
        return min(times.values())


def through_c(points: Array, size: int, threads: int) -> float:
    words = PROGRAM.parent / "tests" / "bench" / "bench-fit", *points.shape[:2], size, threads
    return float(check_output(list(map(str, words)), input=points.tobytes()))


def through_command(points: Array, size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/points.npy", points)
        run = "run", f"{folder}/points.npy", "--dictionary", size, "--store"
        times = [spdlrr(*run, f"{folder}/0.db")[1]]
        while len(times) < 5 and sum(times) < 1.5:
            times.append(spdlrr(*run, f"{folder}/{len(times)}.db")[1])
        return min(times)


def through_wire(points: Array, size: int) -> float:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(
            f"{folder}/s.db", "--dictionary", size, "--keep", "spread", stderr=DEVNULL
        ) as server,
    ):
        start = time.perf_counter()
        for batch in np.array_split(points, 1 + points.nbytes // 2**25 + len(points) // 10_000):
            assert "ids" in server.ask(batch)
        server.settled()
        return time.perf_counter() - start


def compare(name: str, points: Array, dictionary: int | None, peer: Peer) -> None:
    estimator = package.LowRankRepresentation(dictionary=dictionary)
    python = seconds(partial(estimator.fit, points))
    atoms, rank, passes = points[estimator.atoms_], estimator.rank_, estimator.n_iter_
    assert estimator.converged_
    del estimator
    size = len(atoms)
    ours = [through_c(points, size, 1), through_c(points, size, 0), python]
    ours.append(through_command(atoms, size))
    ours.append(through_command(points, size) if size < len(points) else ours[-1])
    ours.append(through_wire(points, size))
    other = peer.seconds(atoms)
    cells = " | ".join(f"{own:.3g}" for own in (*ours, other))
    shape = f"{len(points):,} | {points.shape[1]} | {size:,} | {rank} | {passes}"
    ratios = f"{other / python:.0f}x | {other / ours[3]:.1f}x"
    print(f"| {name} | {shape} | {cells} | {ratios} |", flush=True)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--reference", help="a Python file with fit(X)")
    parser.add_argument("--only", default="", help="time just the sets whose name has this")
    given = parser.parse_args()
    peer = Peer(runpy.run_path(given.reference)["fit"] if given.reference else logarithms)
    print(
        "| Set | n | d | Atoms | Rank | Passes | C, 1 thread | C | Python | Command "
        "| Command, all n | Wire, all n | Peer | Python's lead | Command's lead |\n"
        + "|---" * 15
        + "|"
    )
    for path in sorted(given.data.glob("matrices/*.npy")) if given.data else []:
        if given.only in path.name:
            compare(path.name, np.load(path), None, peer)
    for count, d, classes, dictionary in GRID:
        if given.only in (name := "classes" if classes > 1 else "one class"):
            compare(name, covariances(count, d, classes), dictionary, peer)


if __name__ == "__main__":
    main()
