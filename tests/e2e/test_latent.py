"""`decompose` and `project`."""

import cv2
import numpy as np
import pytest
import scipy.io
from spd_sets import matrices


def vectors(count=30, length=12, seed=0):
    random = np.random.default_rng(seed)
    samples = random.normal(size=(count, 3)) @ random.normal(size=(3, length))
    spikes = (random.random(samples.shape) < 0.1) * random.uniform(-5, 5, samples.shape)
    return samples + spikes + 0.05 * random.normal(size=samples.shape)


def save_pictures(folder):
    random = np.random.default_rng(2)
    for person in "ab":
        (folder / person).mkdir(parents=True)
        face = random.uniform(60, 190, (20, 16))
        for k in range(5):
            picture = face + random.normal(0, 5, face.shape)
            cv2.imwrite(str(folder / person / f"{k}.png"), picture.astype(np.uint8))


@pytest.mark.parametrize("shape", [(30, 12), (12, 30)])
@pytest.mark.parametrize("model", ["lrr", "latlrr"])
def test_the_parts_are_those_of_z_and_l(spdlrr, model, shape):
    samples = vectors(*shape)
    np.save("x.npy", samples)
    result = spdlrr.json("decompose", "x.npy", "--model", model, "-o", "parts.npz")
    parts = np.load("parts.npz")
    assert np.allclose(parts["principal"].T, samples.T @ parts["Z"])
    assert np.allclose(parts["salient"].T, parts["L"] @ samples.T)
    assert np.allclose(parts["principal"] + parts["salient"] + parts["errors"], samples)
    assert np.allclose((parts["z_weights"] @ parts["z_basis"]).T, parts["Z"])
    norms = np.linalg.norm(parts["Z"], "nuc") + np.linalg.norm(parts["L"], "nuc")
    objective = norms + result["lambda"] * np.abs(parts["errors"]).sum()
    assert result["objective"] == pytest.approx(objective)
    assert result["converged"] and result["gap"] <= 5e-5


def test_tables_and_matlab_files_serve_as_well(spdlrr):
    np.savetxt("x.csv", vectors(), delimiter=",")
    spdlrr("decompose", "x.csv", "--model", "lrr", "--errors", "l21", "-o", "parts.mat")
    parts = scipy.io.loadmat("parts.mat")
    assert np.allclose(parts["principal"] + parts["errors"], vectors())
    spdlrr("project", "x.csv", "--dims", 2, "-o", "saved.mat")
    spdlrr("project", "x.csv", "--apply", "saved.mat", "-o", "features.csv")
    features = np.loadtxt("features.csv", delimiter=",")
    assert np.allclose(features, scipy.io.loadmat("saved.mat")["features"])


def test_pictures_get_a_contact_sheet(spdlrr, tmp_path):
    save_pictures(tmp_path / "faces")
    result = spdlrr.json("decompose", "faces", "-o", "out.npz")
    assert (result["samples"], result["length"], result["sheet"]) == (10, 320, "out-parts.png")
    first = cv2.imread("faces/a/0.png", cv2.IMREAD_GRAYSCALE).astype(float)
    sheet = cv2.imread("out-parts.png", cv2.IMREAD_GRAYSCALE)
    assert sheet.shape == (2 + 4 * 82, 2 + 10 * 66)
    assert np.allclose(sheet[2:82:4, 2:66:4], 255 * first / first.max(), atol=1)
    assert spdlrr.json("decompose", "faces", "--pixels", 80, "-o", "out.npz")["length"] == 80
    assert "sheet" not in spdlrr.json("decompose", "faces", "--block", 8, "-o", "out.npz")


def test_a_saved_projection_scales_new_pictures_as_it_did_the_old(spdlrr, tmp_path):
    save_pictures(tmp_path / "faces")
    options = "--supervised", "--normalise", "--pixels", 80, "--dims", 1
    assert spdlrr.json("project", "faces", *options, "-o", "saved.npz")["classes"] == 2
    features = np.load("saved.npz")["features"]
    assert abs(features[:5].mean() - features[5:].mean()) > 10 * features[:5].std()
    spdlrr("project", "faces/b/2.png", "--apply", "saved.npz", "-o", "new.npy")
    assert np.allclose(np.load("new.npy"), features[7])


def test_matrices_are_tangent_vectors_at_their_mean(spdlrr):
    points = matrices(40, 3)
    mixing = np.random.default_rng(3).normal(size=(3, 3))
    np.save("points.npy", points)
    np.save("mixed.npy", mixing @ points @ mixing.T)
    options = "--model", "rlrr", "--errors", "l21", "-o", "parts.npz"
    mixed = spdlrr.json("decompose", "mixed.npy", *options)
    plain = spdlrr.json("decompose", "points.npy", *options)
    assert mixed["objective"] == pytest.approx(plain["objective"], rel=1e-4)
    parts = np.load("parts.npz")
    tangents = parts["principal"] + parts["salient"] + parts["errors"]
    assert np.allclose(tangents.mean(axis=0), 0, atol=1e-5)
    ratios = np.linalg.eigvals(np.linalg.solve(parts["base"], points)).real
    assert np.allclose((tangents**2).sum(axis=1), (np.log(ratios) ** 2).sum(axis=1), atol=1e-4)


def test_a_projection_of_a_store_applies_to_new_matrices(spdlrr, tmp_path):
    np.save("points.npy", matrices(40, 3))
    np.save("some.npy", matrices(40, 3)[:3])
    (tmp_path / "known.csv").write_text(
        "id,label\n" + "".join(f"{k},c{k % 2}\n" for k in range(20))
    )
    spdlrr("run", "points.npy", "--store", "points.db")
    result = spdlrr.json(
        "project", "points.db", "--dims", 1, "--labels", "known.csv", "-o", "p.npz"
    )
    assert (result["samples"], result["labelled"]) == (40, 20)
    features = np.load("p.npz")["features"]
    assert (features[::2] * features[1::2] < 0).all()
    spdlrr("project", "some.npy", "--apply", "p.npz", "-o", "new.npy")
    assert np.allclose(np.load("new.npy"), features[:3], atol=1e-5)


def test_earlier_parts_give_the_same_projection(spdlrr):
    np.save("x.npy", vectors())
    np.save("other.npy", vectors(seed=1))
    spdlrr("decompose", "x.npy", "--model", "rlrr", "-o", "parts.npz")
    spdlrr("project", "x.npy", "--dims", 4, "-o", "direct.npz")
    spdlrr("project", "x.npy", "--dims", 4, "--parts", "parts.npz", "-o", "reused.npz")
    direct = np.load("direct.npz")
    assert np.allclose(direct["projection"], np.load("reused.npz")["projection"])
    assert np.allclose(direct["features"], vectors() @ direct["projection"])
    assert "add up" in spdlrr.error("project", "other.npy", "--parts", "parts.npz", "-o", "o.npz")


def test_falling_short_fails_but_keeps_the_output(spdlrr):
    np.save("x.npy", vectors())
    result = spdlrr.json("decompose", "x.npy", "--iterations", 2, "-o", "o.npz", status=1)
    assert not result["converged"] and "--iterations" in result["error"]
    assert np.load("o.npz")["errors"].shape == (30, 12)


@pytest.mark.parametrize(
    "words, status, cause",
    [
        ("decompose x.npy --beta 1", 2, "--model rlrr"),
        ("decompose x.npy --width 5", 2, "--width 5"),
        ("decompose x.npy --sheet s.png", 2, "needs pictures"),
        ("decompose points.npy --normalise", 2, "SPD matrices"),
        ("project x.npy --dims 13", 1, "at most --dims 12"),
        ("project x.npy --supervised", 1, "no class"),
        ("project x.npy --labels far.csv", 1, "point 30"),
        ("project x.npy --apply saved.npz --dims 2", 2, "--dims"),
        ("project short.npy --apply saved.npz", 1, "samples of 7 numbers"),
        ("project points.npy --apply saved.npz", 1, "3 x 3 matrices"),
        ("project x.npy --apply broken.npz", 1, "not as `project` wrote"),
    ],
)
def test_mistakes_name_their_cause(spdlrr, tmp_path, words, status, cause):
    np.save("x.npy", vectors())
    np.save("short.npy", vectors(length=7))
    np.save("points.npy", matrices(40, 3))
    np.savez("saved.npz", projection=np.eye(12)[:, :2], recipe=[[0, 0, 0, 0]])
    np.savez("broken.npz", projection=np.eye(12)[:, :2], recipe=[[5, 5, 0, 0]])
    (tmp_path / "far.csv").write_text("id,label\n0,a\n1,b\n30,a\n")
    assert cause in spdlrr.error(*words.split(), "-o", "out.npz", status=status)
    assert not (tmp_path / "out.npz").exists()
