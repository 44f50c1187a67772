"""`similar` over the wire on 9x9 points: its time while epochs advance, and its recall."""

import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import zmq
from program import options, spdlrr
from serving import Array, Server, connect, points, request

RATE = 30


def real_points(data: Path, folder: Path, count: int) -> Array:
    """Blocks of the videos' frames."""
    store, videos = folder / "blocks.db", sorted((data / "video").iterdir())
    spdlrr("run", *videos, "--block", 48, "--every", 2, "--dictionary", 4, "--store", store)
    spdlrr("export", store, "descriptors", "-o", folder / "blocks.npy")
    return np.asarray(np.load(folder / "blocks.npy")[:count])


def camera(endpoint: str, matrices: Array, done: threading.Event) -> None:
    with connect(zmq.REQ, endpoint) as socket:
        for matrix in matrices:
            socket.send_multipart(request(matrix * 1.01))
            socket.recv()
            if done.wait(1 / RATE):
                return


def timings(server: Server, matrices: Array, queries: list[int]) -> tuple[Array, int]:
    """Each query's seconds, and the epochs that passed meanwhile."""
    done, seconds, epochs = threading.Event(), [], []
    feeder = threading.Thread(target=camera, args=(server.ingest, matrices, done))
    feeder.start()
    for id in queries:
        start = time.perf_counter()
        epochs.append(server.ask(op="similar", id=id)["epoch"])
        seconds.append(time.perf_counter() - start)
    done.set()
    feeder.join()
    return np.array(seconds), epochs[-1] - epochs[0]


def recall(server: Server, store: Path, queries: list[int]) -> float:
    """The share of the ten found that are as near as the tenth of all points, all coded anew."""
    server.settled()
    spdlrr("export", store, "embedding", "-o", store.with_name("codes.npy"))
    codes, hits = np.load(store.with_name("codes.npy")), []
    for id in queries:
        distances = np.linalg.norm(codes - codes[id], axis=1)
        found = server.ask(op="similar", id=id)["ids"]
        rounding = 1e-6 * np.linalg.norm(codes[id])  # stored codes are float32
        hits.append(np.mean(distances[found] <= np.partition(distances, 10)[10] + rounding))
    return float(np.mean(hits))


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--points", type=int, default=100_000)
    parser.add_argument("--queries", type=int, default=100)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, count = Path(name), arguments.points
        matrices = (
            real_points(arguments.data, folder, count) if arguments.data else points(count, 9)
        )
        queries = np.random.default_rng(0).integers(len(matrices), size=arguments.queries).tolist()
        with Server(folder / "search.db") as server:
            for batch in np.array_split(matrices, 50):
                server.ask(batch)
            rank = server.settled()["rank"]
            seconds, epochs = timings(server, matrices, queries)
            median, p99 = 1000 * np.percentile(seconds, [50, 99])
            print(f"{len(matrices)} points, rank {rank}, {epochs} epochs meanwhile")
            print(f"similar: median {median:.1f} ms, p99 {p99:.1f} ms")
            print(
                f"recall of the exact top ten: {recall(server, folder / 'search.db', queries):.1%}"
            )


if __name__ == "__main__":
    main()
