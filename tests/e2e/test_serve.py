"""The server, with pyzmq, imageZMQ and the program's own commands as its clients."""

import json
import os
import re
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import cv2
import imagezmq
import numpy as np
import pytest
import zmq
from serving import ROOT, Server, certify, connect, points, receive, request

LOOPBACK = ("--ingest", "tcp://127.0.0.1:*", "--publish", "tcp://127.0.0.1:*")


@pytest.fixture
def serve(spdlrr):
    servers = []

    def start(*options):
        servers.append(Server("s.db", *options))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def picture(seed, shape=(48, 64, 3)):
    return cv2.blur(np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8), (3, 3))


def next_of(news, kind):
    while (message := receive(news))[0]["type"] != kind:
        pass
    return message


def test_a_point_is_acknowledged_coded_and_then_in_an_epoch(serve):
    server, matrices = serve(), points(41, 3)
    assert server.ask(matrices[:40]) == {"ids": list(range(40))}
    before = server.settled()
    news = server.subscribe()
    assert server.ask(matrices[40], source="door", seq=7, time=12.5, label="cat") == {"ids": [40]}
    messages = {header["type"]: (header, array) for header, array in (receive(news), receive(news))}
    (coded, code), (epoch, (a, b)) = messages["code"], messages["epoch"]
    assert [coded[key] for key in ("ids", "sources", "frames", "times")] == [
        [40],
        ["door"],
        [7],
        [12.5],
    ]
    assert coded["scores"][0] > 0 and code.shape[0] == 1
    assert (epoch["epoch"], epoch["atom_ids"]) == (before["epoch"] + 1, list(range(41)))
    assert certify(matrices, np.float64(a) @ b.T, epoch["lambda"])[1] < 3e-4
    point = server.ask(op="get", id=40)
    assert point["label"] == "cat" and np.allclose(point["matrix"], matrices[40])
    assert server.exchange([*request(op="label"), b'[[40, "dog"]]']) == {"labelled": 1}
    assert server.ask(op="get", id=40)["label"] == "dog"
    assert server.ask(op="snapshot")["epoch"] == epoch["epoch"]
    assert len(server.ask(matrices[3], op="similar", k=4)["ids"]) == 4
    assert (
        server.ask(op="solve", **{"lambda": 2})["lambda"]
        == 2
        == next_of(news, "epoch")[0]["lambda"]
    )


def test_a_query_right_after_the_first_points_gets_their_model(serve):
    server = serve()
    server.ask(points(200, 5))
    assert len(server.ask(op="similar", id=0)["ids"]) == 10
    assert server.ask(op="solve", **{"lambda": "auto"})["converged"]


def test_a_resent_message_adds_nothing_but_a_restarted_seq_does(serve):
    server, matrices = serve(), points(6, 3)
    first = server.ask(matrices[:3], source="a", seq=0)
    server.kill()
    server = serve()
    assert server.ask(matrices[:3], source="a", seq=0) == first == {"ids": [0, 1, 2]}
    assert server.ask(matrices[3:], source="a", seq=0) == {"ids": [3, 4, 5]}
    assert server.ask(matrices[:3], source="b", seq=0) == {"ids": [6, 7, 8]}
    assert server.ask(matrices[:3], source="a", seq=0) == first
    assert server.ask(matrices[0]) != server.ask(matrices[0])


def test_every_kind_of_socket_gets_its_replies_in_order(serve):
    server, frames = serve(), request(np.eye(2, dtype=np.float32))
    with connect(zmq.REQ, server.ingest, req_correlate=1) as socket:
        socket.send_multipart(frames)
        assert socket.recv_json() == {"ids": [0]}
    with connect(zmq.DEALER, server.ingest) as socket:
        for envelope, body in (([], frames), ([], [b"{"]), ([b""], frames)):
            socket.send_multipart(envelope + body)
        assert socket.recv_json() == {"ids": [1]} and "error" in socket.recv_json()
        assert socket.recv_multipart() == [b"", b'{"ids":[2]}']


def test_imagezmq_senders_work_unchanged(serve):
    server = serve(*LOOPBACK, "--descriptor", "color")
    with imagezmq.ImageSender(connect_to=server.ingest) as sender:
        assert json.loads(sender.send_image("door", picture(0))) == {"ids": [0]}
        assert json.loads(sender.send_jpg("yard", cv2.imencode(".jpg", picture(1))[1])) == {
            "ids": [1]
        }
        sender.send_jpg("door", cv2.imencode(".png", picture(0))[1])
        sender.send_image(4, picture(2, (30, 30)))
    raw, _, png, grey = (server.ask(op="get", id=id) for id in range(4))
    assert np.allclose(raw["matrix"], png["matrix"], rtol=1e-4) and len(raw["matrix"]) == 9
    assert (png["source"], png["frame"], grey["source"]) == ("door", 1, "4")


def test_a_bad_message_names_its_cause_and_affects_no_other(serve):
    server, good = serve(), points(3, 2)
    server.ask(good)
    header, payload = request(good)
    huge_jpeg = bytearray(cv2.imencode(".jpg", picture(0))[1].tobytes())
    size = huge_jpeg.index(b"\xff\xc0") + 5
    huge_jpeg[size : size + 4] = b"\x7f\x00\x7f\x00"
    cases = [
        ([b"{'dtype':", payload], "not valid JSON"),
        ([b"[]", payload], "JSON object"),
        ([b""], "not valid JSON"),
        ([header], "no payload"),
        ([header, payload[:-8]], "wrong length"),
        ([header, payload, b"more"], "too many frames"),
        ([header, *[payload] * 20], "too many frames"),
        (request(points(2, 3)), "wrong dimension.*2x2.*3x3"),
        (request(np.stack([*good, np.full((2, 2), np.nan)])), "3.*(NaN|finite)"),
        (request(np.stack([good[0], [[2e-13, 1e-13], [0, 2e-13]]])), "1.*not symmetric"),
        (request(np.array([[1.0, 2], [2, 1]])), "definite"),
        (request(np.ones((2, 3))), "square"),
        (request(good[:0]), "no matrices"),
        (request(np.eye(2, dtype=np.int64)), "dtype"),
        (request(good, shape=[2**40, 2**40, 2**40]), "too large"),
        (request(good, shape=[-3, -2, 2]), "shape"),
        ([header, bytes((128 << 20) + 1)], "too large"),
        (request(good, seq=-1), "seq"),
        (request(good, time="noon"), "time"),
        (request(good, label=["a"]), "1 values for 3 points"),
        (request(good, source="x" * 5000), "source"),
        ([b"{}", cv2.imencode(".bmp", picture(0))[1].tobytes()], "not a JPEG or a PNG"),
        ([b"{}", bytes(huge_jpeg)], "pixels"),
        (request(picture(0)), "2x2 matrices, not 9x9"),
    ]
    for frames, cause in cases:
        assert re.search(cause, server.exchange(frames)["error"]), cause
    assert "unknown op" in server.ask(op="dance")["error"]
    assert "no point 9" in server.ask(op="get", id=9)["error"]
    assert server.ask(np.ones((2, 2))) == {"ids": [3]}
    status = server.settled()
    assert (status["points"], status["rejected"], status["repaired"]) == (4, len(cases), 1)


def test_overload_holds_producers_back(serve):
    server = serve("--dictionary", 4)
    frames = request(points(50, 50))
    with (
        closing(sqlite3.connect("s.db")) as jam,
        connect(zmq.DEALER, server.ingest, sndhwm=2) as socket,
    ):
        jam.execute("BEGIN IMMEDIATE")
        sent = 0
        while socket.poll(300, zmq.POLLOUT) and sent < 200:
            socket.send_multipart(frames)
            sent += 1
        jam.rollback()
        assert sent < 30
        assert [socket.recv_json()["ids"][0] for _ in range(sent)] == list(range(0, 50 * sent, 50))


def test_a_full_disk_acknowledges_nothing_until_there_is_room(spdlrr, serve):
    server = serve("--dictionary", 16)
    server.ask(points(20, 4))
    server.settled()
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
    refused = server.ask(points(500, 4), source="a", seq=1)
    assert refused["code"] == "io" and "ids" not in refused
    assert server.ask(op="status")["points"] == 20
    np.save("x.npy", points(9000, 4))
    feed = spdlrr.start("feed", "x.npy", "--to", "s.db", "--json")
    assert "trying again" in feed.stderr.readline()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
    assert json.loads(feed.communicate(timeout=60)[0])["added"] == 9000
    assert server.ask(points(500, 4), source="a", seq=1)["ids"][0] == 9020
    assert server.settled()["converged"]


def test_a_second_server_is_refused_under_any_name(spdlrr, serve):
    server = serve()
    os.symlink("s.db", "other.db")
    assert "in use" in spdlrr.error("serve", "--store", "other.db")
    assert server.ask(np.eye(2)) == {"ids": [0]}


def test_sigterm_drains_and_a_restart_resumes_from_the_caches(spdlrr, serve):
    server = serve()
    with connect(zmq.DEALER, server.ingest) as socket:
        for batch in np.split(points(60, 3), 20):
            socket.send_multipart(request(batch))
        acknowledged = [socket.recv_json()]
        server.stop()
        stored = spdlrr.json("status", "s.db")["points"]
        while 3 * len(acknowledged) < stored or socket.poll(50):
            acknowledged.append(socket.recv_json())
    assert [id for reply in acknowledged for id in reply.get("ids", [])] == list(range(stored))
    assert [path.name for path in Path().iterdir()] == ["s.db"]
    server = serve()
    before = server.ask(op="solve")
    server.stop()
    assert serve().settled()["epoch"] == before["epoch"]
    assert spdlrr.json("solve", "s.db")["logs_computed"] == 0


def test_caches_that_were_flushed_survive_a_crash(spdlrr, serve):
    server = serve("--flush-every", "0.05s")
    server.ask(points(40, 3))
    with closing(sqlite3.connect("s.db")) as database:
        eventually(lambda: database.execute("SELECT count(*) FROM logs").fetchone() == (40,))
    server.ask(points(1, 3, seed=1))
    published = server.settled()["epoch"]
    server.kill()
    after = spdlrr.json("status", "s.db")["epoch"]
    resumed = spdlrr.json("solve", "s.db")
    assert published <= after < resumed["epoch"] and resumed["logs_computed"] <= 2 * 40


def test_kills_under_load_lose_nothing():
    subprocess.run([sys.executable, ROOT / "tests/bench/kills.py", "--count", "10"], check=True)


def test_feed_reconnects_and_resends_without_duplicates(spdlrr, serve):
    server = serve("--dictionary", 8)
    np.save("signal.npy", np.random.default_rng(0).normal(size=(6000, 3)))
    words = ("signal.npy", "--window", 20, "--sample-rate", 4000)
    feed = spdlrr.start("feed", *words, "--realtime", "--to", "s.db", "--json")
    eventually(lambda: server.ask(op="status")["points"] > 0)
    server.kill()
    server = serve()
    assert json.loads(feed.communicate(timeout=60)[0]) == {"added": 300, "skipped": 0}
    assert spdlrr.json("feed", *words, "--to", "s.db") == {"added": 0, "skipped": 300}
    assert [server.ask(op="get", id=id)["frame"] for id in range(300)] == list(range(300))
    assert spdlrr.json("feed", *words, "--to", server.ingest, "--every", 7)["added"] == 43
    assert spdlrr.json("feed", *words, "--to", "s.db", "--again")["added"] == 300


def test_feed_takes_standard_input_with_the_servers_settings(spdlrr, serve):
    server = serve("--descriptor", "texture", "--block", 16)
    cv2.imwrite("a.png", picture(0))
    with open("a.png", "rb") as image:
        assert (
            spdlrr.json("feed", "-", "--to", "s.db", "--source", "pipe", stdin=image)["added"] == 12
        )
    assert server.ask(picture(0))["ids"][0] == 12
    fed, sent = server.ask(op="get", id=5), server.ask(op="get", id=17)
    assert fed["source"] == "pipe" and np.allclose(fed["matrix"], sent["matrix"], rtol=1e-4)
    assert "--descriptor texture" in spdlrr.error("feed", "a.png", "--to", "s.db", "--block", 8)
    assert "no server" in spdlrr.error("feed", "a.png", "--to", "none.db", "--wait", "0.1s")


def test_a_slow_watcher_sees_the_gap_and_never_slows_the_server(spdlrr, serve):
    server, matrices = serve("--dictionary", 8, "--keep", "recent"), points(600, 2)
    server.ask(matrices[:8])
    server.settled()
    watch = spdlrr.start("watch", "s.db", "--factors")
    first = json.loads(watch.stdout.readline())
    assert first["type"] == "snapshot" and np.allclose(
        (np.array(first["a"]) @ np.transpose(first["b"])).sum(1), 1
    )
    watch.send_signal(signal.SIGSTOP)
    news = server.subscribe()
    for matrix in matrices[8:]:
        server.ask(matrix, source="x" * 4000)
        next_of(news, "code")  # or a late publisher would put many points in few messages
    last = server.settled()
    watch.send_signal(signal.SIGCONT)
    lines = [first]
    while lines[-1]["epoch"] < last["epoch"]:
        lines.append(json.loads(watch.stdout.readline()))
    server.ask(matrices[0])
    while lines[-1].get("id") != 600:
        lines.append(json.loads(watch.stdout.readline()))
    epochs = [line["epoch"] for line in lines]
    assert epochs == sorted(epochs) and any("missed_epochs" in line for line in lines)
    seen = [line["id"] for line in lines if "id" in line]
    gaps = [line["missed_ids"] for line in lines if "missed_ids" in line]
    assert gaps and len(seen) + sum(end - start + 1 for start, end in gaps) == 601 - 8
    watch.send_signal(signal.SIGINT)
    watch.communicate(timeout=30)
    assert watch.returncode == 0


def test_commands_work_on_a_live_store(spdlrr, serve):
    server, matrices = serve(), points(60, 3)
    server.ask(matrices[:20])
    np.save("x.npy", matrices[20:40])
    assert spdlrr.json("run", "x.npy", "--store", "s.db", "--lambda", 0.3)["atoms"] == 40
    server.ask(matrices[40:])
    spdlrr("export", "s.db", "w", "-o", "w.npy")
    assert certify(matrices, np.load("w.npy"), 0.3)[1] < 3e-4
    assert spdlrr.json("backup", "s.db", "-o", "copy.db")["points"] == 60
    assert spdlrr.json("forget", "s.db", "--source", "x.npy")["forgotten"] == 20
    for name in ("s.db", "s.db-wal"):
        assert matrices[25, 0, 0].tobytes() not in Path(name).read_bytes()
    assert max(spdlrr.json("similar", "s.db", 1, "-k", 99)["ids"]) == 59
    status = spdlrr.json("status", "s.db")
    assert (status["serving"], status["atoms"]) == (True, 40)
    assert status["points_per_second"] > 0 and status["days_until_full"] > 0
    assert "rates" in spdlrr("status", server.ingest).stdout


@pytest.mark.parametrize("command", ["classify", "cluster"])
def test_new_points_are_labelled_after_the_dictionary_has_turned_over(spdlrr, serve, command):
    server = serve("--dictionary", 60, "--keep", "recent")
    server.ask(points(90, 5, classes=3), label=[f"class {k % 3}" for k in range(90)])
    spdlrr(command, "s.db", *(("-k", 3) if command == "cluster" else ()), "-o", "out.csv")
    server.ask(points(120, 5, seed=1, classes=3))
    server.settled()
    news, labels = server.subscribe(), []
    server.ask(points(90, 5, seed=2, classes=3))
    while len(labels) < 90:
        labels += next_of(news, "code")[0]["labels"]
    names = [max(labels[k::3], key=labels[k::3].count) for k in range(3)]
    assert len(set(names)) == 3 and np.mean(np.array(labels) == names * 30) > 0.9
    assert command == "cluster" or names == ["class 0", "class 1", "class 2"]
    assert spdlrr.json("forget", "s.db", 0)["labellers_removed"]
    server.ask(np.eye(5))
    assert "labels" not in next_of(news, "code")[0]


def test_retain_forgets_by_age(spdlrr, serve):
    for unclear in ("5", "5m", "soon"):
        spdlrr("serve", "--store", "s.db", "--retain", unclear, status=2)
    server = serve("--retain", "1.5s")
    server.ask(points(30, 3))
    eventually(lambda: server.ask(op="status")["points"] == 0)
    secret = points(30, 3)[7, 0, 0].tobytes()
    eventually(lambda: all(secret not in Path(name).read_bytes() for name in ("s.db", "s.db-wal")))
    assert server.ask(points(5, 3))["ids"][0] == 30
    # On a slow machine points may expire before they are solved, so each try sends new ones.
    eventually(lambda: server.ask(points(5, 3)) and server.ask(op="solve").get("atoms") in (5, 10))


def test_retain_forgets_the_oldest_beyond_a_size(serve):
    server = serve("--dictionary", 16)
    server.ask(points(4000, 5))
    before = server.settled()["store_bytes"]
    server.stop()
    server = serve("--retain", "300KB")
    eventually(lambda: server.ask(op="status")["points"] < 2000)
    status = server.ask(op="solve")
    assert before > 900e3 and 200e3 < status["store_bytes"] < 450e3
    assert "error" in server.ask(op="get", id=0) and "error" not in server.ask(op="get", id=3999)


def test_default_sockets_are_in_a_private_folder(spdlrr, serve, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path_factory.mktemp("r")))
    server = serve()
    folder = Path(server.ingest.removeprefix("ipc://")).parent
    assert folder.stat().st_mode & 0o777 == 0o700
    with monkeypatch.context() as elsewhere:
        elsewhere.delenv("XDG_RUNTIME_DIR")
        assert spdlrr.json("status", "s.db")["serving"]
    server.stop()
    if folder.is_relative_to(os.environ["XDG_RUNTIME_DIR"]):
        folder.chmod(0o755)
        assert "only you can open" in spdlrr.error("serve", "--store", "s.db")


@pytest.mark.parametrize("option", ["--ingest", "--publish"])
def test_other_addresses_need_keys_or_consent(spdlrr, option):
    for host in ("*", "0.0.0.0", "[::]"):
        assert "--open-to-all" in spdlrr.error(
            "serve", "--store", "s.db", option, f"tcp://{host}:*"
        )
    Path("notes").write_text("mine")
    assert "in use" in spdlrr.error("serve", "--store", "s.db", option, "ipc://notes")
    assert "both" in spdlrr.error("serve", "--store", "s.db", "--key", "notes")
    assert Path("notes").read_text() == "mine" and not Path("s.db").exists()


def test_a_named_endpoint_cannot_delete_or_reconfigure(spdlrr, serve):
    server = serve(*LOOPBACK, "--open-to-all")
    server.ask(points(5, 2))
    for op in ("forget", "keep", "label", "configure", "solve"):
        assert "private socket" in server.ask(op=op, ids=[0], settings={"dictionary": 1})["error"]
    tuned = spdlrr.json("solve", server.ingest, "--lambda", 2)
    assert (tuned["atoms"], tuned["lambda"]) == (5, 2)


def test_curve_admits_only_listed_keys(spdlrr):
    for name in ("server", "door", "stranger"):
        spdlrr("keygen", name)
    assert Path("door.key").stat().st_mode & 0o777 == 0o600
    assert "exists" in spdlrr.error("keygen", "door")
    assert "public KEY" in spdlrr.error(
        "serve", "--store", "s.db", "--key", "server.key", "--allow", "door.key"
    )
    Path("clients").write_text(
        "\ufeff# the cameras\r\n\r\n" + Path("door.pub").read_text().strip() + " door"
    )
    np.save("x.npy", points(5, 2))
    with Server("s.db", *LOOPBACK, "--key", "server.key", "--allow", "clients") as server:
        door, stranger = (
            ("--key", f"{name}.key", "--server-key", "server.pub") for name in ("door", "stranger")
        )
        for keys in (stranger, (), ("--key", "door.key", "--server-key", "door.pub")):
            assert "refused" in spdlrr.error("feed", "x.npy", "--to", server.ingest, *keys)
        assert spdlrr.json("feed", "x.npy", "--to", server.ingest, *door)["added"] == 5
        assert spdlrr.json("solve", "s.db")["points"] == 5
        assert spdlrr.json("watch", server.publish, "-n", 1, *door)["atoms"] == 5
        assert "refused" in spdlrr.error("watch", server.publish, *stranger)


def test_the_protocol_pages_programs_run(serve):
    producer, subscriber = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/protocol.md").read_text(), re.S
    )
    server = serve()
    words = [sys.executable, "-u", "-c"]
    with subprocess.Popen(
        [*words, subscriber, server.publish], stdout=subprocess.PIPE, text=True
    ) as listener:
        try:
            printed = subprocess.check_output(
                [*words, producer, server.ingest], text=True, timeout=60
            )
            assert printed.splitlines()[-1] == "stored as [19]"
            assert any(line.startswith("epoch ") for line in listener.stdout)
            server.ask(np.eye(5), source="late")
            assert any(line.startswith("point 20 from late") for line in listener.stdout)
        finally:
            listener.kill()
