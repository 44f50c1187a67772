"""A camera at 30 frames/s on a full dictionary of 1,024 at d = 9: latency, disk writes, memory."""

import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import zmq
from program import options, spdlrr
from serving import Array, Server, connect, receive, request

ATOMS, RATE = 1024, 30


def jpegs(videos: list[Path]) -> list[bytes]:
    """Encoded beforehand, so that the camera takes no processor from the server."""
    frames = []
    for path in videos:
        video = cv2.VideoCapture(str(path))
        while (read := video.read())[0]:
            frames.append(cv2.imencode(".jpg", read[1])[1].tobytes())
    return frames


def endless(frames: list[bytes]) -> Iterator[list[bytes]]:
    while True:
        for frame in frames:
            yield [*request(msg="camera"), frame]


def film(server: Server, camera: Iterator[list[bytes]], count: int) -> dict[str, Array]:
    """For each frame, the seconds from sending it to its code, and to a certified epoch with it."""
    news, socket = server.subscribe(), connect(zmq.DEALER, server.ingest)
    sent: list[float] = []
    times: dict[str, list[float]] = {"code": [], "epoch": [], "solve": [], "passes": []}
    start = time.perf_counter()
    while min(len(times["code"]), len(times["epoch"])) < count:
        wait = start + len(sent) / RATE - time.perf_counter() if len(sent) < count else 10
        if wait <= 0:
            sent.append(time.perf_counter())
            socket.send_multipart(next(camera))
        elif news.poll(int(1000 * wait) + 1):
            header, now = receive(news)[0], time.perf_counter()
            if header["type"] == "code":
                times["code"] += [now - sent[id - ATOMS] for id in header["ids"]]
            elif header["converged"]:
                waiting = sent[len(times["epoch"]) : header["covered"] - ATOMS]
                times["epoch"] += [now - moment for moment in waiting]
                times["solve"].append(header["seconds"])
                times["passes"].append(header["passes"])
        else:
            assert len(sent) < count, "the last frames got no certified epoch"
    assert all("ids" in json.loads(socket.recv()) for _ in sent)
    socket.close()
    return {name: np.array(values) for name, values in times.items()}


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--descriptor", default="auto")
    parser.add_argument(
        "--save", type=Path, help="a .npy file for the last atoms, to time a peer on"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if arguments.data:
            videos = sorted((arguments.data / "video").iterdir())
        else:
            videos = [folder / "demo.mp4"]
            spdlrr("demo", "-o", videos[0])
        camera, store = endless(jpegs(videos)), folder / "live.db"
        with Server(store, "--keep", "recent", "--descriptor", arguments.descriptor) as server:
            for _ in range(ATOMS):
                server.exchange(next(camera))
            status = server.settled()
            written = server.usage("io", "write_bytes")
            times = film(server, camera, int(RATE * arguments.seconds))
            written = server.usage("io", "write_bytes") - written
            peak, stopping = server.usage("status", "VmHWM") * 1024, server.stop()
        if arguments.save:
            spdlrr("export", store, "descriptors", "-o", arguments.save)
            np.save(arguments.save, np.load(arguments.save)[-ATOMS:])
    print(f"{status['atoms']} atoms at d = {status['dimension']}, {arguments.seconds:g} s")
    for name in ("code", "epoch", "solve"):
        median, p99 = 1000 * np.percentile(times[name], [50, 99])
        print(f"{name:6} median {median:6.1f} ms   p99 {p99:6.1f} ms")
    print(f"{len(times['solve'])} epochs, median {np.median(times['passes']):g} passes")
    print(f"disk   {written / arguments.seconds / 1e6:.2f} MB/s")
    print(f"memory {peak / 1e6:.0f} MB at most; SIGTERM took {stopping:.2f} s")


if __name__ == "__main__":
    main()
