#include "solver/lrr/match.h"

#include <glib.h>
#include <string.h>
#include <xxhash.h>

enum {
    BATCH = 4096,
};

static void *key_of(const double *matrix, size_t size) {
    return GSIZE_TO_POINTER(XXH3_64bits(matrix, size * sizeof *matrix)); // NOLINT(*int-to-ptr)
}

void model_match(const model *fitted, const double *points, size_t count, int64_t *ids) {
    size_t size = fitted->dimension * fitted->dimension;
    g_autoptr(GHashTable) atoms = g_hash_table_new(NULL, NULL);
    for (size_t k = 0; k < fitted->atoms; k++)
        g_hash_table_insert(atoms, key_of(fitted->matrices + k * size, size), &fitted->ids[k]);
    for (size_t k = 0; k < count; k++) {
        const double *point = points + k * size;
        const int64_t *id = g_hash_table_lookup(atoms, key_of(point, size));
        const double *atom = id ? fitted->matrices + (id - fitted->ids) * size : NULL;
        ids[k] = atom && memcmp(atom, point, size * sizeof *point) == 0 ? *id : -1;
    }
}

static spdlrr_status code_batch(const model *fitted, pool *threads, const double *points,
                                const int64_t *ids, size_t count, double *codes,
                                spdlrr_error *error) {
    size_t size = fitted->dimension * fitted->dimension, rank = fitted->rank, others = 0;
    AUTO_FREE double *gathered = NEW(double, count, size), *coded = NEW(double, count, rank);
    if (!gathered || !coded)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < count; k++)
        if (ids[k] < 0)
            memcpy(gathered + others++ * size, points + k * size, size * sizeof *points);
    if (others > 0)
        TRY(model_code(fitted, threads, gathered, others, NULL, coded, NULL, error));
    for (size_t k = 0, other = 0; k < count; k++) {
        const double *code =
            ids[k] < 0 ? coded + other++ * rank : fitted->codes + model_find(fitted, ids[k]) * rank;
        memcpy(codes + k * rank, code, rank * sizeof *codes);
    }
    return SPDLRR_OK;
}

spdlrr_status model_code_matched(const model *fitted, pool *threads, const double *points,
                                 size_t count, double *codes, spdlrr_error *error) {
    /* For one point, hashing the atoms would cost more than it could save. */
    if (count == 1)
        return model_code(fitted, threads, points, count, NULL, codes, NULL, error);
    AUTO_FREE int64_t *ids = NEW(int64_t, count, 1);
    if (!ids)
        return FAIL_MEMORY(error);
    model_match(fitted, points, count, ids);
    size_t size = fitted->dimension * fitted->dimension;
    for (size_t first = 0; first < count; first += BATCH)
        TRY(code_batch(fitted, threads, points + first * size, ids + first,
                       size_min(BATCH, count - first), codes + first * fitted->rank, error));
    return SPDLRR_OK;
}
