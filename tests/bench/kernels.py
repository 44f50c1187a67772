"""The logarithms beside pyRiemann's, and a solver pass beside the machine's two limits."""

import json
import os
import timeit
from functools import partial
from typing import Any

import numpy as np
from matrices import covariances
from program import PROGRAM, options, timed
from pyriemann.tangentspace import tangent_space
from threadpoolctl import threadpool_limits

SETS = "avx512", "avx2", "baseline"


def kernel(*words: object, simd: str = SETS[0]) -> Any:
    program = PROGRAM.parent / "tests" / "bench-kernels"
    return json.loads(timed("env", f"SPDLRR_SIMD={simd}", program, *words)[0])


def compare_logarithms() -> None:
    print("| d | pyRiemann | AVX-512 | AVX2 | Baseline |\n|---|---|---|---|---|")
    for d in 2, 5, 7, 9, 13, 18, 27, 32, 64, 128:
        points = covariances(min(1024, 200_000 // d**2), d)
        call = partial(tangent_space, points, points[0])
        peer = min(timeit.repeat(call, number=1, repeat=5)) / len(points)
        ours = [kernel("logs", d, simd=simd)["log"] for simd in SETS]
        cells = " | ".join(f"{1e9 * own:,.0f} ns, {peer / own:.0f}x" for own in ours)
        print(f"| {d} | {1e9 * peer:,.0f} ns | {cells} |", flush=True)


def compare_passes() -> None:
    square = np.ones((2048, 2048), np.float32)
    peak = 2048**3 / min(timeit.repeat(partial(np.matmul, square, square.copy()), number=1))
    cores = min(2, len(os.sched_getaffinity(0)))
    print("\n| d | Rank | Threads | Pass | Reading once | Its multiply-adds alone | Pass / read |")
    print("|---|---|---|---|---|---|---|")
    for d, rank in (3, 7), (5, 13), (7, 12), (9, 12), (9, 20):
        for threads in range(1, cores + 1):
            result = kernel("pass", 1024, d, rank, threads)
            arithmetic = 1024**2 * d * (d + 1) / 2 * (rank + 1) / (peak * threads)
            times = " | ".join(f"{1e3 * t:.2f} ms" for t in (*result.values(), arithmetic))
            print(
                f"| {d} | {rank} | {threads} | {times} | {result['pass'] / result['read']:.1f}x |"
            )


if __name__ == "__main__":
    options(__doc__).parse_args()
    with threadpool_limits(1):
        compare_logarithms()
        compare_passes()
