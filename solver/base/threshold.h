/* The proximal maps of the nuclear, l1 and l2,1 norms: each replaces M with the X that minimises
 * threshold |X| + |X - M|^2 / 2. Matrices are contiguous and row-major. */
#ifndef SOLVER_BASE_THRESHOLD_H
#define SOLVER_BASE_THRESHOLD_H

#include <math.h>

#include "solver/base/parallel.h"

static inline double threshold_entry(double value, double threshold) {
    double above = value - threshold;
    double below = value + threshold;
    return (above > 0 ? above : 0) + (below < 0 ? below : 0);
}

void threshold_entries(size_t count, double *values, double threshold);

/* What shrinking multiplies a group of entries by, given the group's Euclidean length. */
static inline double threshold_factor(double length, double threshold) {
    return length > threshold ? 1 - threshold / length : 0;
}

/* The l2,1 norm with each row as a group. */
void threshold_rows(size_t rows, size_t columns, double *matrix, double threshold);

/* What is left after thresholding. The caller provides the arrays, for min(rows, columns) values;
 * either may be NULL. */
typedef struct spectrum {
    size_t rank;
    double norm;    /* the nuclear norm */
    double *values; /* rank singular values, largest first */
    double *right;  /* rank x columns: the right singular vectors */
} spectrum;

/* Singular value thresholding, through the eigenvectors of the shorter side's Gram matrix: several
 * times quicker than an SVD, and as good while threshold / largest singular value is well above the
 * square root of the arithmetic's precision. `threads` and `kept` may be NULL. */
spdlrr_status threshold_singular(pool *threads, arithmetic mode, size_t rows, size_t columns,
                                 double *matrix, double threshold, spectrum *kept,
                                 spdlrr_error *error);

#endif
