/* Block Lanczos on M = G'G. It bounds the largest singular value of G, which certifies a solution,
 * and its space holds the directions in which to improve one. M itself is never formed. */
#ifndef SOLVER_LRR_KRYLOV_H
#define SOLVER_LRR_KRYLOV_H

#include "solver/lrr/rows.h"

typedef struct krylov {
    size_t n, size, blocks;
    size_t newest;     /* where the last block starts */
    double *vectors;   /* Q: size x n, orthonormal */
    double *images;    /* Q M: size x n */
    double *projected; /* Q M Q': size x size */
    uint64_t seed;
} krylov;

void krylov_clear(krylov *space);

/* Starts again from `basis` (k x n, orthonormal), which stays the first k vectors, and at least
 * `random` random vectors. `inside` is basis M basis' in double precision, which replaces what the
 * single-precision G gives: the rounding of that block would be a floor of 1e-6 under the gap. */
spdlrr_status krylov_start(krylov *space, rows *all, size_t n, size_t k, const double *basis,
                           const double *inside, size_t random, spdlrr_error *error);

/* Adds the directions in which the last block's images leave the space by more than `threshold`.
 * If there are none, `newest` becomes `size`. */
spdlrr_status krylov_extend(krylov *space, rows *all, double threshold, spdlrr_error *error);

/* Bounds on M's largest eigenvalue. The lower one is the largest Ritz value. For the upper one,
 * the trace of M outside the space gives a proof where it is small enough. Elsewhere it is the
 * largest sum of a Ritz value and its residual's norm, from the third block on, or once
 * the space has stopped growing. */
spdlrr_status krylov_bounds(const krylov *space, rows *all, double *lower, double *upper,
                            spdlrr_error *error);

#endif
