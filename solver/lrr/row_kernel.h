/* The arithmetic of sixteen rows of the problem at once, one row per lane (logs.h).
 *
 * A *tile* is the logarithms of sixteen points at sixteen bases: m x 16 points x 16 lanes. The
 * tiles of a group of rows lie end to end. Every other array here ends in the lane too. */
#ifndef SOLVER_LRR_ROW_KERNEL_H
#define SOLVER_LRR_ROW_KERNEL_H

#include "solver/geometry/logs.h"

enum {
    TILE_ENTRY = LANES * LANES, /* the floats that one packed entry takes in a tile */
};

/* out[row][column][lane] += the sum over t < 16 blocks of
 *     vectors[t / 16][row][t % 16][lane] * scalars[t][column]. Steps count floats. */
typedef struct lane_product {
    size_t rows, columns, blocks;
    const float *vectors;
    size_t block_step, row_step;
    const float *scalars;
    size_t scalar_step, column_step;
    float *out;
    bool streaming; /* the next `blocks` blocks will be read soon, and are not in cache */
} lane_product;

/* With the Gram matrix H of a row's P and a shared `precision` R (lower triangles, by rows):
 * minimise w'(H + R) w subject to sums'w = 1. The minimum is y, and g = y sums - H w = R w. */
typedef struct row_problem {
    size_t k;
    const double *gram, *precision, *sums; /* `precision` has no lanes */
    double *w, *g, *y;
} row_problem;

/* `scratch` is aligned, and has row_kernel_scratch bytes. */
typedef struct row_kernel {
    void (*multiply)(const lane_product *product);
    /* gram = scale P'P, for P of m x k. */
    void (*gram)(size_t m, size_t k, const float *p, double scale, double *gram, void *scratch);
    void (*solve)(const row_problem *problem, void *scratch);
    /* z = scale P w. */
    void (*residual)(size_t m, size_t k, const float *p, const double *w, double scale, float *z);
    /* dual[point] = y - z'V[point], over `blocks` tiles. */
    void (*dual)(size_t m, size_t blocks, const float *tiles, const float *z, const float *y,
                 float *dual);
    /* squares[point] = the squared length of each logarithm in one tile. */
    void (*squares)(size_t m, const float *tile, float *squares);
} row_kernel;

ISA_DECLARE(row_kernel, row_kernel);

enum {
    GRAM_DEPTH = 32,              /* rows of P that are widened at a time */
    GRAM_STRIDE = GRAM_DEPTH + 1, /* odd, so that columns fall in different cache sets */
};

static inline size_t row_kernel_scratch(size_t k) {
    return size_max(spd_packed_size(k) + 2 * k, GRAM_STRIDE * (k + 4)) * 64;
}

/* How many tiles to take at a time, so that they stay in the second-level cache. */
static inline size_t tiles_per_chunk(size_t m) {
    return size_min(size_max(384 / m, 2), 4);
}

/* P += V U over `blocks` tiles, with U of 16 blocks x k. */
static inline lane_product tiles_times(size_t m, size_t blocks, const float *tiles, const float *u,
                                       size_t k, float *p) {
    return (lane_product){.rows = m,
                          .columns = k,
                          .blocks = blocks,
                          .vectors = tiles,
                          .block_step = m * TILE_ENTRY,
                          .row_step = TILE_ENTRY,
                          .scalars = u,
                          .scalar_step = k,
                          .column_step = 1,
                          .out = p};
}

#endif
