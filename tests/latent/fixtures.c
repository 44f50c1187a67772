#include "tests/latent/fixtures.h"

#include "solver/base/linalg.h"
#include "solver/base/random.h"
#include "solver/tasks/vectors.h"

double *normal_matrix(uint64_t seed, size_t rows, size_t columns) {
    double *matrix = NEW(double, rows, columns);
    for (size_t k = 0; k < rows * columns; k++)
        matrix[k] = random_normal(&seed);
    return matrix;
}

double *planted(uint64_t seed, size_t count, size_t length, size_t subspaces, size_t rank) {
    AUTO_FREE double *bases = normal_matrix(seed, subspaces * rank, length);
    AUTO_FREE double *weights = normal_matrix(seed + 1, count, rank);
    double *samples = NEW(double, count, length);
    for (size_t i = 0; i < count; i++)
        linalg_multiply(PRODUCT_AB, 1, length, rank, weights + i * rank,
                        bases + i % subspaces * rank * length, 0, samples + i * length);
    return samples;
}

void corrupt(uint64_t seed, size_t entries, double share, double size, double *samples) {
    for (size_t k = 0; k < entries; k++)
        if (random_uniform(&seed) < share)
            samples[k] += size * (2 * random_uniform(&seed) - 1);
}

decomposition *decomposed(const double *samples, size_t count, size_t length,
                          const latent_settings *settings) {
    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(2, &threads, &failure));
    latent_input input = {count, length, .vectors = samples};
    decomposition *parts = NULL;
    CHECK_OK(latent_decompose(threads, &input, settings, &parts, &failure));
    cr_assert(parts->info.converged, "the gap is %g", parts->info.gap);
    return parts;
}

double distance(size_t count, const double *a, const double *b) {
    return sqrt(vectors_gap(a, b, count));
}
