/* The solver's kernels beside the machine's limits, as one JSON object.
 *
 *     bench-kernels logs D               nanoseconds per logarithm on one thread
 *     bench-kernels pass N D RANK THREADS  a pass, and one plain read of as many bytes */
#include <stdio.h>
#include <string.h>

#include "solver/base/clock.h"
#include "solver/base/linalg.h"
#include "solver/base/pages.h"
#include "solver/base/random.h"
#include "solver/geometry/spd.h"
#include "solver/lrr/rows.h"
#include "tests/support/points.h"

enum {
    CLASSES = 16,
    READ_CHUNK = 1 << 20,
};

static const double SECONDS = 0.3;

static spdlrr_status fill(pool *threads, size_t d, size_t n, const double *points,
                          dictionary **atoms, spdlrr_error *error) {
    TRY(dictionary_new(threads, d, 0, atoms, error));
    TRY(dictionary_reserve(*atoms, n, error));
    for (size_t k = 0; k < n; k++)
        TRY(dictionary_add(*atoms, (int64_t)k, points + k * d * d, error));
    return dictionary_refresh(*atoms, error);
}

/* Everything from matrices to logarithms in place, fresh memory included. */
static spdlrr_status time_logs(size_t d, spdlrr_error *error) {
    size_t n = d <= 9 ? 512 : d <= 32 ? 128 : 32;
    AUTO(pool) pool *threads = NULL;
    AUTO_FREE double *points = points_random(1, d, n, CLASSES, 1);
    TRY(pool_new(1, &threads, error));
    double best = INFINITY;
    for (double end = clock_seconds() + SECONDS; clock_seconds() < end;) {
        AUTO(dictionary) dictionary *atoms = NULL;
        double started = clock_seconds();
        TRY(fill(threads, d, n, points, &atoms, error));
        best = fmin(best, (clock_seconds() - started) / (double)dictionary_logs_computed(atoms));
    }
    printf("{\"log\": %g}\n", best);
    return SPDLRR_OK;
}

/* The C library's search is as quick a reader as there is. It finds nothing. */
static spdlrr_status read_chunk(void *bytes, size_t item, size_t worker, spdlrr_error *error) {
    (void)worker;
    if (memchr((char *)bytes + item * READ_CHUNK, 0, READ_CHUNK))
        return FAIL(error, SPDLRR_INVALID, "the memory changed");
    return SPDLRR_OK;
}

static spdlrr_status time_read(pool *threads, size_t size, double *best, spdlrr_error *error) {
    size_t chunks = size_groups(size, READ_CHUNK);
    char *bytes = pages_new(chunks * READ_CHUNK);
    if (!bytes)
        return FAIL_MEMORY(error);
    memset(bytes, 1, chunks * READ_CHUNK);
    spdlrr_status status = SPDLRR_OK;
    *best = INFINITY;
    for (double end = clock_seconds() + SECONDS; clock_seconds() < end && status == SPDLRR_OK;) {
        double started = clock_seconds();
        status = pool_run(threads, chunks, read_chunk, bytes, error);
        *best =
            fmin(*best, (clock_seconds() - started) * (double)size / (double)(chunks * READ_CHUNK));
    }
    pages_free(bytes, chunks * READ_CHUNK);
    return status;
}

static spdlrr_status time_pass(size_t n, size_t d, size_t rank, size_t workers,
                               spdlrr_error *error) {
    AUTO(pool) pool *threads = NULL;
    AUTO(dictionary) dictionary *atoms = NULL;
    AUTO(rows) rows *all = NULL;
    AUTO_FREE double *points = points_random(1, d, n, CLASSES, 1);
    AUTO_FREE double *basis = NEW(double, rank + 1, n + rank + 2);
    if (!basis)
        return FAIL_MEMORY(error);
    double *weights = basis + rank * n, *totals = weights + rank, lambda = 0;
    double pass = INFINITY, read;
    uint64_t state = 1;
    for (size_t k = 0; k < rank * n + rank; k++)
        basis[k] = random_uniform(&state);
    TRY(linalg_orthonormalise(n, 0, &rank, basis, 1e-6, error));
    TRY(pool_new(workers, &threads, error));
    TRY(fill(threads, d, n, points, &atoms, error));
    TRY(rows_new(atoms, &all, error));
    TRY(rows_set_lambda(all, &lambda, error));
    for (double end = clock_seconds() + SECONDS; clock_seconds() < end;) {
        double started = clock_seconds();
        TRY(rows_sweep(all, rank, basis, weights, totals, error));
        pass = fmin(pass, clock_seconds() - started);
    }
    TRY(time_read(threads, n * n * spd_packed_size(d) * sizeof(float), &read, error));
    printf("{\"pass\": %g, \"read\": %g}\n", pass, read);
    return SPDLRR_OK;
}

int main(int count, char **words) {
    size_t numbers[4] = {0};
    for (int k = 2; k < count && k < 6; k++)
        numbers[k - 2] = strtoul(words[k], NULL, 10);
    spdlrr_error error = {"usage: bench-kernels logs D | pass N D RANK THREADS"};
    spdlrr_status status = SPDLRR_INVALID;
    if (count == 3 && strcmp(words[1], "logs") == 0)
        status = time_logs(numbers[0], &error);
    if (count == 6 && strcmp(words[1], "pass") == 0)
        status = time_pass(numbers[0], numbers[1], numbers[2], numbers[3], &error);
    if (status != SPDLRR_OK)
        fprintf(stderr, "%s\n", error.message);
    return status != SPDLRR_OK;
}
