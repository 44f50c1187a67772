/* Covariances of vectors (count x width), and the axes that come from them. */
#ifndef SOLVER_TASKS_SCATTER_H
#define SOLVER_TASKS_SCATTER_H

#include <stddef.h>

#include "solver/base/error.h"

/* The mean of each class (classes x width), and each vector less its class's mean. */
spdlrr_status scatter_residuals(const double *vectors, size_t count, size_t width,
                                const int *labels, size_t classes, double *means, double *residuals,
                                spdlrr_error *error);

/* The sum of the outer products of the residuals (width x width). */
spdlrr_status scatter_within(const double *vectors, size_t count, size_t width, const int *labels,
                             size_t classes, double *scatter, spdlrr_error *error);

/* The `share` of the vectors' variance that lies between the classes' means. */
spdlrr_status scatter_explained(const double *vectors, size_t count, size_t width,
                                const int *labels, size_t classes, double *share,
                                spdlrr_error *error);

/* Moves `scatter` by `share` towards the multiple of I with its trace; a zero one becomes I. */
void scatter_shrink(size_t width, double share, double *scatter);

/* Replaces a positive definite `scatter` with the inverse of its lower Cholesky factor, whose rows
 * are axes along which that scatter is I. */
spdlrr_status scatter_invert(size_t width, double *scatter, spdlrr_error *error);

/* The `dims` leading principal axes (dims x width) of `centred` vectors, with dims <= width. */
spdlrr_status scatter_principal_axes(const double *centred, size_t count, size_t width, size_t dims,
                                     double *axes, spdlrr_error *error);

#endif
