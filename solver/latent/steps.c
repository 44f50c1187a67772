/* The two halves of an iteration (see splitting.c), and the objective. */
#include <cblas.h>
#include <string.h>

#include "solver/latent/splitting.h"

static void column_lengths(size_t rows, size_t side, const double *matrix, double *lengths) {
    memset(lengths, 0, side * sizeof *lengths);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < side; j++)
            lengths[j] += matrix[i * side + j] * matrix[i * side + j];
    for (size_t j = 0; j < side; j++)
        lengths[j] = sqrt(lengths[j]);
}

/* lambda |E| */
static double errors_cost(const splitting *solver, const double *errors) {
    const latent_problem *problem = solver->problem;
    size_t rows = problem->rows, side = problem->side;
    if (problem->norm == LATENT_L1)
        return problem->lambda * cblas_dasum((int)(rows * side), errors, 1);
    if (problem->turned) {
        column_lengths(rows, side, errors, solver->vectors);
        return problem->lambda * cblas_dasum((int)side, solver->vectors, 1);
    }
    double sum = 0;
    for (size_t i = 0; i < rows; i++)
        sum += sqrt(linalg_dot(side, errors + i * side, errors + i * side));
    return problem->lambda * sum;
}

static void shrink_errors(const splitting *solver, double *errors, double threshold) {
    const latent_problem *problem = solver->problem;
    size_t rows = problem->rows, side = problem->side;
    if (problem->norm == LATENT_L1) {
        threshold_entries(rows * side, errors, threshold);
    } else if (!problem->turned) {
        threshold_rows(rows, side, errors, threshold);
    } else {
        double *factors = solver->vectors;
        column_lengths(rows, side, errors, factors);
        for (size_t j = 0; j < side; j++)
            factors[j] = threshold_factor(factors[j], threshold);
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < side; j++)
                errors[i * side + j] *= factors[j];
    }
}

static spdlrr_status shrink_block(void *job, size_t part, size_t worker, spdlrr_error *error) {
    (void)worker;
    splitting *solver = job;
    const latent_problem *problem = solver->problem;
    block *own = &solver->blocks[part];
    if (!problem->present[part])
        return SPDLRR_OK;
    memcpy(own->sparse, own->state, own->size * sizeof(double));
    if (part == PART_E) {
        shrink_errors(solver, own->sparse, problem->lambda / own->rho);
        own->norm = errors_cost(solver, own->sparse);
        return SPDLRR_OK;
    }
    TRY(threshold_singular(solver->threads, solver->mode, part_rows(problem, part), problem->side,
                           own->sparse, 1 / own->rho, &own->kept, error));
    own->norm = own->kept.norm;
    return SPDLRR_OK;
}

spdlrr_status splitting_shrink(splitting *solver, spdlrr_error *error) {
    /* LAPACK has one thread for an eigenproblem, so two of them run side by side if they are alike
     * and worth waking a thread for. Otherwise the threads do more good inside the products. */
    const latent_problem *problem = solver->problem;
    if (problem->present[problem->l] && problem->side >= 32 && problem->rows <= 4 * problem->side)
        return pool_run(solver->threads, PART_COUNT, shrink_block, solver, error);
    for (latent_part part = PART_A; part < PART_COUNT; part++)
        TRY(shrink_block(solver, part, 0, error));
    return SPDLRR_OK;
}

/* Sets y to the point that the projection starts from: 2 x - t, or with a penalty, the minimum of
 * rho/2 |y - (2 x - t)|^2 plus the penalty's diagonal bound at the previous y. */
static spdlrr_status reflect(splitting *solver, latent_part part, spdlrr_error *error) {
    const latent_problem *problem = solver->problem;
    block *own = &solver->blocks[part];
    if (!own->anchor) {
        for (size_t k = 0; k < own->size; k++)
            own->feasible[k] = 2 * own->sparse[k] - own->state[k];
        return SPDLRR_OK;
    }
    memcpy(own->anchor, own->feasible, own->size * sizeof(double));
    TRY(penalty_gradient(solver->threads, solver->mode, problem, part, own->anchor, own->gradient,
                         error));
    const double *bounds = problem->penalties[part].bounds;
    size_t side = problem->side;
    for (size_t i = 0; i < part_rows(problem, part); i++)
        for (size_t j = 0, k = i * side; j < side; j++, k++) {
            double bound = bounds[part == PART_A ? j : i];
            double pull = own->rho * (2 * own->sparse[k] - own->state[k]);
            own->feasible[k] =
                (pull + bound * own->anchor[k] - own->gradient[k]) / (own->rho + bound);
        }
    return SPDLRR_OK;
}

/* How far the multiplier moves column k of A or row k of B: s_k over its weight. */
static void find_reach(const splitting *solver, latent_part part, double *reach) {
    const latent_problem *problem = solver->problem;
    const block *own = &solver->blocks[part];
    for (size_t k = 0; k < problem->side; k++) {
        double weight = own->rho + (own->anchor ? problem->penalties[part].bounds[k] : 0);
        reach[k] = problem->present[part] ? problem->values[k] / weight : 0;
    }
}

/* c (N x m) = a (N x m) times an m x m matrix. */
static spdlrr_status times_square(const splitting *solver, product form, const double *a,
                                  const double *square, double *c, spdlrr_error *error) {
    size_t side = solver->problem->side;
    return parallel_multiply(solver->threads, solver->mode, form, solver->problem->rows, side, side,
                             a, square, c, error);
}

/* Solves for the multiplier's part in the range of V, which B shares, and moves B. Leaves in
 * `multiplier` what that part differs by from residual / give. */
static spdlrr_status project_range(splitting *solver, const double *give, spdlrr_error *error) {
    const latent_problem *problem = solver->problem;
    size_t side = problem->side;
    double *reach = solver->vectors + 2 * side;
    double *square = solver->square, *b = solver->blocks[PART_B].feasible;
    find_reach(solver, PART_B, reach);
    TRY(parallel_multiply(solver->threads, solver->mode, PRODUCT_AtB, side, side, problem->rows,
                          problem->left, solver->residual, square, error));
    for (size_t i = 0; i < side; i++) {
        double value = problem->values[i], row_reach = reach[i];
        for (size_t j = 0, k = i * side; j < side; j++, k++) {
            double inside = (square[k] - value * b[k]) / (give[j] + value * row_reach);
            b[k] += row_reach * inside;
            square[k] = inside - square[k] / give[j];
        }
    }
    return times_square(solver, PRODUCT_AB, problem->left, square, solver->multiplier, error);
}

/* With W = Y U, the projection moves E by Y / rho, A by W diag(reach) and B by diag(reach) V' W.
 * So the constraint reads
 *
 *   W diag(give) + V diag(s reach) V' W = V S - E U - A S - V S B,   give = 1 / rho + s reach,
 *
 * which is diagonal both inside the range of V and outside it. */
spdlrr_status splitting_project(splitting *solver, spdlrr_error *error) {
    const latent_problem *problem = solver->problem;
    for (latent_part part = PART_A; part < PART_COUNT; part++)
        TRY(reflect(solver, part, error));
    size_t rows = problem->rows, side = problem->side;
    const block *errors = &solver->blocks[PART_E];
    const double *values = problem->values;
    double *a = solver->blocks[PART_A].feasible, *w = solver->residual;
    double *reach = solver->vectors, *give = reach + side;
    find_reach(solver, PART_A, reach);
    for (size_t j = 0; j < side; j++)
        give[j] = 1 / errors->rho + values[j] * reach[j];

    TRY(times_square(solver, PRODUCT_ABt, errors->feasible, problem->right, w, error));
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0, k = i * side; j < side; j++, k++)
            w[k] = (problem->left[k] - (a ? a[k] : 0)) * values[j] - w[k];
    bool shared = problem->present[PART_B];
    if (shared)
        TRY(project_range(solver, give, error));
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0, k = i * side; j < side; j++, k++) {
            w[k] = w[k] / give[j] + (shared ? solver->multiplier[k] : 0);
            if (a)
                a[k] += w[k] * reach[j];
        }
    TRY(times_square(solver, PRODUCT_AB, w, problem->right, solver->multiplier, error));
    cblas_daxpy((int)errors->size, 1 / errors->rho, solver->multiplier, 1, errors->feasible, 1);
    return SPDLRR_OK;
}

spdlrr_status splitting_objective(splitting *solver, double *objective, spdlrr_error *error) {
    const latent_problem *problem = solver->problem;
    size_t rows = problem->rows, side = problem->side;
    const double *a = solver->blocks[PART_A].sparse, *b = solver->blocks[PART_B].sparse;
    AUTO_FREE double *work = NEW(double, rows, side);
    if (!work)
        return FAIL_MEMORY(error);
    if (b) {
        for (size_t i = 0; i < side; i++)
            for (size_t k = i * side; k < (i + 1) * side; k++)
                solver->square[k] = problem->values[i] * b[k];
        TRY(times_square(solver, PRODUCT_AB, problem->left, solver->square, work, error));
    }
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0, k = i * side; j < side; j++, k++)
            work[k] = (problem->left[k] - (a ? a[k] : 0)) * problem->values[j] - work[k];
    TRY(times_square(solver, PRODUCT_AB, work, problem->right, solver->residual, error));

    *objective = errors_cost(solver, solver->residual);
    for (latent_part part = PART_A; part < PART_E; part++) {
        const block *own = &solver->blocks[part];
        *objective += own->norm;
        if (!own->anchor)
            continue;
        TRY(penalty_gradient(solver->threads, solver->mode, problem, part, own->sparse, work,
                             error));
        *objective += linalg_dot(own->size, own->sparse, work) / 2;
    }
    return SPDLRR_OK;
}
