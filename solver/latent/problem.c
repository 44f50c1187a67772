#include "solver/latent/problem.h"

#include <cblas.h>
#include <math.h>

void latent_problem_free(latent_problem *problem) {
    if (!problem)
        return;
    for (latent_part part = PART_A; part < PART_E; part++) {
        free(problem->penalties[part].form);
        free(problem->penalties[part].bounds);
    }
    graph_free(problem->edges);
    free(problem->data);
    free(problem->left);
    free(problem->values);
    free(problem->right);
    free(problem);
}

static spdlrr_status check_settings(const latent_settings *settings, spdlrr_error *error) {
    if ((unsigned)settings->model > LATENT_RLRR || (unsigned)settings->norm > LATENT_L21)
        return FAIL(error, SPDLRR_INVALID, "the model or the norm of its errors is unknown");
    if (!isfinite(settings->lambda) || settings->lambda < 0 || !isfinite(settings->lambda_scale) ||
        settings->lambda_scale <= 0)
        return FAIL(error, SPDLRR_INVALID, "lambda must be a positive number");
    if (!isfinite(settings->beta) || !isfinite(settings->gamma))
        return FAIL(error, SPDLRR_INVALID, "beta and gamma must be finite numbers");
    if (!(settings->tolerance >= 0 && settings->tolerance < 1))
        return FAIL(error, SPDLRR_INVALID, "the tolerance must lie between 0 and 1");
    if (settings->neighbours == 0 || settings->max_iterations == 0)
        return FAIL(error, SPDLRR_INVALID, "neighbours and iterations must be at least 1");
    return SPDLRR_OK;
}

static spdlrr_status check_input(const latent_input *input, spdlrr_error *error) {
    TRY(latent_check_size(input->count, input->length, error));
    if (size_min(input->count, input->length) > LATENT_MAX_SIDE)
        return FAIL(error, SPDLRR_LIMIT,
                    "there are %zu samples of %zu numbers, and one of the two must be at most %d",
                    input->count, input->length, LATENT_MAX_SIDE);
    return latent_check_finite(input->vectors, input->count, input->length, error);
}

/* The unit is a power of two near the largest entry, so scaling is exact and squares fit floats. */
static spdlrr_status factorise(const latent_input *input, latent_problem *problem,
                               spdlrr_error *error) {
    size_t rows = problem->rows, side = problem->side;
    problem->data = NEW(double, rows, side);
    problem->left = NEW(double, rows, side);
    problem->values = NEW(double, 1, side);
    problem->right = NEW(double, side, side);
    AUTO_FREE double *copy = NEW(double, rows, side);
    if (!problem->data || !problem->left || !problem->values || !problem->right || !copy)
        return FAIL_MEMORY(error);

    double largest = fabs(input->vectors[cblas_idamax((int)(rows * side), input->vectors, 1)]);
    problem->unit = largest > 0 ? ldexp(1, ilogb(largest)) : 1;
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < side; j++) {
            double entry = input->vectors[problem->turned ? j * rows + i : i * side + j];
            copy[i * side + j] = problem->data[i * side + j] = entry / problem->unit;
        }
    TRY(linalg_svd(rows, side, copy, problem->left, problem->values, problem->right, error));
    double energy = linalg_dot(side, problem->values, problem->values);
    problem->typical = energy > 0 ? sqrt(energy / side) : 1;
    return SPDLRR_OK;
}

/* The singular value of white noise that has `share` of them above it, relative to the largest.
 * By the Marchenko-Pastur law their squares are x = 1 + aspect + 2 sqrt(aspect) cos(angle), with a
 * density in the angle of 2 sin(angle)^2 / (pi x). */
static double noise_quantile(double aspect, double share) {
    const int steps = 400;
    double mass = 0, x = 0;
    for (int step = 0; step < steps && mass < share; step++) {
        double angle = M_PI * (step + 0.5) / steps;
        x = 1 + aspect + 2 * sqrt(aspect) * cos(angle);
        mass += 2 * sin(angle) * sin(angle) / (x * steps);
    }
    return sqrt(x) / (1 + sqrt(aspect));
}

/* Errors scattered over the entries leave a floor of singular values shaped like white noise's,
 * whose top the median gives away; the cut is half of that. A spectrum that falls faster than
 * noise's is structure, and lowers the cut in proportion. */
static double default_cut(const latent_problem *problem) {
    const double *values = problem->values;
    size_t side = problem->side;
    double aspect = (double)side / problem->rows;
    double lowest = 1e-3 * problem->typical;
    if (values[side / 2] <= lowest)
        return lowest;
    double top = values[side / 2] / noise_quantile(aspect, 0.5);
    double noise_fall = noise_quantile(aspect, 0.75) / noise_quantile(aspect, 0.25);
    double flatness = fmin(1, values[3 * side / 4] / values[side / 4] / noise_fall);
    return fmax(lowest, fmin(top * flatness / 2, values[0] / 4));
}

/* A direction costs 1 in Z or L. In E it costs about its singular value times lambda times the
 * spectral norm of a random matrix at the edge of the dual ball: signs, or samples of length 1. */
static void choose_lambda(const latent_input *input, const latent_settings *settings,
                          latent_problem *problem) {
    double spread = sqrt((double)problem->rows) + sqrt((double)problem->side);
    if (settings->norm == LATENT_L21)
        spread /= sqrt((double)input->length);
    if (settings->lambda > 0) {
        problem->lambda = settings->lambda * problem->unit;
    } else if (settings->norm == LATENT_L1) {
        problem->lambda = settings->lambda_scale / (default_cut(problem) * spread);
    } else {
        /* A sample that shares its direction with no other is cheaper in E if lambda |x| < 1. */
        double length = problem->typical * sqrt((double)problem->side / input->count);
        problem->lambda = settings->lambda_scale * 0.4 / length;
    }
    /* Far outside the spectrum the cut no longer says anything, and its square must stay finite. */
    double cut = 1 / (problem->lambda * spread);
    problem->cut = clamp(cut, 1e-9 * problem->typical, 1e9 * problem->typical);
}

spdlrr_status latent_problem_new(pool *threads, const latent_input *input,
                                 const latent_settings *settings, latent_problem **result,
                                 spdlrr_error *error) {
    TRY(check_settings(settings, error));
    TRY(check_input(input, error));
    AUTO(latent_problem) latent_problem *problem = NEW(latent_problem, 1, 1);
    if (!problem)
        return FAIL_MEMORY(error);
    problem->rows = size_max(input->count, input->length);
    problem->side = size_min(input->count, input->length);
    problem->turned = input->count < input->length;
    problem->z = problem->turned ? PART_B : PART_A;
    problem->l = problem->turned ? PART_A : PART_B;
    problem->present[problem->z] = problem->present[PART_E] = true;
    problem->present[problem->l] = settings->model != LATENT_LRR;
    problem->norm = settings->norm;
    TRY(factorise(input, problem, error));
    choose_lambda(input, settings, problem);
    if (settings->model == LATENT_RLRR)
        TRY(penalties_prepare(threads, input, settings, problem, error));
    *result = TAKE(problem);
    return SPDLRR_OK;
}
