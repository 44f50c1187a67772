#include "tests/solver/problem.h"

#include "solver/geometry/spd.h"

static pool *shared_pool;

static void free_pool(void) {
    pool_free(shared_pool);
}

pool *problem_pool(void) {
    if (!shared_pool) {
        CHECK_OK(pool_new(2, &shared_pool, &failure));
        atexit(free_pool);
    }
    return shared_pool;
}

model *problem_solve(size_t d, const double *points, size_t count, double tolerance) {
    model *fitted = NULL;
    solve_settings settings = {.tolerance = tolerance};
    CHECK_OK(solve_points(problem_pool(), d, points, count, &settings, &fitted, &failure));
    cr_assert(fitted->info.converged, "n = %zu, d = %zu: gap %g", count, d, fitted->info.gap);
    return fitted;
}

dictionary *problem_dictionary(size_t d, const double *points, size_t first, size_t end,
                               size_t memory) {
    dictionary *atoms = NULL;
    CHECK_OK(dictionary_new(problem_pool(), d, memory, &atoms, &failure));
    for (size_t k = first; k < end; k++)
        CHECK_OK(dictionary_add(atoms, (int64_t)k, points + k * d * d, &failure));
    return atoms;
}

double *problem_w(const model *fitted) {
    double *w = NEW(double, fitted->atoms, fitted->atoms);
    CHECK_OK(model_expand(fitted, fitted->codes, fitted->atoms, w, &failure));
    return w;
}

double problem_difference(const model *one, const model *other) {
    cr_assert_eq(one->atoms, other->atoms);
    AUTO_FREE double *left = problem_w(one);
    AUTO_FREE double *right = problem_w(other);
    double worst = 0;
    for (size_t k = 0; k < one->atoms * one->atoms; k++)
        if (!(fabs(left[k] - right[k]) <= worst))
            worst = isnan(worst) ? worst : fabs(left[k] - right[k]);
    return worst;
}

static double judge(const model *fitted, double *lower) {
    size_t n = fitted->atoms, d = fitted->dimension, area = d * d;
    AUTO_FREE double *w = problem_w(fitted);
    AUTO_FREE double *dual = NEW(double, n + 1, n);
    AUTO_FREE double *logarithms = NEW(double, n + 1, area);
    double *values = dual + n * n, *z = logarithms + n * area;
    double loss = 0, multipliers = 0, nuclear = 0;
    for (size_t i = 0; i < n; i++) {
        double sum = 0;
        for (size_t j = 0; j < n; j++) {
            CHECK_OK(spd_log(d, fitted->matrices + i * area, fitted->matrices + j * area,
                             logarithms + j * area, &failure));
            sum += w[i * n + j];
        }
        CHECK_NEAR(sum, 1, 1e-6);
        linalg_multiply(PRODUCT_AB, 1, area, n, w + i * n, logarithms, 0, z);
        loss += linalg_dot(area, z, z) / 2;
        multipliers += fitted->multipliers[i];
        for (size_t j = 0; j < n; j++)
            dual[i * n + j] = fitted->multipliers[i] - linalg_dot(area, z, logarithms + j * area);
    }
    CHECK_OK(linalg_svd(n, n, w, NULL, values, NULL, &failure));
    for (size_t k = 0; k < n; k++)
        nuclear += values[k];
    double objective = loss + fitted->lambda * nuclear;
    CHECK_OK(linalg_svd(n, n, dual, NULL, values, NULL, &failure));
    double t = fmin(fitted->lambda / values[0], multipliers / fmax(2 * loss, 1e-300));
    *lower = t * multipliers - t * t * loss;
    return objective;
}

double problem_objective(const model *fitted) {
    double lower;
    return judge(fitted, &lower);
}

double problem_audit(const model *fitted) {
    double lower, objective = judge(fitted, &lower);
    CHECK_NEAR(fitted->info.objective / objective, 1, 1e-6);
    return objective / lower - 1;
}
