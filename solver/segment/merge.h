/* Greedy merging of regions. With sizes n, a shared border b, and F the squared distance between
 * two means over the two regions' own variance along the line that joins them, a merge costs
 *
 *     n_a n_b / (n_a + n_b)  F / (b + 2 sqrt(min(n_a, n_b))).
 *
 * So an uneven texture rejoins its other half before two even ones that look alike are confused,
 * and neighbours join before regions that are apart. The cost falls steeply for a region hardly
 * wider than the window, which is most often the band of windows that straddle a border. */
#ifndef SOLVER_SEGMENT_MERGE_H
#define SOLVER_SEGMENT_MERGE_H

#include "solver/segment/partition.h"

/* Merges until `count` regions are left, and fits the partition again. costs[c] gets the cost of
 * the merge that was made when there were c regions, over the grid's side. */
spdlrr_status merge_regions(pool *threads, partition *regions, size_t count, double *costs,
                            spdlrr_error *error);

#endif
