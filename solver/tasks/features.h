/* The vectors that the tasks work on.
 *
 * The singular values of W are all near 1, so a code weighs a faint direction of the data like the
 * strongest. A point's first `rank` *features* are its code in the manifold's units: its row of W
 * applied to the atoms' tangent vectors at their mean, along principal axes. The others are the
 * residual: its tangent vector, with each direction scaled to the part of its length that the code
 * lacks. A low rank drops directions that are faint overall but may be all that parts two classes.
 * With the residual, distances between features are close to geodesic ones. */
#ifndef SOLVER_TASKS_FEATURES_H
#define SOLVER_TASKS_FEATURES_H

#include "solver/lrr/model.h"

enum {
    FEATURES_MAX_RESIDUAL = 256, /* principal axes of the atoms' tangent vectors */
};

/* One block, for free(). It belongs with the model that it was made from. */
typedef struct feature_map {
    size_t width;
    size_t size;          /* of `numbers`, which holds the three arrays */
    double *base;         /* d x d: where tangent vectors are taken */
    double *from_code;    /* rank x rank */
    double *from_tangent; /* (width - rank) x m */
    double numbers[];
} feature_map;

/* With at most `residual` features of the residual; 0 leaves a linear map of the code. */
spdlrr_status features_map(const model *fitted, pool *threads, size_t residual,
                           feature_map **result, spdlrr_error *error);

/* A map of zeros, or NULL. */
feature_map *features_blank_map(const model *fitted, size_t width);

/* New `features` (count x width) of `points` (count x d x d), for free(). Their `codes` may be
 * NULL; a point that equals an atom then takes the atom's code, and the others are coded. */
spdlrr_status features_of_points(const model *fitted, const feature_map *map, pool *threads,
                                 const double *points, const double *codes, size_t count,
                                 double **features, spdlrr_error *error);

/* A new W between the atoms at the positions `chosen` (count x count), or NULL. */
double *features_representation(const model *fitted, const uint32_t *chosen, size_t count);

#endif
