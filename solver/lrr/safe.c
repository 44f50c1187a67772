/* The safe step: L-BFGS on B, with a line search.
 *
 * Without curvature every Q_i is the same K = T T' / lambda, with T the tangent vectors at the
 * mean, and F's Hessian along a column of weight s is about I + s (K^-1 + S)^-1. Its inverse is
 * the preconditioner. It matters where curvature lets one weight grow far beyond 1, as on EEG. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/base/pages.h"
#include "solver/lrr/iterate.h"

enum {
    RUN_STEPS = 16,
    HISTORY = 10,
    STEPS_PER_PRECONDITIONER = 4,
    MAX_COMPONENTS = 400,
};

/* How much stiffer than I the second term turns out; and what curvature adds to K, in all
 * directions. Pass counts change little within a factor of two of either. */
static const double STIFFNESS = 3, CURVATURE = 0.05;
/* Directions with a larger eigenvalue of G'G are worth a column, which starts no shorter than this
 * so that it can grow in few steps. */
static const double NEARLY_ACTIVE = 0.8, SEED_WEIGHT = 1e-4;

/* B and everything of its shape is k x n. */
typedef struct run {
    size_t n, k, size, remembered;
    double *columns, *gradient, *direction, *trial;
    double *moves, *changes;  /* HISTORY of each, in a ring */
    double *axes;             /* k x k: B = axes' diag(sqrt weights) basis */
    double *vectors, *values; /* the eigenpairs of (K^-1 + S)^-1 */
    double *scratch;
    double residual; /* the longest part of G'G u outside the basis */
} run;

/* The eigenvectors of G'G outside the basis that might enter W. */
static spdlrr_status find_entrants(const iterate *it, factor *entrants, spdlrr_error *error) {
    size_t size = it->space.size, k = it->right.k, outside = size - k, count = 0, n = it->right.n;
    AUTO_FREE double *axes = NEW(double, outside + 1, outside);
    if (!axes)
        return FAIL_MEMORY(error);
    double *values = axes + outside * outside;
    for (size_t i = 0; i < outside; i++)
        memcpy(axes + i * outside, it->space.projected + (k + i) * size + k,
               outside * sizeof *axes);
    TRY(linalg_eigen(outside, axes, values, error));
    while (count < outside && values[count] > NEARLY_ACTIVE)
        count++;
    TRY(factor_resize(entrants, n, count, error));
    for (size_t i = 0; i < count; i++)
        entrants->weights[i] = fmax((1 - 1 / sqrt(values[i])) / 10, SEED_WEIGHT);
    linalg_multiply(PRODUCT_AB, count, n, outside, axes, it->space.vectors + k * n, 0,
                    entrants->basis);
    return SPDLRR_OK;
}

static void append_column(run *state, const double *vector, double weight) {
    for (size_t slot = 0; slot < state->n; slot++)
        state->columns[state->k * state->n + slot] = vector[slot] * sqrt(weight);
    state->k++;
}

static void revise_rank(const iterate *it, const factor *entrants, run *state) {
    size_t k = it->right.k;
    for (size_t i = 0; i < k; i++) {
        double weight = it->right.weights[i], pull = it->totals[1 + i * k + i];
        if (i == 0 || weight > SEED_WEIGHT || pull > NEARLY_ACTIVE)
            append_column(state, it->right.basis + i * state->n, fmax(weight, SEED_WEIGHT));
    }
    for (size_t i = 0; i < entrants->k; i++)
        append_column(state, entrants->basis + i * state->n, entrants->weights[i]);
    state->size = state->k * state->n;
}

/* One pass at the B in `columns`. */
static spdlrr_status evaluate(iterate *it, run *state, const double *columns, spdlrr_error *error) {
    TRY(factor_from_columns(&it->right, state->n, state->k, columns, state->axes, error));
    return iterate_sweep(it, error);
}

/* gradient = B - B G'G. */
static spdlrr_status take_gradient(iterate *it, run *state, spdlrr_error *error) {
    size_t n = state->n, k = it->right.k;
    double *images = state->scratch, *inside = images + state->size;
    TRY(rows_apply(it->all, k, it->right.basis, images, error));
    linalg_multiply(PRODUCT_AB, k, n, k, it->totals + 1, it->right.basis, 0, inside);
    state->residual = 0;
    for (size_t i = 0; i < k; i++) {
        double *image = images + i * n, length = sqrt(it->right.weights[i]);
        cblas_daxpy((int)n, -1, image, 1, inside + i * n, 1);
        if (it->totals[1 + i * k + i] > NEARLY_ACTIVE)
            state->residual = fmax(state->residual, cblas_dnrm2((int)n, inside + i * n, 1));
        for (size_t slot = 0; slot < n; slot++)
            image[slot] = length * (it->right.basis[i * n + slot] - image[slot]);
    }
    linalg_multiply(PRODUCT_AtB, state->k, n, k, state->axes, images, 0, state->gradient);
    return SPDLRR_OK;
}

static spdlrr_status update_preconditioner(const iterate *it, run *state, spdlrr_error *error) {
    size_t n = state->n, p = it->flat.k;
    AUTO_FREE double *sum = NEW(double, p + state->k, p);
    if (!sum)
        return FAIL_MEMORY(error);
    double *columns = sum + p * p;
    linalg_multiply(PRODUCT_ABt, state->k, p, n, state->columns, it->flat.basis, 0, columns);
    linalg_multiply(PRODUCT_AtB, p, p, state->k, columns, columns, 0, sum);
    for (size_t i = 0; i < p; i++)
        sum[i * p + i] += 1 / it->flat.weights[i];
    TRY(linalg_eigen(p, sum, state->values, error));
    for (size_t i = 0; i < p; i++)
        state->values[i] = 1 / fmax(state->values[i], 1e-4);
    linalg_multiply(PRODUCT_AB, p, n, p, sum, it->flat.basis, 0, state->vectors);
    return SPDLRR_OK;
}

static void precondition(const iterate *it, const run *state, const double *in, double *out) {
    size_t n = state->n, k = it->right.k, p = it->flat.k;
    double *turned = state->scratch, *parts = turned + state->size;
    linalg_multiply(PRODUCT_AB, k, n, state->k, state->axes, in, 0, turned);
    linalg_multiply(PRODUCT_ABt, k, p, n, turned, state->vectors, 0, parts);
    for (size_t i = 0; i < k; i++) {
        double stiffness = STIFFNESS * it->right.weights[i], rest = 1 / (1 + stiffness * CURVATURE);
        for (size_t j = 0; j < p; j++)
            parts[i * p + j] *= 1 / (1 + stiffness * (CURVATURE + state->values[j])) - rest;
        cblas_dscal((int)n, rest, turned + i * n, 1);
    }
    linalg_multiply(PRODUCT_AB, k, n, p, parts, state->vectors, 1, turned);
    linalg_multiply(PRODUCT_AtB, state->k, n, k, state->axes, turned, 0, out);
}

/* The two-loop recursion. Leaves the direction of ascent. */
static void find_direction(const iterate *it, run *state) {
    size_t size = state->size, count = size_min(state->remembered, HISTORY);
    double *q = state->direction, alphas[HISTORY], bends[HISTORY], gain = 1;
    const double *moves[HISTORY], *changes[HISTORY];
    memcpy(q, state->gradient, size * sizeof *q);
    for (size_t age = 0; age < count; age++) {
        moves[age] = state->moves + (state->remembered - 1 - age) % HISTORY * size;
        changes[age] = state->changes + (state->remembered - 1 - age) % HISTORY * size;
        bends[age] = linalg_dot(size, moves[age], changes[age]);
        alphas[age] = linalg_dot(size, moves[age], q) / bends[age];
        cblas_daxpy((int)size, -alphas[age], changes[age], 1, q, 1);
    }
    if (count > 0) {
        precondition(it, state, changes[0], state->trial);
        gain = bends[0] / linalg_dot(size, changes[0], state->trial);
    }
    precondition(it, state, q, q);
    cblas_dscal((int)size, gain, q, 1);
    for (size_t age = count; age-- > 0;)
        cblas_daxpy((int)size, alphas[age] - linalg_dot(size, changes[age], q) / bends[age],
                    moves[age], 1, q, 1);
}

/* If no length improves F, the iterate is left at the shortest, and `moved` is false. */
static spdlrr_status search_line(iterate *it, run *state, bool *moved, spdlrr_error *error) {
    size_t size = state->size;
    double before = it->value, slope = linalg_dot(size, state->direction, state->gradient);
    double length = 1;
    for (size_t tries = 0; tries < 8; tries++) {
        for (size_t entry = 0; entry < size; entry++)
            state->trial[entry] = state->columns[entry] - length * state->direction[entry];
        TRY(evaluate(it, state, state->trial, error));
        *moved = iterate_improved(it, before - 1e-4 * length * slope);
        if (*moved || rows_passes(it->all) >= it->max_passes)
            break;
        double parabola = length * slope / (2 * (it->value - before + length * slope));
        length *= fmin(fmax(parabola, 0.2), 0.5);
    }
    return SPDLRR_OK;
}

/* Moves to `trial`, and remembers the move if F is convex along it. */
static spdlrr_status accept(iterate *it, run *state, spdlrr_error *error) {
    size_t size = state->size, at = state->remembered % HISTORY * size;
    double *change = state->direction, *move = state->trial;
    memcpy(change, state->gradient, size * sizeof *change);
    TRY(take_gradient(it, state, error));
    for (size_t entry = 0; entry < size; entry++) {
        change[entry] = state->gradient[entry] - change[entry];
        move[entry] -= state->columns[entry];
        state->columns[entry] += move[entry];
    }
    if (linalg_dot(size, move, change) > 0) {
        memcpy(state->moves + at, move, size * sizeof *move);
        memcpy(state->changes + at, change, size * sizeof *change);
        state->remembered++;
    }
    return SPDLRR_OK;
}

static spdlrr_status descend(iterate *it, run *state, bool patient, spdlrr_error *error) {
    TRY(evaluate(it, state, state->columns, error));
    TRY(take_gradient(it, state, error));
    for (size_t step = 0; step < RUN_STEPS && rows_passes(it->all) < it->max_passes; step++) {
        if (step % STEPS_PER_PRECONDITIONER == 0)
            TRY(update_preconditioner(it, state, error));
        find_direction(it, state);
        bool moved = false;
        TRY(search_line(it, state, &moved, error));
        if (!moved)
            break;
        TRY(accept(it, state, error));
        /* By then the gap after levelling, which is a few times this square, is worth a look. */
        if (!patient && step > 0 && 6 * state->residual * state->residual < it->settings->tolerance)
            break;
    }
    return SPDLRR_OK;
}

spdlrr_status safe_steps(iterate *it, bool patient, spdlrr_error *error) {
    AUTO_FACTOR factor entrants = {0};
    TRY(find_entrants(it, &entrants, error));
    if (it->flat.k == 0)
        TRY(flat_components(&it->flat, it->atoms, it->lambda, CURVATURE, MAX_COMPONENTS, error));
    size_t n = it->right.n, room = it->right.k + entrants.k, size = room * n, p = it->flat.k;
    AUTO_FREE double *space = NEW(double, 6, size);
    /* Not zeroed: most runs end long before they have filled it. */
    AUTO_FREE double *history = pages_scratch(size * 2 * HISTORY * sizeof(double));
    AUTO_FREE double *vectors = NEW(double, p, n + 1);
    AUTO_FREE double *axes = NEW(double, room, room);
    if (!space || !history || !vectors || !axes)
        return FAIL_MEMORY(error);
    run state = {.n = n,
                 .columns = space,
                 .gradient = space + size,
                 .direction = space + 2 * size,
                 .trial = space + 3 * size,
                 .scratch = space + 4 * size,
                 .moves = history,
                 .changes = history + HISTORY * size,
                 .axes = axes,
                 .vectors = vectors,
                 .values = vectors + p * n};
    revise_rank(it, &entrants, &state);
    return descend(it, &state, patient, error);
}
