/* Clusters that overlap, as classes of EEG trials do. There the cleanest cut is often a nuisance,
 * such as the shift between two sessions, and k-means follows the one direction that varies most.
 * This looks for the clusters that account for the most *directions*, each counting at most once.
 *
 * It takes centred `vectors` (count x dims) along their principal axes, longest first. */
#ifndef SOLVER_TASKS_OVERLAP_H
#define SOLVER_TASKS_OVERLAP_H

#include <stdint.h>

#include "solver/base/pool.h"

/* `labels` are k clusters with the normalised `cut`. If they are not distinct and others account
 * for more, those replace them, and `pooling` (see mixture.h) is set to suit. */
spdlrr_status overlap_challenge(pool *threads, const double *vectors, size_t count, size_t dims,
                                size_t k, double cut, uint64_t seed, int *labels, size_t *pooling,
                                spdlrr_error *error);

#endif
