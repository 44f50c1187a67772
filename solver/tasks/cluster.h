/* The default clustering of vectors: several normalised cuts of a neighbour graph, each refined by
 * a Gaussian mixture, of which the best is kept. It is fitted to a seeded sample of a few thousand
 * vectors and then labels all, so time and memory are linear in their number. */
#ifndef SOLVER_TASKS_CLUSTER_H
#define SOLVER_TASKS_CLUSTER_H

#include <stdint.h>

#include "solver/tasks/predictor.h"

enum {
    CLUSTER_MAX_CLUSTERS = 256,
};

/* Refuses a k that `count` points cannot be asked for. */
spdlrr_status cluster_check(size_t count, size_t k, spdlrr_error *error);

/* Clusters `vectors` (count x width) into k groups, or as many as it finds if k is 0; fewer if
 * there are not k distinct vectors. Clusters are numbered from 0 in order of first appearance.
 * `labels` (count) and `result`, which labels new vectors, may each be NULL. */
spdlrr_status cluster_fit(pool *threads, const double *vectors, size_t count, size_t width,
                          size_t k, uint64_t seed, int *labels, predictor **result,
                          spdlrr_error *error);

#endif
