#include "solver/tasks/features.h"

#include <math.h>

#include "solver/base/linalg.h"
#include "solver/geometry/tangent.h"
#include "solver/lrr/match.h"
#include "solver/tasks/flatten.h"
#include "solver/tasks/scatter.h"
#include "solver/tasks/vectors.h"

enum {
    BATCH = 4096,
};

feature_map *features_blank_map(const model *fitted, size_t width) {
    size_t d = fitted->dimension, rank = fitted->rank;
    size_t size = d * d + width * rank + (width - rank) * spd_packed_size(d);
    feature_map *map = array_new(1, sizeof *map + size * sizeof(double), 1);
    if (!map)
        return NULL;
    map->width = width;
    map->size = size;
    map->base = map->numbers;
    map->from_code = map->base + d * d;
    map->from_tangent = map->from_code + width * rank;
    return map;
}

/* With Q the columns of B at length 1 and T the atoms' tangent vectors, a code c rebuilds the
 * vector c Q'T. `rebuilt` (rank x m) gets Q'T. */
static void find_rebuilt(const model *fitted, const double *tangents, double *rebuilt) {
    size_t rank = fitted->rank, m = spd_packed_size(fitted->dimension);
    linalg_multiply(PRODUCT_AtB, rank, m, fitted->atoms, fitted->b, tangents, 0, rebuilt);
    for (size_t r = 0; r < rank; r++) {
        double squares = 0;
        for (size_t atom = 0; atom < fitted->atoms; atom++)
            squares += pow(fitted->b[atom * rank + r], 2);
        for (size_t k = 0; squares > 0 && k < m; k++)
            rebuilt[r * m + k] /= sqrt(squares);
    }
}

/* The square root of Q'T T'Q, along its own axes. */
static spdlrr_status map_codes(size_t rank, size_t m, const double *rebuilt, double *axes,
                               spdlrr_error *error) {
    AUTO_FREE double *values = NEW(double, 1, rank);
    if (!values)
        return FAIL_MEMORY(error);
    linalg_multiply(PRODUCT_ABt, rank, rank, m, rebuilt, rebuilt, 0, axes);
    TRY(linalg_eigen(rank, axes, values, error));
    for (size_t k = 0; k < rank * rank; k++)
        axes[k] *= sqrt(fmax(values[k / rank], 0));
    return SPDLRR_OK;
}

/* Destroys `tangents` and `rebuilt`. */
static spdlrr_status map_residuals(const model *fitted, double *tangents, double *rebuilt,
                                   feature_map *map, spdlrr_error *error) {
    size_t atoms = fitted->atoms, rank = fitted->rank, m = spd_packed_size(fitted->dimension);
    size_t extra = map->width - rank;
    for (size_t k = 0; k < rank * m; k++)
        rebuilt[k] = -rebuilt[k];
    linalg_multiply(PRODUCT_AB, atoms, m, rank, fitted->codes, rebuilt, 1, tangents);
    TRY(scatter_principal_axes(tangents, atoms, m, extra, map->from_tangent, error));
    linalg_multiply(PRODUCT_ABt, extra, rank, m, map->from_tangent, rebuilt, 0,
                    map->from_code + rank * rank);
    return SPDLRR_OK;
}

spdlrr_status features_map(const model *fitted, pool *threads, size_t residual,
                           feature_map **result, spdlrr_error *error) {
    size_t d = fitted->dimension, m = spd_packed_size(d), rank = fitted->rank;
    size_t extra = size_min(residual, size_min(m, fitted->atoms));
    AUTO_FREE feature_map *map = features_blank_map(fitted, rank + extra);
    AUTO_FREE double *tangents = NEW(double, fitted->atoms, m);
    AUTO_FREE double *rebuilt = NEW(double, rank, m);
    if (!map || !tangents || !rebuilt)
        return FAIL_MEMORY(error);
    TRY(flatten_points(threads, d, fitted->matrices, fitted->atoms, map->base, tangents, error));
    find_rebuilt(fitted, tangents, rebuilt);
    TRY(map_codes(rank, m, rebuilt, map->from_code, error));
    if (extra > 0)
        TRY(map_residuals(fitted, tangents, rebuilt, map, error));
    *result = TAKE(map);
    return SPDLRR_OK;
}

static spdlrr_status add_tangents(const model *fitted, const feature_map *map, pool *threads,
                                  const double *points, size_t count, double *features,
                                  spdlrr_error *error) {
    size_t m = spd_packed_size(fitted->dimension), extra = map->width - fitted->rank;
    AUTO_FREE double *tangents = NEW(double, count, m);
    AUTO_FREE double *along = NEW(double, count, extra);
    if (!tangents || !along)
        return FAIL_MEMORY(error);
    TRY(tangent_vectors(threads, fitted->dimension, map->base, points, count, tangents, error));
    linalg_multiply(PRODUCT_ABt, count, extra, m, tangents, map->from_tangent, 0, along);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < extra; k++)
            features[i * map->width + fitted->rank + k] += along[i * extra + k];
    return SPDLRR_OK;
}

spdlrr_status features_of_points(const model *fitted, const feature_map *map, pool *threads,
                                 const double *points, const double *codes, size_t count,
                                 double **features, spdlrr_error *error) {
    size_t rank = fitted->rank, size = fitted->dimension * fitted->dimension;
    AUTO_FREE double *mapped = NEW(double, count, map->width);
    AUTO_FREE double *new_codes = NEW(double, size_min(count, BATCH), rank);
    if (!mapped || !new_codes)
        return FAIL_MEMORY(error);
    for (size_t first = 0; first < count; first += BATCH) {
        size_t batch = size_min(BATCH, count - first);
        double *rows = mapped + first * map->width;
        if (!codes)
            TRY(model_code_matched(fitted, threads, points + first * size, batch, new_codes,
                                   error));
        linalg_multiply(PRODUCT_ABt, batch, map->width, rank,
                        codes ? codes + first * rank : new_codes, map->from_code, 0, rows);
        if (map->width > rank)
            TRY(add_tangents(fitted, map, threads, points + first * size, batch, rows, error));
    }
    *features = TAKE(mapped);
    return SPDLRR_OK;
}

double *features_representation(const model *fitted, const uint32_t *chosen, size_t count) {
    AUTO_FREE double *a = vectors_gather(fitted->a, fitted->rank, chosen, count);
    AUTO_FREE double *b = vectors_gather(fitted->b, fitted->rank, chosen, count);
    double *w = a && b ? NEW(double, count, count) : NULL;
    if (w)
        linalg_multiply(PRODUCT_ABt, count, count, fitted->rank, a, b, 0, w);
    return w;
}
