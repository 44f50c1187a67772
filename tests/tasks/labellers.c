#include "solver/geometry/tangent.h"
#include "solver/lrr/solve.h"
#include "solver/tasks/features.h"
#include "solver/tasks/labeller.h"
#include "solver/tasks/outliers.h"
#include "solver/tasks/vectors.h"
#include "tests/support/points.h"
#include "tests/tasks/blobs.h"

enum {
    D = 4,
    SIZE = D * D,
    CLASSES = 4,
    ATOMS = 80,
    COUNT = 240,
};

static pool *threads;
static double *points;
static model *fitted;

static model *fit(const double *atoms, size_t d, size_t count) {
    solve_settings settings = solve_defaults();
    model *result = NULL;
    CHECK_OK(solve_points(threads, d, atoms, count, &settings, &result, &failure));
    return result;
}

static void set_up(void) {
    threads = threads_new(2);
    points = points_random(1, D, COUNT, CLASSES, 1.5);
    fitted = fit(points, D, ATOMS);
}

static void tear_down(void) {
    model_release(fitted);
    free(points);
    pool_free(threads);
}

TestSuite(labeller, .init = set_up, .fini = tear_down);

static labeller *classifier(void) {
    static const char *const names[] = {"a", "", "\xff<b>", "d"};
    AUTO_FREE int *known = blobs_classes(ATOMS, CLASSES);
    labeller *trained = NULL;
    classify_settings settings = {.known = known, .classes = CLASSES, .names = names};
    CHECK_OK(labeller_classify(threads, fitted, points, ATOMS, &settings, NULL, NULL, &trained,
                               &failure));
    return trained;
}

static labeller *clustering(size_t first, cluster_settings settings, int *labels) {
    labeller *trained = NULL;
    CHECK_OK(labeller_cluster(threads, fitted, points + first * SIZE, ATOMS, &settings, labels,
                              &trained, &failure));
    return trained;
}

static labeller *reloaded(labeller *trained) {
    AUTO_FREE void *bytes = NULL;
    size_t size = 0;
    CHECK_OK(labeller_encode(trained, &bytes, &size, &failure));
    labeller_free(trained);
    CHECK_OK(labeller_decode(bytes, size, &trained, &failure));
    return trained;
}

Test(labeller, of_every_kind_labels_new_points_after_reloading_without_the_model) {
    labeller *kinds[] = {classifier(), clustering(0, (cluster_settings){0}, NULL),
                         clustering(0, (cluster_settings){.method = CLUSTER_NCUT}, NULL)};
    model_release(fitted);
    fitted = fit(points + (size_t)ATOMS * SIZE, D, 3);
    for (size_t k = 0; k < 3; k++) {
        AUTO(labeller) labeller *trained = reloaded(kinds[k]);
        int labels[COUNT], single = -1;
        CHECK_OK(labeller_label(trained, threads, points, COUNT, labels, &failure));
        CHECK_OK(labeller_label(trained, threads, points + SIZE, 1, &single, &failure));
        cr_assert_gt(blobs_accuracy(labels, COUNT, CLASSES), 0.99, "kind %zu", k);
        cr_assert_eq(single, labels[1]);
        cr_assert_eq(labeller_kind_of(trained), k ? LABELLER_CLUSTERING : LABELLER_CLASSIFIER);
        cr_assert_str_eq(labeller_name(trained, 2), k ? "2" : "\xff<b>");
    }
}

Test(labeller, ignores_the_codes_of_another_model) {
    AUTO(labeller) labeller *trained = classifier();
    AUTO(model) model *later = fit(points + (size_t)ATOMS * SIZE, D, ATOMS);
    int labels[ATOMS];
    CHECK_OK(labeller_label_coded(trained, threads, later->matrices, ATOMS, later, later->codes,
                                  labels, &failure));
    cr_assert_gt(blobs_accuracy(labels, ATOMS, CLASSES), 0.98);
}

Test(labeller, refuses_damaged_bytes) {
    AUTO(labeller) labeller *trained = classifier();
    AUTO_FREE unsigned char *bytes = NULL;
    size_t size = 0;
    CHECK_OK(labeller_encode(trained, (void **)&bytes, &size, &failure));
    labeller *read = NULL;
    for (size_t at = 0; at < size; at += 97) {
        CHECK_FAILS(labeller_decode(bytes, at, &read, &failure), SPDLRR_INVALID, "damaged");
        bytes[at] ^= 1;
        CHECK_FAILS(labeller_decode(bytes, size, &read, &failure), SPDLRR_INVALID, "damaged");
        bytes[at] ^= 1;
    }
}

Test(labeller, keeps_the_numbers_of_clusters_that_match) {
    int labels[ATOMS];
    AUTO(labeller) labeller *first = clustering(0, (cluster_settings){.k = CLASSES}, NULL);
    AUTO(labeller)
    labeller *second =
        clustering(ATOMS + 1, (cluster_settings){.k = CLASSES, .previous = first}, labels);
    for (size_t i = 0; i < ATOMS; i++)
        cr_assert_eq(labeller_name(second, labels[i])[0], '0' + (int)((i + 1) % CLASSES));

    AUTO(labeller)
    labeller *finer =
        clustering(2, (cluster_settings){.k = CLASSES + 1, .previous = second}, labels);
    size_t kept = 0, new_ones = 0;
    for (size_t i = 0; i < ATOMS; i++) {
        kept += labeller_name(finer, labels[i])[0] == '0' + (int)((i + 2) % CLASSES);
        new_ones += labeller_name(finer, labels[i])[0] == '0' + CLASSES;
    }
    cr_assert(new_ones > 0 && kept + new_ones == ATOMS);
}

Test(labeller, finds_one_cluster_in_equal_points) {
    for (size_t count = 1; count <= COUNT; count = 4 * count + 1) {
        for (size_t i = 1; i < count; i++)
            memcpy(points + i * SIZE, points, SIZE * sizeof *points);
        AUTO(model) model *flat = fit(points, D, size_min(count, ATOMS / 2));
        for (int method = CLUSTER_MIXTURE; method <= CLUSTER_NCUT; method++) {
            AUTO(labeller) labeller *trained = NULL;
            cluster_settings settings = {.method = (cluster_method)method};
            CHECK_OK(labeller_cluster(threads, flat, points, count, &settings, NULL, &trained,
                                      &failure));
            cr_assert_eq(labeller_classes(trained), 1, "%zu points", count);
        }
    }
}

Test(labeller, features_lie_about_as_far_apart_as_their_points) {
    AUTO_FREE feature_map *map = NULL;
    AUTO_FREE double *features = NULL;
    double distances[COUNT];
    CHECK_OK(features_map(fitted, threads, FEATURES_MAX_RESIDUAL, &map, &failure));
    CHECK_OK(features_of_points(fitted, map, threads, points, NULL, COUNT, &features, &failure));
    CHECK_OK(tangent_distances(threads, D, points, 1, points, COUNT, distances, &failure));
    double ratio = 0;
    for (size_t i = 1; i < COUNT; i++)
        ratio += sqrt(vectors_gap(features, features + i * map->width, map->width)) / distances[i];
    CHECK_NEAR(ratio / (COUNT - 1), 1, 0.1);
}

Test(labeller, outliers_of_another_class_come_first) {
    AUTO_FREE double *strange = points_random(9, D, 1, 1, 1.5);
    memcpy(points + (size_t)100 * SIZE, strange, SIZE * sizeof *points);
    double scores[COUNT];
    AUTO_FREE size_t *order = NULL;
    CHECK_OK(outliers_score(fitted, threads, points, NULL, COUNT, scores, &failure));
    CHECK_OK(outliers_rank(scores, COUNT, &order, &failure));
    cr_assert_eq(order[0], 100);
    for (size_t k = 1; k < COUNT; k++)
        cr_assert_geq(scores[order[k - 1]], scores[order[k]]);
}

/* With about as many dimensions as atoms, an atom that explained itself would score far lower. */
Test(labeller, atoms_and_new_points_score_alike) {
    AUTO_FREE double *wide = points_random(2, 12, COUNT, 2, 0.2);
    AUTO(model) model *half = fit(wide, 12, ATOMS);
    int64_t ids[COUNT];
    double scores[COUNT], atoms = 0, others = 0;
    for (size_t i = 0; i < COUNT; i++)
        ids[i] = (int64_t)i;
    CHECK_OK(outliers_score(half, threads, wide, ids, COUNT, scores, &failure));
    vectors_mean(scores, ATOMS, 1, &atoms);
    vectors_mean(scores + ATOMS, COUNT - ATOMS, 1, &others);
    CHECK_NEAR(others / atoms, 1, 0.1);
}
