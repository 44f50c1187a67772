#include "solver/base/linalg.h"
#include "solver/base/random.h"
#include "solver/geometry/log_rules.h"
#include "solver/geometry/logs.h"
#include "solver/geometry/tangent.h"
#include "tests/support/check.h"
#include "tests/support/points.h"

/* The largest error of any variant against LAPACK, relative to the logarithm's length or 1. */
static double worst_error(size_t d, const double *base, const double *points, size_t count) {
    size_t m = spd_packed_size(d);
    AUTO_FREE double *bases = NULL;
    AUTO_FREE double *factors = NULL;
    AUTO_FREE double *space = NEW(double, 5 * d, d);
    double *from = space, *to = from + d * d, *exact[] = {to + d * d, to + 2 * d * d};
    double *packed = to + 3 * d * d, worst = 0;
    CHECK_OK(logs_factors_new(d, base, 1, &bases, &failure));
    CHECK_OK(logs_factors_new(d, points, count, &factors, &failure));
    CHECK_OK(spd_cholesky(d, base, from, &failure));
    for (isa set = ISA_BASELINE; set <= isa_best(); set++) {
        AUTO(pool) pool *threads = NULL;
        AUTO(logs) logs *kernel = NULL;
        CHECK_OK(pool_new(1, &threads, &failure));
        pool_limit_isa(threads, set);
        CHECK_OK(logs_new(threads, d, &kernel, &failure));
        log_pair pair;
        CHECK_OK(logs_compute(kernel, 0, operand_single(d, bases, 0), operand_group(d, factors, 0),
                              lanes_first(count), true, &pair, &failure));
        for (size_t lane = 0; lane < count; lane++) {
            CHECK_OK(spd_cholesky(d, points + lane * d * d, to, &failure));
            CHECK_OK(spd_factor_logs(d, from, to, exact[0], exact[1], &failure));
            for (size_t side = 0; side < 2; side++) {
                spd_pack(d, exact[side], packed);
                double length = fmax(sqrt(linalg_dot(m, packed, packed)), 1);
                for (size_t k = 0; k < m; k++)
                    packed[k] -= (side ? pair.backward : pair.forward)[k * LANES + lane];
                double error = sqrt(linalg_dot(m, packed, packed)) / length;
                cr_assert(isfinite(error));
                worst = fmax(worst, error);
            }
        }
    }
    return worst;
}

/* A matrix with random axes and the given eigenvalues. */
static void with_spectrum(uint64_t seed, size_t d, const double *spectrum, double *matrix) {
    AUTO_FREE double *axes = points_random(seed, d, 1, 1, 1);
    AUTO_FREE double *values = NEW(double, 1, d);
    CHECK_OK(linalg_eigen(d, axes, values, &failure));
    for (size_t k = 0; k < d * d; k++)
        axes[k] *= sqrt(spectrum[k / d]);
    linalg_multiply(PRODUCT_AtB, d, d, d, axes, axes, 0, matrix);
}

Test(logs, every_rule_is_the_logarithm_over_its_reach) {
    for (const log_rule *rule = log_rules; rule < log_rules + LOG_RULES; rule++) {
        double worst = 0;
        for (int step = -200; step <= 200; step++) {
            double x = pow(rule->reach, step / 200.0), value = rule->constant;
            for (size_t k = 0; k < rule->poles; k++)
                value -= rule->weights[k] / (x + rule->shifts[k]);
            worst = fmax(worst, fabs(value - log(x)) / log(rule->reach));
        }
        CHECK_NEAR(worst, 0, 1.1e-8);
    }
}

Test(logs, every_variant_agrees_with_lapack) {
    const size_t sizes[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 13, 18, 33, 70};
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
        size_t d = sizes[k], count = d < 30 ? LANES - k % 4 : 3;
        AUTO_FREE double *points = points_random(k, d, count + 1, 5, 1.5);
        CHECK_NEAR(worst_error(d, points, points + d * d, count), 0, 1e-7);
    }
}

Test(logs, the_largest_size_works) {
    size_t d = SPD_MAX_DIMENSION;
    AUTO_FREE double *points = NEW(double, 2 * d, d);
    AUTO_FREE double *distances = NEW(double, 1, 1);
    AUTO(pool) pool *threads = NULL;
    /* I and I + 11', whose only other eigenvalue is 1 + d. */
    for (size_t k = 0; k < d * d; k++) {
        points[k] = k / d == k % d;
        points[d * d + k] = points[k] + 1;
    }
    CHECK_OK(pool_new(1, &threads, &failure));
    CHECK_OK(tangent_distances(threads, d, points, 1, points + d * d, 1, distances, &failure));
    CHECK_NEAR(distances[0], log(1.0 + (double)d), 1e-6);
}

Test(logs, repeated_eigenvalues_and_every_condition_up_to_1e15_agree_with_lapack) {
    enum {
        D = 9
    };
    double identity[D * D] = {0}, points[LANES * D * D], spectrum[D];
    for (size_t i = 0; i < D; i++)
        identity[i * D + i] = 1;
    for (size_t distinct = 2; distinct <= D; distinct++) {
        for (size_t lane = 0; lane < LANES; lane++) {
            for (size_t i = 0; i < D; i++)
                spectrum[i] = pow(10, -(double)(lane * (i % distinct)) / (double)(distinct - 1));
            with_spectrum(lane + 100 * distinct, D, spectrum, points + lane * D * D);
        }
        CHECK_NEAR(worst_error(D, identity, points, LANES - 1), 0, 1e-7);
        CHECK_NEAR(worst_error(D, points + 12 * D * D, points, 13), 0, 1e-7);
    }
}

Test(logs, diagonal_matrices_and_extreme_scales_agree_with_lapack) {
    const double base[] = {2, 0, 0, 0, 3, 0, 0, 0, 5};
    double points[LANES * 9];
    for (size_t k = 0; k < sizeof points / sizeof *points; k++) {
        size_t lane = k / 9;
        points[k] = base[k % 9] * pow(10, 35 * ((double)lane - 8)) * (k % 9 ? 1 : 7);
    }
    CHECK_NEAR(worst_error(3, base, points, LANES), 0, 1e-7);
}

Test(logs, the_papers_frame_has_the_closed_form) {
    /* base^1/2 = [[2, 1], [1, 2]], and point = base^1/2 diag(e, 1) base^1/2. */
    const double base[] = {5, 4, 4, 5};
    const double point[] = {4 * M_E + 1, 2 * M_E + 2, 2 * M_E + 2, M_E + 4};
    double logarithm[4];
    CHECK_OK(spd_log(2, base, point, logarithm, &failure));
    for (size_t k = 0; k < 4; k++)
        CHECK_NEAR(logarithm[k], k == 0, 1e-13);
}

Test(tangent, vectors_at_the_mean_sum_to_zero) {
    enum {
        D = 6,
        M = 21,
        N = 50
    };
    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(2, &threads, &failure));
    for (int separation = 1; separation <= 3; separation++) {
        AUTO_FREE double *points = points_random(3, D, N, 7, separation);
        double mean[D * D], vectors[N * M];
        CHECK_OK(tangent_mean(threads, D, points, N, 50, mean, &failure));
        CHECK_OK(tangent_vectors(threads, D, mean, points, N, vectors, &failure));
        for (size_t entry = 0; entry < M; entry++) {
            double sum = 0;
            for (size_t k = 0; k < N; k++)
                sum += vectors[k * M + entry];
            CHECK_NEAR(sum / N, 0, 1e-5);
        }
    }
}
