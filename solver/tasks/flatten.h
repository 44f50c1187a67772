/* SPD points as plain vectors. */
#ifndef SOLVER_TASKS_FLATTEN_H
#define SOLVER_TASKS_FLATTEN_H

#include "solver/base/pool.h"

/* New tangent `vectors` (count x m) at the Riemannian mean of a sample of the points, for free().
 */
spdlrr_status flatten_points(pool *threads, size_t d, const double *points, size_t count,
                             double **vectors, spdlrr_error *error);

#endif
