"""LatLRR beside a NumPy inexact ALM with the same basis reduction, and its growth with n."""

import os
import resource

import numpy as np
from latent_common import TRAINING_IMAGES, Array, call, face_sets, split, unit_rows
from matrices import covariances
from program import options


def shrink_singular(matrix: Array, threshold: float) -> Array:
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    kept = values > threshold
    result: Array = (left[:, kept] * (values[kept] - threshold)) @ right[kept]
    return result


def inexact_alm(x: Array, weight: float) -> tuple[float, int]:
    """Liu and Yan's iteration on Z = V A and L = B U', where both linear systems are diagonal.

    The penalty starts at 0.1, not at their 1e-6, which saves 120 iterations in which
    thresholding keeps nothing. Returns the objective and the iterations.
    """
    u, s, vt = np.linalg.svd(x, full_matrices=False)
    us, svt, diagonal = u * s, s[:, None] * vt, 1 + s**2
    a, a_multiplier = np.zeros_like(vt), np.zeros_like(vt)
    b, b_multiplier = np.zeros_like(u), np.zeros_like(u)
    e, multiplier, lx = np.zeros_like(x), np.zeros_like(x), np.zeros_like(x)
    mu, iterations, infeasibility = 0.1, 0, np.inf
    while infeasibility > 1e-6:
        j = shrink_singular(a + a_multiplier / mu, 1 / mu)
        k = shrink_singular(b + b_multiplier / mu, 1 / mu)
        target = x - e + multiplier / mu
        a = (us.T @ (target - lx) + j - a_multiplier / mu) / diagonal[:, None]
        xz = us @ a
        b = ((target - xz) @ svt.T + k - b_multiplier / mu) / diagonal
        lx = b @ svt
        e = x - xz - lx + multiplier / mu
        e -= np.clip(e, -weight / mu, weight / mu)
        residuals = x - xz - lx - e, a - j, b - k
        for dual, residual in zip((multiplier, a_multiplier, b_multiplier), residuals, strict=True):
            dual += mu * residual
        infeasibility = max(np.abs(residual).max() for residual in residuals)
        mu, iterations = min(1.1 * mu, 1e6), iterations + 1
    norms = np.linalg.norm(a, "nuc") + np.linalg.norm(b, "nuc")
    return float(norms + weight * np.abs(x - xz - lx).sum()), iterations


def compare(name: str, samples: Array, threads: list[str]) -> None:
    before = os.times()
    ours = call("decompose", samples, "--model", "latlrr", *threads)
    between = os.times()
    objective, iterations = inexact_alm(samples.T, ours.summary["lambda"])
    after = os.times()
    our_cpu = sum(between[2:4]) - sum(before[2:4])
    seconds, cpu = after.elapsed - between.elapsed, sum(after[:2]) - sum(between[:2])
    print(f"LatLRR on {name}, {samples.shape[0]} x {samples.shape[1]}: ", end="")
    print(f"{seconds / ours.seconds:.1f} times quicker, on 1/{cpu / our_cpu:.1f} of the CPU time")
    row = "  {:8}{:8.2f} s, {:7.2f} s of CPU, objective {:.3f}, {} iterations".format
    summary = ours.summary
    print(row("spdlrr", ours.seconds, our_cpu, summary["objective"], summary["iterations"]))
    print(row("NumPy", seconds, cpu, objective, iterations), flush=True)


def growth(threads: list[str]) -> None:
    for count in 10_000, 100_000:
        matrices = covariances(count, 5)
        for command, model in ("decompose", "lrr"), ("decompose", "latlrr"), ("project", "rlrr"):
            run = call(command, matrices, "--model", model, *threads)
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
            print(
                f"{command} --model {model}, {count} points at d = 5: {run.seconds:.2f} s, "
                f"{run.summary['iterations']} iterations, at most {peak:.0f} MB",
                flush=True,
            )


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--only", choices=["growth", "peer"])
    parser.add_argument("--threads", help="for spdlrr; OPENBLAS_NUM_THREADS sets NumPy's")
    arguments = parser.parse_args()
    threads = ["--threads", arguments.threads] if arguments.threads else []
    if arguments.only != "peer":
        growth(threads)
    if arguments.only != "growth":
        for name, (pixels, classes) in face_sets(arguments.data).items():
            training, _ = split(classes, TRAINING_IMAGES[name], 0)
            compare(name, unit_rows(pixels)[training], threads)


if __name__ == "__main__":
    main()
