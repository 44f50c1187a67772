/* SPD points as plain vectors. */
#ifndef SOLVER_TASKS_FLATTEN_H
#define SOLVER_TASKS_FLATTEN_H

#include "solver/base/pool.h"

/* The Riemannian `mean` (d x d) of a sample of the points, and their tangent `vectors` (count x m)
 * there. */
spdlrr_status flatten_points(pool *threads, size_t d, const double *points, size_t count,
                             double *mean, double *vectors, spdlrr_error *error);

#endif
