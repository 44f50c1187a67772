/* Sets of SPD matrices under the affine-invariant metric. Shapes are as in spd.h. */
#ifndef SOLVER_GEOMETRY_TANGENT_H
#define SOLVER_GEOMETRY_TANGENT_H

#include "solver/base/pool.h"
#include "solver/geometry/spd.h"

/* The packed logarithm of each point at `base` (count x m), in the frame of base's Cholesky factor:
 * lengths and angles are those of the paper's L. A NULL base is the identity, which gives the
 * log-Euclidean vectors. Accurate to single precision. */
spdlrr_status tangent_vectors(pool *threads, size_t d, const double *base, const double *points,
                              size_t count, double *vectors, spdlrr_error *error);

/* The Riemannian mean (d x d), after at most `steps` steps; 50 reach single precision. */
spdlrr_status tangent_mean(pool *threads, size_t d, const double *points, size_t count,
                           size_t steps, double *mean, spdlrr_error *error);

/* The geodesic distance from each of `from` to each of `to` (from_count x to_count). */
spdlrr_status tangent_distances(pool *threads, size_t d, const double *from, size_t from_count,
                                const double *to, size_t to_count, double *distances,
                                spdlrr_error *error);

#endif
