"""feed on an HTTP stream that drops out, or only looks like a camera."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import numpy as np
import pytest
from serving import Server

FRAMES = 6


def clip(seed):
    """Motion JPEG, as a network camera sends it."""
    images = np.random.default_rng(seed).integers(256, size=(FRAMES, 32, 48, 3), dtype=np.uint8)
    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
    jpegs = [cv2.imencode(".jpg", image)[1].tobytes() for image in images]
    return b"".join(head % len(jpeg) + jpeg + b"\r\n" for jpeg in jpegs)


@contextmanager
def camera(bodies, with_length=False):
    """Gives each connection the next body, and an error for None and after the last."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = bodies.pop(0) if bodies else None
            self.send_response(200 if body else 503)
            if with_length:
                self.send_header("Content-Length", len(body or b""))
            self.end_headers()
            self.wfile.write(body or b"")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://me:secret@127.0.0.1:{server.server_port}/door"
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_a_stream_that_drops_out_goes_on_and_a_replay_adds_nothing(spdlrr):
    with Server("s.db") as server, camera([clip(0), None, *[clip(1)] * 4]) as address:
        done = spdlrr("feed", address, "--to", "s.db", "--wait", "1min")
        assert "is back" in done.stderr and "a recording" in done.stderr
        assert "secret" not in done.stderr
        stored = [server.ask(op="get", id=id) for id in range(server.ask(op="status")["points"])]
    assert [point["frame"] for point in stored] == list(range(2 * FRAMES))


def test_feed_ends_with_a_download_and_with_a_stream_that_stays_away(spdlrr):
    with Server("s.db"):
        with camera([clip(0), clip(1)], with_length=True) as address:
            assert spdlrr.json("feed", address, "--to", "s.db")["added"] == FRAMES
        with camera([clip(2)]) as address:
            assert spdlrr.json("feed", address, "--to", "s.db", "--wait", "1s")["added"] == FRAMES
