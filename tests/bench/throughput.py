"""Four producers send 5x5 batches as fast as they are acknowledged: rates, memory and file size."""

import json
import tempfile
import time
from pathlib import Path

import zmq
from program import options
from serving import Server, connect, points, receive, request

PRODUCERS, STAGES = 4, 10


def load(server: Server, total: int, size: int, store: Path) -> None:
    pool = points(100 * size, 5)
    sockets = [connect(zmq.DEALER, server.ingest) for _ in range(PRODUCERS)]
    server.sockets += sockets
    sent = acknowledged = stage = largest_log = 0
    ready, mark, log = sockets, time.perf_counter(), Path(f"{store}-wal")
    print("   points  acknowledged/s  uncoded  memory MB  log MB")
    while acknowledged < total:
        for socket in ready[: (total - sent * size) // size]:
            batch = pool[sent % 100 * size :][:size] * (1 + 1e-6 * sent)
            socket.send_multipart(request(batch, source=f"p{sockets.index(socket)}", seq=sent))
            sent += 1
        ready = zmq.select(sockets, [], [])[0]
        acknowledged += sum(len(json.loads(socket.recv())["ids"]) for socket in ready)
        largest_log = max(largest_log, log.stat().st_size)
        if acknowledged >= (stage + 1) * total // STAGES:
            rate, stage = total / STAGES / (time.perf_counter() - mark), stage + 1
            uncoded, memory = server.ask(op="status")["uncoded"], server.usage("status", "VmRSS")
            print(f"{acknowledged:9} {rate:15.0f} {uncoded:8} {memory / 976.6:10.0f}", end="")
            print(f" {largest_log / 1e6:7.1f}")
            mark = time.perf_counter()


def learn_new_kind(server: Server) -> float:
    """The seconds until points of another kind are atoms of a certified epoch."""
    news = connect(zmq.SUB, server.publish)
    server.sockets.append(news)
    news.subscribe("epoch")
    time.sleep(0.05)
    start = time.perf_counter()
    ids = server.ask(points(32, 5, classes=1, world=99) * 30)["ids"]
    while not ((epoch := receive(news)[0])["converged"] and set(ids) <= set(epoch["atom_ids"])):
        pass
    return time.perf_counter() - start


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--points", type=int, default=200_000)
    parser.add_argument("--batch", type=int, default=100, help="which must divide a tenth of them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder) / "load.db"
        with Server(store) as server:
            start = time.perf_counter()
            load(server, arguments.points, arguments.batch, store)
            print(f"a new kind of point is in the model after {learn_new_kind(server):.3f} s")
            while (status := server.ask(op="status"))["backlog"]:
                time.sleep(0.05)
            print(f"all coded at {arguments.points / (time.perf_counter() - start):.0f} points/s")
            print(
                f"{status['store_bytes'] / status['points']:.0f} bytes a point, before the caches"
            )
            print(f"memory at most {server.usage('status', 'VmHWM') / 976.6:.0f} MB")
            print(f"SIGTERM took {server.stop():.2f} s")


if __name__ == "__main__":
    main()
