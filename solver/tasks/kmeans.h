/* k-means: minimise the sum of squared distances from the vectors to their nearest centres. */
#ifndef SOLVER_TASKS_KMEANS_H
#define SOLVER_TASKS_KMEANS_H

#include <stdint.h>

#include "solver/base/pool.h"

/* The best of `starts` runs from greedy k-means++ seeds, on `vectors` (count x width), with
 * 1 <= k <= count. Fills `labels` (count) and `centres` (k x width; may be NULL). Vectors that
 * differ only by rounding are never parted, so some clusters may be empty. */
spdlrr_status kmeans_fit(pool *threads, const double *vectors, size_t count, size_t width, size_t k,
                         size_t starts, uint64_t seed, int *labels, double *centres,
                         spdlrr_error *error);

#endif
