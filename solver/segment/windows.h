/* The second moments of the features in a window around each cell, from an integral image. */
#ifndef SOLVER_SEGMENT_WINDOWS_H
#define SOLVER_SEGMENT_WINDOWS_H

#include "solver/segment/pixels.h"

/* Square cells over the picture. The last of a row or column may be cut off. */
typedef struct cell_grid {
    size_t cell; /* its side in pixels */
    size_t columns, rows;
    size_t reach; /* the cells that a window takes in on each side of its own */
} cell_grid;

/* The finest grid of at most `most_cells`, with windows of about `window` pixels (0: default). */
cell_grid windows_plan(size_t width, size_t height, size_t most_cells, size_t window);

static inline size_t windows_side(cell_grid grid) {
    return (2 * grid.reach + 1) * grid.cell;
}

/* Writes rows x columns SPD matrices of size PIXEL_FEATURES. Windows stop at the picture's edge. */
spdlrr_status windows_describe(const pixel_features *features, cell_grid grid, double *points,
                               spdlrr_error *error);

#endif
