/* The paper's own iteration, on the explicit Q_i:
 *
 *     W <- threshold(X - grad F(X) / mu, lambda / mu)          (5.15), (5.16)
 *     y <- y + beta (W 1 - 1)                                   (5.17)
 *
 * where row i of grad F(X) is x_i Q_i + (y_i + beta (x_i 1 - 1)) 1'. It differs from Algorithm 1 as
 * printed in three ways. The penalty beta stays fixed, since a growing one shrinks the step to
 * nothing far from the optimum. X is W plus momentum. And it stops on the duality gap, not when the
 * rows sum to one.
 *
 * The loss is taken at each row shifted by a constant to sum to one. That changes no feasible
 * value, and removes the curvature along the constant vector, which for a distant point would
 * shorten every step n-fold. Everything is in units of lambda, and in order of id. */
#include <math.h>
#include <string.h>

#include "solver/base/clock.h"
#include "solver/base/linalg.h"
#include "solver/base/threshold.h"
#include "solver/lrr/certificate.h"
#include "solver/lrr/factor.h"
#include "solver/lrr/slots.h"

enum {
    MAX_PASSES = 20000,
    STEPS_PER_CHECK = 25,
};

static const double PENALTY_SHARE = 0.25;
static const double MAX_MOMENTUM = 100;

typedef struct iteration {
    pool *threads;
    size_t n, passes;
    const float *grams;
    double lambda, beta, mu, momentum;
    double *w, *x, *y;
    double *dual; /* the multipliers of the loss without the shift, as a model has them */
    double *products, *work; /* n x n */
    const double *operand;
} iteration;

static double row_sum(size_t n, const double *row) {
    double sum = 0;
    for (size_t j = 0; j < n; j++)
        sum += row[j];
    return sum;
}

static spdlrr_status multiply_row(void *job, size_t i, size_t worker, spdlrr_error *error) {
    (void)worker, (void)error;
    const iteration *it = job;
    size_t n = it->n;
    const double *restrict x = it->operand + i * n;
    double *restrict out = it->products + i * n;
    const float *q = it->grams + i * spd_packed_size(n);
    for (size_t j = 0; j < n; q += ++j) {
        double sums[8] = {0}, sum = q[j] * x[j];
        size_t k = 0;
        for (; k + 8 <= j; k += 8)
            for (size_t lane = 0; lane < 8; lane++)
                sums[lane] += q[k + lane] * x[k + lane];
        for (; k < j; k++)
            sum += q[k] * x[k];
        for (k = 0; k < 8; k++)
            sum += sums[k];
        for (k = 0; k < j; k++)
            out[k] += q[k] * x[j];
        out[j] = sum;
    }
    for (size_t j = 0; j < n; j++)
        out[j] /= it->lambda;
    return SPDLRR_OK;
}

/* Row i of `products` becomes row i of `matrix` times Q_i. */
static spdlrr_status multiply(iteration *it, const double *matrix, spdlrr_error *error) {
    it->operand = matrix;
    it->passes++;
    return pool_run(it->threads, it->n, multiply_row, it, error);
}

/* The Frobenius norm of Q with its rows' and columns' means taken out. */
static double centred_norm(size_t n, const float *q) {
    double sums[SOLVE_SVT_MAX_ATOMS] = {0}, squares = 0;
    for (size_t j = 0; j < n; q += ++j)
        for (size_t k = 0; k <= j; k++) {
            squares += (k < j ? 2.0 : 1.0) * q[k] * q[k];
            sums[j] += q[k];
            sums[k] += k < j ? q[k] : 0;
        }
    double mean = row_sum(n, sums) / (double)n;
    return sqrt(fmax(squares - 2 * linalg_dot(n, sums, sums) / (double)n + mean * mean, 0));
}

/* That norm bounds the loss's curvature; the penalty adds a share. */
static void choose_steps(iteration *it) {
    double curvature = 1;
    for (size_t i = 0; i < it->n; i++)
        curvature = fmax(curvature,
                         centred_norm(it->n, it->grams + i * spd_packed_size(it->n)) / it->lambda);
    it->beta = PENALTY_SHARE * curvature / (double)it->n;
    it->mu = (1 + PENALTY_SHARE) * curvature;
}

static double next_multiplier(const iteration *it, const double *matrix, size_t i) {
    return it->y[i] + it->beta * (row_sum(it->n, matrix + i * it->n) - 1);
}

/* Leaves grad F(X) in `products`. Its negative is a G, so it also gives the dual half of `proof`.
 */
static spdlrr_status take_gradient(iteration *it, certificate *proof, spdlrr_error *error) {
    size_t n = it->n;
    for (size_t i = 0; i < n; i++) {
        double shift = (1 - row_sum(n, it->x + i * n)) / (double)n;
        for (size_t j = 0; j < n; j++)
            it->work[i * n + j] = it->x[i * n + j] + shift;
    }
    TRY(multiply(it, it->work, error));
    proof->residuals = linalg_dot(n * n, it->work, it->products);
    for (size_t i = 0; i < n; i++) {
        double *row = it->products + i * n;
        it->dual[i] = row_sum(n, row) / (double)n - next_multiplier(it, it->x, i);
        for (size_t j = 0; j < n; j++)
            row[j] -= it->dual[i];
    }
    proof->multipliers = row_sum(n, it->dual);
    return SPDLRR_OK;
}

static spdlrr_status start(iteration *it, const dictionary *atoms, const model *previous,
                           spdlrr_error *error) {
    size_t n = it->n;
    for (size_t i = 0; i < n; i++) {
        size_t row = previous ? model_find(previous, atoms->index[i].id) : 0;
        bool known = previous && row < previous->atoms;
        for (size_t j = 0; j < n; j++) {
            size_t column = known ? model_find(previous, atoms->index[j].id) : 0;
            it->w[i * n + j] = known ? 0 : 1 / (double)n;
            if (known && column < previous->atoms)
                it->w[i * n + j] = linalg_dot(previous->rank, previous->a + row * previous->rank,
                                              previous->b + column * previous->rank);
        }
    }
    memcpy(it->x, it->w, n * n * sizeof *it->x);
    it->momentum = 1;

    if (!previous)
        return SPDLRR_OK;
    /* A model's multipliers are those of the loss without the shift. */
    TRY(multiply(it, it->w, error));
    for (size_t i = 0; i < n; i++) {
        size_t row = model_find(previous, atoms->index[i].id);
        double mean = it->lambda * row_sum(n, it->products + i * n) / (double)n;
        if (row < previous->atoms)
            it->y[i] = (mean - previous->multipliers[row]) / previous->lambda;
    }
    return SPDLRR_OK;
}

/* When the momentum overshoots, W is near the minimum for this y: then y moves. */
static spdlrr_status take_step(iteration *it, spdlrr_error *error) {
    size_t n = it->n;
    double *next = it->work, uphill = 0;
    for (size_t k = 0; k < n * n; k++)
        next[k] = it->x[k] - it->products[k] / it->mu;
    TRY(threshold_singular(it->threads, ARITHMETIC_DOUBLE, n, n, next, 1 / it->mu, NULL, error));
    for (size_t k = 0; k < n * n; k++)
        uphill += (it->x[k] - next[k]) * (next[k] - it->w[k]);
    if (uphill >= 0 || it->momentum > MAX_MOMENTUM) {
        it->momentum = 1;
        for (size_t i = 0; i < n; i++)
            it->y[i] = next_multiplier(it, next, i);
    }
    double momentum = (1 + sqrt(1 + 4 * it->momentum * it->momentum)) / 2;
    for (size_t k = 0; k < n * n; k++) {
        it->x[k] = next[k] + (it->momentum - 1) / momentum * (next[k] - it->w[k]);
        it->w[k] = next[k];
    }
    it->momentum = momentum;
    return SPDLRR_OK;
}

/* W with each row scaled to sum to one. */
static void make_feasible(const iteration *it, double *feasible) {
    size_t n = it->n;
    for (size_t i = 0; i < n; i++) {
        double sum = row_sum(n, it->w + i * n);
        for (size_t j = 0; j < n; j++)
            feasible[i * n + j] = sum > 0.1 ? it->w[i * n + j] / sum : 1 / (double)n;
    }
}

static spdlrr_status measure(iteration *it, solve_info *info, spdlrr_error *error) {
    size_t n = it->n;
    double values[SOLVE_SVT_MAX_ATOMS];
    certificate proof = {0};
    TRY(take_gradient(it, &proof, error));
    TRY(linalg_svd(n, n, it->products, NULL, values, NULL, error));
    double sigma = values[0];
    make_feasible(it, it->work);
    TRY(multiply(it, it->work, error));
    proof.objective = linalg_dot(n * n, it->work, it->products) / 2;
    TRY(linalg_svd(n, n, it->work, NULL, values, NULL, error));
    proof.objective += row_sum(n, values);
    info->objective = it->lambda * proof.objective;
    info->gap = certificate_gap(&proof, sigma * sigma);
    info->passes = it->passes;
    return SPDLRR_OK;
}

static spdlrr_status to_model(iteration *it, const dictionary *atoms, solve_info info,
                              model **result, spdlrr_error *error) {
    size_t n = it->n;
    double *left = it->x, *by_id = it->products;
    AUTO_FACTOR factor right = {0};
    AUTO_FREE double *solutions = NEW(double, n, n + 1);
    if (!solutions)
        return FAIL_MEMORY(error);
    TRY(factor_resize(&right, n, n, error));
    make_feasible(it, it->work);
    TRY(linalg_svd(n, n, it->work, left, right.weights, by_id, error));
    for (size_t i = 0; i < n; i++) {
        size_t slot = atoms->index[i].slot;
        solutions[slot * (n + 1) + n] = it->dual[i];
        for (size_t k = 0; k < n; k++) {
            solutions[slot * (n + 1) + k] = left[i * n + k] * right.weights[k];
            right.basis[k * n + slot] = by_id[k * n + i];
        }
    }
    return factor_to_model(&right, atoms, solutions, it->lambda, info, result, error);
}

spdlrr_status solve_svt(dictionary *atoms, const float *grams, const solve_settings *settings,
                        const model *previous, model **result, spdlrr_error *error) {
    double started = clock_seconds();
    size_t n = atoms->size, limit = settings->max_passes ? settings->max_passes : MAX_PASSES;
    TRY(solve_check(atoms, settings, error));
    if (n > SOLVE_SVT_MAX_ATOMS)
        return FAIL(error, SPDLRR_LIMIT,
                    "the svt method takes at most %d atoms, not %zu: use a smaller dictionary or "
                    "the factored method",
                    SOLVE_SVT_MAX_ATOMS, n);
    AUTO(rows) rows *all = NULL;
    AUTO_FREE double *space = NEW(double, 4 * n + 2, n);
    if (!space)
        return FAIL_MEMORY(error);
    iteration it = {.threads = atoms->threads,
                    .n = n,
                    .grams = grams,
                    .lambda = settings->lambda,
                    .w = space,
                    .x = space + n * n,
                    .products = space + 2 * n * n,
                    .work = space + 3 * n * n,
                    .y = space + 4 * n * n,
                    .dual = space + 4 * n * n + n};
    TRY(rows_new(atoms, &all, error));
    TRY(rows_set_lambda(all, &it.lambda, error));
    choose_steps(&it);
    TRY(start(&it, atoms, previous, error));

    solve_info info;
    for (;;) {
        TRY(measure(&it, &info, error));
        if (solve_report(settings, started, limit, &info))
            return to_model(&it, atoms, info, result, error);
        for (size_t step = 0; step < STEPS_PER_CHECK; step++) {
            certificate unused;
            TRY(take_gradient(&it, &unused, error));
            TRY(take_step(&it, error));
        }
    }
}
