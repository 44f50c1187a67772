#include "solver/base/random.h"
#include "solver/geometry/spd.h"
#include "tests/solver/problem.h"

Test(solve, a_full_svd_confirms_the_reported_gap) {
    uint64_t state = 5;
    for (size_t trial = 0; trial < 12; trial++) {
        size_t d = 1 + trial % 6, n = 3 + random_below(&state, 70);
        AUTO_FREE double *points = points_random(trial, d, n, 1 + trial, 0.5 + (double)(trial % 3));
        AUTO(model) model *fitted = problem_solve(d, points, n, 1e-3);
        /* The audit's z comes from W, which magnifies the logarithms' rounding. */
        cr_assert_leq(problem_audit(fitted), fitted->info.gap + 1e-4);
    }
}

Test(solve, the_gap_is_never_below_the_true_excess) {
    for (size_t seed = 0; seed < 6; seed++) {
        size_t d = 3 + 2 * seed, n = 150 - 15 * seed;
        AUTO_FREE double *points = points_random(seed, d, n, n / (1 + seed), 1.5);
        AUTO(model) model *best = problem_solve(d, points, n, 1e-6);
        for (size_t passes = 1; passes <= 4; passes++) {
            AUTO(model) model *early = NULL;
            solve_settings settings = {.tolerance = 1e-6, .max_passes = passes};
            CHECK_OK(solve_points(problem_pool(), d, points, n, &settings, &early, &failure));
            cr_assert_geq(early->info.gap, early->info.objective / best->info.objective - 1);
            cr_assert_eq(early->info.converged, early->info.gap <= 1e-6);
            cr_assert(passes > 1 || !early->info.converged);
        }
    }
}

Test(solve, commuting_points_have_the_closed_form) {
    /* At d = 1 the logarithms are t_j - t_i, and the optimum is lambda (2 - lambda / (2 |t|^2)). */
    const double points[] = {M_E, 1, 1 / M_E};
    AUTO(model) model *fitted = problem_solve(1, points, 3, 1e-6);
    double lambda = 1e-3 * 12 / 3;
    CHECK_NEAR(fitted->lambda, lambda, 1e-9);
    CHECK_NEAR(fitted->info.objective, lambda * (2 - lambda / 4), 1e-9);
    cr_assert_eq(fitted->rank, 2);
}

Test(solve, w_ignores_scale_and_congruence) {
    enum {
        D = 4,
        N = 60
    };
    AUTO_FREE double *points = points_random(1, D, N, 4, 1);
    AUTO_FREE double *changed = NEW(double, N, D *D);
    AUTO(model) model *plain = problem_solve(D, points, N, 1e-6);
    const double mixings[][D * D] = {
        {1e-13, 0, 0, 0, 0, 1e-13, 0, 0, 0, 0, 1e-13, 0, 0, 0, 0, 1e-13},
        {1e6, 0, 0, 0, 0, 1e6, 0, 0, 0, 0, 1e6, 0, 0, 0, 0, 1e6},
        {1e-13, 0, 0, 0, 0, 1e-5, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1e-5},
        {3, -1, 40, 2, 0.5, 9, 2, -7, 1, 1, 1, 1, -20, 3, 0, 8},
    };
    for (size_t k = 0; k < sizeof mixings / sizeof *mixings; k++) {
        double half[D * D];
        for (size_t point = 0; point < N; point++) {
            linalg_multiply(PRODUCT_AB, D, D, D, mixings[k], points + point * D * D, 0, half);
            linalg_multiply(PRODUCT_ABt, D, D, D, half, mixings[k], 0, changed + point * D * D);
        }
        AUTO(model) model *fitted = problem_solve(D, changed, N, 1e-6);
        CHECK_NEAR(problem_difference(plain, fitted), 0, 1e-4);
    }
}

Test(solve, every_instruction_set_and_thread_count_gives_the_same_w) {
    enum {
        D = 7,
        N = 90
    };
    AUTO_FREE double *points = points_random(2, D, N, 9, 1);
    AUTO(model) model *first = problem_solve(D, points, N, 1e-6);
    for (isa set = ISA_BASELINE; set <= isa_best(); set++) {
        AUTO(pool) pool *threads = NULL;
        AUTO(model) model *fitted = NULL;
        CHECK_OK(pool_new(1 + 2 * (size_t)set, &threads, &failure));
        pool_limit_isa(threads, set);
        solve_settings settings = {.tolerance = 1e-6};
        CHECK_OK(solve_points(threads, D, points, N, &settings, &fitted, &failure));
        CHECK_NEAR(problem_difference(first, fitted), 0, 1e-4);
    }
}

Test(solve, degenerate_sets_work) {
    enum {
        D = 6,
        N = 40
    };
    AUTO_FREE double *points = points_random(3, D, N, 3, 1);
    for (size_t n = 1; n <= 5; n++) {
        AUTO(model) model *few = problem_solve(D, points, n, 1e-4);
        cr_assert_eq(few->rank, n);
    }
    for (size_t distinct = 4; distinct >= 1; distinct /= 2) {
        for (size_t k = distinct; k < N; k++)
            memcpy(points + k * D * D, points + k % distinct * D * D, sizeof(double) * D * D);
        AUTO(model) model *fitted = problem_solve(D, points, N, 1e-4);
        AUTO_FREE double *w = problem_w(fitted);
        cr_assert_eq(fitted->rank, distinct);
        CHECK_NEAR(w[0], w[distinct], 1e-6);
        CHECK_NEAR(w[0], w[distinct * N], 1e-6);
    }
}

Test(solve, equidistant_points_are_certified) {
    /* G has only two singular values, so the Krylov space stops growing at once. */
    enum {
        N = 24
    };
    AUTO_FREE double *points = NEW(double, N, N *N);
    for (size_t k = 0; k < N; k++)
        for (size_t i = 0; i < N; i++)
            points[(k * N + i) * N + i] = i == k ? M_E : 1;
    AUTO(model) model *fitted = NULL;
    solve_settings settings = {.lambda = 1.2, .tolerance = 1e-4};
    CHECK_OK(solve_points(problem_pool(), N, points, N, &settings, &fitted, &failure));
    cr_assert(fitted->info.converged, "gap %g", fitted->info.gap);
    cr_assert_eq(fitted->rank, 1);
    cr_assert_leq(problem_audit(fitted), 1e-4);
}

Test(solve, strong_curvature_converges) {
    enum {
        D = 8,
        N = 300
    };
    AUTO_FREE double *points = points_random(4, D, N, N, 2.5);
    AUTO(model) model *fitted = problem_solve(D, points, N, 1e-5);
    double largest = 0;
    for (size_t i = 0; i < N; i++)
        largest += fitted->b[i * fitted->rank] * fitted->b[i * fitted->rank];
    cr_assert_gt(largest, 2, "the set is too flat to need safe steps: %g", largest);
    cr_assert_leq(fitted->info.passes, 80);
}

Test(solve, strong_curvature_at_a_small_lambda_converges) {
    const struct {
        size_t seed, d, n;
        double separation, lambda;
    } sets[] = {{6, 3, 20, 5, 1e-3}, {22, 4, 19, 5, 1e-2}, {116, 5, 28, 3, 1e-3}};
    for (size_t k = 0; k < sizeof sets / sizeof *sets; k++) {
        size_t d = sets[k].d, n = sets[k].n;
        AUTO_FREE double *points = points_random(sets[k].seed, d, n, n, sets[k].separation);
        AUTO(model) model *fitted = NULL;
        solve_settings settings = {.lambda = sets[k].lambda, .tolerance = 1e-5};
        CHECK_OK(solve_points(problem_pool(), d, points, n, &settings, &fitted, &failure));
        cr_assert(fitted->info.converged, "set %zu: gap %g", k, fitted->info.gap);
    }
}

Test(solve, lambda_may_be_far_from_its_default) {
    enum {
        D = 4,
        N = 80
    };
    AUTO_FREE double *points = points_random(5, D, N, 6, 1);
    AUTO(dictionary) dictionary *atoms = problem_dictionary(D, points, 0, N, 0);
    AUTO(model) model *previous = NULL;
    for (int power = 6; power >= -2; power--) {
        model *fitted = NULL;
        solve_settings settings = {.lambda = pow(10, power), .tolerance = 1e-4};
        CHECK_OK(solve_factored(atoms, &settings, previous, &fitted, &failure));
        cr_assert(fitted->info.converged, "lambda 1e%d: gap %g", power, fitted->info.gap);
        cr_assert_geq(fitted->rank, previous ? previous->rank : 1);
        model_release(previous);
        previous = fitted;
    }
    cr_assert_eq(dictionary_logs_computed(atoms), N * (N - 1));
}

Test(solve, the_gap_covers_the_rounding_that_a_tiny_lambda_magnifies) {
    for (size_t d = 1; d <= 3; d++) {
        AUTO_FREE double *points = points_random(d, d, 30, 6, 1);
        for (int power = -6; power >= -11; power--) {
            AUTO(model) model *fitted = NULL;
            solve_settings settings = {
                .lambda = pow(10, power), .tolerance = 1e-4, .max_passes = 30};
            CHECK_OK(solve_points(problem_pool(), d, points, 30, &settings, &fitted, &failure));
            cr_assert_geq(fitted->info.gap, problem_objective(fitted) / fitted->info.objective - 1,
                          "d = %zu, lambda 1e%d", d, power);
        }
    }
}

Test(solve, bad_settings_are_refused) {
    model *fitted = NULL;
    const double one[] = {1};
    solve_settings settings = {.lambda = -1, .tolerance = 1e-4};
    pool *threads = problem_pool();
    CHECK_FAILS(solve_points(threads, 1, one, 1, &settings, &fitted, &failure), SPDLRR_INVALID,
                "lambda");
    settings = (solve_settings){.tolerance = NAN};
    CHECK_FAILS(solve_points(threads, 1, one, 1, &settings, &fitted, &failure), SPDLRR_INVALID,
                "tolerance");
    settings = solve_defaults();
    CHECK_FAILS(solve_points(threads, 1, one, 0, &settings, &fitted, &failure), SPDLRR_INVALID,
                "no points");
    pool_cancel(threads, true);
    CHECK_FAILS(solve_points(threads, 1, one, 1, &settings, &fitted, &failure), SPDLRR_CANCELLED,
                "interrupted");
}

static model *solve_by_svt(dictionary *atoms, size_t n, const model *previous) {
    AUTO_FREE float *grams = NEW(float, n, spd_packed_size(n));
    AUTO_FREE int64_t *order = NEW(int64_t, 1, n);
    for (size_t k = 0; k < n; k++)
        order[k] = (int64_t)k;
    CHECK_OK(dictionary_refresh(atoms, &failure));
    for (size_t k = 0; k < n; k++)
        CHECK_OK(dictionary_gram(atoms, order[k], order, n, 0, grams + k * spd_packed_size(n),
                                 &failure));
    model *fitted = NULL;
    solve_settings settings = solve_defaults();
    CHECK_OK(solve_svt(atoms, grams, &settings, previous, &fitted, &failure));
    cr_assert(fitted->info.converged, "n = %zu: gap %g", n, fitted->info.gap);
    return fitted;
}

Test(solve, both_methods_reach_the_same_optimum) {
    enum {
        D = 3
    };
    AUTO_FREE double *points = points_random(6, D, 30, 4, 1);
    for (size_t n = 1; n <= 30; n += n < 3 ? 1 : 27) {
        AUTO(dictionary) dictionary *atoms = problem_dictionary(D, points, 0, n, 0);
        AUTO(model) model *factored = problem_solve(D, points, n, 1e-6);
        AUTO(model) model *cold = solve_by_svt(atoms, n, NULL);
        AUTO(model) model *warm = solve_by_svt(atoms, n, factored);
        CHECK_NEAR(cold->info.objective / factored->info.objective, 1, 1e-4);
        CHECK_NEAR(problem_difference(cold, factored), 0, 0.01);
        problem_audit(cold);
        cr_assert(n < 30 || warm->info.passes < cold->info.passes);
    }
}

Test(solve, one_distant_point_does_not_stall_svt) {
    enum {
        D = 3,
        N = 24
    };
    AUTO_FREE double *points = points_random(1, D, N, 4, 1);
    for (size_t k = 0; k < (size_t)D * D; k++)
        points[k] *= 1e-6;
    AUTO(dictionary) dictionary *atoms = problem_dictionary(D, points, 0, N, 0);
    AUTO(model) model *factored = problem_solve(D, points, N, 1e-6);
    AUTO(model) model *fitted = solve_by_svt(atoms, N, NULL);
    CHECK_NEAR(fitted->info.objective / factored->info.objective, 1, 1e-4);
    cr_assert_leq(fitted->info.passes, 1500);
}
