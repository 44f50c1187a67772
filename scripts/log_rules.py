"""Print solver/geometry/log_rules.h: rational functions that stand in for the logarithm.

log x is the integral over t in [0, 1] of (x - 1) / (1 + t (x - 1)). A rule with n nodes that is
exact, to second order, at Zolotarev's n points of [1/reach, reach] is close to the best there is.
Its nodes are the Ritz values of "multiply by t" on the rational Krylov space of those points.

    python scripts/log_rules.py | clang-format > solver/geometry/log_rules.h
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ellipj, ellipkm1, expit

Array = NDArray[np.float64]

RELATIVE_ERROR = 1e-8
LAST_REACH = 1.5e5


def zolotarev_points(count: int, reach: float) -> Array:
    angles = (np.arange(count) + 0.5) / count * ellipkm1(reach**-2)
    return np.asarray(reach * ellipj(angles, 1 - reach**-2)[2] ** 2)


def rule(count: int, reach: float) -> tuple[Array, Array]:
    """Shifts s and weights w with log x = sum of w (1 / (1 + s) - 1 / (x + s))."""
    step = 0.1
    grid = np.arange(-45, 45, step)
    t, rest = expit(grid), expit(-grid)
    measure = np.sqrt(step * t * rest)
    points = zolotarev_points(count, reach)
    basis, vector = np.zeros((0, len(t))), measure
    for x in points:
        vector = vector / (rest + t * x)
        for _ in range(2):
            vector = vector - basis.T @ (basis @ vector)
        vector = vector / np.linalg.norm(vector)
        basis = np.vstack([basis, vector])
    nodes, axes = np.linalg.eigh(basis * t @ basis.T)
    first = axes.T @ basis @ (measure / (rest + t * points[0]))
    weights = (first * (1 + nodes * (points[0] - 1))) ** 2
    return (1 - nodes) / nodes, weights / nodes**2


def error(count: int, reach: float) -> float:
    shifts, weights = rule(count, reach)
    x = np.geomspace(1 / reach, reach, 2000)[:, None]
    value = (weights * (x - 1) / ((1 + shifts) * (x + shifts))).sum(1, keepdims=True)
    return float(np.abs(value / np.log(x) - 1).max())


def longest_reach(count: int) -> float:
    low, high = 0.0, 12.0
    for _ in range(16):
        middle = (low + high) / 2
        low, high = (
            (middle, high) if error(count, np.exp(middle)) < RELATIVE_ERROR else (low, middle)
        )
    return float(np.exp(low))


def main() -> None:
    rows, count, reach = [], 0, 0.0
    while reach < LAST_REACH:
        count += 2  # the kernel takes poles in pairs
        reach = longest_reach(count)
        shifts, weights = rule(count, reach)
        constant = float((weights / (1 + shifts)).sum())
        lists = ("{" + ", ".join(map(repr, a.tolist())) + "}" for a in (shifts, weights))
        rows.append(f"{{{reach:.6g}, {count}, {constant!r}, {', '.join(lists)}}},")
    table = "\n".join(rows)
    print(f"""/* Written by scripts/log_rules.py. For x in [1 / reach, reach], to a relative
 * {RELATIVE_ERROR}: log x = constant - sum over k < poles of weights[k] / (x + shifts[k]). */
#ifndef SOLVER_GEOMETRY_LOG_RULES_H
#define SOLVER_GEOMETRY_LOG_RULES_H

enum {{ LOG_RULES = {len(rows)}, LOG_MAX_POLES = {count}, }};

typedef struct log_rule {{
double reach; unsigned poles; double constant, shifts[LOG_MAX_POLES], weights[LOG_MAX_POLES];
}} log_rule;

static const log_rule log_rules[LOG_RULES] = {{
{table}
}};

#endif""")


if __name__ == "__main__":
    main()
