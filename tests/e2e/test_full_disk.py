"""A server on a small disk of its own, in a private mount namespace."""

import contextlib
import subprocess
import sys
from pathlib import Path

import pytest
from serving import PROGRAM, Server, points

MOUNT = "mount -t tmpfs -o size=16m none disk && cd disk"


def forget(ids):
    subprocess.run([PROGRAM, "forget", "s.db", ids], check=True)


def fill_with_another_file():
    with open("other", "ab", buffering=0) as other, contextlib.suppress(OSError):
        while True:
            other.write(bytes(1 << 16))


def scenario():
    batch = points(50, 20)
    with Server("s.db", "--dictionary", 4) as server:
        server.ask(batch)
        server.settled()
        fill_with_another_file()
        assert "disk is full" in server.ask(batch)["error"]
        forget("0-39")
        server.stop()
    fill_with_another_file()
    subprocess.run([PROGRAM, "get", "s.db", "40"], check=True, capture_output=True)
    Path("other").unlink()
    with Server("s.db") as server:
        while "ids" in server.ask(batch):
            pass
    with Server("s.db") as server:
        forget("0-999")
        assert "ids" in server.ask(batch)


def test_points_can_be_read_and_forgotten_on_a_full_disk(spdlrr):
    Path("disk").mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if subprocess.run([*private, MOUNT], capture_output=True).returncode != 0:
        pytest.skip("this user cannot mount a tmpfs in a namespace")
    script = f'{MOUNT} && exec "$0" "$1"'
    subprocess.run([*private, script, sys.executable, __file__], check=True, timeout=120)


if __name__ == "__main__":
    scenario()
