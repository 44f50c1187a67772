"""classify, cluster, outliers and evaluate, on stores and on a running server."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from serving import Server, receive

CLASSES = 3
NAMES = ["=cmd()", "café, au lait", "plain"]


def covariances(count, seed=0, first=0):
    """Point k is of class (first + k) % CLASSES."""
    mixings = np.eye(4) + 0.6 * np.random.default_rng(1).normal(size=(CLASSES, 4, 4))
    noise = np.random.default_rng(seed).normal(size=(count, 4, 80))
    signals = mixings[(first + np.arange(count)) % CLASSES] @ noise
    return signals @ signals.transpose(0, 2, 1)


def add(spdlrr, name, points, *options):
    np.save(name, points)
    spdlrr("run", name, "--store", "s.db", *options)


def table(path):
    with open(path, encoding="utf-8-sig") as rows:
        return list(csv.DictReader(rows))


def labels_of(path):
    return [row["label"].lstrip("'") for row in table(path)]


def write_known(ids):
    with open("known.csv", "w", encoding="utf-8", newline="") as rows:
        csv.writer(rows).writerows([("id", "label"), *((k, NAMES[k % CLASSES]) for k in ids)])


@pytest.fixture
def stored(spdlrr):
    add(spdlrr, "first.npy", covariances(90), "--dictionary", 45, "--keep", "recent")
    write_known(range(30))
    return spdlrr


def test_classify_labels_every_point_and_reports_its_validation(stored):
    result = stored.json("classify", "s.db", "--labels", "known.csv", "-o", "out.csv")
    assert labels_of("out.csv") == NAMES * 30
    assert result["accuracy"] == 1 and result["confusion"] == (10 * np.eye(3)).tolist()
    rows = table("out.csv")
    assert list(rows[0]) == ["id", "source", "frame", "time", "label", "known"]
    assert rows[0]["label"] == "'=cmd()" and rows[29]["known"] and not rows[30]["known"]
    assert "café, au lait" in stored("classify", "s.db", "--labels", "out.csv").stdout


def test_a_table_on_stdout_comes_without_the_summary(stored):
    lines = stored("cluster", "s.db", "-o", "/dev/stdout").stdout.splitlines()
    assert len(lines) == 91 and lines[-1].startswith("89,")
    assert "/dev/stdout" in stored.error("cluster", "s.db", "-o", "-")


def test_classify_names_what_is_wrong_with_the_labels(stored):
    assert "--labels" in stored.error("classify", "s.db")
    write_known([0, 3, 6])
    assert "only one class" in stored.error("classify", "s.db", "--labels", "known.csv")
    write_known([1, 2, 90])
    assert "from 0 to 89" in stored.error(
        "classify", "s.db", "--labels", "known.csv", "-o", "o.csv"
    )
    assert not Path("o.csv").exists()


@pytest.mark.parametrize("method", ["mixture", "ncut"])
def test_cluster_finds_the_classes_and_their_number(stored, method):
    assert stored.json("cluster", "s.db", "--method", method, "-o", "out.csv")["k"] == CLASSES
    labels = labels_of("out.csv")
    assert sorted(labels[:3]) == ["0", "1", "2"] and labels == labels[:3] * 30
    assert "91 clusters of 90" in stored.error("cluster", "s.db", "-k", 91, "--method", method)


def test_files_give_the_table_that_their_store_gives(spdlrr):
    scales = np.repeat([[1, 1, 9], [9, 1, 1]], 2000, axis=0)
    np.save("signal.npy", scales * np.random.default_rng(0).normal(size=scales.shape))
    words = "signal.npy", "--window", 100, "--sample-rate", 50
    spdlrr("run", *words, "--store", "s.db")
    spdlrr("cluster", "s.db", "-o", "stored.csv")
    assert not spdlrr.json("cluster", *words, "-o", "direct.csv")["saved"]
    assert table("direct.csv") == table("stored.csv")
    assert labels_of("direct.csv") == 20 * ["0"] + 20 * ["1"]
    assert spdlrr.json("outliers", *words)["median"] == pytest.approx(
        spdlrr.json("outliers", "s.db")["median"], rel=0.01
    )
    assert "--window" in spdlrr.error("cluster", "s.db", "--window", 9, status=2)
    assert "--since" in spdlrr.error("cluster", *words, "--since", 9, status=2)


def test_cluster_numbers_outlive_the_dictionary(stored):
    stored("cluster", "s.db")
    add(stored, "later.npy", covariances(90, seed=5, first=1))
    stored("cluster", "s.db", "--source", "later.npy", "--renumber", "--no-save", "-o", "new.csv")
    stored("cluster", "s.db", "--source", "later.npy", "-o", "kept.csv")
    assert labels_of("new.csv") == ["0", "1", "2"] * 30
    assert labels_of("kept.csv") == ["1", "2", "0"] * 30


def test_outliers_puts_a_strange_point_first_whether_or_not_it_is_an_atom(stored):
    add(stored, "odd.npy", np.diag([1e4, 1, 1e-2, 50])[None])
    for atom in "1", "0":
        worst = stored.json("outliers", "s.db", "-k", 2, "-o", "all.csv")["outliers"]
        assert [worst[0]["id"], worst[0]["source"], len(worst)] == [90, "odd.npy", 2]
        assert table("all.csv")[90]["atom"] == atom
        add(stored, f"more{atom}.npy", covariances(60, seed=int(atom) + 7))


def test_a_server_labels_new_points_after_the_dictionary_has_turned_over(stored):
    with Server("s.db", "--keep", "recent") as server:
        assert stored.json("classify", "s.db", "--labels", "known.csv")["saved"]
        assert stored.json("cluster", "s.db")["saved"]
        server.ask(covariances(60, seed=11))
        server.settled()
        stored("export", "s.db", "atoms", "-o", "atoms.npy")
        assert np.load("atoms.npy").min() >= 90

        subscription, labels, clusters = server.subscribe(), [], []
        server.ask(covariances(60, seed=12))
        while len(labels) < 60:
            header, _ = receive(subscription)
            labels += header.get("labels", [])
            clusters += header.get("clusters", [])
    assert labels == NAMES * 20
    assert clusters == ["0", "1", "2"] * 20


def test_evaluate_scores_the_same_on_a_store_and_on_its_file(stored):
    words = "--labels", "known.csv", "--splits", 2, "--methods", "lrr-svm, cluster"
    result = stored.json("evaluate", "s.db", *words)
    assert result == stored.json("evaluate", "first.npy", *words)
    assert [result["points"], result["classes"]] == [30, 3]
    assert [row["task"] for row in result["results"]] == ["classify"] + 8 * ["cluster"]
    assert "geodesic-knn" in stored.error("evaluate", "s.db", "--methods", "knn", status=2)
    assert "--noise" in stored.error("evaluate", "first.npy", "--noise", 10, status=2)


def test_noise_hides_a_faint_texture_and_zero_noise_changes_nothing(spdlrr):
    stripes = (128 + 3 * np.sin(np.arange(96)) + np.zeros((96, 1))).astype(np.uint8)
    Image.fromarray(stripes).save("down.png")
    Image.fromarray(stripes.T).save("across.png")
    words = "--block", 16, "--noise", "0,80,0", "--methods", "tangent-svm"
    results = spdlrr.json("evaluate", "down.png", "across.png", *words)["results"]
    clean, noisy, again = (row["accuracy"] for row in results)
    assert clean == again == 1 and noisy < 0.7
