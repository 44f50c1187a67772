#include "solver/tasks/cluster.h"
#include "solver/tasks/kmeans.h"
#include "solver/tasks/matching.h"
#include "solver/tasks/vectors.h"
#include "tests/tasks/blobs.h"

Test(kmeans, ends_with_each_vector_at_its_nearest_centre) {
    AUTO(pool) pool *threads = threads_new(2);
    AUTO_FREE double *vectors = blobs_new(1, 300, 6, 5, 4);
    int labels[300];
    double centres[5][6], gaps[5];
    CHECK_OK(kmeans_fit(threads, vectors, 300, 6, 5, 4, 0, labels, &centres[0][0], &failure));
    cr_assert_gt(blobs_matched_accuracy(labels, 300, 5), 0.99);
    for (size_t i = 0; i < 300; i++) {
        for (size_t c = 0; c < 5; c++)
            gaps[c] = vectors_gap(vectors + i * 6, centres[c], 6);
        cr_assert_eq((int)vectors_smallest(gaps, 5), labels[i]);
    }
}

Test(kmeans, does_not_part_vectors_that_differ_by_rounding) {
    AUTO(pool) pool *threads = threads_new(1);
    for (size_t kinds = 1; kinds <= 3; kinds++) {
        AUTO_FREE double *vectors = blobs_new(1, 60, 7, kinds, 1e15);
        int labels[60];
        CHECK_OK(kmeans_fit(threads, vectors, 60, 7, 5, 2, 0, labels, NULL, &failure));
        cr_assert_eq(matching_groups(labels, 60), kinds);
    }
}

Test(cluster, finds_how_many_blobs_there_are) {
    AUTO(pool) pool *threads = threads_new(2);
    for (size_t k = 1; k <= 13; k += 3) {
        AUTO_FREE double *vectors = blobs_new(k, 30 * k + 40, 12, k, 3);
        AUTO_FREE int *labels = NEW(int, 1, 30 * k + 40);
        CHECK_OK(cluster_fit(threads, vectors, 30 * k + 40, 12, 0, 0, labels, NULL, &failure));
        CHECK_NEAR(blobs_accuracy(labels, 30 * k + 40, k), 1, 0);
    }
}

Test(cluster, counts_touching_classes_in_many_dimensions_and_invents_none) {
    AUTO(pool) pool *threads = threads_new(2);
    for (size_t k = 1; k <= 5; k++) {
        AUTO_FREE double *vectors = blobs_new(k, 120 * k, 40, 1, 0);
        int labels[600];
        for (size_t i = 0; i < 120 * k; i++)
            vectors[i * 40 + i % k] += 3.3;
        CHECK_OK(cluster_fit(threads, vectors, 120 * k, 40, 0, 0, labels, NULL, &failure));
        cr_assert_eq(matching_groups(labels, 120 * k), k);
    }
}

Test(cluster, counts_slowly_drifting_scenes) {
    AUTO(pool) pool *threads = threads_new(2);
    AUTO_FREE double *vectors = blobs_new(8, 1500, 6, 3, 100);
    int labels[1500];
    for (size_t i = 0; i < 1500; i++)
        for (size_t k = 0; k < 6; k++)
            vectors[i * 6 + k] += 30 * sin((double)(i * (k + 1)) / 500);
    CHECK_OK(cluster_fit(threads, vectors, 1500, 6, 0, 0, labels, NULL, &failure));
    CHECK_NEAR(blobs_accuracy(labels, 1500, 3), 1, 0);
}

Test(cluster, does_not_break_one_drifting_scene_with_an_outlier_into_many) {
    AUTO(pool) pool *threads = threads_new(2);
    AUTO_FREE double *vectors = blobs_new(8, 300, 12, 1, 0);
    int labels[300];
    for (size_t i = 0; i < 300; i++)
        for (size_t k = 0; k < 12; k++)
            vectors[i * 12 + k] += 30 * sin((double)(i * (k + 1)) / 300);
    vectors[0] += 3000;
    CHECK_OK(cluster_fit(threads, vectors, 300, 12, 0, 0, labels, NULL, &failure));
    cr_assert_leq(matching_groups(labels, 300), 4);
}

Test(cluster, is_as_good_as_kmeans_where_round_clusters_overlap) {
    AUTO(pool) pool *threads = threads_new(2);
    AUTO_FREE double *vectors = blobs_new(9, 900, 15, 6, 0.6);
    int labels[900];
    CHECK_OK(kmeans_fit(threads, vectors, 900, 15, 6, 8, 0, labels, NULL, &failure));
    double plain = blobs_matched_accuracy(labels, 900, 6);
    CHECK_OK(cluster_fit(threads, vectors, 900, 15, 6, 0, labels, NULL, &failure));
    cr_assert_gt(blobs_matched_accuracy(labels, 900, 6), plain - 0.05);
}

/* The sessions are the cleanest cut, and the drift is where the vectors vary most. */
Test(cluster, finds_overlapping_classes_across_two_sessions_and_a_drift) {
    AUTO(pool) pool *threads = threads_new(2);
    for (uint64_t seed = 0; seed < 3; seed++) {
        AUTO_FREE double *vectors = blobs_new(seed, 400, 40, 1, 0);
        int labels[400];
        for (size_t i = 0; i < 400; i++) {
            double *row = vectors + i * 40;
            row[i % 4] += 5;
            row[4] = 0.2 * row[4] + (i < 200 ? 5 : 0);
            row[5] *= 6;
        }
        CHECK_OK(kmeans_fit(threads, vectors, 400, 40, 4, 8, 0, labels, NULL, &failure));
        cr_assert_lt(blobs_matched_accuracy(labels, 400, 4), 0.6);
        CHECK_OK(cluster_fit(threads, vectors, 400, 40, 4, 0, labels, NULL, &failure));
        cr_assert_gt(blobs_matched_accuracy(labels, 400, 4), 0.9);
    }
}

Test(cluster, parts_long_clusters_that_lie_side_by_side) {
    AUTO(pool) pool *threads = threads_new(2);
    AUTO_FREE double *vectors = blobs_new(2, 400, 4, 1, 0);
    int labels[400];
    for (size_t i = 0; i < 400; i++) {
        vectors[i * 4] *= 30;
        vectors[i * 4 + 1] += i % 2 ? 8 : 0;
    }
    CHECK_OK(kmeans_fit(threads, vectors, 400, 4, 2, 4, 0, labels, NULL, &failure));
    cr_assert_lt(blobs_matched_accuracy(labels, 400, 2), 0.7);
    CHECK_OK(cluster_fit(threads, vectors, 400, 4, 2, 0, labels, NULL, &failure));
    cr_assert_gt(blobs_matched_accuracy(labels, 400, 2), 0.99);
}

Test(cluster, gives_the_same_labels_on_any_threads_and_in_any_units) {
    AUTO(pool) pool *one = threads_new(1);
    AUTO(pool) pool *three = threads_new(3);
    AUTO_FREE double *vectors = blobs_new(3, 300, 5, 6, 1);
    int first[300], second[300];
    CHECK_OK(cluster_fit(one, vectors, 300, 5, 6, 7, first, NULL, &failure));
    for (size_t k = 0; k < 1500; k++)
        vectors[k] *= 0x1p-80;
    CHECK_OK(cluster_fit(three, vectors, 300, 5, 6, 7, second, NULL, &failure));
    cr_assert_arr_eq(first, second, sizeof first);
}

Test(cluster, labels_the_vectors_beyond_its_sample_and_new_ones) {
    AUTO(pool) pool *threads = threads_new(2);
    AUTO_FREE double *vectors = blobs_new(4, 6000, 6, 4, 4);
    AUTO_FREE int *labels = NEW(int, 1, 6000);
    AUTO(predictor) predictor *rule = NULL;
    CHECK_OK(cluster_fit(threads, vectors, 5000, 6, 4, 0, labels, &rule, &failure));
    CHECK_OK(predictor_label(rule, threads, vectors + 30000, 1000, labels + 5000, &failure));
    cr_assert_gt(blobs_accuracy(labels, 6000, 4), 0.995);
}

Test(cluster, never_parts_equal_vectors) {
    AUTO(pool) pool *threads = threads_new(1);
    AUTO_FREE double *distinct = blobs_new(5, 3, 7, 1, 0);
    for (size_t kinds = 1; kinds <= 3; kinds++)
        for (size_t count = kinds; count < 200; count = 3 * count + 1)
            for (size_t k = 0; k <= size_min(count, 5); k++) {
                double vectors[200][7];
                int labels[200];
                for (size_t i = 0; i < count; i++)
                    memcpy(vectors[i], distinct + i % kinds * 7, sizeof *vectors);
                CHECK_OK(
                    cluster_fit(threads, &vectors[0][0], count, 7, k, 0, labels, NULL, &failure));
                for (size_t i = 0; i < count; i++)
                    cr_assert_eq(labels[i], labels[i % kinds]);
                size_t found = matching_groups(labels, count);
                if (k > 0 || count > 20)
                    cr_assert_eq(found, k ? size_min(k, kinds) : kinds, "%zu of %zu, k = %zu: %zu",
                                 kinds, count, k, found);
            }
}

Test(cluster, makes_as_many_clusters_as_asked_up_to_one_per_vector) {
    AUTO(pool) pool *threads = threads_new(1);
    AUTO_FREE double *vectors = blobs_new(6, 30, 9, 1, 0);
    int labels[30];
    for (size_t count = 1; count <= 30; count = 2 * count + 1)
        for (size_t k = 1; k <= count; k++) {
            CHECK_OK(cluster_fit(threads, vectors, count, 9, k, 0, labels, NULL, &failure));
            cr_assert_eq(matching_groups(labels, count), k, "%zu of %zu", k, count);
        }
    CHECK_FAILS(cluster_fit(threads, vectors, 30, 9, 31, 0, labels, NULL, &failure), SPDLRR_INVALID,
                "31 clusters of 30 points");
    CHECK_FAILS(cluster_fit(threads, vectors, 0, 9, 0, 0, labels, NULL, &failure), SPDLRR_INVALID,
                "no points");
}
