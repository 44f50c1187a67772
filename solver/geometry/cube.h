/* An array of shape (d, d, d) does not say which of its axes counts the matrices. */
#ifndef SOLVER_GEOMETRY_CUBE_H
#define SOLVER_GEOMETRY_CUBE_H

#include "solver/geometry/spd.h"

/* If count is d and more of the matrices are symmetric along the last axis than along the first,
 * turns the array so that the first counts them. Call it before spd_admit. */
spdlrr_status spd_orient_cube(size_t d, size_t count, double *matrices, spdlrr_error *error);

#endif
