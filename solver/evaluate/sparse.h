/* Sparse coding on the SPD manifold, the paper's objective with an l1 penalty. For each point,
 *
 *     minimise  1/2 |sum_j w_j L_j|^2 + lambda |w|_1   subject to  sum_j w_j = 1,
 *
 * where L_j is the logarithm of atom j at the point. A point that is an atom may not use itself. */
#ifndef SOLVER_EVALUATE_SPARSE_H
#define SOLVER_EVALUATE_SPARSE_H

#include <stdint.h>

#include "solver/base/pool.h"

/* The weights `w` (count) of the vectors `logs` (count x m), never using number `banned`. */
spdlrr_status sparse_code(const double *logs, size_t count, size_t m, size_t banned, double lambda,
                          double *w, spdlrr_error *error);

/* The weights (count x atom_count) of all `points`, of which `atoms` lists at least two. */
spdlrr_status sparse_code_points(pool *threads, size_t d, const double *points, size_t count,
                                 const uint32_t *atoms, size_t atom_count, double lambda,
                                 double *weights, spdlrr_error *error);

#endif
