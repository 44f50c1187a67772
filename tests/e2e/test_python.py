"""The Python package."""

import ctypes
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import threading
import time

import cv2
import numpy as np
import pytest
import spdlrr as package
from pyriemann.estimation import Covariances
from serving import ROOT
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from spd_sets import covariances, matrices, signals
from spdlrr import (
    Client,
    InputError,
    LatentLowRank,
    LowRankClassifier,
    LowRankClustering,
    LowRankRepresentation,
    SimilarityProjection,
    Store,
    _structs,
)

EPOCHS, CLASSES = signals(90, 4, classes=3)
X = covariances(EPOCHS)


def repickled(value):
    return pickle.loads(pickle.dumps(value))


def test_codes_have_the_inner_products_of_w():
    fitted = LowRankRepresentation()
    codes, w = fitted.fit_transform(X), fitted.representation_
    assert w.shape == (90, 90) and codes.shape == (90, fitted.rank_) and fitted.gap_ <= 1e-4
    np.testing.assert_allclose(w.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(codes @ codes.T, w @ w.T, atol=1e-9)
    np.testing.assert_allclose(fitted.transform(X[:1]), codes[:1], atol=1e-4)
    np.testing.assert_allclose(fitted.set_params(output="rows").transform(X), w, atol=1e-12)


def test_it_searches_a_grid_in_a_pipeline_after_covariances():
    pipeline = make_pipeline(Covariances(), LowRankRepresentation(), LogisticRegression(C=100))
    grid = {"lam": [None, 0.5], "output": ["codes", "features"]}
    grid = {f"lowrankrepresentation__{name}": values for name, values in grid.items()}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(EPOCHS, CLASSES)
    assert search.cv_results_["mean_test_score"].min() > 0.9
    np.testing.assert_array_equal(repickled(search).predict(EPOCHS), search.predict(EPOCHS))


@pytest.mark.parametrize("keep", ["spread", "recent", "mixed"])
def test_batches_and_pickling_between_them_do_not_change_the_fit(keep):
    whole = LowRankRepresentation(dictionary=32, keep=keep).fit(X)
    parts = clone(whole).partial_fit(X[:20]).partial_fit(X[20:50])
    with pytest.raises(InputError, match="matrix 0"):
        parts.partial_fit(-X)
    parts = repickled(parts.partial_fit(X[50:51])).partial_fit(X[51:])
    np.testing.assert_array_equal(parts.atoms_, whole.atoms_)
    assert parts.objective_ == pytest.approx(whole.objective_, rel=2e-4)
    assert parts.n_samples_seen_ == 90 and len(parts.atoms_) == 32


def test_a_forked_process_goes_on_from_the_model():
    fitted = LowRankRepresentation(n_jobs=2).partial_fit(X[:40])
    child = multiprocessing.get_context("fork").Process(target=fitted.partial_fit, args=[X[40:]])
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_the_classifier_and_the_clusterer_label_new_points():
    names = np.array(["left", "right", "feet"])[CLASSES]
    classifier = repickled(LowRankClassifier().fit(X[:60], names[:60]))
    assert classifier.score(X[60:], names[60:]) == 1 and classifier.cv_accuracy_ > 0.9
    clustering = repickled(LowRankClustering().fit(X[:60]))
    assert clustering.n_clusters_ == 3
    assert adjusted_rand_score(CLASSES, np.r_[clustering.labels_, clustering.predict(X[60:])]) == 1


def test_the_margins_favour_the_predicted_class():
    classifier = LowRankClassifier().fit(X[:60], CLASSES[:60])
    np.testing.assert_array_equal(classifier.decision_function(X).argmax(axis=1), CLASSES)
    scores = cross_val_score(LowRankClassifier(), X, CLASSES == 1, cv=2, scoring="roc_auc")
    assert scores.min() == 1


@pytest.mark.parametrize("classes", [2, 5])
def test_probabilities_agree_with_predictions_and_with_how_often_they_are_right(classes):
    random, y = np.random.default_rng(0), np.arange(2300) % classes
    mixings = np.eye(3) + 0.12 * random.normal(size=(classes, 3, 3))
    points = covariances(mixings[y] @ random.normal(size=(len(y), 3, 12)))
    classifier = LowRankClassifier(dictionary=50).fit(points[:300], y[:300])
    clustering = LowRankClustering(classes, dictionary=50).fit(points[:300])
    for estimator in clustering, classifier:
        chances = repickled(estimator).predict_proba(points[300:])
        np.testing.assert_allclose(chances.sum(axis=1), 1)
        np.testing.assert_array_equal(chances.argmax(axis=1), estimator.predict(points[300:]))
    accuracy = classifier.score(points[300:], y[300:])
    assert accuracy < 0.9 and chances.max(axis=1).mean() == pytest.approx(accuracy, abs=0.08)


@pytest.mark.parametrize(
    "transformer",
    [
        *(LowRankRepresentation(output=output) for output in ("codes", "rows", "features")),
        LatentLowRank(),
        SimilarityProjection(),
    ],
)
def test_a_transformer_names_each_of_its_columns(transformer):
    with pytest.raises(NotFittedError):
        transformer.get_feature_names_out()
    columns = transformer.set_output(transform="default").fit_transform(X, CLASSES).shape[1]
    prefix = type(transformer).__name__.lower()
    assert list(transformer.get_feature_names_out()) == [f"{prefix}{k}" for k in range(columns)]


def test_read_takes_paths_and_lists_of_them(tmp_path):
    a, b, c = paths = [tmp_path / f"{name}.npy" for name in "abc"]
    for path, part in zip(paths, np.split(X, 3), strict=True):
        np.save(path, part)
    found = package.read([a, str(b)], c)
    np.testing.assert_array_equal(found.matrices, X)
    assert found.labels is None


def test_an_odd_atom_has_the_highest_outlier_score():
    points = np.r_[X, [np.diag([1e3, 1, 1e-3, 1])]]
    assert LowRankRepresentation().fit(points).outlier_scores(points).argmax() == 90


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (lambda: LowRankRepresentation().fit(X[0]), r"\(n, d, d\)"),
        (lambda: LowRankRepresentation().fit(X[:0]), "no points"),
        (lambda: LowRankRepresentation().fit(X + 0j), "real numbers"),
        (lambda: LowRankRepresentation(lam=-1).fit(X), "lam"),
        (lambda: LowRankRepresentation(dictionary=0).fit(X), "dictionary"),
        (lambda: LowRankRepresentation(tol=2).fit(X), "tolerance"),
        (lambda: LowRankRepresentation().fit(X).transform(X[:, :2, :2]), "2 x 2"),
        (lambda: LowRankClassifier().fit(X, CLASSES[1:]), "89 labels"),
        (lambda: LowRankClustering(91).fit(X), "91 clusters"),
        (lambda: LatentLowRank().fit(X).transform(np.ones((2, 10))), "4 x 4 matrices"),
        (lambda: package.descriptors(np.zeros((8, 8), np.uint8), block=16), "smaller than a block"),
        (lambda: package.Model.from_bytes(b"damaged"), "damaged"),
    ],
)
def test_wrong_input_raises_with_the_cause(action, words):
    with pytest.raises(ValueError, match=words):
        action()


@pytest.mark.parametrize("estimator", [LowRankRepresentation, SimilarityProjection])
def test_an_unfitted_transformer_says_so(estimator):
    with pytest.raises(NotFittedError):
        estimator().transform(X)


def test_ctrl_c_interrupts_a_fit_while_other_threads_run():
    """Left alone, this fit takes minutes."""
    points, fitted = matrices(600, 64, samples=80), LowRankRepresentation()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        fitted.fit(points)
    used = time.process_time()
    time.sleep(0.2)
    assert time.process_time() - used < 0.1 and not hasattr(fitted, "model_")


def test_ctrl_c_is_noticed_whichever_thread_the_system_gives_it_to():
    client, start = Client("ipc://nobody-listens-here", wait=60), time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        client.status()
    assert time.monotonic() - start < 50


def test_latent_parts_add_up_and_extend_to_new_samples():
    random = np.random.default_rng(0)
    rows = random.normal(size=(40, 3)) @ random.normal(size=(3, 12))
    fitted = repickled(LatentLowRank("latlrr").fit(rows))
    np.testing.assert_allclose(
        fitted.principal_ + fitted.salient_ + fitted.errors_, rows, atol=1e-6
    )
    np.testing.assert_allclose(fitted.transform(rows), fitted.salient_, atol=1e-4)
    assert not LatentLowRank("lrr").fit(rows).salient_.any()


def test_a_projection_of_matrices_is_orthogonal_and_separates_classes():
    pipeline = make_pipeline(SimilarityProjection(2), KNeighborsClassifier(1))
    pipeline = repickled(pipeline.fit(X[:60], CLASSES[:60]))
    assert pipeline.score(X[60:], CLASSES[60:]) > 0.95
    axes = pipeline[0].components_
    np.testing.assert_allclose(axes @ axes.T, np.eye(2), atol=1e-9)


def test_images_give_descriptors_shots_and_regions():
    noise = np.random.default_rng(0).integers(0, 256, (40, 64, 64), np.uint8)
    blocks = package.descriptors(noise[0], "texture", 32)
    assert blocks.shape == (4, 5, 5)
    assert blocks[1, 0, 0] == pytest.approx(np.var(noise[0, :32, 32:] / 255), rel=2e-3)
    colour = noise[:3].transpose(1, 2, 0)
    reversed_ = package.descriptors(colour[:, :, ::-1], bgr=True)
    np.testing.assert_allclose(reversed_, package.descriptors([colour]), atol=1e-7)
    noise[25:] = np.sort(noise[25:], axis=2)
    assert package.shots(package.descriptors(noise)) == [(25, 25)]
    regions = package.segment(np.c_[noise[0], 120 + noise[1] // 16], 2)
    assert (regions == (np.arange(128) >= 64)).mean() > 0.95


def test_a_store_gives_what_the_program_exports(spdlrr):
    np.savez("a.npz", covs=X, labels=CLASSES)
    spdlrr("run", "a.npz", "--store", "a.db", "--dictionary", 40)
    spdlrr("export", "a.db", "w", "-o", "w.npy")
    with Store("a.db") as store:
        points = store.points(first=88)
        assert len(store) == 90 and list(points.ids) == [88, 89] == list(points.frames)
        assert list(points.labels) == ["1", "2"] and set(points.sources) == {"a.npz"}
        np.testing.assert_array_equal(points.matrices, X[88:])
        np.testing.assert_allclose(store.representation(), np.load("w.npy"), atol=1e-6)
        fitted = LowRankRepresentation(dictionary=40).fit(X)
        np.testing.assert_array_equal(store.model.atoms, fitted.atoms_)
    with pytest.raises(InputError, match="closed"):
        len(store)
    with pytest.raises(package.Error, match="missing.db"):
        Store("missing.db")


def test_a_client_feeds_asks_and_subscribes(spdlrr):
    spdlrr.start("serve", "--store", "a.db")
    with Client("a.db", source="lab", wait=30) as client:
        assert list(client.send(X[:30], label=CLASSES[:30], seq=0)) == list(range(30))
        assert list(client.send(X[:30], label=CLASSES[:30], seq=0)) == list(range(30))
        with pytest.raises(InputError, match="matrix 0 is indefinite"):
            client.send(-X[0])
        assert client.request("solve")["converged"] and client.status()["points"] == 30
        with client.subscribe() as news:
            snapshot = news.next(30)
            np.testing.assert_allclose((snapshot["a"] @ snapshot["b"].T).sum(axis=1), 1, atol=1e-4)
            assert client.send(X[30].astype(np.float32), time=12.5) == [30]
            coded = next(item for item in news if 30 in item.get("ids", []))
        assert coded["sources"][-1] == "lab" and coded["times"][-1] == 12.5
        assert len(coded["codes"]) == len(coded["ids"])
        assert client.request("get", id=np.int64(1))["label"] == "1"


def test_a_subscription_starts_with_a_model_and_misses_no_later_point(spdlrr):
    spdlrr.start("serve", "--store", "a.db", "--dictionary", 8)
    with Client("a.db", wait=30) as client:
        for _ in range(20):
            with client.subscribe() as news:
                (sent,) = client.send(X[0])
                assert "a" in news.next(30)
                while sent not in news.next(30).get("ids", []):
                    pass
            client.send(np.tile(X, (10, 1, 1)))  # still being coded as the next one joins


def test_a_client_sends_images_as_descriptors_sees_them(spdlrr):
    image = np.random.default_rng(0).integers(0, [256, 128, 32], (48, 64, 3), np.uint8)
    spdlrr.start("serve", "--store", "a.db")
    with Client("a.db", wait=30) as client:
        client.send_image(image)
        client.send_image(image[:, :, ::-1], bgr=True)
        client.send_image(cv2.imencode(".png", image[:, :, ::-1])[1].tobytes())
    with Store("a.db") as store:
        expected = package.descriptors([image] * 3)
        np.testing.assert_allclose(store.points().matrices, expected, atol=1e-7)


def test_a_client_without_a_server_gives_up():
    with pytest.raises(TimeoutError):
        Client("ipc://nobody-listens-here", wait=0.1).status()


def test_the_structs_are_laid_out_as_in_the_header(tmp_path):
    structs = {
        "spdlrr" + re.sub("([A-Z])", r"_\1", name).lower(): kind
        for name, kind in vars(_structs).items()
        if isinstance(kind, type) and kind.__module__ == _structs.__name__
    }
    lines = ["#include <spdlrr.h>"]
    for name, kind in structs.items():
        lines.append(f'_Static_assert(sizeof({name}) == {ctypes.sizeof(kind)}, "");')
        for field, _ in kind._fields_:
            offset, field = getattr(kind, field).offset, {"lam": "lambda"}.get(field, field)
            lines.append(f'_Static_assert(offsetof({name}, {field}) == {offset}, "");')
    (tmp_path / "layout.c").write_text("\n".join(lines))
    assert len(structs) > 10
    subprocess.run(
        ["cc", "-fsyntax-only", "-I", ROOT / "include", tmp_path / "layout.c"], check=True
    )
