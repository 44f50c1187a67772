#include "solver/base/linalg.h"
#include "solver/tasks/graph.h"
#include "tests/latent/fixtures.h"

static const size_t shapes[][2] = {{24, 10}, {10, 24}};

static double *noisy(uint64_t seed, size_t count, size_t length) {
    double *samples = planted(seed, count, length, 2, 2);
    corrupt(seed, count * length, 0.1, 6, samples);
    corrupt(seed + 1, count * length, 1, 0.2, samples);
    return samples;
}

/* The transpose of the matrix that the factors stand for. */
static double *expand(const latent_factors *factors, size_t size) {
    double *matrix = NEW(double, size, size);
    linalg_multiply(PRODUCT_AB, size, size, factors->rank, factors->weights, factors->basis, 0,
                    matrix);
    return matrix;
}

static double nuclear_norm(const latent_factors *factors, size_t size) {
    AUTO_FREE double *matrix = expand(factors, size);
    AUTO_FREE double *values = NEW(double, 1, size);
    CHECK_OK(linalg_svd(size, size, matrix, NULL, values, NULL, &failure));
    double sum = 0;
    for (size_t k = 0; k < size; k++)
        sum += values[k];
    return sum;
}

static double roughness(const graph *edges, const double *rows, size_t columns) {
    AUTO_FREE double *image = NEW(double, edges->count, columns);
    graph_apply_laplacian(edges, rows, columns, image);
    return linalg_dot(edges->count * columns, rows, image) / 2;
}

/* The objective as decompose.h states it, from the result alone. */
static double objective(const double *samples, const decomposition *parts,
                        const latent_settings *settings) {
    size_t count = parts->count, length = parts->length;
    double sum = nuclear_norm(&parts->z, count) + nuclear_norm(&parts->l, length);
    size_t group = settings->norm == LATENT_L1 ? 1 : length;
    for (size_t k = 0; k < count * length; k += group)
        sum += parts->info.lambda * sqrt(linalg_dot(group, parts->errors + k, parts->errors + k));
    AUTO(pool) pool *threads = NULL;
    AUTO(neighbours) neighbours *near = NULL;
    AUTO(graph) graph *edges = NULL;
    CHECK_OK(pool_new(1, &threads, &failure));
    CHECK_OK(neighbours_of_vectors(threads, samples, count, length, settings->neighbours, &near,
                                   &failure));
    CHECK_OK(graph_from_neighbours(near, &edges, &failure));
    return sum + parts->info.beta * roughness(edges, parts->z.weights, parts->z.rank) +
           parts->info.gamma * roughness(edges, parts->salient, length);
}

Test(decompose, reports_the_objective_of_its_result_and_a_gap_that_covers_the_optimum) {
    for (size_t turn = 0; turn < 12; turn++) {
        size_t count = shapes[turn % 2][0], length = shapes[turn % 2][1];
        AUTO_FREE double *samples = noisy(turn, count, length);
        latent_settings settings = latent_defaults((latent_model)(turn / 4));
        settings.norm = (latent_norm)(turn / 2 % 2);
        settings.tolerance = 1e-3;
        AUTO(decomposition) decomposition *rough = decomposed(samples, count, length, &settings);
        CHECK_NEAR(rough->info.objective, objective(samples, rough, &settings), 1e-7);
        settings.tolerance = 1e-6;
        AUTO(decomposition) decomposition *fine = decomposed(samples, count, length, &settings);
        CHECK_NEAR(rough->info.objective / fine->info.objective, 1, rough->info.gap + 1e-6);
    }
}

Test(decompose, noiseless_optimum_is_the_rank) {
    for (size_t turn = 0; turn < 4; turn++) {
        size_t count = shapes[turn % 2][0], length = shapes[turn % 2][1];
        AUTO_FREE double *samples = planted(turn, count, length, 2, 2);
        latent_settings settings = latent_defaults((latent_model)(turn / 2));
        AUTO(decomposition) decomposition *parts = decomposed(samples, count, length, &settings);
        CHECK_NEAR(parts->info.objective, 4, 1e-4);
        CHECK_NEAR(linalg_dot(count * length, parts->errors, parts->errors), 0, 1e-8);
    }
}

Test(decompose, rlrr_without_weights_is_latlrr) {
    for (size_t turn = 0; turn < 2; turn++) {
        size_t count = shapes[turn][0], length = shapes[turn][1];
        AUTO_FREE double *samples = noisy(3, count, length);
        latent_settings settings = latent_defaults(LATENT_LATLRR);
        AUTO(decomposition) decomposition *plain = decomposed(samples, count, length, &settings);
        settings.model = LATENT_RLRR;
        AUTO(decomposition) decomposition *smooth = decomposed(samples, count, length, &settings);
        settings.beta = settings.gamma = 0;
        AUTO(decomposition) decomposition *same = decomposed(samples, count, length, &settings);
        CHECK_NEAR(same->info.objective, plain->info.objective, 1e-9);
        CHECK_NEAR(distance(count * length, same->salient, plain->salient), 0, 1e-9);
        cr_assert_gt(smooth->info.objective, 1.001 * plain->info.objective);
    }
}

Test(decompose, recovers_planted_subspaces_under_ten_percent_gross_errors) {
    const size_t count = 120, length = 100, subspaces = 3, size = count * length;
    AUTO_FREE double *clean = planted(5, count, length, subspaces, 2);
    AUTO_FREE double *samples = array_copy(clean, size * sizeof *clean);
    corrupt(6, size, 0.1, 8, samples);
    for (latent_model model = LATENT_LRR; model <= LATENT_RLRR; model++) {
        latent_settings settings = latent_defaults(model);
        settings.tolerance = 5e-3;
        AUTO(decomposition) decomposition *parts = decomposed(samples, count, length, &settings);
        AUTO_FREE double *recovered = NEW(double, count, length);
        for (size_t k = 0; k < size; k++)
            recovered[k] = parts->principal[k] + parts->salient[k];
        cr_assert_lt(distance(size, recovered, clean), 0.2 * distance(size, samples, clean));

        AUTO_FREE double *z = expand(&parts->z, count);
        double inside = 0;
        for (size_t k = 0; k < count * count; k++)
            inside += k / count % subspaces == k % subspaces ? z[k] * z[k] : 0;
        cr_assert_gt(inside, 0.7 * linalg_dot(count * count, z, z), "a third would be chance");
    }
}

Test(decompose, l21_errors_hold_the_outlying_samples) {
    const size_t count = 80, outliers = 6;
    for (size_t length = 50; length <= 100; length += 50) {
        AUTO_FREE double *samples = planted(7, count, length, 2, 2);
        corrupt(8, outliers * length, 1, 3, samples);
        latent_settings settings = latent_defaults(LATENT_LRR);
        settings.norm = LATENT_L21;
        AUTO(decomposition) decomposition *parts = decomposed(samples, count, length, &settings);
        for (size_t i = 0; i < count; i++) {
            const double *row = parts->errors + i * length;
            double mean_square = linalg_dot(length, row, row) / length;
            cr_assert(i < outliers ? mean_square > 1 : mean_square < 1e-3, "sample %zu", i);
        }
    }
}

Test(decompose, defaults_follow_the_scale) {
    const size_t count = 24, length = 10;
    const double scales[] = {1e-26, 255, 1e30};
    AUTO_FREE double *samples = noisy(9, count, length);
    AUTO_FREE double *scaled = NEW(double, count, length);
    latent_settings settings = latent_defaults(LATENT_RLRR);
    AUTO(decomposition) decomposition *unit = decomposed(samples, count, length, &settings);
    for (size_t turn = 0; turn < 3; turn++) {
        for (size_t k = 0; k < count * length; k++)
            scaled[k] = samples[k] * scales[turn];
        AUTO(decomposition) decomposition *parts = decomposed(scaled, count, length, &settings);
        CHECK_NEAR(parts->info.objective, unit->info.objective, 1e-5);
        CHECK_NEAR(parts->info.lambda * scales[turn] / unit->info.lambda, 1, 1e-9);
    }
}

Test(decompose, degenerate_sets_converge) {
    const double zeros[6] = {0}, equal[] = {1, 2, 1, 2, 1, 2};
    const size_t sizes[][2] = {{1, 1}, {1, 6}, {6, 1}, {3, 2}, {2, 3}};
    for (latent_model model = LATENT_LRR; model <= LATENT_RLRR; model++)
        for (size_t turn = 0; turn < 10; turn++) {
            size_t count = sizes[turn / 2][0], length = sizes[turn / 2][1];
            latent_settings settings = latent_defaults(model);
            settings.norm = (latent_norm)(turn % 2);
            AUTO(decomposition) decomposition *none = decomposed(zeros, count, length, &settings);
            CHECK_NEAR(none->info.objective, 0, 0);
            AUTO(decomposition) decomposition *some = decomposed(equal, count, length, &settings);
            CHECK_NEAR(some->info.objective, objective(equal, some, &settings), 1e-7);
        }
}

Test(decompose, extreme_lambdas_give_the_closed_forms) {
    const size_t count = 24, length = 10;
    AUTO_FREE double *samples = noisy(10, count, length);
    latent_settings settings = latent_defaults(LATENT_LATLRR);
    settings.lambda = 1e-12;
    AUTO(decomposition) decomposition *all = decomposed(samples, count, length, &settings);
    CHECK_NEAR(distance(count * length, all->errors, samples), 0, 0);
    settings.lambda = 1e6;
    AUTO(decomposition) decomposition *none = decomposed(samples, count, length, &settings);
    CHECK_NEAR(none->info.objective, length, 1e-3);
}

Test(decompose, single_precision_reaches_the_same_optimum_with_orthonormal_bases) {
    const size_t count = 70, length = 80;
    AUTO_FREE double *samples = noisy(11, count, length);
    latent_settings settings = latent_defaults(LATENT_RLRR);
    settings.tolerance = 1e-3;
    AUTO(decomposition) decomposition *single = decomposed(samples, count, length, &settings);
    settings.tolerance = 2e-5;
    AUTO(decomposition) decomposition *precise = decomposed(samples, count, length, &settings);
    CHECK_NEAR(single->info.objective / precise->info.objective, 1, 1e-3);
    const double *basis = single->z.basis;
    for (size_t i = 0; i < single->z.rank; i++)
        for (size_t j = 0; j <= i; j++)
            CHECK_NEAR(linalg_dot(count, basis + i * count, basis + j * count), i == j, 1e-9);
}

Test(decompose, says_when_it_falls_short_and_refuses_bad_input) {
    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(1, &threads, &failure));
    AUTO_FREE double *samples = noisy(12, 24, 10);
    latent_input input = {24, 10, .vectors = samples};
    latent_settings settings = latent_defaults(LATENT_LATLRR);
    settings.max_iterations = 3;
    AUTO(decomposition) decomposition *parts = NULL;
    CHECK_OK(latent_decompose(threads, &input, &settings, &parts, &failure));
    cr_assert(!parts->info.converged && parts->info.iterations == 3);

    decomposition *none = NULL;
    pool_cancel(threads, true);
    CHECK_FAILS(latent_decompose(threads, &input, &settings, &none, &failure), SPDLRR_CANCELLED,
                "");
    samples[13] = NAN;
    CHECK_FAILS(latent_decompose(threads, &input, &settings, &none, &failure), SPDLRR_INVALID,
                "entry 3 of sample 1");
    input.count = input.length = LATENT_MAX_SIDE + 1;
    CHECK_FAILS(latent_decompose(threads, &input, &settings, &none, &failure), SPDLRR_LIMIT,
                "at most");
    settings.lambda = -1;
    CHECK_FAILS(latent_decompose(threads, &input, &settings, &none, &failure), SPDLRR_INVALID,
                "lambda");
}
