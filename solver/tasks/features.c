#include "solver/tasks/features.h"

#include <float.h>
#include <math.h>
#include <string.h>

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
    size_t size = d * d + rank * rank + (width - rank) * spd_packed_size(d);
    feature_map *map = array_new(1, sizeof *map + size * sizeof(double), 1);
    if (!map)
        return NULL;
    map->width = width;
    map->size = size;
    map->base = map->numbers;
    map->from_code = map->base + d * d;
    map->from_tangent = map->from_code + rank * rank;
    return map;
}

static double column_squares(const double *matrix, size_t rows, size_t columns, size_t column) {
    double squares = 0;
    for (size_t row = 0; row < rows; row++)
        squares += pow(matrix[row * columns + column], 2);
    return squares;
}

/* With Q the columns of B at length 1 and T the atoms' tangent vectors, a code c rebuilds the
 * vector c Q'T. `rebuilt` (rank x m) gets Q'T. */
static void find_rebuilt(const model *fitted, const double *tangents, double *rebuilt) {
    size_t rank = fitted->rank, m = spd_packed_size(fitted->dimension);
    linalg_multiply(PRODUCT_AtB, rank, m, fitted->atoms, fitted->b, tangents, 0, rebuilt);
    for (size_t r = 0; r < rank; r++) {
        double squares = column_squares(fitted->b, fitted->atoms, rank, r);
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

/* The matrix A (extra x rank) for which `along` A is nearest to `coded`. The columns of `along`
 * (atoms x extra) are orthogonal, longest first. */
static void regress(const double *along, const double *coded, size_t atoms, size_t extra,
                    size_t rank, double *slopes) {
    linalg_multiply(PRODUCT_AtB, extra, rank, atoms, along, coded, 0, slopes);
    double floor = 0;
    for (size_t axis = 0; axis < extra; axis++) {
        double squares = column_squares(along, atoms, extra, axis);
        floor = axis == 0 ? 1e-10 * squares + DBL_MIN : floor;
        for (size_t r = 0; r < rank; r++)
            slopes[axis * rank + r] /= squares + floor;
    }
}

/* If the first features are about t A for a tangent vector t, then t (I - A A')^1/2 has the rest of
 * its squared length. */
static spdlrr_status map_residuals(const model *fitted, const double *tangents, feature_map *map,
                                   spdlrr_error *error) {
    size_t atoms = fitted->atoms, rank = fitted->rank, m = spd_packed_size(fitted->dimension);
    size_t extra = map->width - rank;
    AUTO_FREE double *axes = NEW(double, extra, m);
    AUTO_FREE double *along = NEW(double, atoms, extra);
    AUTO_FREE double *coded = NEW(double, atoms, rank);
    AUTO_FREE double *slopes = NEW(double, extra, rank);
    AUTO_FREE double *root = NEW(double, extra, extra);
    AUTO_FREE double *shares = NEW(double, 1, extra);
    if (!axes || !along || !coded || !slopes || !root || !shares)
        return FAIL_MEMORY(error);
    TRY(scatter_principal_axes(tangents, atoms, m, extra, axes, error));
    linalg_multiply(PRODUCT_ABt, atoms, extra, m, tangents, axes, 0, along);
    linalg_multiply(PRODUCT_ABt, atoms, rank, rank, fitted->codes, map->from_code, 0, coded);
    regress(along, coded, atoms, extra, rank, slopes);
    linalg_multiply(PRODUCT_ABt, extra, extra, rank, slopes, slopes, 0, root);
    TRY(linalg_eigen(extra, root, shares, error));
    for (size_t k = 0; k < extra * extra; k++)
        root[k] *= sqrt(fmax(1 - shares[k / extra], 0));
    linalg_multiply(PRODUCT_AB, extra, m, extra, root, axes, 0, map->from_tangent);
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
        TRY(map_residuals(fitted, tangents, map, error));
    *result = TAKE(map);
    return SPDLRR_OK;
}

static spdlrr_status map_batch(const model *fitted, const feature_map *map, pool *threads,
                               const double *points, const double *codes, size_t count,
                               double *features, spdlrr_error *error) {
    size_t rank = fitted->rank, extra = map->width - rank, m = spd_packed_size(fitted->dimension);
    AUTO_FREE double *new_codes = NEW(double, count, rank);
    AUTO_FREE double *tangents = NEW(double, extra ? count : 0, m);
    AUTO_FREE double *coded = NEW(double, count, rank);
    AUTO_FREE double *rest = NEW(double, count, extra);
    if (!new_codes || !tangents || !coded || !rest)
        return FAIL_MEMORY(error);
    if (!codes)
        TRY(model_code_matched(fitted, threads, points, count, new_codes, error));
    linalg_multiply(PRODUCT_ABt, count, rank, rank, codes ? codes : new_codes, map->from_code, 0,
                    coded);
    if (extra > 0) {
        TRY(tangent_vectors(threads, fitted->dimension, map->base, points, count, tangents, error));
        linalg_multiply(PRODUCT_ABt, count, extra, m, tangents, map->from_tangent, 0, rest);
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(features + i * map->width, coded + i * rank, rank * sizeof *coded);
        memcpy(features + i * map->width + rank, rest + i * extra, extra * sizeof *rest);
    }
    return SPDLRR_OK;
}

spdlrr_status features_of_points(const model *fitted, const feature_map *map, pool *threads,
                                 const double *points, const double *codes, size_t count,
                                 double **features, spdlrr_error *error) {
    size_t size = fitted->dimension * fitted->dimension;
    AUTO_FREE double *mapped = NEW(double, count, map->width);
    if (!mapped)
        return FAIL_MEMORY(error);
    for (size_t first = 0; first < count; first += BATCH)
        TRY(map_batch(fitted, map, threads, points + first * size,
                      codes ? codes + first * fitted->rank : NULL, size_min(BATCH, count - first),
                      mapped + first * map->width, error));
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
