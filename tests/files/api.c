/* The C library, through its header alone. The Python tests go through all the rest of it. */
#include <stdlib.h>

#include "tests/support/check.h"
#include "tests/support/points.h"

enum {
    COUNT = 12,
    D = 4,
};

static spdlrr_context *context;
static double *points;

static void begin(void) {
    CHECK_OK(spdlrr_context_new(2, &context, &failure));
    points = points_random(1, D, COUNT, 2, 1);
}

static void end(void) {
    spdlrr_context_free(context);
    free(points);
}

TestSuite(api, .init = begin, .fini = end);

/* Fills `w` (count x count; may be NULL), and returns how many matrices were repaired. */
static size_t solve(spdlrr_points given, double *w) {
    spdlrr_solver *solver;
    spdlrr_model *fitted;
    spdlrr_model_info info;
    size_t repaired;
    CHECK_OK(spdlrr_solver_new(context, &(spdlrr_settings){.tolerance = 1e-6}, NULL, 0, &solver,
                               &failure));
    CHECK_OK(spdlrr_solver_add(solver, &given, &repaired, &failure));
    CHECK_OK(spdlrr_solver_solve(solver, &fitted, &failure));
    spdlrr_solver_free(solver);
    spdlrr_model_describe(fitted, &info);
    cr_assert(info.converged && info.atoms == given.count);
    if (w)
        CHECK_OK(spdlrr_model_expand(fitted, info.codes, info.atoms, w, &failure));
    spdlrr_model_free(fitted);
    return repaired;
}

Test(api, units_do_not_change_w) {
    static const double units[][D] = {{1e-13, 1e-13, 1e-13, 1e-13}, {1e-13, 1e-5, 1e-5, 1e-13}};
    double expected[COUNT * COUNT], w[COUNT * COUNT], scaled[COUNT * D * D];
    solve((spdlrr_points){COUNT, D, points}, expected);
    for (size_t k = 0; k < 2; k++) {
        for (size_t j = 0; j < COUNT * D * D; j++)
            scaled[j] = points[j] * units[k][j % D] * units[k][j / D % D];
        cr_assert(solve((spdlrr_points){COUNT, D, scaled}, w) == 0);
        for (size_t j = 0; j < COUNT * COUNT; j++)
            CHECK_NEAR(w[j], expected[j], 2e-3);
    }
}

Test(api, awkward_matrices_are_accepted_or_repaired) {
    const double third = 1.0 / 3;
    const double lopsided[] = {2e11F, 1e11F, nextafterf(1e11F, INFINITY), 2e11F};
    const double centring[] = {1 - third, -third, -third, -third,   1 - third,
                               -third,    -third, -third, 1 - third};
    cr_assert(solve((spdlrr_points){1, 2, lopsided}, NULL) == 0);
    cr_assert(solve((spdlrr_points){2, 1, (double[]){2, 3}}, NULL) == 0);
    cr_assert(solve((spdlrr_points){1, 3, centring}, NULL) == 1);
    cr_assert(solve((spdlrr_points){1, 2, (double[]){1e-12, 0, 0, 0}}, NULL) == 1);
    double single[25];
    for (size_t j = 0; j < 25; j++) {
        size_t row = j / 5, column = j % 5;
        single[j] = (float)(0.7 + cos((double)row - (double)column));
    }
    cr_assert(solve((spdlrr_points){1, 5, single}, NULL) == 1);
}

Test(api, a_cube_is_read_along_its_symmetric_axis) {
    double turned[D * D * D], expected[D * D], w[D * D];
    for (size_t j = 0; j < D * D * D; j++)
        turned[j] = points[j % D * D * D + j / D];
    solve((spdlrr_points){D, D, points}, expected);
    solve((spdlrr_points){D, D, turned}, w);
    for (size_t j = 0; j < D * D; j++)
        CHECK_NEAR(w[j], expected[j], 1e-12);
}

Test(api, a_bad_matrix_is_refused_with_its_index_and_cause) {
    const struct {
        double matrices[3 * 4];
        const char *words;
    } cases[] = {
        {{1, 0, 0, 1, 2e-13, 1e-13, 0, 2e-13}, "matrix 1 is not symmetric"},
        {{1, 0, 0, 1, 1, 2, 2, 1}, "matrix 1 is indefinite"},
        {{1, 0, 0, 1, 1, NAN, NAN, 1}, "matrix 1 is not finite"},
    };
    for (size_t k = 0; k < 3; k++) {
        spdlrr_model *fitted;
        CHECK_FAILS(
            spdlrr_fit(context, &(spdlrr_points){3, 2, cases[k].matrices}, NULL, &fitted, &failure),
            SPDLRR_INVALID, cases[k].words);
    }
}

Test(api, a_cancelled_solve_can_be_repeated) {
    spdlrr_solver *solver;
    spdlrr_model *fitted;
    CHECK_OK(
        spdlrr_solver_new(context, &(spdlrr_settings){.dictionary = 8}, NULL, 0, &solver, NULL));
    for (size_t k = 0; k < COUNT; k++)
        CHECK_OK(spdlrr_solver_add(solver, &(spdlrr_points){1, D, points + k * D * D}, NULL, NULL));
    spdlrr_context_cancel(context, true);
    CHECK_FAILS(spdlrr_solver_solve(solver, &fitted, &failure), SPDLRR_CANCELLED, "");
    spdlrr_context_cancel(context, false);
    CHECK_OK(spdlrr_solver_solve(solver, &fitted, &failure));
    spdlrr_model_info info;
    spdlrr_model_describe(fitted, &info);
    cr_assert(info.converged && info.atoms == 8);
    spdlrr_solver_free(solver);
    spdlrr_model_free(fitted);
}

Test(api, a_labeller_outlives_its_model) {
    spdlrr_points all = {COUNT, D, points};
    int known[COUNT], labels[COUNT];
    for (int k = 0; k < COUNT; k++)
        known[k] = k < 8 ? k % 2 : -1;
    spdlrr_model *fitted;
    spdlrr_labeller *trained;
    CHECK_OK(spdlrr_fit(context, &all, NULL, &fitted, &failure));
    CHECK_OK(spdlrr_classify(context, fitted, &all, known, 0, NULL, &trained, &failure));
    spdlrr_model_free(fitted);
    CHECK_OK(spdlrr_labeller_predict(context, trained, &all, labels, &failure));
    for (int k = 0; k < COUNT; k++)
        cr_assert(labels[k] == k % 2);
    spdlrr_labeller_free(trained);
}

Test(api, the_map_of_a_decomposition_gives_its_salient_part) {
    spdlrr_samples samples = {COUNT, D, true, points};
    spdlrr_parts *parts;
    double features[COUNT * D * (D + 1) / 2];
    CHECK_OK(spdlrr_decompose(context, &samples, NULL, &parts, &failure));
    CHECK_OK(spdlrr_map_apply(context, &parts->map, &samples, features, &failure));
    for (size_t j = 0; j < sizeof features / sizeof *features; j++)
        CHECK_NEAR(features[j], parts->salient[j], 1e-4);
    spdlrr_parts_free(parts);
}
