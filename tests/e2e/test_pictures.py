"""Images and video as users bring them, through `run`, `segment` and `shots`."""

import csv
import functools
import http.server
import socketserver
import struct
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

ORIENTATION = 0x0112


def ffmpeg(line):
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *line.split()], check=True)


def descriptors(spdlrr, *inputs, **options):
    spdlrr("run", *inputs, "--store", "all.db", **options)
    spdlrr("export", "all.db", "descriptors", "-o", "all.npy")
    return np.load("all.npy")


def assert_same(matrices, expected):
    scale = np.sqrt(np.diagonal(expected, axis1=-2, axis2=-1))
    assert np.abs((matrices - expected) / scale[..., None] / scale[..., None, :]).max() < 0.02


def ramps():
    y, x = np.mgrid[:48, :64]
    noise = np.random.default_rng(0).integers(60, size=(48, 64, 3))
    return Image.fromarray((np.dstack([3 * x, 4 * y, x * y // 16]) + noise).astype(np.uint8))


@contextmanager
def serving(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def test_every_exif_orientation_is_applied(spdlrr):
    names = []
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ORIENTATION] = orientation
        for kind in "jpg", "png", "webp":
            names += [f"{orientation}.{kind}", f"{orientation}-{kind}-upright.png"]
            ramps().save(names[-2], exif=exif, lossless=True)
            upright = ImageOps.exif_transpose(Image.open(names[-2]))
            # The resolution keeps equal pictures from counting as one input.
            Image.fromarray(np.asarray(upright)).save(names[-1], dpi=(len(names), 1))
    matrices = descriptors(spdlrr, *names)
    assert len(matrices) == 48
    assert_same(matrices[::2], matrices[1::2])


def test_other_ways_to_save_an_image_give_the_same_point(spdlrr):
    image = ramps().quantize(200)
    rgb = image.convert("RGB")
    saved = {"rgb.png": rgb, "palette.png": image, "alpha.png": rgb.convert("RGBA")}
    for name, picture in {**saved, "a.gif": image, "a.tif": rgb, "a.ppm": rgb}.items():
        picture.save(name)
    rgb.convert("CMYK").save("inks.jpg", quality=100)
    rgb.save("steps.jpg", quality=100, subsampling=0, progressive=True)
    matrices = descriptors(spdlrr, *saved, "a.gif", "a.tif", "a.ppm", "inks.jpg", "steps.jpg")
    assert len(matrices) == 8
    assert_same(matrices, matrices[0])


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_rotated_video_is_read_as_ffmpeg_shows_it(spdlrr, turns):
    ramps().save("still.png")
    ffmpeg("-i still.png -c:v png turned.mov")
    movie = bytearray(Path("turned.mov").read_bytes())
    cosine, sine = [(1, 0), (0, 1), (-1, 0), (0, -1)][turns]
    matrix = [value << 16 for value in (cosine, sine, 0, -sine, cosine)]
    struct.pack_into(">5i", movie, movie.rindex(b"tkhd") + 44, *matrix)
    Path("turned.mov").write_bytes(movie)
    ffmpeg("-i turned.mov shown.png")
    assert np.array_equal(Image.open("shown.png"), np.rot90(ramps(), -turns))
    assert_same(*descriptors(spdlrr, "turned.mov", "shown.png"))


def test_a_video_reads_alike_from_a_file_a_pipe_and_http(spdlrr, tmp_path):
    ffmpeg("-f lavfi -i testsrc2=s=96x64:d=1 -c:v mpeg4 clip.mkv")
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with serving(files) as host, open("clip.mkv") as pipe:
        address = f"http://me:secret@{host}/clip.mkv"
        matrices = descriptors(spdlrr, "clip.mkv", "-", address, stdin=pipe)
        message = spdlrr.error("run", address + ".gone", "--store", "all.db")
    assert matrices.shape == (75, 9, 9)
    assert_same(matrices.reshape(3, 25, 9, 9), matrices[:25])
    assert "404" in message and "secret" not in message
    assert b"secret" not in Path("all.db").read_bytes()


class Camera(socketserver.StreamRequestHandler):
    """Plays clip.m1v over RTSP, with the packets on the same connection."""

    def handle(self):
        for request in self.rfile:
            headers = dict(
                line.decode().split(": ", 1) for line in iter(self.rfile.readline, b"\r\n")
            )
            body = "v=0\r\nm=video 0 RTP/AVP 32\r\n" if request.startswith(b"DESCRIBE") else ""
            self.wfile.write(
                f"RTSP/1.0 200 OK\r\nCSeq: {headers['CSeq']}Session: 1\r\n"
                "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            if request.startswith(b"PLAY"):
                return self.play(Path("clip.m1v").read_bytes())

    def play(self, clip):
        for number, start in enumerate(range(0, len(clip), 500)):
            packet = struct.pack(">BBHIII", 128, 32, number, 1800 * number, 1, 0)
            packet += clip[start : start + 500]
            self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)


def test_an_rtsp_camera_gives_the_points_of_its_clip(spdlrr):
    ffmpeg("-f lavfi -i testsrc2=s=96x64:d=1 clip.m1v")
    with serving(Camera) as host:
        matrices = descriptors(spdlrr, "clip.m1v", f"rtsp://{host}/live")
    assert len(matrices) == 50
    assert_same(matrices[25:], matrices[:25])


def test_shots_of_the_demo_clip(spdlrr):
    spdlrr("demo", "-o", "demo.mp4")
    ffmpeg(
        "-i demo.mp4 -ss 1 -t 2 part.avi -vf select=eq(n\\,220),scale=192:108 -frames 1 small.png"
    )
    spdlrr("run", "demo.mp4", "part.avi", "--store", "demo.db", "--dictionary", 100)
    found = spdlrr.json("shots", "demo.db", "-o", "shots.csv")
    spans = [(b["first"], b["last"]) for b in found["boundaries"]]
    assert spans == [
        (50, 50),
        (100, 100),
        pytest.approx((150, 163), abs=2),
        (200, 200),
        (250, 250),
        (25, 25),
    ]
    assert found["boundaries"][0]["start"] == "00:00:02.000"
    with open("shots.csv", newline="") as table:
        rows = list(csv.DictReader(table))
    assert [int(row["key_id"]) // 50 for row in rows] == [0, 1, 2, 3, 4, 5, 6, 6]
    assert rows[3]["begins_with"] == "gradual"
    part = spdlrr.json("shots", "demo.db", "--source", rows[-1]["source"])
    assert len(part["boundaries"]) == 1
    assert spdlrr.json("shots", "demo.mp4", "part.avi") == found
    assert ".mp4, .mov or .mkv" in spdlrr.error("demo", "-o", "demo.avi")


def test_a_truncated_gif_says_so(spdlrr):
    ffmpeg("-f lavfi -i testsrc2=s=96x64:d=0.4 whole.gif")
    Path("cut.gif").write_bytes(Path("whole.gif").read_bytes()[:-200])
    notices = spdlrr("run", "whole.gif", "cut.gif", "--store", "a.db").stderr
    assert "cut.gif is" in notices and "whole.gif is" not in notices


def test_a_small_grey_video_is_a_scene_and_its_still_a_texture(spdlrr):
    ffmpeg(
        "-f lavfi -i testsrc2=s=96x64:d=0.2 -pix_fmt gray clip.y4m -pix_fmt gray -frames 1 a.pgm"
    )
    for name, kind in ("clip.y4m", "scene"), ("a.pgm", "rich"):
        spdlrr("run", name, "--store", f"{kind}.db")
        assert spdlrr.json("status", f"{kind}.db")["descriptor"] == kind


def test_shots_of_a_store_of_blocks_count_frames(spdlrr):
    spdlrr("demo", "-o", "demo.mkv")
    spdlrr("run", "demo.mkv", "--store", "demo.db", "--block", 100, "--dictionary", 50)
    assert spdlrr.json("shots", "demo.db")["boundaries"][1]["first"] == 100


def test_the_images_of_a_folder_are_the_frames_of_one_film(spdlrr):
    spdlrr("demo", "-o", "demo.mkv")
    Path("frames").mkdir()
    ffmpeg("-i demo.mkv -frames 120 -s 160x90 frames/%d.jpg")
    spdlrr("run", "frames", "--store", "frames.db", "--dictionary", 50)
    for name in ("frames", "frames.db"):
        shots = spdlrr.json("shots", name)["shots"]
        spans = [(shot["source"], shot["first"], shot["last"]) for shot in shots]
        assert spans == [("frames", 0, 49), ("frames", 50, 99), ("frames", 100, 119)]


def two_colours(width, height):
    y, x = np.mgrid[:height, :width]
    disc = np.hypot(x - width / 2, y - height / 2) < height / 3
    noise = np.random.default_rng(0).integers(40, size=(height, width, 3))
    picture = np.where(disc[..., None], [180, 80, 40], [40, 120, 160]) + noise
    Image.fromarray(picture.astype(np.uint8)).save("disc.jpg", quality=95)
    return disc


def test_segment_labels_a_large_image_at_its_own_size(spdlrr):
    disc = two_colours(1500, 1000)
    found = spdlrr.json("segment", "disc.jpg", "-k", 2, "-o", "l.png", "--overlay", "o.png")
    labels = Image.open("l.png")
    assert labels.mode == "P" and (np.asarray(labels) == disc).mean() > 0.99
    assert found["pixels"] == np.bincount(np.ravel(labels)).tolist() and found["converged"]
    assert Image.open("o.png").size == (1500, 1000)


@pytest.mark.parametrize("method", ["lrr-ncut", "ncut", "euclidean-lrr-ncut", "riemannian-ncut"])
def test_segment_runs_the_papers_methods_on_every_pixel(spdlrr, method):
    two_colours(20, 15)
    paper = ["--method", method, "--descriptor", "color", "--window", 3, "--dictionary", "all"]
    found = spdlrr.json(
        "segment", "disc.jpg", "-k", 2, "-o", "l.png", *paper, "--save-descriptors", "d.npy"
    )
    assert found["regions"] == 2 and found.get("atoms", 300) == 300
    red = np.asarray(Image.open("disc.jpg"))[6:9, 9:12, 0] / 255
    assert np.load("d.npy")[7 * 20 + 10, 2, 2] == pytest.approx((red**2).mean(), abs=1e-4)


def test_segment_refuses_wrong_use_before_it_writes(spdlrr):
    two_colours(20, 15)
    assert "needs -k" in spdlrr.error(
        "segment", "disc.jpg", "-o", "l.png", "--method", "ncut", status=2
    )
    assert ".png" in spdlrr.error("segment", "disc.jpg", "-o", "l.jpg", status=2)
    twice = ["-o", "l.png", "--overlay", "./l.png"]
    assert "same file" in spdlrr.error("segment", "disc.jpg", *twice, status=2)
    Path("cut.jpg").write_bytes(Path("disc.jpg").read_bytes()[:-100])
    assert "cut.jpg: the JPEG is damaged" in spdlrr.error("segment", "cut.jpg", "-o", "l.png")
    assert not Path("l.png").exists()
