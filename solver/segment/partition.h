/* A labelling of a grid of vectors, seen in the metric in which its regions are round.
 *
 * With S the covariance of the vectors about their regions' means, distances are those of
 * (S + 0.03 mean(diag S) I)^-1. It is fitted again as the regions change, so it learns which
 * directions tell them apart and which only vary inside them. */
#ifndef SOLVER_SEGMENT_PARTITION_H
#define SOLVER_SEGMENT_PARTITION_H

#include "solver/base/pool.h"

typedef struct partition {
    size_t columns, rows, cells, width;
    double window;   /* the side, in cells, of what each vector describes */
    double *vectors; /* cells x width, centred */
    double *scatter; /* width x width: theirs */
    size_t count;    /* of regions; none is empty after partition_fit */
    int *labels;     /* cells */
    /* Set by partition_fit: */
    double *whitened; /* cells x width */
    double *means;    /* count x width, whitened */
    double *sizes;    /* count */
} partition;

/* Copies the vectors (rows x columns x width). The labels start at 0 and stay below `most`. */
spdlrr_status partition_new(const double *vectors, size_t columns, size_t rows, size_t width,
                            size_t most, partition **result, spdlrr_error *error);
void partition_free(partition *regions);
AUTO_DEFINE(partition, partition_free)

/* Numbers the labels anew from 0, and fits the means and the metric to them. */
spdlrr_status partition_fit(pool *threads, partition *regions, spdlrr_error *error);

/* Moves each cell to the nearby region that suits it and its neighbours best, and fits again.
 * A move that would leave fewer than `least` regions is not made. */
spdlrr_status partition_move(pool *threads, partition *regions, size_t least, spdlrr_error *error);

#endif
