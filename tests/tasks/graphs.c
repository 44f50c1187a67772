#include "solver/base/random.h"
#include "solver/geometry/tangent.h"
#include "solver/tasks/matching.h"
#include "solver/tasks/ncut.h"
#include "solver/tasks/vectors.h"
#include "tests/support/points.h"
#include "tests/tasks/blobs.h"

/* How many of the point's neighbours are truly among its k nearest. */
static size_t count_true(const neighbours *near, const double *vectors, size_t width, size_t i) {
    size_t found = 0;
    for (size_t slot = i * near->k; slot < (i + 1) * near->k; slot++) {
        size_t other = near->indices[slot], nearer = 0;
        double gap = vectors_gap(vectors + i * width, vectors + other * width, width);
        CHECK_NEAR(near->distances[slot], sqrt(gap), 1e-6);
        for (size_t j = 0; j < near->count; j++)
            nearer += j != i && vectors_gap(vectors + i * width, vectors + j * width, width) < gap;
        found += other != i && nearer < near->k;
    }
    return found;
}

static graph *graph_of(pool *threads, const double *vectors, size_t count, size_t width, size_t k) {
    AUTO(neighbours) neighbours *near = NULL;
    graph *edges = NULL;
    CHECK_OK(neighbours_of_vectors(threads, vectors, count, width, k, &near, &failure));
    CHECK_OK(graph_from_neighbours(near, &edges, &failure));
    return edges;
}

Test(neighbours, are_exact_in_small_sets_and_mostly_right_in_large_ones) {
    AUTO(pool) pool *threads = threads_new(2);
    static const size_t counts[] = {150, 7000}, least[] = {200, 190};
    for (size_t c = 0; c < 2; c++) {
        AUTO_FREE double *vectors = blobs_new(1, counts[c], 8, 3, 2);
        AUTO(neighbours) neighbours *near = NULL;
        CHECK_OK(neighbours_of_vectors(threads, vectors, counts[c], 8, 5, &near, &failure));
        size_t found = 0;
        for (size_t i = 0; i < 40; i++)
            found += count_true(near, vectors, 8, i);
        cr_assert_geq(found, least[c]);
    }
}

Test(neighbours, of_points_are_those_of_the_full_table_of_geodesic_distances) {
    AUTO(pool) pool *threads = threads_new(2);
    AUTO_FREE double *points = points_random(2, 4, 120, 3, 1);
    AUTO_FREE double *table = NEW(double, 120, 120);
    AUTO(neighbours) neighbours *near = NULL;
    AUTO(neighbours) neighbours *exact = NULL;
    CHECK_OK(tangent_distances(threads, 4, points, 120, points, 120, table, &failure));
    CHECK_OK(neighbours_of_distances(table, 120, 6, &exact, &failure));
    CHECK_OK(neighbours_of_points(threads, 4, points, 120, 6, &near, &failure));
    for (size_t slot = 0; slot < near->count * near->k; slot++)
        CHECK_NEAR(near->distances[slot], exact->distances[slot], 1e-4);
}

Test(graph, has_a_symmetric_laplacian_that_sends_constants_to_zero) {
    AUTO(pool) pool *threads = threads_new(1);
    for (size_t count = 1; count <= 40; count += 13) {
        AUTO_FREE double *vectors = blobs_new(count, count, 3, 2, 1);
        AUTO(graph) graph *edges = graph_of(threads, vectors, count, 3, 4);
        AUTO_FREE double *identity = NEW(double, count, count);
        AUTO_FREE double *laplacian = NEW(double, count, count);
        for (size_t i = 0; i < count; i++)
            identity[i * count + i] = 1;
        graph_apply_laplacian(edges, identity, count, laplacian);
        for (size_t i = 0; i < count; i++) {
            double sum = 0;
            for (size_t j = 0; j < count; j++) {
                sum += laplacian[i * count + j];
                cr_assert(laplacian[i * count + j] == laplacian[j * count + i]);
                cr_assert(i == j || laplacian[i * count + j] >= -1);
            }
            CHECK_NEAR(sum, 0, 1e-12);
        }
    }
}

Test(ncut, finds_every_part_of_a_disconnected_graph_and_splits_none) {
    AUTO(pool) pool *threads = threads_new(2);
    AUTO_FREE double *vectors = blobs_new(3, 240, 5, 12, 100);
    AUTO(graph) graph *edges = graph_of(threads, vectors, 240, 5, 8);
    int labels[240];
    CHECK_OK(ncut_graph(threads, edges, 12, 0, labels, &failure));
    CHECK_NEAR(blobs_matched_accuracy(labels, 240, 12), 1, 0);
    CHECK_OK(ncut_graph(threads, edges, 3, 0, labels, &failure));
    for (size_t i = 0; i < 240; i++)
        cr_assert_eq(labels[i], labels[i % 12]);
}

Test(ncut, parts_two_rings) {
    AUTO(pool) pool *threads = threads_new(1);
    double vectors[200][2];
    for (size_t i = 0; i < 200; i++) {
        vectors[i][0] = (i % 2 ? 1 : 2) * cos(M_PI * (double)i / 100);
        vectors[i][1] = (i % 2 ? 1 : 2) * sin(M_PI * (double)i / 100);
    }
    AUTO(graph) graph *edges = graph_of(threads, &vectors[0][0], 200, 2, 8);
    int labels[200];
    CHECK_OK(ncut_graph(threads, edges, 2, 0, labels, &failure));
    CHECK_NEAR(blobs_matched_accuracy(labels, 200, 2), 1, 0);
}

Test(ncut, of_a_representation_goes_by_the_size_of_its_entries) {
    AUTO(pool) pool *threads = threads_new(1);
    double w[60][60];
    uint64_t random = 4;
    for (size_t i = 0; i < 60; i++)
        for (size_t j = 0; j < 60; j++)
            w[i][j] = random_normal(&random) * (i % 3 == j % 3 ? 1 : 0.2);
    int labels[60];
    CHECK_OK(ncut_representation(threads, &w[0][0], 60, 3, 0, labels, &failure));
    CHECK_NEAR(blobs_matched_accuracy(labels, 60, 3), 1, 0);
}

/* The most points that agree under any pairing of the rows from `row` on with free columns. */
static int best_pairing(int shared[4][5], int row, unsigned taken) {
    int best = 0;
    for (int column = 0; row < 4 && column < 5; column++) {
        if (taken & 1U << column)
            continue;
        int total = shared[row][column] + best_pairing(shared, row + 1, taken | 1U << column);
        best = total > best ? total : best;
    }
    return best;
}

Test(matching, is_as_good_as_trying_every_pairing) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        int labels[30], truth[30], shared[4][5] = {{0}};
        uint64_t random = seed;
        for (size_t i = 0; i < 30; i++) {
            labels[i] = (int)random_below(&random, 4);
            truth[i] = (int)random_below(&random, 5);
            shared[labels[i]][truth[i]]++;
        }
        double accuracy = 0, reversed = 0;
        CHECK_OK(matching_accuracy(labels, truth, 30, &accuracy, &failure));
        CHECK_OK(matching_accuracy(truth, labels, 30, &reversed, &failure));
        CHECK_NEAR(30 * accuracy, best_pairing(shared, 0, 0), 1e-9);
        CHECK_NEAR(reversed, accuracy, 1e-12);
    }
}
