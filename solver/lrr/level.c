/* Levelling: the best S within the span of the basis, which needs only the small P_i and no pass.
 *
 * The gap is of first order in the error of S, since it follows sigma_max(G). Levelling makes G's
 * leading singular values equal to 1, which leaves a gap of second order. Each step is the quick
 * step, linearised about the diagonal of M, with a Barzilai-Borwein length. */
#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/lrr/iterate.h"

enum {
    MAX_STEPS = 40,
    PATIENT_STEPS = 400,
};

/* All k x k. `it->totals` holds M, and `change` the step, in the eigenvectors of the current S. */
typedef struct workspace {
    double *change, *axes, *before, *product, *scratch;
} workspace;

/* result = axes matrix axes'. The result may be `matrix` itself. */
static void rotate(size_t k, const double *axes, const double *matrix, double *scratch,
                   double *result) {
    linalg_multiply(PRODUCT_AB, k, k, k, axes, matrix, 0, scratch);
    linalg_multiply(PRODUCT_ABt, k, k, k, scratch, axes, 0, result);
}

/* result = axes' diag(weights^power) axes, for a power of 1 or -1. */
static void compose(size_t k, const double *axes, const double *weights, int power, double *scratch,
                    double *result) {
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < k; j++)
            scratch[i * k + j] = axes[i * k + j] * (power > 0 ? weights[i] : 1 / weights[i]);
    linalg_multiply(PRODUCT_AtB, k, k, k, axes, scratch, 0, result);
}

/* F's curvature along a weight is about 1, or 1 / weight where that is less. */
static double softness(const double *weights, size_t i, size_t j) {
    return 2 / (1 / fmax(weights[i], 1) + 1 / fmax(weights[j], 1));
}

static spdlrr_status gap_in_span(const iterate *it, double *scratch, double *gap,
                                 spdlrr_error *error) {
    size_t k = it->right.k;
    double largest;
    certificate proof = iterate_certificate(it);
    memcpy(scratch, it->totals + 1, k * k * sizeof *scratch);
    TRY(linalg_largest(k, scratch, &largest, error));
    *gap = certificate_gap(&proof, largest);
    return SPDLRR_OK;
}

/* Moves the weights, and leaves their new axes and the change of S in `work`. `length` gets the
 * change's squared length in the step's own metric. */
static spdlrr_status move(iterate *it, double rate, workspace *work, double *length,
                          spdlrr_error *error) {
    size_t k = it->right.k;
    double *weights = it->right.weights, *old = work->product, *roots = work->scratch;
    const double *m = it->totals + 1;
    for (size_t i = 0; i < k; i++) {
        old[i] = weights[i];
        roots[i] = sqrt(fmax(m[i * k + i], 0.25));
    }
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < k; j++) {
            double slope = (m[i * k + j] - (i == j)) /
                           (roots[i] * (1 + roots[j]) / 2 + roots[j] * (1 + roots[i]) / 2);
            work->axes[i * k + j] = (i == j) * old[i] + rate * softness(old, i, j) * slope;
        }
    TRY(linalg_eigen(k, work->axes, weights, error));
    for (size_t i = 0; i < k; i++)
        weights[i] = fmax(weights[i], GUARD_WEIGHT);
    compose(k, work->axes, weights, 1, work->scratch, work->change);
    *length = 0;
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < k; j++) {
            double change = work->change[i * k + j] -= (i == j) * old[i];
            *length += change * change / softness(old, i, j);
        }
    return SPDLRR_OK;
}

/* Solves the rows for the weights on the axes in `it->turn`. */
static spdlrr_status solve_rows(iterate *it, workspace *work, spdlrr_error *error) {
    size_t k = it->right.k;
    compose(k, it->turn, it->right.weights, -1, work->scratch, work->product);
    TRY(rows_solve(it->all, work->product, it->totals, error));
    rotate(k, it->turn, it->totals + 1, work->scratch, it->totals + 1);
    it->value = iterate_certificate(it).objective;
    return SPDLRR_OK;
}

static spdlrr_status take_step(iterate *it, double *rate, workspace *work, spdlrr_error *error) {
    size_t k = it->right.k;
    double *m = it->totals + 1, length;
    TRY(move(it, *rate, work, &length, error));
    rotate(k, work->axes, work->change, work->scratch, work->change);
    rotate(k, work->axes, m, work->scratch, work->before);
    linalg_multiply(PRODUCT_AB, k, k, k, work->axes, it->turn, 0, work->product);
    memcpy(it->turn, work->product, k * k * sizeof *it->turn);

    TRY(solve_rows(it, work, error));
    double bend =
        (linalg_dot(k * k, work->change, work->before) - linalg_dot(k * k, work->change, m)) / 2;
    if (bend > 0)
        *rate = fmin(fmax(length / bend, 0.01), 3);
    return SPDLRR_OK;
}

/* The steps need not go downhill, so one that is cut short returns to the best that it has seen. */
static spdlrr_status take_steps(iterate *it, double gap, double target, size_t most,
                                workspace *work, spdlrr_error *error) {
    size_t k = it->right.k;
    AUTO_FREE double *best_turn = NEW(double, k + 1, k);
    if (!best_turn)
        return FAIL_MEMORY(error);
    double *best_weights = best_turn + k * k, best_value = INFINITY, best_gap = INFINITY;
    double rate = it->right.weights[0] > STIFF_WEIGHT ? 0.3 : 0.9;
    for (size_t step = 0; gap > target; step++) {
        /* Among nearly equal values, the gap tells more. */
        if (it->value < best_value * (gap < best_gap ? 1 + 1e-6 : 1 - 1e-6)) {
            best_value = it->value;
            best_gap = gap;
            memcpy(best_turn, it->turn, k * k * sizeof *best_turn);
            memcpy(best_weights, it->right.weights, k * sizeof *best_weights);
        }
        if (step == most || !isfinite(it->value)) {
            memcpy(it->turn, best_turn, k * k * sizeof *best_turn);
            memcpy(it->right.weights, best_weights, k * sizeof *best_weights);
            return solve_rows(it, work, error);
        }
        TRY(take_step(it, &rate, work, error));
        if (isfinite(it->value))
            TRY(gap_in_span(it, work->scratch, &gap, error));
    }
    return SPDLRR_OK;
}

spdlrr_status level_in_span(iterate *it, double target, bool patient, spdlrr_error *error) {
    size_t k = it->right.k, n = it->right.n, area = k * k;
    AUTO_FREE double *space = NEW(double, 5, area);
    AUTO_FREE double *basis = NEW(double, k, n);
    if (!space || !basis)
        return FAIL_MEMORY(error);
    workspace work = {space, space + area, space + 2 * area, space + 3 * area, space + 4 * area};
    double gap;
    TRY(gap_in_span(it, work.scratch, &gap, error));
    if (gap <= target || it->turn)
        return SPDLRR_OK;

    it->turn = NEW(double, k, k);
    if (!it->turn)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < k; i++)
        it->turn[i * k + i] = 1;
    TRY(take_steps(it, gap, target, patient ? PATIENT_STEPS : MAX_STEPS, &work, error));
    linalg_multiply(PRODUCT_AB, k, n, k, it->turn, it->right.basis, 0, basis);
    memcpy(it->right.basis, basis, k * n * sizeof *basis);
    return rows_update_dual(it->all, error);
}
