#include "solver/tasks/features.h"

#include <glib.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "solver/base/linalg.h"
#include "solver/geometry/spd.h"
#include "solver/tasks/flatten.h"
#include "solver/tasks/vectors.h"

enum {
    BATCH = 8192,
};

/* With Q the columns of B at length 1 and T the tangent vectors, a code c rebuilds c Q'T.
 * `gram` (rank x rank) gets Q'T T'Q, which gives the inner products of those. */
static spdlrr_status find_gram(const model *fitted, pool *threads, double *gram,
                               spdlrr_error *error) {
    size_t rank = fitted->rank, m = spd_packed_size(fitted->dimension);
    AUTO_FREE double *tangents = NULL;
    TRY(flatten_points(threads, fitted->dimension, fitted->matrices, fitted->atoms, &tangents,
                       error));
    AUTO_FREE double *rebuilt = NEW(double, rank, m);
    if (!rebuilt)
        return FAIL_MEMORY(error);
    linalg_multiply(PRODUCT_AtB, rank, m, fitted->atoms, fitted->b, tangents, 0, rebuilt);
    for (size_t r = 0; r < rank; r++) {
        double squares = 0;
        for (size_t atom = 0; atom < fitted->atoms; atom++)
            squares += pow(fitted->b[atom * rank + r], 2);
        for (size_t k = 0; squares > 0 && k < m; k++)
            rebuilt[r * m + k] /= sqrt(squares);
    }
    linalg_multiply(PRODUCT_ABt, rank, rank, m, rebuilt, rebuilt, 0, gram);
    return SPDLRR_OK;
}

spdlrr_status features_map(const model *fitted, pool *threads, double **map, spdlrr_error *error) {
    size_t rank = fitted->rank;
    AUTO_FREE double *axes = NEW(double, rank, rank);
    AUTO_FREE double *values = NEW(double, 1, rank);
    if (!axes || !values)
        return FAIL_MEMORY(error);
    TRY(find_gram(fitted, threads, axes, error));
    TRY(linalg_eigen(rank, axes, values, error));
    for (size_t k = 0; k < rank * rank; k++)
        axes[k] *= sqrt(fmax(values[k / rank], 0));
    *map = TAKE(axes);
    return SPDLRR_OK;
}

spdlrr_status features_of_codes(const model *fitted, const double *map, const double *codes,
                                size_t count, double **features, spdlrr_error *error) {
    *features = NEW(double, count, fitted->rank);
    if (!*features)
        return FAIL_MEMORY(error);
    linalg_multiply(PRODUCT_ABt, count, fitted->rank, fitted->rank, codes, map, 0, *features);
    return SPDLRR_OK;
}

/* From the hash of an atom's matrix to that matrix. */
static GHashTable *index_atoms(const model *fitted) {
    size_t size = fitted->dimension * fitted->dimension;
    GHashTable *index = g_hash_table_new(NULL, NULL);
    for (size_t atom = 0; atom < fitted->atoms; atom++) {
        double *matrix = fitted->matrices + atom * size;
        g_hash_table_insert(index, GSIZE_TO_POINTER(XXH3_64bits(matrix, size * sizeof *matrix)),
                            matrix);
    }
    return index;
}

/* `index` may be NULL, and then every point is coded afresh. */
static spdlrr_status code_batch(const model *fitted, GHashTable *index, pool *threads,
                                const double *points, size_t count, double *codes,
                                spdlrr_error *error) {
    size_t size = fitted->dimension * fitted->dimension, bytes = size * sizeof *points;
    size_t rank = fitted->rank, new_count = 0;
    AUTO_FREE uint32_t *new_ones = NEW(uint32_t, 1, count);
    if (!new_ones)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        const double *point = points + i * size;
        const double *atom =
            index ? g_hash_table_lookup(index, GSIZE_TO_POINTER(XXH3_64bits(point, bytes))) : NULL;
        if (atom && memcmp(atom, point, bytes) == 0)
            memcpy(codes + i * rank, fitted->codes + (atom - fitted->matrices) / size * rank,
                   rank * sizeof *codes);
        else
            new_ones[new_count++] = (uint32_t)i;
    }
    AUTO_FREE double *new_points = vectors_gather(points, size, new_ones, new_count);
    AUTO_FREE double *new_codes = NEW(double, new_count, rank);
    if (!new_points || !new_codes)
        return FAIL_MEMORY(error);
    if (new_count > 0)
        TRY(model_code(fitted, threads, new_points, new_count, NULL, new_codes, NULL, error));
    for (size_t i = 0; i < new_count; i++)
        memcpy(codes + new_ones[i] * rank, new_codes + i * rank, rank * sizeof *codes);
    return SPDLRR_OK;
}

spdlrr_status features_of_points(const model *fitted, const double *map, pool *threads,
                                 const double *points, size_t count, double **features,
                                 spdlrr_error *error) {
    size_t rank = fitted->rank, size = fitted->dimension * fitted->dimension;
    AUTO_FREE double *codes = NEW(double, count, rank);
    if (!codes)
        return FAIL_MEMORY(error);
    g_autoptr(GHashTable) index = count > 1 ? index_atoms(fitted) : NULL;
    for (size_t first = 0; first < count; first += BATCH)
        TRY(code_batch(fitted, index, threads, points + first * size,
                       size_min(BATCH, count - first), codes + first * rank, error));
    return features_of_codes(fitted, map, codes, count, features, error);
}

double *features_representation(const model *fitted, const uint32_t *chosen, size_t count) {
    AUTO_FREE double *a = vectors_gather(fitted->a, fitted->rank, chosen, count);
    AUTO_FREE double *b = vectors_gather(fitted->b, fitted->rank, chosen, count);
    double *w = a && b ? NEW(double, count, count) : NULL;
    if (w)
        linalg_multiply(PRODUCT_ABt, count, count, fitted->rank, a, b, 0, w);
    return w;
}
