/* Codes in the units of the manifold.
 *
 * The singular values of W are all near 1, so a code weighs a faint direction of the data like the
 * strongest. A point's *features* are its row of W applied to the atoms' tangent vectors at their
 * mean: what the model rebuilds of the point. They are a linear map of the code, of the same
 * length, along principal axes, and distances between them are close to geodesic ones. */
#ifndef SOLVER_TASKS_FEATURES_H
#define SOLVER_TASKS_FEATURES_H

#include "solver/lrr/model.h"

/* A new `map` (rank x rank), for free(): features = codes map'. */
spdlrr_status features_map(const model *fitted, pool *threads, double **map, spdlrr_error *error);

/* New `features` (count x rank) of `codes`, for free(). */
spdlrr_status features_of_codes(const model *fitted, const double *map, const double *codes,
                                size_t count, double **features, spdlrr_error *error);

/* New `features` (count x rank) of `points` (count x d x d), for free(). A point that equals an
 * atom takes the atom's code, at no cost. */
spdlrr_status features_of_points(const model *fitted, const double *map, pool *threads,
                                 const double *points, size_t count, double **features,
                                 spdlrr_error *error);

/* A new W between the atoms at the positions `chosen` (count x count), or NULL. */
double *features_representation(const model *fitted, const uint32_t *chosen, size_t count);

#endif
