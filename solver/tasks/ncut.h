/* Normalised cuts: k-means on the k leading eigenvectors of D^-1/2 S D^-1/2, for an affinity S with
 * row sums D. Disconnected graphs are fine. Both calls need 1 <= k <= count and fill `labels`. */
#ifndef SOLVER_TASKS_NCUT_H
#define SOLVER_TASKS_NCUT_H

#include "solver/tasks/graph.h"

spdlrr_status ncut_graph(pool *threads, const graph *edges, size_t k, uint64_t seed, int *labels,
                         spdlrr_error *error);

/* On the paper's affinity |W| + |W'|, for a `w` of count x count. */
spdlrr_status ncut_representation(pool *threads, const double *w, size_t count, size_t k,
                                  uint64_t seed, int *labels, spdlrr_error *error);

#endif
