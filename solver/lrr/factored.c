/* The factored solver. With W = A B' and S = B B', the multipliers and A have closed forms
 * (rows.h), so every iterate is feasible, and what is left is the convex problem
 *
 *     minimise  F(S) = (sum y_i + tr S) / 2  over S >= 0,   with  grad F = (I - G'G) / 2.
 *
 * Each round looks at G'G through a Krylov space. If levelling promises to close the gap, it is
 * done and the gap is certified. Otherwise comes a quick step or, once those stall, safe ones. */
#include <math.h>
#include <string.h>

#include "solver/base/clock.h"
#include "solver/base/linalg.h"
#include "solver/lrr/iterate.h"

enum {
    MAX_PASSES = 1000,
    RANDOM_VECTORS = 2,
    MAX_KRYLOV_BLOCKS = 12,
    /* Runs of safe steps without progress, after which rounding is taken to be the limit. */
    MAX_STALLS = 3,
};

certificate iterate_certificate(const iterate *it) {
    size_t k = it->right.k;
    certificate proof = {
        .objective = it->totals[0] / 2, .multipliers = it->totals[0], .residuals = it->totals[0]};
    for (size_t i = 0; i < k; i++) {
        proof.objective += it->right.weights[i] / 2;
        proof.residuals -= it->right.weights[i] * it->totals[1 + i * k + i];
    }
    return proof;
}

spdlrr_status iterate_sweep(iterate *it, spdlrr_error *error) {
    size_t k = it->right.k;
    free(TAKE(it->turn));
    free(it->totals);
    it->totals = NEW(double, 1, 1 + k * k);
    if (!it->totals)
        return FAIL_MEMORY(error);
    TRY(rows_sweep(it->all, k, it->right.basis, it->right.weights, it->totals, error));
    it->value = iterate_certificate(it).objective;
    if (!isfinite(it->value))
        return FAIL(error, SPDLRR_NUMERIC,
                    "lambda = %g is too small for these points to be solved for: raise it",
                    it->lambda);
    solve_info so_far = {.objective = it->lambda * it->value,
                         .gap = fmax(it->forecast, 2 * it->settings->tolerance),
                         .passes = rows_passes(it->all)};
    solve_report(it->settings, it->started, it->max_passes, &so_far);
    return SPDLRR_OK;
}

static void iterate_clear(iterate *it) {
    rows_free(it->all);
    factor_clear(&it->right);
    factor_clear(&it->flat);
    krylov_clear(&it->space);
    free(it->totals);
    free(it->turn);
}

static spdlrr_status start_space(iterate *it, spdlrr_error *error) {
    return krylov_start(&it->space, it->all, it->right.n, it->right.k, it->right.basis,
                        it->totals + 1, RANDOM_VECTORS, error);
}

/* Directions that change the gap by far less than the tolerance are left out. */
static spdlrr_status extend_space(iterate *it, spdlrr_error *error) {
    return krylov_extend(&it->space, it->all, fmax(it->settings->tolerance / 20, 5e-7), error);
}

/* The objective of W itself: the singular values of W are the roots of the eigenvalues of S M S. */
static spdlrr_status exact_certificate(const iterate *it, certificate *proof, spdlrr_error *error) {
    size_t k = it->right.k;
    AUTO_FREE double *square = NEW(double, k + 1, k);
    if (!square)
        return FAIL_MEMORY(error);
    double *values = square + k * k;
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < k; j++)
            square[i * k + j] =
                it->right.weights[i] * it->totals[1 + i * k + j] * it->right.weights[j];
    TRY(linalg_eigenvalues(k, square, values, error));
    *proof = iterate_certificate(it);
    proof->objective = proof->residuals / 2;
    for (size_t i = 0; i < k; i++)
        proof->objective += sqrt(fmax(values[i], 0));
    return rows_rounding(it->all, &proof->rounding, error);
}

/* Grows the Krylov space until the gap is surely within the tolerance, or surely not. For the
 * `last` word on a solve that fell short, it goes on until the two bounds are close. */
static spdlrr_status certify(iterate *it, bool last, solve_info *info, spdlrr_error *error) {
    certificate proof;
    TRY(exact_certificate(it, &proof, error));
    double tolerance = it->settings->tolerance, lower, upper;
    for (size_t blocks = 1;; blocks++) {
        TRY(krylov_bounds(&it->space, it->all, &lower, &upper, error));
        lower = certificate_gap(&proof, lower);
        upper = certificate_gap(&proof, upper);
        bool settled = upper <= tolerance || (lower > tolerance && (!last || upper < 1.1 * lower));
        if (settled || blocks == MAX_KRYLOV_BLOCKS || it->space.newest == it->space.size)
            break;
        TRY(extend_space(it, error));
    }
    *info = (solve_info){.objective = it->lambda * proof.objective,
                         .gap = upper,
                         .converged = upper <= tolerance,
                         .passes = rows_passes(it->all)};
    return SPDLRR_OK;
}

static spdlrr_status try_to_finish(iterate *it, bool last, solve_info *info, spdlrr_error *error) {
    size_t passes = rows_passes(it->all);
    TRY(level_in_span(it, fmax((it->settings->tolerance - it->forecast) / 3, 1.2 * GAP_ROUNDING),
                      last, error));
    if (rows_passes(it->all) > passes)
        TRY(start_space(it, error));
    TRY(certify(it, last, info, error));
    if (!info->converged && it->space.newest == 0)
        TRY(extend_space(it, error));
    return SPDLRR_OK;
}

/* `gain` has the fall of F in the last quick step, and gets this one's. It becomes zero once they
 * have stopped paying: they gain too slowly, or a step raised F, which is taken back. */
static spdlrr_status try_quick_step(iterate *it, double *gain, spdlrr_error *error) {
    AUTO_FACTOR factor other = {0};
    double before = it->value, noticeable = it->settings->tolerance * before;
    TRY(quick_step(it, &other, error));
    factor_swap(&it->right, &other);
    TRY(iterate_sweep(it, error));
    if (iterate_improved(it, before)) {
        double fall = fmax(before - it->value, noticeable);
        *gain = fall > noticeable && fall > *gain / 3 ? 0 : fall;
        return SPDLRR_OK;
    }
    *gain = 0;
    factor_swap(&it->right, &other);
    return iterate_sweep(it, error);
}

/* The best so far, and the rounds since either improved. */
typedef struct record {
    double forecast, value;
    size_t stalls;
} record;

static void keep_record(record *best, const iterate *it, bool quick) {
    bool advanced =
        it->forecast < best->forecast / 2 || (!quick && it->value < best->value * (1 - 1e-6));
    *best = (record){fmin(best->forecast, it->forecast), fmin(best->value, it->value),
                     advanced ? 0 : best->stalls + 1};
}

static spdlrr_status minimise(iterate *it, solve_info *info, spdlrr_error *error) {
    record best = {INFINITY, INFINITY, 0};
    double gain = INFINITY, stuck_gap = INFINITY;
    TRY(iterate_sweep(it, error));
    for (bool quick = true;;) {
        TRY(start_space(it, error));
        TRY(extend_space(it, error));
        TRY(quick_forecast(it, error));
        keep_record(&best, it, quick);
        if (rows_passes(it->all) >= it->max_passes)
            return certify(it, true, info, error);
        bool stuck = best.stalls > MAX_STALLS;
        if (it->forecast < 0.7 * it->settings->tolerance || stuck) {
            TRY(try_to_finish(it, stuck, info, error));
            /* Patient levelling can open the way again, so go on for as long as it pays. */
            if (info->converged || (stuck && !(info->gap < stuck_gap / 2)))
                return SPDLRR_OK;
            if (stuck) {
                stuck_gap = info->gap;
                best.stalls = 0;
            }
        }
        if (quick && (gain == 0 || best.stalls > 1 || (best.stalls > 0 && it->forecast > 0.05) ||
                      it->right.weights[0] > STIFF_WEIGHT)) {
            quick = false;
            best.stalls = 0;
        }
        TRY(quick ? try_quick_step(it, &gain, error) : safe_steps(it, best.stalls > 1, error));
    }
}

static spdlrr_status to_model(iterate *it, solve_info info, model **result, spdlrr_error *error) {
    size_t n = it->right.n, k = it->right.k;
    AUTO_FREE double *solutions = NEW(double, n, k + 1);
    AUTO_FREE double *turned = NEW(double, n + k + 1, k + 1);
    if (!solutions || !turned)
        return FAIL_MEMORY(error);
    TRY(rows_gather(it->all, solutions, error));
    if (it->turn) {
        double *turn = turned + n * (k + 1);
        for (size_t i = 0; i < k; i++)
            memcpy(turn + i * (k + 1), it->turn + i * k, k * sizeof *turn);
        turn[k * (k + 1) + k] = 1;
        linalg_multiply(PRODUCT_ABt, n, k + 1, k + 1, solutions, turn, 0, turned);
    }
    return factor_to_model(&it->right, it->atoms, it->turn ? turned : solutions, it->lambda, info,
                           result, error);
}

spdlrr_status solve_factored(dictionary *atoms, const solve_settings *settings,
                             const model *previous, model **result, spdlrr_error *error) {
    __attribute__((cleanup(iterate_clear)))
    iterate it = {.atoms = atoms,
                  .settings = settings,
                  .lambda = settings->lambda,
                  .started = clock_seconds(),
                  .max_passes = settings->max_passes ? settings->max_passes : MAX_PASSES,
                  .forecast = 1};
    solve_info info = {0};
    TRY(solve_check(atoms, settings, error));
    TRY(rows_new(atoms, &it.all, error));
    TRY(rows_set_lambda(it.all, &it.lambda, error));
    TRY(factor_start(&it.right, atoms, it.all, it.lambda, previous, error));
    TRY(minimise(&it, &info, error));
    solve_report(settings, it.started, it.max_passes, &info);
    return to_model(&it, info, result, error);
}
