/* Image segmentation. Each cell of a grid of at most 128 x 128 gets the covariance of the window
 * around it, and a code under a dictionary of sampled cells. Regions grow from the codes, and their
 * borders are then settled pixel by pixel. docs/segmentation.md has the whole method. */
#ifndef SOLVER_SEGMENT_SEGMENT_H
#define SOLVER_SEGMENT_SEGMENT_H

#include "solver/lrr/solve.h"
#include "solver/segment/pixels.h"

enum {
    SEGMENT_MAX_REGIONS = 255,
    SEGMENT_MAX_WINDOW = 128,
    SEGMENT_MAX_CELLS = 128 * 128,
    SEGMENT_WORKING_AREA = 1 << 20, /* larger pictures are best reduced to this */
};

typedef enum segment_method {
    SEGMENT_REGIONS,
    /* The paper's method and its three baselines: normalised cuts of the cells, which need k. */
    SEGMENT_LRR_NCUT,
    SEGMENT_NCUT,
    SEGMENT_EUCLIDEAN_LRR_NCUT,
    SEGMENT_RIEMANNIAN_NCUT,
} segment_method;

typedef struct segment_settings {
    size_t k; /* the number of regions; 0: as many as stand out */
    segment_method method;
    pixel_descriptor descriptor;
    size_t window; /* its side in pixels, rounded to an odd number of cells; 0: follow the size */
    size_t atoms;  /* at most; SIZE_MAX for every cell */
    size_t memory; /* as for dictionary_new */
    uint64_t seed;
    solve_settings solve;
} segment_settings;

segment_settings segment_defaults(void);

typedef struct segmentation {
    size_t width, height;
    size_t count;    /* of regions: k, or fewer if the picture has too little in it */
    uint8_t *labels; /* height x width, numbered in order of first appearance */
    size_t columns, rows, dimension;
    size_t cell, window; /* their sides, in the pixels that were analysed */
    double *points;      /* rows x columns x d x d */
    model *fitted;       /* NULL for a baseline; an atom's id is its cell */
    double held_share;   /* of the logarithms, in memory */
} segmentation;

/* Labels `picture` at width x height, which may be larger than the picture itself. */
spdlrr_status segment_planes(pool *threads, const planes *picture, const segment_settings *settings,
                             size_t width, size_t height, segmentation **result,
                             spdlrr_error *error);
void segmentation_free(segmentation *found);
AUTO_DEFINE(segmentation, segmentation_free)

#endif
