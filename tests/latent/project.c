#include "solver/latent/project.h"

#include "solver/base/linalg.h"
#include "solver/tasks/vectors.h"
#include "tests/latent/fixtures.h"

static spdlrr_status fit(const double *samples, size_t count, size_t length,
                         const projection_settings *wanted, projection **map) {
    latent_settings settings = latent_defaults(LATENT_RLRR);
    settings.tolerance = 1e-2;
    AUTO(decomposition) decomposition *parts = decomposed(samples, count, length, &settings);
    latent_input input = {count, length, .vectors = samples};
    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(2, &threads, &failure));
    return projection_fit(threads, &input, parts, wanted, map, &failure);
}

/* Three classes that differ in the first two entries, where nothing else varies much. */
static double *hidden_classes(size_t count, size_t length, int *labels) {
    double *samples = normal_matrix(1, count, length);
    for (size_t i = 0; i < count; i++) {
        labels[i] = (int)(i % 3);
        for (int j = 0; j < 2; j++)
            samples[i * length + j] = 0.05 * samples[i * length + j] + (labels[i] == j);
    }
    return samples;
}

Test(project, columns_are_orthonormal_and_the_ratio_never_falls) {
    for (size_t turn = 0; turn < 8; turn++) {
        size_t count = turn % 2 ? 15 : 60, length = 20, dims = 1 + turn;
        int labels[60];
        AUTO_FREE double *samples = hidden_classes(count, length, labels);
        projection_settings wanted = {dims, turn < 4 ? labels : NULL, -1};
        AUTO(projection) projection *map = NULL;
        CHECK_OK(fit(samples, count, length, &wanted, &map));
        double gram[8 * 8];
        linalg_multiply(PRODUCT_AtB, dims, dims, length, map->matrix, map->matrix, 0, gram);
        for (size_t k = 0; k < dims * dims; k++)
            CHECK_NEAR(gram[k], k % (dims + 1) == 0, 1e-12);
        cr_assert(map->steps > 1 && map->steps < PROJECTION_MAX_STEPS);
        for (size_t step = 1; step < map->steps; step++)
            cr_assert_geq(map->ratios[step], map->ratios[step - 1] * (1 - 1e-12));
    }
}

Test(project, some_labels_find_the_directions_that_separate_all_samples) {
    const size_t count = 150, length = 12;
    int labels[150];
    AUTO_FREE double *samples = hidden_classes(count, length, labels);
    for (size_t i = 0; i < count; i++)
        labels[i] = i < 90 ? 1000000 * labels[i] : -1;
    projection_settings wanted = {2, labels, -1};
    AUTO(projection) projection *map = NULL;
    CHECK_OK(fit(samples, count, length, &wanted, &map));
    double features[150 * 2];
    CHECK_OK(projection_apply(NULL, map, samples, count, features, &failure));
    for (size_t i = 90; i < count; i++) {
        double gaps[3];
        for (size_t own = 0; own < 3; own++)
            gaps[own] = vectors_gap(features + 2 * i, features + 2 * own, 2);
        cr_assert_eq(vectors_smallest(gaps, 3), i % 3);
    }
}

/* Class 2 lies far from the two others, and most entries hardly vary. */
Test(project, keeps_close_classes_apart_beside_a_far_one) {
    const size_t count = 150, length = 12;
    int labels[150];
    AUTO_FREE double *samples = normal_matrix(3, count, length);
    for (size_t i = 0; i < count; i++) {
        double *sample = samples + i * length;
        labels[i] = (int)(i % 3);
        sample[0] += labels[i] == 2 ? 100 : 0;
        sample[1] += labels[i] == 1 ? 12 : 0;
        for (size_t k = 2; k < length; k++)
            sample[k] *= 0.01;
    }
    projection_settings wanted = {2, labels, -1};
    AUTO(projection) projection *map = NULL;
    CHECK_OK(fit(samples, count, length, &wanted, &map));
    cr_assert_gt(hypot(map->matrix[2], map->matrix[3]), 0.9, "P has lost the second entry");
}

Test(project, stays_within_the_range_of_the_samples) {
    const size_t count = 30, length = 12, rank = 4;
    AUTO_FREE double *samples = planted(2, count, length, 2, 2);
    projection_settings wanted = {3, NULL, -1};
    AUTO(projection) projection *map = NULL;
    CHECK_OK(fit(samples, count, length, &wanted, &map));
    wanted.dims = rank + 1;
    projection *none = NULL;
    CHECK_FAILS(fit(samples, count, length, &wanted, &none), SPDLRR_INVALID,
                "vary in 4 directions");

    double left[30 * 12], values[12], axes[12 * 12], outside[8 * 3];
    CHECK_OK(linalg_svd(count, length, samples, left, values, axes, &failure));
    CHECK_OK(projection_apply(NULL, map, axes + rank * length, length - rank, outside, &failure));
    CHECK_NEAR(linalg_dot(8 * 3, outside, outside), 0, 1e-20);
}

Test(project, refuses_one_class_and_equal_samples) {
    const double equal[] = {0.1, 0.7, 0.1, 0.7, 0.1, 0.7}, distinct[] = {1, 0, 0, 1, 1, 1};
    projection_settings wanted = projection_defaults();
    projection *none = NULL;
    CHECK_FAILS(fit(equal, 3, 2, &wanted, &none), SPDLRR_INVALID, "two different samples");
    wanted.labels = (const int[]){4, 4, -1};
    CHECK_FAILS(fit(distinct, 3, 2, &wanted, &none), SPDLRR_INVALID, "two classes");
}
