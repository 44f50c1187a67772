#include "solver/tasks/kmeans.h"

#include <cblas.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/base/random.h"
#include "solver/tasks/vectors.h"

enum {
    MAX_ROUNDS = 100,
    SEED_TRIALS = 5,
    BLOCK_ROWS = 256,
};

/* A share of a length that is rounding. Squared distances come from inner products, so it is also
 * such a share of a squared length. */
#define ROUNDING 1e-13

typedef struct problem {
    const double *vectors, *lengths; /* centred */
    size_t count, width, k;
    double noise; /* a sum of squared distances that rounding could give */
    uint64_t seed;
    int *labels;     /* a row per start */
    double *spreads; /* per start, its sum of squared distances */
} problem;

/* A point, drawn in proportion to `weights`. */
static size_t draw(const double *weights, size_t count, double total, uint64_t *random) {
    double left = random_uniform(random) * total;
    size_t i = 0;
    while (i + 1 < count && (left -= weights[i]) >= 0)
        i++;
    return i;
}

/* Each centre is the best of a few points drawn by their squared distance to the earlier centres.
 * Returns how many there are: fewer than k if those already account for every point.
 * `nearest` has count entries, `trials` SEED_TRIALS x width and `gaps` SEED_TRIALS x count. */
static size_t seed_centres(const problem *job, uint64_t random, double *nearest, double *trials,
                           double *gaps, double *centres) {
    size_t count = job->count, width = job->width;
    double total = (double)count;
    for (size_t i = 0; i < count; i++)
        nearest[i] = 1;
    for (size_t c = 0; c < job->k; c++) {
        size_t tried = c == 0 ? 1 : SEED_TRIALS;
        for (size_t t = 0; t < tried; t++)
            memcpy(trials + t * width, job->vectors + draw(nearest, count, total, &random) * width,
                   width * sizeof *trials);
        vectors_gaps(trials, tried, job->vectors, job->lengths, count, width, gaps);
        double totals[SEED_TRIALS] = {0};
        for (size_t t = 0; t < tried; t++) {
            double *row = gaps + t * count;
            for (size_t i = 0; c > 0 && i < count; i++)
                row[i] = nearest[i] < row[i] ? nearest[i] : row[i];
            totals[t] = cblas_dasum((int)count, row, 1);
        }
        size_t best = vectors_smallest(totals, tried);
        total = totals[best];
        memcpy(nearest, gaps + best * count, count * sizeof *nearest);
        memcpy(centres + c * width, trials + best * width, width * sizeof *centres);
        if (total <= job->noise)
            return c + 1;
    }
    return job->k;
}

/* Moves each vector to its nearest centre; returns how many moved. */
static size_t assign(const problem *job, const double *centres, size_t k, double *lengths,
                     double *gaps, int *labels, double *spread) {
    size_t moved = 0;
    vectors_lengths(centres, k, job->width, lengths);
    *spread = 0;
    for (size_t first = 0; first < job->count; first += BLOCK_ROWS) {
        size_t rows = size_min(BLOCK_ROWS, job->count - first);
        vectors_gaps(job->vectors + first * job->width, rows, centres, lengths, k, job->width,
                     gaps);
        for (size_t i = 0; i < rows; i++) {
            size_t best = vectors_smallest(gaps + i * k, k);
            *spread += gaps[i * k + best];
            moved += labels[first + i] != (int)best;
            labels[first + i] = (int)best;
        }
    }
    return moved;
}

static spdlrr_status run_start(void *context, size_t start, size_t worker, spdlrr_error *error) {
    (void)worker;
    const problem *job = context;
    size_t count = job->count, k = job->k;
    AUTO_FREE double *centres = NEW(double, k, job->width);
    AUTO_FREE double *trials = NEW(double, SEED_TRIALS, job->width);
    AUTO_FREE double *gaps = NEW(double, 1, size_max(SEED_TRIALS * count, BLOCK_ROWS * k));
    AUTO_FREE double *scratch = NEW(double, 1, count);
    if (!centres || !trials || !gaps || !scratch)
        return FAIL_MEMORY(error);
    int *labels = job->labels + start * count;
    k = seed_centres(job, random_hash(job->seed) + start, scratch, trials, gaps, centres);
    for (size_t round = 0; round < MAX_ROUNDS; round++) {
        size_t moved = assign(job, centres, k, scratch, gaps, labels, &job->spreads[start]);
        if (round > 0 && moved <= count / 1000)
            break;
        vectors_class_means(job->vectors, count, job->width, labels, k, scratch, centres);
    }
    return SPDLRR_OK;
}

spdlrr_status kmeans_fit(pool *threads, const double *vectors, size_t count, size_t width, size_t k,
                         size_t starts, uint64_t seed, int *labels, double *centres,
                         spdlrr_error *error) {
    if (k < 1 || k > count)
        return FAIL(error, SPDLRR_INVALID, "cannot make %zu clusters of %zu points", k, count);
    starts = size_max(starts, 1);
    AUTO_FREE double *centred = vectors_centred(vectors, count, width);
    AUTO_FREE double *lengths = NEW(double, 1, count);
    AUTO_FREE int *found = NEW(int, starts, count);
    AUTO_FREE double *spreads = NEW(double, 1, starts);
    if (!centred || !lengths || !found || !spreads)
        return FAIL_MEMORY(error);
    vectors_lengths(centred, count, width, lengths);
    double noise = ROUNDING * (linalg_dot(count * width, centred, centred) +
                               ROUNDING * linalg_dot(count * width, vectors, vectors));
    problem job = {centred, lengths, count, width, k, noise, seed, found, spreads};
    TRY(pool_run(threads, starts, run_start, &job, error));
    memcpy(labels, found + vectors_smallest(spreads, starts) * count, count * sizeof *labels);
    if (centres) {
        for (size_t c = 0; c < k; c++)
            memcpy(centres + c * width, vectors, width * sizeof *centres);
        vectors_class_means(vectors, count, width, labels, k, lengths, centres);
    }
    return SPDLRR_OK;
}
