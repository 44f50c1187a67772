/* Filling tiles (row_kernel.h) with logarithms. */
#ifndef SOLVER_LRR_TILE_H
#define SOLVER_LRR_TILE_H

#include "solver/lrr/row_kernel.h"

typedef struct tile_request {
    size_t d;
    operand bases, points;  /* groups; if they are the same one, the diagonal is set to zero */
    lane_set rows, columns; /* the bases and the points to pair up; other entries are kept */
    float *tile;
    float *mirror; /* NULL, or the tile with bases and points swapped, which is filled too */
} tile_request;

/* Adds the number of logarithms computed to `count`. */
spdlrr_status tile_fill(logs *kernel, size_t worker, const tile_request *request, size_t *count,
                        spdlrr_error *error);

#endif
