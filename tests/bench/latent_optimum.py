"""Each model's objective at the default tolerance beside CVXPY's. Fails past 1e-4."""

import itertools
import sys
from typing import Any

import cvxpy as cp
import numpy as np
from latent_common import Array, call
from program import options

NEIGHBOURS = 5


def laplacian(samples: Array) -> Array:
    distances = np.linalg.norm(samples[:, None] - samples, axis=2)
    nearest = np.argsort(distances, axis=1)[:, 1 : NEIGHBOURS + 1]
    joined = np.zeros(distances.shape, bool)
    np.put_along_axis(joined, nearest, True, axis=1)
    reach = np.sort(distances, axis=1)[:, NEIGHBOURS]
    weights = (joined | joined.T) * np.exp(-(distances**2) / np.outer(reach, reach))
    result: Array = np.diag(weights.sum(axis=1)) - weights
    return result


def optimum(samples: Array, norm: str, summary: dict[str, Any]) -> float:
    x = samples.T
    z, left = cp.Variable((len(samples),) * 2), cp.Variable((len(x),) * 2)
    cost, errors = cp.normNuc(z), x - x @ z
    if summary["model"] != "lrr":
        cost, errors = cost + cp.normNuc(left), errors - left @ x
    if summary["model"] == "rlrr":
        values, vectors = np.linalg.eigh(laplacian(samples))
        root = vectors * np.sqrt(values.clip(0))
        cost += summary["beta"] / 2 * cp.sum_squares(z @ root)
        cost += summary["gamma"] / 2 * cp.sum_squares(left @ (x @ root))
    size = cp.sum(cp.abs(errors)) if norm == "l1" else cp.sum(cp.norm(errors, axis=0))
    problem = cp.Problem(cp.Minimize(cost + summary["lambda"] * size))
    return float(problem.solve(solver="CLARABEL"))


def main() -> None:
    options(__doc__).parse_args()
    random = np.random.default_rng(0)
    worst = 0.0
    for shape in (16, 9), (9, 16), (12, 12):
        samples = random.normal(size=(shape[0], 3)) @ random.normal(size=(3, shape[1]))
        samples += (random.random(shape) < 0.1) * random.uniform(-5, 5, shape)
        samples += 0.1 * random.normal(size=shape)
        for model, norm in itertools.product(("lrr", "latlrr", "rlrr"), ("l1", "l21")):
            summary = call("decompose", samples, "--model", model, "--errors", norm).summary
            excess = summary["objective"] / optimum(samples, norm, summary) - 1
            worst = max(worst, abs(excess))
            print(f"{shape!s:9}{model:7}{norm:4}{summary['objective']:10.6f}", end="")
            print(f"  above CVXPY by {excess:8.1e}  gap {summary['gap']:.1e}")
    print(f"largest relative difference: {worst:.1e}")
    sys.exit(not worst <= 1e-4)


if __name__ == "__main__":
    main()
