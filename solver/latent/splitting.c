/* The alternating direction method in Douglas-Rachford form, on the triple (A, B, E):
 *
 *   x = the proximal map of the norms at t,   y = the feasible point nearest to 2 x - t,
 *   t += RELAXATION (y - x)
 *
 * The projection is exact, so the data's condition number does not slow the iteration, and with
 * two blocks it converges for any weights rho, which the usual four-block ALM need not.
 *
 * g = rho (t - x) is a subgradient of the norms at x, and the projection has a multiplier Y. By
 * convexity the optimum x* costs at least
 *
 *   Lagrangian(x, Y) - |r| |x* - x|,   r = (the constraint's adjoint at Y) - g - (penalties'
 * gradient).
 *
 * The gap is the objective minus that bound with |x| for |x* - x|, over the objective. It is zero
 * only where all optimality conditions hold. */
#include "solver/latent/splitting.h"

#include <cblas.h>
#include <float.h>

#define RELAXATION 1.7

enum {
    FIRST_BALANCE = 5,
    ACCELERATE_FROM = 100, /* before that it gains less than it costs */
};

void splitting_free(splitting *solver) {
    if (!solver)
        return;
    for (latent_part part = PART_A; part < PART_COUNT; part++) {
        block *own = &solver->blocks[part];
        double *arrays[] = {own->state,           own->sparse,      own->feasible,
                            own->old_sparse,      own->anchor,      own->gradient,
                            own->old_subgradient, own->kept.values, own->kept.right};
        for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
            free(arrays[k]);
    }
    free(solver->multiplier);
    free(solver->residual);
    free(solver->square);
    free(solver->vectors);
    free(solver->packed);
    anderson_free(solver->history);
    free(solver);
}

static bool allocate_block(const latent_problem *problem, latent_part part, block *own) {
    size_t side = problem->side;
    own->size = part_rows(problem, part) * side;
    bool penalised = part != PART_E && problem->penalties[part].weight > 0;
    double **arrays[] = {&own->state,           &own->sparse, &own->feasible, &own->old_sparse,
                         &own->old_subgradient, &own->anchor, &own->gradient};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays - (penalised ? 0 : 2); k++)
        if (!(*arrays[k] = NEW(double, 1, own->size)))
            return false;
    if (part == PART_E)
        return true;
    own->kept.values = NEW(double, 1, side);
    own->kept.right = NEW(double, side, side);
    return own->kept.values && own->kept.right;
}

/* The share of a direction that L starts with. Without errors any split between Z and L is optimal,
 * and with them nearly so, so the start decides it: strong directions go to Z, and L levels them.
 */
static double salient_share(const latent_problem *problem, double value) {
    double strength = value / problem->typical;
    if (!problem->present[problem->l])
        return 0;
    if (problem->penalties[problem->l].weight > 0)
        return 1 / (1 + strength * strength);
    return 1 / sqrt(1 + strength * strength);
}

/* Starts from a guess that is diagonal in the data's bases: E takes `cut` of each singular value,
 * and the multiplier is 1 / s above the cut. */
static spdlrr_status start(splitting *solver, spdlrr_error *error) {
    const latent_problem *problem = solver->problem;
    size_t rows = problem->rows, side = problem->side;
    block *a = &solver->blocks[PART_A], *b = &solver->blocks[PART_B], *e = &solver->blocks[PART_E];
    a->rho = b->rho = 2;
    e->rho = 0.3 / (problem->cut * problem->cut);
    double *a_sparse = solver->vectors, *a_state = a_sparse + side, *e_state = a_state + side;
    for (size_t k = 0; k < side; k++) {
        double value = problem->values[k];
        double above = fmax(value, problem->cut);
        double kept = threshold_factor(value, problem->cut);
        double salient = kept * salient_share(problem, value);
        double multiplier = value / (above * above);
        a_sparse[k] = problem->l == PART_A ? salient : kept - salient;
        a_state[k] = a_sparse[k] + value * multiplier / a->rho;
        e_state[k] = value * (1 - kept) + multiplier / e->rho;
        if (b->state) {
            b->feasible[k * side + k] = kept - a_sparse[k];
            b->state[k * side + k] = kept - a_sparse[k] + value * multiplier / b->rho;
        }
    }
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0, k = i * side; j < side; j++, k++) {
            solver->residual[k] = problem->left[k] * e_state[j];
            if (a->state) {
                a->feasible[k] = problem->left[k] * a_sparse[j];
                a->state[k] = problem->left[k] * a_state[j];
            }
        }
    return parallel_multiply(solver->threads, ARITHMETIC_DOUBLE, PRODUCT_AB, rows, side, side,
                             solver->residual, problem->right, e->state, error);
}

spdlrr_status splitting_new(pool *threads, const latent_problem *problem, splitting **result,
                            spdlrr_error *error) {
    AUTO(splitting) splitting *solver = NEW(splitting, 1, 1);
    if (!solver)
        return FAIL_MEMORY(error);
    solver->threads = threads;
    solver->bias = 1;
    solver->problem = problem;
    solver->multiplier = NEW(double, problem->rows, problem->side);
    solver->residual = NEW(double, problem->rows, problem->side);
    solver->square = NEW(double, problem->side, problem->side);
    solver->vectors = NEW(double, 3, problem->side);
    if (!solver->multiplier || !solver->residual || !solver->square || !solver->vectors)
        return FAIL_MEMORY(error);
    for (latent_part part = PART_A; part < PART_COUNT; part++)
        if (problem->present[part] && !allocate_block(problem, part, &solver->blocks[part]))
            return FAIL_MEMORY(error);
    TRY(start(solver, error));
    *result = TAKE(solver);
    return SPDLRR_OK;
}

/* |r| |x| of one block. The projection's optimality gives r = rho (y - x) + bound (y - anchor). */
static double dual_slack(const splitting *solver, latent_part part) {
    const latent_problem *problem = solver->problem;
    const block *own = &solver->blocks[part];
    size_t side = problem->side;
    double squares = 0;
    for (size_t i = 0; i < own->size / side; i++)
        for (size_t j = 0, k = i * side; j < side; j++, k++) {
            double r = own->rho * (own->feasible[k] - own->sparse[k]);
            if (own->anchor)
                r += problem->penalties[part].bounds[part == PART_A ? j : i] *
                     (own->feasible[k] - own->anchor[k]);
            squares += r * r;
        }
    double size = sqrt(linalg_dot(own->size, own->sparse, own->sparse));
    return sqrt(squares) * fmax(size, least_size(problem, part));
}

static spdlrr_status measure_gap(splitting *solver, latent_info *info, spdlrr_error *error) {
    TRY(splitting_objective(solver, &info->objective, error));
    const block *errors = &solver->blocks[PART_E];
    double bound = linalg_dot(errors->size, solver->multiplier, solver->residual) -
                   linalg_dot(errors->size, solver->multiplier, errors->sparse);
    double slack = 0;
    for (latent_part part = PART_A; part < PART_COUNT; part++) {
        const block *own = &solver->blocks[part];
        bound += own->norm;
        slack += dual_slack(solver, part);
        if (own->anchor)
            bound += linalg_dot(own->size, own->gradient, own->sparse) -
                     linalg_dot(own->size, own->gradient, own->anchor) / 2;
    }
    solver->lean = fabs(info->objective - bound) / fmax(slack, DBL_MIN);
    info->gap = (fabs(info->objective - bound) + slack) / fmax(info->objective, DBL_MIN);
    if (!isfinite(info->gap))
        return FAIL(error, SPDLRR_NUMERIC, "the objective overflowed; use smaller weights");
    return SPDLRR_OK;
}

static void advance(block *own) {
    for (size_t k = 0; k < own->size; k++)
        own->state[k] += RELAXATION * (own->feasible[k] - own->sparse[k]);
}

/* First-order methods pay for each digit, so large problems settle for fewer. */
static double default_tolerance(const latent_problem *problem) {
    double work = (double)problem->rows * problem->side * (problem->side + 50);
    return work < 5e6 ? 5e-5 : work < 5e8 ? 1e-3 : 5e-3;
}

/* When to measure the gap next: halfway to where it would meet the tolerance if it fell as the
 * square of the iterations. */
static size_t next_measurement(const latent_info *info, double tolerance) {
    double ahead = info->iterations * (sqrt(info->gap / tolerance) - 1) / 2;
    return info->iterations + (size_t)clamp(ahead, 3, 10);
}

spdlrr_status splitting_solve(splitting *solver, const latent_settings *settings, latent_info *info,
                              spdlrr_error *error) {
    const latent_problem *problem = solver->problem;
    double tolerance = settings->tolerance > 0 ? settings->tolerance : default_tolerance(problem);
    double rounding = FLT_EPSILON * fmax(100, problem->values[0] / problem->cut);
    solver->mode = rounding < tolerance / 2 ? ARITHMETIC_SINGLE : ARITHMETIC_DOUBLE;
    size_t measure_at = 1, balance_at = FIRST_BALANCE;
    for (size_t iteration = 1;; iteration++) {
        info->iterations = iteration;
        TRY(splitting_shrink(solver, error));
        if (iteration == balance_at) {
            splitting_balance(solver, iteration == FIRST_BALANCE);
            balance_at += size_max(FIRST_BALANCE, iteration / 3);
        }
        TRY(splitting_project(solver, error));
        bool last = iteration == settings->max_iterations;
        if (iteration == measure_at || last) {
            TRY(measure_gap(solver, info, error));
            if (settings->progress)
                settings->progress(settings->context, iteration, info->gap);
            info->converged = info->gap <= tolerance;
            if (info->converged || last)
                break;
            measure_at = next_measurement(info, tolerance);
        }
        for (latent_part part = PART_A; part < PART_COUNT; part++)
            advance(&solver->blocks[part]);
        if (iteration >= ACCELERATE_FROM)
            TRY(splitting_accelerate(solver, error));
    }
    if (solver->mode == ARITHMETIC_DOUBLE)
        return SPDLRR_OK;
    /* The result's bases are to be orthonormal, and its objective exact. */
    solver->mode = ARITHMETIC_DOUBLE;
    TRY(splitting_shrink(solver, error));
    return splitting_objective(solver, &info->objective, error);
}
