/* Clusters that overlap, as classes of EEG trials do. There the cleanest cut is often a nuisance,
 * such as the shift between two sessions, and k-means follows the one direction that varies most.
 * This looks for the clusters that account for the most *directions*, each counting at most once.
 */
#ifndef SOLVER_TASKS_OVERLAP_H
#define SOLVER_TASKS_OVERLAP_H

#include <stdint.h>

#include "solver/base/pool.h"

typedef struct grouping {
    size_t k;
    int *labels;    /* in which all k clusters occur */
    double cut;     /* the normalised cut that they had in the neighbour graph */
    size_t pooling; /* what suits their mixture: see mixture.h */
} grouping;

/* Replaces `held` if its clusters are not distinct, and either as many others account for more, or
 * up to `most` can be told apart. `vectors` (count x dims) are centred and along their principal
 * axes, longest first. */
spdlrr_status overlap_challenge(pool *threads, const double *vectors, size_t count, size_t dims,
                                size_t most, uint64_t seed, grouping *held, spdlrr_error *error);

#endif
