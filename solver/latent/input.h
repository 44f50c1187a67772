/* What the latent models work on: vectors, or SPD matrices as tangent vectors. */
#ifndef SOLVER_LATENT_INPUT_H
#define SOLVER_LATENT_INPUT_H

#include "solver/base/pool.h"

enum {
    LATENT_MAX_ENTRIES = 100000000, /* count x length */
    LATENT_MAX_SIDE = 8192,         /* the smaller of count and length, for a decomposition */
};

/* Plain vectors need no call: (latent_input){.count = n, .length = m, .vectors = rows}. */
typedef struct latent_input {
    size_t count;
    size_t length;
    const double *vectors; /* count x length, a sample per row */
    /* Only for SPD matrices, whose neighbours are found by geodesic distance: */
    size_t dimension;     /* d, or 0 for plain vectors */
    const double *points; /* count x d x d */
    const double *base;   /* d x d, where the tangent vectors were taken */
} latent_input;

/* The tangent vectors of admitted `points` at `base`, or at their Riemannian mean if it is NULL.
 * The result is one block, for free(), and borrows `points`. */
spdlrr_status latent_input_from_points(pool *threads, size_t d, const double *points, size_t count,
                                       const double *base, latent_input **result,
                                       spdlrr_error *error);

spdlrr_status latent_check_size(size_t count, size_t length, spdlrr_error *error);
spdlrr_status latent_check_finite(const double *vectors, size_t count, size_t length,
                                  spdlrr_error *error);

#endif
