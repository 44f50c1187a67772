/* The factored solver. With W = A B' and S = B B', the rows' multipliers and A have closed forms
 * (rows.h), and what is left is the convex problem
 *
 *     minimise  F(S) = sum y_i / 2 + tr S / 2  over S >= 0,   with  grad F = (I - G'G) / 2.
 */
#include <math.h>
#include <string.h>

#include "solver/base/clock.h"
#include "solver/base/linalg.h"
#include "solver/lrr/certificate.h"
#include "solver/lrr/factor.h"
#include "solver/lrr/krylov.h"

static double value_of(size_t k, const double *weights, const double *totals) {
    double sum = totals[0];
    for (size_t j = 0; j < k; j++)
        sum += weights[j];
    return sum / 2;
}

/* axes, weights <- eigenpairs of diag(weights) + rate (I - M^-1/2) */
static spdlrr_status quick_step(size_t size, const double *projected, double rate, double *axes,
                                double *weights, spdlrr_error *error) {
    AUTO_FREE double *vectors = array_copy(projected, size * size * sizeof *vectors);
    AUTO_FREE double *values = NEW(double, 1, size);
    if (!vectors || !values)
        return FAIL_MEMORY(error);
    TRY(linalg_eigen(size, vectors, values, error));
    for (size_t i = 0; i < size; i++) {
        double root = pow(fmax(values[i], 1e-6), -0.25);
        for (size_t j = 0; j < size; j++)
            vectors[i * size + j] *= root;
    }
    linalg_multiply(PRODUCT_AtB, size, size, size, vectors, vectors, 0, axes);
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++)
            axes[i * size + j] = rate * ((i == j) - axes[i * size + j]) + (i == j) * weights[i];
    return linalg_eigen(size, axes, weights, error);
}

spdlrr_status solve_factored(dictionary *atoms, const solve_settings *settings,
                             const model *previous, model **result, spdlrr_error *error) {
    double started = clock_seconds(), lambda = settings->lambda, rate = 0.85, before = INFINITY;
    size_t n = dictionary_size(atoms), limit = settings->max_passes ? settings->max_passes : 60;
    AUTO(rows) rows *all = NULL;
    AUTO_FACTOR factor right = {0};
    AUTO_KRYLOV krylov space = {0};
    TRY(solve_check(atoms, settings, error));
    TRY(rows_new(atoms, &all, error));
    TRY(rows_set_lambda(all, &lambda, error));
    TRY(factor_start(&right, atoms, all, lambda, previous, error));
    solve_info info = {0};
    for (;;) {
        size_t k = right.k;
        AUTO_FREE double *totals = NEW(double, 1, 1 + k * k);
        TRY(rows_sweep(all, k, right.basis, right.weights, totals, error));
        double value = value_of(k, right.weights, totals), lower, upper;
        certificate proof = {value, totals[0], totals[0]};
        for (size_t j = 0; j < k; j++)
            proof.residuals -= right.weights[j] * totals[1 + j * k + j];
        TRY(krylov_start(&space, all, n, k, right.basis, 4, error));
        TRY(krylov_extend(&space, all, 1e-6, error));
        TRY(krylov_extend(&space, all, 1e-6, error));
        TRY(krylov_bounds(&space, &lower, &upper, error));
        info = (solve_info){lambda * value, certificate_gap(&proof, lower), false, rows_passes(all),
                            clock_seconds() - started};
        info.converged = info.gap <= settings->tolerance;
        if (settings->progress)
            settings->progress(settings->listener, &info);
        if (info.converged || info.passes >= limit)
            break;
        rate *= value > before ? 0.6 : 1;
        before = value;
        size_t size = space.size, kept = 1;
        AUTO_FREE double *axes = NEW(double, size + 1, size);
        double *weights = axes + size * size;
        memcpy(weights, right.weights, k * sizeof *weights);
        TRY(quick_step(size, space.projected, rate, axes, weights, error));
        while (kept < size && weights[kept] > 0)
            kept++;
        TRY(factor_resize(&right, n, kept, error));
        for (size_t j = 0; j < kept; j++)
            right.weights[j] = fmax(weights[j], GUARD_WEIGHT);
        linalg_multiply(PRODUCT_AB, kept, n, size, axes, space.vectors, 0, right.basis);
    }
    AUTO_FREE double *solutions = NEW(double, n, right.k + 1);
    TRY(rows_gather(all, solutions, error));
    return factor_to_model(&right, atoms, solutions, lambda, info, result, error);
}
