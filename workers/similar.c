#include "workers/similar.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/geometry/tangent.h"

enum {
    SHORTLIST_BASE = 100,
    SHORTLIST_PER_MATCH = 12,
    ROUND_BASE = 28,
    KEY_FLOATS_PER_READ = 1 << 16,
};

/* Relative to the keys' mean square. */
static const double RIDGE = 1e-6;
/* Relative to the farthest atom's r^2, for a query that many atoms are copies of. */
static const double LEAST_REACH = 1e-3;

/* The query as a key and as a code. */
typedef struct origin {
    double *key, *code;
} origin;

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

static int smaller_first(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* Moves the atoms' keys and codes to the query, and scales each pair by 1 / (r^2 + h^2): r is the
 * key's length, and h that of the atom 2m places away. Near atoms then decide the fit. */
static spdlrr_status localise(const model *fitted, const origin *query, double *keys, double *codes,
                              spdlrr_error *error) {
    size_t n = fitted->atoms, m = spd_packed_size(fitted->dimension), rank = fitted->rank;
    AUTO_FREE double *squares = NEW(double, 1, n);
    if (!squares)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < n; k++) {
        cblas_daxpy((int)m, -1, query->key, 1, keys + k * m, 1);
        cblas_daxpy((int)rank, -1, query->code, 1, codes + k * rank, 1);
        squares[k] = linalg_dot(m, keys + k * m, keys + k * m);
    }
    qsort(squares, n, sizeof *squares, smaller_first);
    double reach = squares[size_min(2 * m, n - 1)] + LEAST_REACH * squares[n - 1] + 1e-30;
    for (size_t k = 0; k < n; k++) {
        double weight = reach / (linalg_dot(m, keys + k * m, keys + k * m) + reach);
        cblas_dscal((int)m, weight, keys + k * m, 1);
        cblas_dscal((int)rank, weight, codes + k * rank, 1);
    }
    return SPDLRR_OK;
}

/* The least-squares map (m x rank) from the atoms' keys K to their codes, by way of the smaller of
 * K'K and K K'. */
static spdlrr_status fit_map(const model *fitted, pool *threads, const origin *query, double *map,
                             spdlrr_error *error) {
    size_t n = fitted->atoms, m = spd_packed_size(fitted->dimension), rank = fitted->rank;
    AUTO_FREE double *keys = NEW(double, n, m);
    AUTO_FREE double *codes = array_copy(fitted->codes, n * rank * sizeof(double));
    AUTO_FREE double *gram = NEW(double, size_min(n, m), size_min(n, m));
    if (!keys || !codes || !gram)
        return FAIL_MEMORY(error);
    TRY(tangent_vectors(threads, fitted->dimension, NULL, fitted->matrices, n, keys, error));
    TRY(localise(fitted, query, keys, codes, error));
    if (m <= n) {
        linalg_multiply(PRODUCT_AtB, m, m, n, keys, keys, 0, gram);
        linalg_multiply(PRODUCT_AtB, m, rank, n, keys, codes, 0, map);
        return solve_ridge(m, gram, rank, map, error);
    }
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
    size_t step = size_groups(KEY_FLOATS_PER_READ, size_max(m, 1)), count;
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
                                    const similar_query *query, const origin *own, shortlist *list,
                                    spdlrr_error *error) {
    size_t m = spd_packed_size(fitted->dimension), rank = fitted->rank;
    AUTO_FREE double *map = NEW(double, m, rank);
    AUTO_FREE float *narrow_map = NEW(float, m, rank);
    AUTO_FREE float *centre = NEW(float, 1, rank);
    if (!map || !narrow_map || !centre)
        return FAIL_MEMORY(error);
    TRY(fit_map(fitted, threads, own, map, error));
    for (size_t entry = 0; entry < m; entry++)
        for (size_t axis = 0; axis < rank; axis++) {
            narrow_map[entry * rank + axis] = (float)map[entry * rank + axis];
            centre[axis] += (float)(own->key[entry] * map[entry * rank + axis]);
        }
    return scan_keys(source, fitted, threads, query, narrow_map, centre, list, error);
}

/* Replaces the squared estimates of `count` entries with their distances. Lowers `least_ratio` to
 * the smallest distance / estimate among them. */
static spdlrr_status measure(store *source, const model *fitted, int64_t epoch, pool *threads,
                             const origin *own, match *entries, size_t count, double *least_ratio,
                             spdlrr_error *error) {
    size_t rank = fitted->rank;
    AUTO_FREE int64_t *ids = NEW(int64_t, 1, count);
    AUTO_FREE double *codes = NEW(double, count, rank);
    if (!ids || !codes)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < count; k++)
        ids[k] = entries[k].id;
    TRY(store_codes(source, fitted, epoch, threads, ids, count, codes, NULL, error));
    for (size_t k = 0; k < count; k++) {
        double *gap = codes + k * rank, estimate = sqrt(entries[k].distance);
        cblas_daxpy((int)rank, -1, own->code, 1, gap, 1);
        entries[k].distance = sqrt(linalg_dot(rank, gap, gap));
        *least_ratio = fmin(*least_ratio, entries[k].distance / estimate);
    }
    return SPDLRR_OK;
}

/* Codes the shortlist from its head, and cuts it off where an entry would not be among the `wanted`
 * nearest even if its estimate were as far off as the worst so far. */
static spdlrr_status rank_shortlist(store *source, const model *fitted, int64_t epoch,
                                    pool *threads, const origin *own, size_t wanted,
                                    shortlist *list, spdlrr_error *error) {
    double least_ratio = 1;
    for (size_t done = 0; done < list->count;) {
        size_t step = size_min(ROUND_BASE + 2 * wanted, list->count - done);
        TRY(measure(source, fitted, epoch, threads, own, list->entries + done, step, &least_ratio,
                    error));
        done += step;
        qsort(list->entries, done, sizeof(match), nearer_first);
        if (done < list->count &&
            least_ratio * sqrt(list->entries[done].distance) >= list->entries[wanted - 1].distance)
            list->count = done;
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
    AUTO_FREE double *key = NEW(double, 1, spd_packed_size(fitted->dimension));
    AUTO_FREE double *code = NEW(double, 1, fitted->rank);
    if (!entries || !key || !code)
        return FAIL_MEMORY(error);
    TRY(tangent_vectors(threads, fitted->dimension, NULL, query->matrix, 1, key, error));
    TRY(codes_compute(fitted, threads, &query->id, query->matrix, 1, code, NULL, error));
    origin own = {key, code};
    shortlist list = {entries, size, .bound = INFINITY};
    TRY(make_shortlist(source, fitted, threads, query, &own, &list, error));
    TRY(rank_shortlist(source, fitted, epoch, threads, &own, query->count, &list, error));
    *count = size_min(list.count, query->count);
    *matches = TAKE(entries);
    return SPDLRR_OK;
}
