"""The Python package of this checkout, on the library of its build, and a way to time calls."""

import os
import sys
import time
from collections.abc import Callable

from program import PROGRAM, ROOT

sys.path.insert(0, str(ROOT / "python"))
os.environ.setdefault("SPDLRR_LIBRARY", str(PROGRAM.parent / "include" / "libspdlrr.so"))

import spdlrr  # noqa: E402

__all__ = ["seconds", "spdlrr"]


def seconds(action: Callable[[], object]) -> float:
    """The best of as many runs, up to five, as begin within a second."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)
