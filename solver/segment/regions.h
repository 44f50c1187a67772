/* Regions of a grid of vectors. They start as tiles, whose borders move to where the vectors
 * change, and are merged a fifth at a time with more moves in between.
 *
 * Clustering the vectors alone would not do: windows that straddle a border are unlike either side
 * and form clusters of their own. */
#ifndef SOLVER_SEGMENT_REGIONS_H
#define SOLVER_SEGMENT_REGIONS_H

#include "solver/base/pool.h"

/* Labels `vectors` (rows x columns x width), each of `window` x `window` cells, with up to k
 * regions, from 0. With k = 0 it stops where the cost of merging rises most. */
spdlrr_status regions_grow(pool *threads, const double *vectors, size_t columns, size_t rows,
                           size_t width, size_t window, size_t k, int *labels, spdlrr_error *error);

#endif
