"""One rule admits matrices, whether they come in a file, as text, on the wire or from Python.

tests/files/api.c puts the same cases to the C library.
"""

import numpy as np
import pytest
from serving import Server
from spd_sets import covariances, matrices, signals
from spdlrr import Client, InputError, LowRankClassifier, LowRankRepresentation, Store, read

X = matrices(12, 4)


@pytest.fixture(params=["npy", "csv", "wire", "python"])
def solve(request, spdlrr):
    """From matrices to W and the number repaired, by each way in. A refusal is an InputError."""
    stores = (f"{number}.db" for number in range(99))

    def in_python(points):
        fitted = LowRankRepresentation(tol=1e-6).fit(points)
        return fitted.representation_, fitted.n_repaired_

    def in_program(points):
        name, store = f"points.{request.param}", next(stores)
        if request.param == "wire":
            server = spdlrr.start("serve", "--store", store)
            with Client(store, wait=10) as client:
                client.send(points)
            server.terminate()
            server.wait()
        elif request.param == "npy":
            np.save(name, points)
        else:
            digits = "%.9g" if points.dtype == np.float32 else "%.17g"
            np.savetxt(name, points.reshape(len(points), -1), digits, ",")
        command = ("solve", store) if request.param == "wire" else ("run", name, "--store", store)
        process = spdlrr.start(*command, "--tol", 1e-6)
        message = process.communicate()[1]
        if process.returncode:
            raise InputError(message)
        with Store(store) as stored:
            return stored.representation(), spdlrr.json("status", store)["repaired"]

    return in_python if request.param == "python" else in_program


def test_units_do_not_change_w(solve):
    expected = LowRankRepresentation(tol=1e-6).fit(X).representation_
    units = np.array([1e-13, 1e-5, 1e-5, 1e-13])
    for points in (X * 1e-26, X * np.outer(units, units)):
        w, repaired = solve(points)
        np.testing.assert_allclose(w, expected, atol=2e-3)
        assert repaired == 0


def test_asymmetry_of_one_float32_ulp_is_accepted(solve):
    points = (X * 1e11).astype(np.float32)
    points[:, 0, 1] = np.nextafter(points[:, 1, 0], np.float32(np.inf))
    assert solve(points)[1] == 0


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (1e-13 * np.array([[2, 1], [0, 2]]), "not symmetric"),
        ([[1, 2], [2, 1]], "indefinite"),
        ([[1, np.nan], [np.nan, 1]], "NaN"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_index_and_cause(solve, bad, cause):
    points = matrices(5, 2)
    points[3] = bad
    with pytest.raises(InputError, match=f"matrix 3 .*{cause}"):
        solve(points)


def singular(kind, epochs):
    """Covariances of deficient rank, and those of the same data projected to full rank."""
    channels = epochs.shape[1]
    if kind == "dead channel":
        basis = np.eye(channels)[:, 1:]
    elif kind == "average reference":
        basis = np.linalg.svd(np.eye(channels) - 1 / channels)[0][:, :-1]
    else:
        basis = np.linalg.qr(np.random.default_rng(1).normal(size=(channels, 3)))[0]
    dtype = np.float32 if kind == "rank 3 in float32" else np.float64
    reduced = basis.T @ epochs
    return covariances((basis @ reduced).astype(dtype)), covariances(reduced)


KINDS = ["dead channel", "average reference", "rank 3 in float32"]


def test_singular_matrices_are_lifted_and_counted(solve):
    assert solve(np.array([np.eye(3) - 1 / 3, np.eye(3)]))[1] == 1
    for kind in KINDS:
        w, repaired = solve(singular(kind, signals(8, 5)[0])[0])
        assert repaired == 8 and np.allclose(w.sum(axis=1), 1)


@pytest.mark.parametrize("kind", KINDS)
def test_lifting_costs_no_accuracy(kind):
    epochs, labels = signals(6000, 5, 6, classes=5)
    lifted, projected = (
        LowRankClassifier(dictionary=64)
        .fit(points[:1000], labels[:1000])
        .score(points[1000:], labels[1000:])
        for points in singular(kind, epochs)
    )
    assert 0.5 < projected < 1 and lifted > projected - 0.01


def test_matrices_of_size_one_work(solve):
    w = solve(np.array([[[2.0]], [[3.0]]]))[0]
    assert w.shape == (2, 2) and np.allclose(w.sum(axis=1), 1)


@pytest.mark.parametrize("axes", [(0, 1, 2), (1, 2, 0)])
def test_a_cube_is_read_along_its_symmetric_axis(spdlrr, axes):
    points = matrices(5, 5)
    np.save("cube.npy", points.transpose(axes))
    np.testing.assert_array_equal(read("cube.npy").matrices, points)
    fitted = LowRankRepresentation().fit(points.transpose(axes))
    assert fitted.objective_ == pytest.approx(LowRankRepresentation().fit(points).objective_)
    with Server("cube.db") as server:
        assert server.ask(np.ascontiguousarray(points.transpose(axes))) == {"ids": [0, 1, 2, 3, 4]}
        with Store("cube.db") as stored:
            np.testing.assert_array_equal(stored.points().matrices, points)
