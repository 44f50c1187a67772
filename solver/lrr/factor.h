/* S = B B', the one unknown of the factored solver, as U' diag(weights) U. At the optimum the
 * weights are the singular values of W, and the basis its right singular vectors. */
#ifndef SOLVER_LRR_FACTOR_H
#define SOLVER_LRR_FACTOR_H

#include "solver/lrr/model.h"
#include "solver/lrr/rows.h"

/* A direction with this weight is a *guard*: not in W, but close enough to be worth watching. */
#define GUARD_WEIGHT 1e-8
/* Without curvature no weight passes 1. Past this one, what holds for flat data no longer does. */
#define STIFF_WEIGHT 2

typedef struct factor {
    size_t n, k;
    double *basis;   /* k x n, orthonormal, by slot */
    double *weights; /* k, falling */
} factor;

void factor_clear(factor *right);
#define AUTO_FACTOR __attribute__((cleanup(factor_clear)))

/* Replaces `right` with zeroed arrays. */
spdlrr_status factor_resize(factor *right, size_t n, size_t k, spdlrr_error *error);

static inline void factor_swap(factor *one, factor *other) {
    factor kept = *one;
    *one = *other;
    *other = kept;
}

/* The factor of S = B B', for the k x n `columns` of B; directions without weight are dropped.
 * Each row of `axes` (k x k) gets the mix of columns that gives one vector of the basis. */
spdlrr_status factor_from_columns(factor *right, size_t n, size_t k, const double *columns,
                                  double *axes, spdlrr_error *error);

/* The constant vector, then up to `most` principal components of the tangent vectors at the mean.
 * Their weights are the variances over lambda, which exceed `least`; the constant's is infinite. */
spdlrr_status flat_components(factor *flat, const dictionary *atoms, double lambda, double least,
                              size_t most, spdlrr_error *error);

/* Where a solve starts: from `previous` if that knew most of the atoms, or else from the optimum
 * of the same points without curvature. */
spdlrr_status factor_start(factor *right, dictionary *atoms, rows *all, double lambda,
                           const model *previous, spdlrr_error *error);

/* The model with W = `solutions` U, for solutions as rows_gather gives them. Guards are dropped. */
spdlrr_status factor_to_model(const factor *right, const dictionary *atoms, const double *solutions,
                              double lambda, solve_info info, model **result, spdlrr_error *error);

#endif
