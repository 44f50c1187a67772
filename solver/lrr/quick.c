/* The quick step, taken within the Krylov space of M = G'G:
 *
 *     S <- [S + I - M^-1/2]+
 *
 * It lands on the optimum if the manifold has no curvature, and finds the rank as it goes. */
#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/lrr/iterate.h"

/* Curvature makes the full step a little too long. */
static const double DAMPING = 0.9;
/* A direction whose weight would be no further below zero is kept as a guard. */
static const double GUARD_REACH = 0.15;

/* Levelling brings M to the identity on the directions that keep a weight, and leaves the rest of
 * it nearly alone. What then exceeds 1 is of second order in the distance from the optimum. */
spdlrr_status quick_forecast(iterate *it, spdlrr_error *error) {
    size_t size = it->space.size, k = it->right.k;
    const double *now = it->space.projected;
    AUTO_FREE double *levelled = array_copy(now, size * size * sizeof *now);
    if (!levelled)
        return FAIL_MEMORY(error);
    double largest;
    for (size_t i = 0; i < k; i++)
        if (it->right.weights[i] + 1 > 1 / sqrt(now[i * size + i]))
            for (size_t j = 0; j < k; j++)
                levelled[i * size + j] = levelled[j * size + i] = i == j;
    TRY(linalg_largest(size, levelled, &largest, error));
    it->forecast = fmax(sqrt(largest) - 1, 0);
    return SPDLRR_OK;
}

spdlrr_status quick_step(const iterate *it, factor *next, spdlrr_error *error) {
    size_t size = it->space.size, k = it->right.k, kept = 1;
    AUTO_FREE double *roots = array_copy(it->space.projected, size * size * sizeof *roots);
    AUTO_FREE double *axes = NEW(double, size + 1, size);
    if (!roots || !axes)
        return FAIL_MEMORY(error);
    double *values = axes + size * size;
    TRY(linalg_eigen(size, roots, values, error));
    for (size_t i = 0; i < size; i++) {
        double root = pow(fmax(values[i], 1e-6), -0.25);
        for (size_t j = 0; j < size; j++)
            roots[i * size + j] *= root;
    }
    linalg_multiply(PRODUCT_AtB, size, size, size, roots, roots, 0, axes);
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++)
            axes[i * size + j] = DAMPING * ((i == j) - axes[i * size + j]);
    for (size_t i = 0; i < k; i++)
        axes[i * size + i] += it->right.weights[i];
    TRY(linalg_eigen(size, axes, values, error));

    while (kept < size && values[kept] > -GUARD_REACH)
        kept++;
    TRY(factor_resize(next, it->right.n, kept, error));
    for (size_t i = 0; i < kept; i++)
        next->weights[i] = fmax(values[i], GUARD_WEIGHT);
    linalg_multiply(PRODUCT_AB, kept, next->n, size, axes, it->space.vectors, 0, next->basis);
    return SPDLRR_OK;
}
