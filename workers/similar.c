#include "workers/similar.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/geometry/tangent.h"

enum {
    SHORTLIST_BASE = 100,
    SHORTLIST_PER_MATCH = 6,
    KEY_FLOATS_PER_READ = 1 << 16,
};

/* Relative to the keys' mean square. */
static const double RIDGE = 1e-6;

static void subtract_mean(size_t rows, size_t columns, double *values) {
    for (size_t column = 0; column < columns; column++) {
        double mean = 0;
        for (size_t row = 0; row < rows; row++)
            mean += values[row * columns + column] / (double)rows;
        for (size_t row = 0; row < rows; row++)
            values[row * columns + column] -= mean;
    }
}

/* Solves (gram + ridge I) x = right in place, for `columns` right-hand sides. */
static spdlrr_status solve_ridge(size_t size, double *gram, size_t columns, double *right,
                                 spdlrr_error *error) {
    double trace = 0;
    for (size_t k = 0; k < size; k++)
        trace += gram[k * size + k];
    for (size_t k = 0; k < size; k++)
        gram[k * size + k] += RIDGE * trace / (double)size + 1e-30;
    return linalg_check(LAPACKE_dposv(LAPACK_ROW_MAJOR, 'L', (int)size, (int)columns, gram,
                                      (int)size, right, (int)columns),
                        "dposv", error);
}

/* The least-squares map (m x rank) from the atoms' keys K to their codes C, by way of the smaller
 * of K'K and K K'. */
static spdlrr_status fit_map(const model *fitted, pool *threads, double *map, spdlrr_error *error) {
    size_t n = fitted->atoms, m = spd_packed_size(fitted->dimension), rank = fitted->rank;
    AUTO_FREE double *keys = NEW(double, n, m);
    AUTO_FREE double *codes = array_copy(fitted->codes, n * rank * sizeof(double));
    AUTO_FREE double *gram = NEW(double, size_min(n, m), size_min(n, m));
    if (!keys || !codes || !gram)
        return FAIL_MEMORY(error);
    TRY(tangent_vectors(threads, fitted->dimension, NULL, fitted->matrices, n, keys, error));
    subtract_mean(n, m, keys);
    if (m <= n) {
        linalg_multiply(PRODUCT_AtB, m, m, n, keys, keys, 0, gram);
        linalg_multiply(PRODUCT_AtB, m, rank, n, keys, codes, 0, map);
        return solve_ridge(m, gram, rank, map, error);
    }
    subtract_mean(n, rank, codes);
    linalg_multiply(PRODUCT_ABt, n, n, m, keys, keys, 0, gram);
    TRY(solve_ridge(n, gram, rank, codes, error));
    linalg_multiply(PRODUCT_AtB, m, rank, n, keys, codes, 0, map);
    return SPDLRR_OK;
}

static int nearer_first(const void *a, const void *b) {
    const match *first = a, *second = b;
    if (first->distance != second->distance)
        return first->distance < second->distance ? -1 : 1;
    return (first->id > second->id) - (first->id < second->id);
}

/* The nearest `size` so far, among up to twice as many. */
typedef struct shortlist {
    match *entries;
    size_t size, count;
    double bound;
} shortlist;

static void shortlist_trim(shortlist *list) {
    qsort(list->entries, list->count, sizeof(match), nearer_first);
    list->count = size_min(list->count, list->size);
    if (list->count == list->size)
        list->bound = list->entries[list->size - 1].distance;
}

static void shortlist_offer(shortlist *list, int64_t id, double distance) {
    if (!(distance < list->bound))
        return;
    list->entries[list->count++] = (match){id, distance};
    if (list->count == 2 * list->size)
        shortlist_trim(list);
}

static spdlrr_status scan_keys(store *source, const model *fitted, const pool *threads,
                               const similar_query *query, const float *map, const float *centre,
                               shortlist *list, spdlrr_error *error) {
    size_t m = spd_packed_size(fitted->dimension), rank = fitted->rank;
    size_t step = size_groups(KEY_FLOATS_PER_READ, m), count;
    AUTO_FREE int64_t *ids = NEW(int64_t, 1, step);
    AUTO_FREE float *keys = NEW(float, step, m);
    AUTO_FREE float *gaps = NEW(float, step, rank);
    if (!ids || !keys || !gaps)
        return FAIL_MEMORY(error);
    for (selection rest = query->among; rest.first < rest.end;) {
        TRY(pool_check(threads, error));
        TRY(store_keys(source, &rest, fitted->dimension, step, ids, keys, &count, error));
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)count, (int)rank, (int)m, 1,
                    keys, (int)m, map, (int)rank, 0, gaps, (int)rank);
        for (size_t k = 0; k < count; k++) {
            float square = 0;
            for (size_t axis = 0; axis < rank && square < list->bound; axis++) {
                float gap = gaps[k * rank + axis] - centre[axis];
                square += gap * gap;
            }
            if (ids[k] != query->id)
                shortlist_offer(list, ids[k], square);
        }
    }
    shortlist_trim(list);
    return SPDLRR_OK;
}

static spdlrr_status make_shortlist(store *source, const model *fitted, pool *threads,
                                    const similar_query *query, shortlist *list,
                                    spdlrr_error *error) {
    size_t m = spd_packed_size(fitted->dimension), rank = fitted->rank;
    AUTO_FREE double *map = NEW(double, m, rank);
    AUTO_FREE double *key = NEW(double, 1, m);
    AUTO_FREE float *narrow_map = NEW(float, m, rank);
    AUTO_FREE float *centre = NEW(float, 1, rank);
    if (!map || !key || !narrow_map || !centre)
        return FAIL_MEMORY(error);
    TRY(fit_map(fitted, threads, map, error));
    TRY(tangent_vectors(threads, fitted->dimension, NULL, query->matrix, 1, key, error));
    for (size_t entry = 0; entry < m; entry++)
        for (size_t axis = 0; axis < rank; axis++) {
            narrow_map[entry * rank + axis] = (float)map[entry * rank + axis];
            centre[axis] += (float)(key[entry] * map[entry * rank + axis]);
        }
    return scan_keys(source, fitted, threads, query, narrow_map, centre, list, error);
}

static spdlrr_status measure(store *source, const model *fitted, int64_t epoch, pool *threads,
                             const similar_query *query, shortlist *list, spdlrr_error *error) {
    size_t rank = fitted->rank;
    AUTO_FREE int64_t *ids = NEW(int64_t, 1, list->count);
    AUTO_FREE double *codes = NEW(double, list->count, rank);
    AUTO_FREE double *own = NEW(double, 1, rank);
    if (!ids || !codes || !own)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < list->count; k++)
        ids[k] = list->entries[k].id;
    TRY(codes_compute(fitted, threads, &query->id, query->matrix, 1, own, NULL, error));
    TRY(store_codes(source, fitted, epoch, threads, ids, list->count, codes, NULL, error));
    for (size_t k = 0; k < list->count; k++) {
        double *gap = codes + k * rank;
        for (size_t axis = 0; axis < rank; axis++)
            gap[axis] -= own[axis];
        list->entries[k].distance = sqrt(linalg_dot(rank, gap, gap));
    }
    return SPDLRR_OK;
}

spdlrr_status similar_find(store *source, const model *fitted, int64_t epoch, pool *threads,
                           const similar_query *query, match **matches, size_t *count,
                           spdlrr_error *error) {
    if (query->count < 1 || query->count > SIMILAR_MAX_COUNT)
        return FAIL(error, SPDLRR_LIMIT, "k must be from 1 to %d", SIMILAR_MAX_COUNT);
    size_t size = SHORTLIST_BASE + SHORTLIST_PER_MATCH * query->count;
    AUTO_FREE match *entries = NEW(match, 2, size);
    if (!entries)
        return FAIL_MEMORY(error);
    shortlist list = {entries, size, .bound = INFINITY};
    TRY(make_shortlist(source, fitted, threads, query, &list, error));
    TRY(measure(source, fitted, epoch, threads, query, &list, error));
    shortlist_trim(&list);
    *count = size_min(list.count, query->count);
    *matches = TAKE(entries);
    return SPDLRR_OK;
}
