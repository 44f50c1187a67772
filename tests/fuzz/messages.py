"""Write well-formed requests into the folder given, as the fuzzer's first inputs."""

import base64
import json
import sys
from pathlib import Path

import cv2
import numpy as np

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
matrix = np.array([[2.0, 1], [1, 3]])
frame = np.arange(8 * 8 * 3, dtype=np.uint8).reshape(8, 8, 3)
jpeg, png = (cv2.imencode(kind, frame)[1].tobytes() for kind in (".jpg", ".png"))
one = {"dtype": "float64", "shape": [2, 2]}
two = {"dtype": "float32", "shape": [2, 2, 2]}
pair = np.array([matrix, 2 * matrix], np.float32).tobytes()
span = {"hash": "ab", "from": 0, "last": True}
requests = [
    ({**one, "source": "a", "seq": 1, "time": 2.5, "label": "x"}, matrix.tobytes()),
    ({**two, "label": ["a", None], "time": [1, None], "frame": [4, 9], "repaired": 1}, pair),
    ({**two, "input": span, "thumbnails": [[0, base64.b64encode(png).decode()]]}, pair),
    ({"dtype": "uint8", "shape": frame.shape, "msg": 7}, frame.tobytes()),
    ({"msg": "door"}, jpeg),
    ({"msg": "door", "frame": 3}, png),
    ({"op": "get", "id": 0}, None),
    ({"op": "similar", "id": 0, "k": 3, "source": "a", "since": 1, "until": 9}, None),
    ({"op": "similar", **one}, matrix.tobytes()),
    ({"op": "forget", "ids": [0, [2, 5]], "older_than": -9}, None),
    ({"op": "configure", "settings": {"keep": "mixed", "lambda": 1.5, "block": 8}}, None),
    ({"op": "label"}, b'[[0, "x"], [1, null]]'),
]
for number, (header, payload) in enumerate(requests):
    text = json.dumps(header).encode()
    (folder / f"seed-{number}").write_bytes(text if payload is None else text + b"\0" + payload)
