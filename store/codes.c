#include <math.h>

#include "store/database.h"
#include "store/models.h"
#include "store/points.h"
#include "store/room.h"

size_t codes_batch_size(size_t dimension) {
    return CLAMP(((size_t)1 << 20) / size_max(dimension * dimension, 1), 8, 4096);
}

static bool copy_atom_code(const model *fitted, int64_t id, double *code) {
    size_t atom = model_find(fitted, id);
    if (atom < fitted->atoms)
        memcpy(code, fitted->codes + atom * fitted->rank, fitted->rank * sizeof(double));
    return atom < fitted->atoms;
}

spdlrr_status codes_compute(const model *fitted, pool *threads, const int64_t *ids,
                            const double *points, size_t count, double *codes, double *costs,
                            spdlrr_error *error) {
    TRY(model_code(fitted, threads, points, count, ids, codes, costs, error));
    for (size_t k = 0; k < count; k++)
        copy_atom_code(fitted, ids[k], codes + k * fitted->rank);
    return SPDLRR_OK;
}

/* One batch of a store_codes call. */
typedef struct lookup {
    const model *fitted;
    int64_t epoch;
    const int64_t *ids;
    double *codes, *costs; /* the caller's; either may be NULL */
    size_t missing;
    size_t *places; /* in `ids`, of those that are missing */
    int64_t *missing_ids;
} lookup;

static spdlrr_status read_code(query *rows, const lookup *batch, size_t k, bool *found,
                               spdlrr_error *error) {
    size_t rank = batch->fitted->rank, size;
    if (!query_seek(rows, batch->ids[k]) || query_integer(rows, 1) != batch->epoch)
        return query_status(rows, error);
    const char *stored = query_blob(rows, 3, &size);
    if (batch->costs)
        batch->costs[k] = query_real(rows, 2);
    *found = size == rank * sizeof(float) && !(batch->costs && isnan(batch->costs[k]));
    if (!*found || !batch->codes ||
        (batch->costs && copy_atom_code(batch->fitted, batch->ids[k], batch->codes + k * rank)))
        return SPDLRR_OK;
    for (size_t axis = 0; axis < rank; axis++) {
        float value;
        memcpy(&value, stored + axis * sizeof value, sizeof value);
        batch->codes[k * rank + axis] = value;
    }
    return SPDLRR_OK;
}

static spdlrr_status find_known(store *self, lookup *batch, size_t first, size_t end,
                                spdlrr_error *error) {
    TRANSACTION(reading, self, TRANSACTION_READ, error);
    QUERY(rows, self, "SELECT id, epoch, score, code FROM point_codes WHERE id >= ?1 ORDER BY id");
    batch->missing = 0;
    for (size_t k = first; k < end; k++) {
        bool found = !batch->costs && copy_atom_code(batch->fitted, batch->ids[k],
                                                     batch->codes + k * batch->fitted->rank);
        if (!found && batch->epoch > 0)
            TRY(read_code(&rows, batch, k, &found, error));
        if (!found) {
            batch->places[batch->missing] = k;
            batch->missing_ids[batch->missing++] = batch->ids[k];
        }
    }
    return SPDLRR_OK;
}

static spdlrr_status compute_missing(store *self, const lookup *batch, pool *threads,
                                     spdlrr_error *error) {
    size_t d = batch->fitted->dimension, rank = batch->fitted->rank;
    AUTO_FREE double *points = NEW(double, batch->missing, d *d);
    AUTO_FREE double *codes = NEW(double, batch->missing, rank);
    AUTO_FREE double *costs = NEW(double, batch->missing, 1);
    if (!points || !codes || !costs)
        return FAIL_MEMORY(error);
    TRY(store_matrices(self, batch->missing_ids, batch->missing, points, error));
    TRY(codes_compute(batch->fitted, threads, batch->missing_ids, points, batch->missing, codes,
                      costs, error));
    for (size_t k = 0; k < batch->missing; k++) {
        if (batch->codes)
            memcpy(batch->codes + batch->places[k] * rank, codes + k * rank, rank * sizeof(double));
        if (batch->costs)
            batch->costs[batch->places[k]] = costs[k];
    }
    return SPDLRR_OK;
}

spdlrr_status store_codes(store *self, const model *fitted, int64_t epoch, pool *threads,
                          const int64_t *ids, size_t count, double *codes, double *costs,
                          spdlrr_error *error) {
    size_t step = codes_batch_size(fitted->dimension);
    AUTO_FREE size_t *places = NEW(size_t, 1, size_min(step, count));
    AUTO_FREE int64_t *missing_ids = NEW(int64_t, 1, size_min(step, count));
    if (!places || !missing_ids)
        return FAIL_MEMORY(error);
    lookup batch = {fitted, epoch, ids, codes, costs, 0, places, missing_ids};
    for (size_t first = 0; first < count && (codes || costs); first += step) {
        TRY(pool_check(threads, error));
        TRY(find_known(self, &batch, first, size_min(first + step, count), error));
        if (batch.missing > 0)
            TRY(compute_missing(self, &batch, threads, error));
    }
    return SPDLRR_OK;
}

static spdlrr_status write_codes(store *self, const code_set *set, spdlrr_error *error) {
    AUTO_FREE float *code = NEW(float, 1, set->rank);
    if (!code)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < set->count; k++) {
        for (size_t axis = 0; axis < set->rank; axis++)
            code[axis] = (float)set->codes[k * set->rank + axis];
        TRY(EXECUTE(
            self, error,
            "INSERT OR REPLACE INTO point_codes SELECT id, ?, ?, ? FROM point_keys WHERE id = ?",
            SQL_INTEGER(set->epoch), SQL_REAL(set->scores ? set->scores[k] : NAN),
            SQL_BLOB(code, set->rank * sizeof(float)), SQL_INTEGER(set->ids[k])));
    }
    return SPDLRR_OK;
}

spdlrr_status store_save_codes(store *self, const code_set *sets, size_t count, int64_t coded,
                               spdlrr_error *error) {
    TRANSACTION(change, self, TRANSACTION_BEHIND, error);
    for (size_t k = 0; k < count; k++)
        TRY(write_codes(self, &sets[k], error));
    TRY(EXECUTE(self, error, "UPDATE counters SET coded = max(coded, ?)", SQL_INTEGER(coded)));
    TRY(room_check(self, error));
    return transaction_commit(&change, error);
}
