"""The options that the benchmarks share, and timed calls of the program and of its peers."""

import argparse
import json
import subprocess
import time
from pathlib import Path
from typing import Any

from serving import PROGRAM, ROOT

__all__ = ["PROGRAM", "ROOT", "options", "spdlrr", "timed"]


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="a folder of real data, to use as well")
    return parser


def timed(*words: object) -> tuple[str, float]:
    """What a command prints, and the seconds that the whole process takes."""
    start = time.perf_counter()
    done = subprocess.run([str(word) for word in words], stdout=subprocess.PIPE, check=True)
    return done.stdout.decode(), time.perf_counter() - start


def spdlrr(*words: object) -> tuple[Any, float]:
    """The object that the program prints under --json, and its seconds."""
    text, seconds = timed(PROGRAM, *words, "--json")
    return json.loads(text), seconds
