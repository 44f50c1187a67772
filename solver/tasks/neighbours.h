/* Each point's nearest other points. The search is exact up to a few thousand points; beyond that
 * it looks in the leaves of random projection trees, which takes near-linear time and finds most
 * of the true neighbours. The same input gives the same result on any number of threads. */
#ifndef SOLVER_TASKS_NEIGHBOURS_H
#define SOLVER_TASKS_NEIGHBOURS_H

#include <stdint.h>

#include "solver/base/pool.h"

typedef struct neighbours {
    size_t count;
    size_t k;          /* as asked for, but at most count - 1 */
    uint32_t *indices; /* count x k, nearest first */
    double *distances; /* count x k */
} neighbours;

void neighbours_free(neighbours *near);
AUTO_DEFINE(neighbours, neighbours_free)

/* By Euclidean distance between the rows of `vectors` (count x width). */
spdlrr_status neighbours_of_vectors(pool *threads, const double *vectors, size_t count,
                                    size_t width, size_t k, neighbours **result,
                                    spdlrr_error *error);

/* By geodesic distance between `points` (count x d x d), among a shortlist of those that are
 * nearest in the tangent space at the mean. */
spdlrr_status neighbours_of_points(pool *threads, size_t d, const double *points, size_t count,
                                   size_t k, neighbours **result, spdlrr_error *error);

/* From a full table of `distances` (count x count). */
spdlrr_status neighbours_of_distances(const double *distances, size_t count, size_t k,
                                      neighbours **result, spdlrr_error *error);

#endif
