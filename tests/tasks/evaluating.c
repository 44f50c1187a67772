#include "solver/base/linalg.h"
#include "solver/evaluate/evaluate.h"
#include "solver/evaluate/sparse.h"
#include "tests/support/points.h"
#include "tests/tasks/blobs.h"

enum {
    ATOMS = 50,
    BANNED = 3,
};

/* With g the gradient of the loss, some y has g + lambda sign(w) = y where w is not zero, and
 * |g - y| <= lambda elsewhere. */
static void check_optimal(const double *logs, size_t m, double lambda, const double *w) {
    double residual[32], gradient[ATOMS], sum = 0, y = 0;
    linalg_multiply(PRODUCT_AB, 1, m, ATOMS, w, logs, 0, residual);
    linalg_multiply(PRODUCT_AB, ATOMS, 1, m, logs, residual, 0, gradient);
    for (size_t j = 0; j < ATOMS; j++) {
        sum += w[j];
        y = w[j] > 0 ? gradient[j] + lambda : y;
    }
    CHECK_NEAR(sum, 1, 1e-6);
    cr_assert(w[BANNED] == 0);
    for (size_t j = 0; j < ATOMS; j++)
        if (j != BANNED)
            CHECK_NEAR((y - gradient[j]) / lambda, w[j] ? copysign(1, w[j]) : 0,
                       w[j] ? 1e-3 : 1.001);
}

Test(sparse, codes_meet_the_optimality_conditions) {
    for (size_t seed = 0; seed < 60; seed++) {
        size_t m = 1 + seed % 5 * 7;
        double lambda = pow(10, -(double)(seed % 3)), w[ATOMS];
        AUTO_FREE double *logs = blobs_new(seed, ATOMS, m, 1, (double)(seed % 4));
        memset(logs + BANNED * m, 0, m * sizeof *logs);
        CHECK_OK(sparse_code(logs, ATOMS, m, BANNED, lambda, w, &failure));
        check_optimal(logs, m, lambda, w);
    }
}

/* Every method scores from `least` to `most` on three classes. */
static void check_methods(double separation, size_t count, double least, double most) {
    AUTO(pool) pool *threads = threads_new(2);
    AUTO_FREE double *points = points_random(1, 3, count, 3, separation);
    AUTO_FREE int *labels = blobs_classes(count, 3);
    labels[0] = -1;
    AUTO(evaluation) evaluation *set = NULL;
    CHECK_OK(evaluation_new(threads, 3, points, labels, count, &(evaluation_settings){2, 40, 0},
                            &set, &failure));
    cr_assert_eq(evaluation_points(set), count - 1);
    for (size_t k = 0; evaluate_method(k); k++) {
        method_score score;
        CHECK_OK(evaluation_score(set, k, &score, &failure));
        cr_assert(score.accuracy >= least && score.accuracy <= most, "%s: %g",
                  evaluate_method(k)->name, score.accuracy);
    }
}

Test(evaluate, every_method_parts_distant_classes) {
    check_methods(2, 60, 0.9, 1);
}

Test(evaluate, no_method_sees_the_labels_that_it_is_tested_on) {
    check_methods(0, 90, 0.1, 0.55);
}

Test(evaluate, every_method_runs_on_a_handful_of_points) {
    check_methods(2, 5, 0, 1);
}
