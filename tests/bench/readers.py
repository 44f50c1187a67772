"""The readers of files and signals beside those of NumPy, SciPy and pyRiemann.

spdlrr also checks every matrix, which the peers do only where their line says so.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.io
from matrices import Array, covariances
from package import seconds, spdlrr
from program import options
from pyriemann.estimation import Covariances


def compare(name: str, ours: Callable[[], object], peer: Callable[[], object]) -> None:
    own, other = seconds(ours), seconds(peer)
    print(f"{name:36} {own:9.4f} {other:9.4f} {other / own:7.1f}x", flush=True)


def compare_table(table: Path, points: Array, digits: int) -> None:
    np.savetxt(table, points.reshape(len(points), -1), f"%.{digits}g", delimiter=",")
    name = f"CSV, {digits} digits / loadtxt"
    compare(name, lambda: spdlrr.read(table), lambda: np.loadtxt(table, delimiter=","))


def compare_readers(folder: Path) -> None:
    points = covariances(20000, 7)
    matlab, archive, epochs = folder / "a.mat", folder / "a.npz", folder / "a.npy"
    compare_table(folder / "a.csv", points, 19)
    compare_table(folder / "b.csv", points, 6)
    scipy.io.savemat(matlab, {"covs": points.T}, do_compression=True)
    np.savez_compressed(archive, covs=points)
    np.save(epochs, np.random.default_rng(0).normal(size=(500, 22, 500)))
    compare(".mat / loadmat", lambda: spdlrr.read(matlab), lambda: scipy.io.loadmat(matlab))
    compare(
        ".mat / loadmat and cholesky",
        lambda: spdlrr.read(matlab),
        lambda: np.linalg.cholesky(scipy.io.loadmat(matlab)["covs"].T),
    )
    compare(".npz / load", lambda: spdlrr.read(archive), lambda: np.load(archive)["covs"])
    compare(
        "epochs / Covariances('lwf')",
        lambda: spdlrr.read(epochs, window="all"),
        lambda: Covariances("lwf").transform(np.load(epochs)),
    )


def main() -> None:
    options(__doc__).parse_args()
    print(f"{'':36} {'ours, s':>9} {'peer, s':>9} {'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        compare_readers(Path(folder))


if __name__ == "__main__":
    main()
