"""LowRankRepresentation().fit beside a solver in NumPy, and the readers beside theirs.

--reference names a Python file with fit(X). Without one, the peer is only the logarithms that any
solver needs, by pyRiemann, so the ratio is a lower bound.
"""

import os
import runpy
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from matrices import covariances
from program import PROGRAM, ROOT, options
from pyriemann.estimation import Covariances
from pyriemann.tangentspace import tangent_space

sys.path.insert(0, str(ROOT / "python"))
os.environ.setdefault("SPDLRR_LIBRARY", str(PROGRAM.parent / "include" / "libspdlrr.so"))

import spdlrr  # noqa: E402


def seconds(action: Callable[[], object]) -> float:
    """The best of as many runs, up to five, as begin within a second."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def compare(name: str, ours: Callable[[], object], peer: Callable[[], object]) -> None:
    own, other = seconds(ours), seconds(peer)
    print(f"{name:36} {own:9.4f} {other:9.4f} {other / own:7.1f}x", flush=True)


def logarithms(points: Any) -> None:
    for base in points:
        tangent_space(points, base)


def compare_readers(folder: Path) -> None:
    points = covariances(20000, 7)
    table, matlab, epochs = folder / "a.csv", folder / "a.mat", folder / "a.npy"
    np.savetxt(table, points.reshape(len(points), -1), delimiter=",")
    scipy.io.savemat(matlab, {"covs": points.T}, do_compression=True)
    np.save(epochs, np.random.default_rng(0).normal(size=(500, 22, 500)))
    compare("CSV / loadtxt", lambda: spdlrr.read(table), lambda: np.loadtxt(table, delimiter=","))
    compare(".mat / loadmat", lambda: spdlrr.read(matlab), lambda: scipy.io.loadmat(matlab))
    compare(
        "epochs / Covariances('lwf')",
        lambda: spdlrr.read(epochs, window="all"),
        lambda: Covariances("lwf").transform(np.load(epochs)),
    )


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--reference", help="a Python file with fit(X)")
    parser.add_argument("--only", default="", help="time just the rows whose name has this")
    given = parser.parse_args()
    peer = runpy.run_path(given.reference)["fit"] if given.reference else logarithms
    sets = {f"generated {n} x {d}": covariances(n, d) for n, d in [(200, 2), (600, 7), (200, 27)]}
    if given.data:
        sets |= {path.name: np.load(path) for path in sorted(given.data.glob("matrices/*.npy"))}
    print(f"{'':36} {'ours, s':>9} {'peer, s':>9} {'ratio':>8}")
    for name, points in sets.items():
        if given.only in name:
            fit = partial(spdlrr.LowRankRepresentation().fit, points)
            compare(f"fit {name}", fit, partial(peer, points))
    if given.only in "readers":
        with tempfile.TemporaryDirectory() as folder:
            compare_readers(Path(folder))


if __name__ == "__main__":
    main()
