/* From the cells' descriptors to their labels, by each method. */
#ifndef SOLVER_SEGMENT_CELLS_H
#define SOLVER_SEGMENT_CELLS_H

#include "solver/segment/segment.h"

/* Fills `labels` (rows x columns) from found->points, and sets the model where there is one.
 * The settings have no more atoms than there are cells. */
spdlrr_status cells_label(pool *threads, const segment_settings *settings, segmentation *found,
                          int *labels, spdlrr_error *error);

#endif
