"""Files as NumPy, SciPy and people save them. tests/files has the spellings of tables."""

import bz2
import gzip
import io
import lzma
import os
import pickle
import struct
import tarfile
import zlib
from pathlib import Path

import cv2
import hdf5storage
import numpy as np
import pytest
import scipy.io
from PIL import Image
from sklearn.covariance import ledoit_wolf
from spd_sets import matrices, signals
from spdlrr import InputError, read

X = matrices(6, 3)
WORDS = ["left", "right", "pied é", "left", "right", "=1+1"]

pytestmark = pytest.mark.usefixtures("spdlrr")


def cells(items):
    array = np.empty(len(items), object)
    array[:] = list(items)
    return array


@pytest.mark.parametrize("dtype", ["<f8", ">f8", "<f4", ">f4"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", ["ndd", "ddn", "dd", "rows"])
def test_numpy_arrays_in_every_layout(dtype, order, shape):
    forms = {"ndd": X, "ddn": X.transpose(1, 2, 0), "dd": X[0], "rows": X.reshape(6, 9)}
    array = np.array(forms[shape], dtype, order=order)
    np.save("a.npy", array)
    np.savez_compressed("a.npz", array)
    expected = (X[:1] if shape == "dd" else X).astype(dtype)
    np.testing.assert_array_equal(read("a.npy").matrices, expected)
    np.testing.assert_array_equal(read("a.npz").matrices, expected)


@pytest.mark.parametrize("labels", [np.array(WORDS), np.arange(6) - 2, np.arange(6.0)[:, None]])
def test_an_archive_gives_its_one_set_of_matrices_with_its_labels(labels):
    np.savez("a.npz", rate=250.0, notes=np.array([{}]), channels=np.arange(3), covs=X, y=labels)
    found = read("a.npz")
    np.testing.assert_array_equal(found.matrices, X)
    assert list(found.labels) == [str(label).removesuffix(".0") for label in labels.ravel()]


def test_several_sets_are_listed_and_chosen_by_name():
    np.savez("a.npz", X_train=X, X_test=2 * X, y_train=np.zeros(6), y_test=np.ones(6))
    with pytest.raises(InputError, match=r"--variable: X_train \(6 x 3 x 3\), X_test"):
        read("a.npz")
    found = read("a.npz", variable="X_test")
    np.testing.assert_array_equal(found.matrices, 2 * X)
    assert set(found.labels) == {"1"}
    with pytest.raises(InputError, match="no array named 'X'"):
        read("a.npz", variable="X")


class Trap:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.array([Trap()]), "pickled"),
        (X.astype(complex), "complex"),
        (X.astype(np.float16), "float32 or float64"),
        (X[:0], "empty"),
        (np.stack([X, X]), "more than 3 axes"),
        (np.ones((6, 3, 4)), "6 x 3 x 4.*--window"),
        (np.eye(513), "limit is 512"),
    ],
)
def test_other_arrays_are_refused_with_the_cause(array, words):
    np.save("a.npy", array)
    with pytest.raises(InputError, match=f"a.npy: .*{words}"):
        read("a.npy")
    assert not os.path.exists("unpickled")


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mat"])
def test_a_file_that_was_cut_short_is_refused(name):
    np.save("a.npy", X)
    np.savez("a.npz", X)
    scipy.io.savemat("a.mat", {"X": X})
    os.truncate(name, os.path.getsize(name) - 30)
    with pytest.raises(InputError, match="cut short"):
        read(name)


@pytest.mark.parametrize("name", ["a.npz", "a.mat", "a.csv.gz"])
def test_a_damaged_byte_among_compressed_numbers_is_noticed(name):
    points = matrices(40, 3)
    np.savez_compressed("a.npz", points)
    scipy.io.savemat("a.mat", {"X": points.T}, do_compression=True)
    np.savetxt("a.csv.gz", points.reshape(40, 9), delimiter=",")
    data = bytearray(Path(name).read_bytes())
    data[len(data) // 2] ^= 1
    Path(name).write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        read(name)


def test_tables_and_arrays_may_be_compressed_with_gzip():
    os.mkdir("set")
    np.savetxt("set/1.csv.gz", X[:2].reshape(2, 9), delimiter=",")
    with gzip.open("set/1.csv.gz", "ab") as appended:
        np.savetxt(appended, X[2:4].reshape(2, 9), delimiter=",")
    np.savetxt("set/2.csv", X[4:].reshape(2, 9), delimiter=",")
    with gzip.open("a.npy.gz", "wb") as array:
        np.save(array, X)
    for name in ("set", "a.npy.gz"):
        np.testing.assert_array_equal(read(name).matrices, X)
    os.truncate("a.npy.gz", 200)
    with pytest.raises(InputError, match="cut short"):
        read("a.npy.gz")


EDF = b"0".ljust(8) + b"X M 02-MAY-1951 X".ljust(160) + b"12.08.0916.15.00768".ljust(600)


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.csv.bz2", bz2.compress(b"2,1,2"), "bzip2: unpack"),
        ("a.csv.xz", lzma.compress(b"2,1,2"), "xz: unpack"),
        ("a.mat.gz", gzip.compress(b"MATLAB 5.0 MAT"), "gzip: unpack"),
        ("a.tar", tarfile.TarInfo("a.csv").tobuf(), "tar archive: unpack"),
        ("a.pkl", pickle.dumps(X), "pickle: save"),
        ("a.h5", b"\x89HDF\r\n\x1a\n", "HDF5 file: save"),
        ("a.edf", EDF, "EDF recording: save its samples"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_named(name, data, words):
    Path(name).write_bytes(data)
    with pytest.raises(InputError, match=words):
        read(name)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\n\n"])
def test_a_long_table_and_its_first_fault_are_the_same_on_any_threads(ending):
    points = matrices(5000, 3)
    lines = [",".join(map(repr, row)) for row in points.reshape(-1, 9).tolist()]
    faults = {
        "x,0,0,0,1,0,0,0,1": f"line {1 + 3000 * ending.count(chr(10))}, column 1",
        "1,2,0,2,1,0,0,0,1": "matrix 3000 is indefinite",
    }
    for n_jobs in (1, 3):
        Path("a.csv").write_bytes(ending.join(lines).encode())
        np.testing.assert_array_equal(read("a.csv", n_jobs=n_jobs).matrices, points)
        for fault, words in faults.items():
            spoilt = [fault if k in (3000, 3999) else line for k, line in enumerate(lines)]
            Path("a.csv").write_bytes(ending.join(spoilt).encode())
            with pytest.raises(InputError, match=words):
                read("a.csv", n_jobs=n_jobs)
        with pytest.warns(UserWarning, match="skipped 2"):
            kept = read("a.csv", skip_invalid=True, n_jobs=n_jobs).matrices
        np.testing.assert_array_equal(kept, np.delete(points, [3000, 3999], 0))


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("form", ["array", "cells", "struct", "cells in a struct", "structs"])
def test_matlab_files_with_their_labels(form, compress):
    stacked = X.transpose(1, 2, 0)
    trials = np.array(list(zip(X, WORDS, strict=True)), [("cov", object), ("label", object)])
    content = {
        "array": {"COV": stacked, "labels": np.array(WORDS), "fs": 250},
        "cells": {"COV": cells(X), "Y": cells(WORDS)},
        "struct": {"data": {"user": "s01", "data": stacked, "labels": cells(WORDS)}},
        "cells in a struct": {"a": {"b": {"covs": cells(X), "labels": cells(WORDS)}}},
        "structs": {"trials": trials},
    }
    scipy.io.savemat("a.mat", content[form], do_compression=compress)
    found = read("a.mat")
    np.testing.assert_array_equal(found.matrices, X)
    assert list(found.labels) == WORDS


@pytest.mark.parametrize("covs", [X.transpose(1, 2, 0), cells(X)])
def test_matlab_7_3_files_that_python_wrote(covs):
    hdf5storage.savemat("a.mat", {"data": {"covs": covs, "labels": cells(WORDS)}})
    found = read("a.mat")
    np.testing.assert_array_equal(found.matrices, X)
    assert list(found.labels) == WORDS


def test_labels_that_cannot_be_read_are_not_lost_in_silence():
    np.savez("a.npz", covs=X, labels=cells(WORDS))
    with pytest.warns(UserWarning, match="no labels, since labels holds pickled"):
        assert read("a.npz").labels is None


def element(kind, data):
    return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)


@pytest.mark.parametrize("compress", [False, True])
def test_nor_are_labels_that_matlab_saved_as_strings(compress):
    scipy.io.savemat("a.mat", {"covs": X.T}, do_compression=compress)
    names = b"".join(element(1, name) for name in (b"labels", b"MCOS", b"string"))
    strings = element(14, element(6, struct.pack("<II", 17, 0)) + names + element(14, b""))
    packed = zlib.compress(strings)
    with open("a.mat", "ab") as file:
        file.write(struct.pack("<II", 15, len(packed)) + packed if compress else strings)
    with pytest.warns(UserWarning, match="no labels.*cellstr"):
        np.testing.assert_array_equal(read("a.mat").matrices, X)


@pytest.mark.parametrize("delimiter", [",", "\t", " "])
@pytest.mark.parametrize("triangle", ["full", "upper", "lower", "correlation"])
def test_a_matrix_per_row_with_an_id(triangle, delimiter):
    points = 10 * matrices(30, 5)
    if triangle == "correlation":
        scales = np.sqrt(np.einsum("nii->ni", points))
        points = points / scales[:, :, None] / scales[:, None, :]
    rows, columns = {
        "full": np.indices((5, 5)).reshape(2, -1),
        "upper": np.triu_indices(5),
        "lower": np.tril_indices(5),
        "correlation": np.triu_indices(5, 1),
    }[triangle]
    np.savetxt("a.txt", np.c_[np.arange(30), points[:, rows, columns]], delimiter=delimiter)
    np.testing.assert_allclose(read("a.txt").matrices, points, rtol=1e-15)


def shrunk(epoch):
    scales = epoch.std(axis=1)
    return ledoit_wolf(epoch.T / scales)[0] * np.outer(scales, scales)


def test_a_continuous_signal_gives_a_shrunk_covariance_per_window():
    signal = signals(1, 4, 200)[0][0] * np.array([[1e-13], [1e-5], [1], [1]]) + 3e-13
    expected = [shrunk(signal[:, start : start + 50]) for start in range(0, 151, 30)]
    np.save("tall.npy", signal.T)
    np.save("wide.npy", signal)
    np.savetxt("timed.csv", np.c_[np.arange(200) / 250, signal.T], delimiter=",")
    for name in ("tall.npy", "wide.npy", "timed.csv"):
        np.testing.assert_allclose(read(name, window=50, hop=30).matrices, expected, rtol=1e-9)
    with pytest.raises(InputError, match="--window"):
        read("tall.npy")
    with pytest.raises(InputError, match="200 samples of 4 channels are too few"):
        read("tall.npy", window=201)
    signal[2, 120] = np.nan
    np.save("gap.npy", signal)
    with pytest.raises(InputError, match="matrix 2 is not finite: sample 20 .* NaN in channel 2"):
        read("gap.npy", window=50)


def test_epochs_keep_their_labels_whole_or_in_windows():
    epochs, labels = signals(4, 6, 10)
    np.savez("a.npz", epochs=epochs.astype(np.float32), labels=labels)
    whole = read("a.npz", window="all")
    np.testing.assert_allclose(whole.matrices, [shrunk(e) for e in epochs], rtol=1e-4, atol=1e-6)
    assert list(read("a.npz", window=5).labels) == list("00110011")


CHANNELS = ["C3", "Cz", "C4", "Pz"]


def test_epochs_as_eeglab_fieldtrip_and_networks_keep_them():
    epochs, _ = signals(4, 4, 30)
    names = np.array([(name,) for name in CHANNELS], [("labels", object)])
    eeglab = {"nbchan": 4.0, "data": epochs.transpose(1, 2, 0), "chanlocs": names}
    times = cells([np.arange(30.0)[None]] * 4)
    fieldtrip = {"label": cells(CHANNELS), "trial": cells(epochs), "time": times}
    scipy.io.savemat("a.set", {"EEG": eeglab}, appendmat=False)
    scipy.io.savemat("a.mat", {"data": fieldtrip})
    np.save("a.npy", epochs[:, None])
    for name in ("a.set", "a.mat", "a.npy"):
        found = read(name, window="all")
        np.testing.assert_allclose(found.matrices, [shrunk(e) for e in epochs], rtol=1e-9)
        assert found.labels is None
    np.save("a.npy", epochs.transpose(0, 2, 1))
    with pytest.raises(InputError, match="4 x 30 x 4.*--channels"):
        read("a.npy", window="all")


def test_a_long_table_of_epochs_as_mne_saves_it():
    epochs, _ = signals(3, 4, 20)
    lines = [",time,condition,epoch," + ",".join(CHANNELS)]
    for k, epoch in enumerate(epochs):
        for t, sample in enumerate(epoch.T.tolist()):
            lines.append(",".join(map(str, [20 * k + t, t / 250, WORDS[k % 2], k, *sample])))
    Path("a.csv").write_text("\n".join(lines))
    found = read("a.csv", window="all")
    np.testing.assert_allclose(found.matrices, [shrunk(e) for e in epochs], rtol=1e-9)
    assert list(found.labels) == ["left", "right", "left"]
    found = read("a.csv", window=15, variable="Pz, C*")
    expected = [shrunk(epoch[[3, 0, 1, 2], :15]) for epoch in epochs]
    np.testing.assert_allclose(found.matrices, expected, rtol=1e-9)
    with pytest.raises(InputError, match="no column named 'Oz'"):
        read("a.csv", window=15, variable="Pz,Oz")
    Path("a.csv").write_text("\n".join(lines[:-1]))
    with pytest.raises(InputError, match="epochs differ in length"):
        read("a.csv", window="all")


def test_recordings_whose_channels_are_in_another_order_are_not_mixed():
    signal = signals(1, 4, 40)[0][0]
    np.savetxt("b.csv", signal[::-1].T, delimiter=",", header=",".join(CHANNELS[::-1]), comments="")
    np.savetxt("a.csv", signal.T, delimiter=",", header=",".join(CHANNELS))
    with pytest.raises(InputError, match="b.csv: .*another order.*--variable"):
        read("a.csv", "b.csv", window="all")
    found = read("a.csv", "b.csv", window="all", variable=",".join(CHANNELS))
    np.testing.assert_allclose(found.matrices, [shrunk(signal)] * 2, rtol=1e-9)


def test_the_counters_and_markers_of_a_headset_are_no_channels():
    signal, steps = signals(1, 4, 40)[0][0], np.arange(40)
    header = ", ".join(["Sample Index", *CHANNELS, "timestamps", "Marker Channel"])
    table = np.c_[steps % 16, signal.T, 1.7e9 + steps // 12, steps == 7]
    np.savetxt("a.txt", table, delimiter=", ", header=f"%Raw EXG Data\n{header}", comments="")
    np.testing.assert_allclose(read("a.txt", window="all").matrices, [shrunk(signal)], rtol=1e-9)


def test_the_other_pages_of_a_tiff_are_not_lost_in_silence(recwarn):
    page = Image.new("L", (16, 16))
    page.save("one.tif")
    page.save("two.tif", save_all=True, append_images=[page])
    read("one.tif", "two.tif")
    assert [str(warning.message)[:25] for warning in recwarn] == ["two.tif has several pages"]


def test_read_takes_the_options_for_signals_and_bad_matrices():
    epochs, labels = signals(4, 3, 20)
    epochs[2, 0, 0] = np.nan
    np.savez("a.npz", epochs=epochs.transpose(0, 2, 1), labels=labels)
    options = {"channels": "last", "shrinkage": 0, "labels_from": "file", "skip_invalid": True}
    with pytest.warns(UserWarning, match="skipped 1"):
        found = read("a.npz", window="all", **options)
    np.testing.assert_allclose(found.matrices, [np.cov(epochs[k], bias=True) for k in (0, 1, 3)])
    assert list(found.labels) == ["a"] * 3
    with pytest.raises(InputError, match="need a window"):
        read("a.npz", hop=5)


def test_a_folder_of_unlike_images_is_read_in_natural_order():
    grey = np.random.default_rng(0).integers(0, 256, (32, 48), np.uint8)
    os.makedirs("set/a")
    os.makedirs("set/b")
    Image.fromarray(grey).save("set/a/2.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save("set/a/10.png")
    Image.fromarray(np.dstack([grey, grey, grey, 255 - grey])).save("set/a/11.png")
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.fromarray(np.rot90(grey)).save("set/b/1.jpg", exif=turned, quality=100)
    Image.fromarray(grey[:16, :16]).save("set/b/3.PNG")
    with open("set/labels.csv", "w") as notes:
        notes.write("id,label\n")
    found = read("set", descriptor="texture", block=16)
    assert "".join(found.labels) == "a" * 18 + "b" * 7
    for start in (6, 12, 18):
        np.testing.assert_allclose(found.matrices[start : start + 6], found.matrices[:6], atol=2e-3)
    np.testing.assert_allclose(found.matrices[24, 0, 0], found.matrices[0, 0, 0], rtol=1e-5)


def test_a_truncated_video_keeps_its_good_frames_and_says_so(spdlrr):
    video = cv2.VideoWriter("cut.avi", cv2.VideoWriter_fourcc(*"MJPG"), 25, (64, 64))
    for frame in np.random.default_rng(0).integers(0, 256, (20, 64, 64, 3), np.uint8):
        video.write(frame)
    video.release()
    os.truncate("cut.avi", os.path.getsize("cut.avi") * 2 // 3)
    assert "frames that could be read" in spdlrr("run", "cut.avi", "--store", "a.db").stderr
    assert 10 <= spdlrr.json("status", "a.db")["points"] < 20
    with pytest.warns(UserWarning, match="cut.avi"):
        read("cut.avi")


@pytest.mark.parametrize("form", ["npy", "csv"])
def test_standard_input_may_carry_arrays(spdlrr, form):
    data = io.BytesIO()
    np.save(data, X) if form == "npy" else np.savetxt(data, X.reshape(6, 9), delimiter=",")
    result = spdlrr.json("run", "-", "--store", "a.db", input=data.getvalue(), text=False)
    assert (result["points"], result["dimension"]) == (6, 3)


def test_exports_open_in_numpy_and_scipy_and_read_back_unchanged(spdlrr):
    np.save("a.npy", np.r_[X, [np.eye(3) - 1 / 3]])
    assert spdlrr.json("run", "a.npy", "--store", "a.db")["repaired"] == 1
    for name in ("d.npy", "d.npz", "d.mat", "d.csv", "w.npy", "w.mat", "w.csv"):
        spdlrr("export", "a.db", "w" if name[0] == "w" else "descriptors", "-o", name)
    exported, w = np.load("d.npy"), np.load("w.npy")
    np.testing.assert_array_equal(exported[:6], X)
    np.testing.assert_array_equal(np.load("d.npz")["descriptors"], exported)
    np.testing.assert_array_equal(scipy.io.loadmat("d.mat")["descriptors"].T, exported)
    np.testing.assert_array_equal(scipy.io.loadmat("w.mat")["w"], w)
    np.testing.assert_array_equal(np.loadtxt("w.csv", delimiter=","), w)
    for name in ("d.npy", "d.npz", "d.mat", "d.csv"):
        np.testing.assert_array_equal(read(name).matrices, exported)


def test_an_output_never_overwrites_an_input(spdlrr):
    np.save("a.npy", X)
    os.symlink("a.npy", "link.npy")
    assert "overwrite" in spdlrr.error("project", "a.npy", "--dims", 2, "-o", "link.npy")
    np.testing.assert_array_equal(np.load("a.npy"), X)
