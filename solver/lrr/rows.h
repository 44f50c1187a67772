/* The part of a solve that goes row by row, over threads and over a team's members.
 *
 * With W's rows confined to the span of an orthonormal basis U, and S = B B' written in that basis,
 * row i solves
 *
 *     y_i = min w'(P_i'P_i / lambda + S^-1) w   subject to  1'U w = 1,   where P_i = V_i U.
 *
 * Its residual is z_i = P_i w, and its row of the dual matrix is G_i = y_i 1' - z_i'V_i / lambda.
 * So y, G and all values are in units of lambda. A basis has one vector per row, indexed by slot.
 */
#ifndef SOLVER_LRR_ROWS_H
#define SOLVER_LRR_ROWS_H

#include "solver/lrr/dictionary.h"

typedef struct rows rows;

/* Refreshes the dictionary, which must not change while the rows live. */
spdlrr_status rows_new(dictionary *atoms, rows **result, spdlrr_error *error);
void rows_free(rows *all);
AUTO_DEFINE(rows, rows_free)

/* How often all the logarithms were read. */
size_t rows_passes(const rows *all);

/* Fixes lambda before any other call; for 0, chooses it. */
spdlrr_status rows_set_lambda(rows *all, double *lambda, spdlrr_error *error);

/* The `totals` of the next two calls are 1 + k k numbers: the sum of the y_i, then U'G'G U. */

/* One pass: every P_i, the rows' solutions for S = diag(weights), and G. */
spdlrr_status rows_sweep(rows *all, size_t k, const double *basis, const double *weights,
                         double *totals, spdlrr_error *error);

/* Solves again for another S^-1 (k x k) in the same basis. Takes no pass, and leaves G behind. */
spdlrr_status rows_solve(rows *all, const double *precision, double *totals, spdlrr_error *error);

/* One pass that brings G up to the latest solutions. */
spdlrr_status rows_update_dual(rows *all, spdlrr_error *error);

/* The trace of G'G. */
spdlrr_status rows_trace(rows *all, double *trace, spdlrr_error *error);

/* A generous estimate of the loss that single precision hides from the latest solutions. It grows
 * as 1 / lambda, and matters only far below the default. */
spdlrr_status rows_rounding(rows *all, double *rounding, spdlrr_error *error);

/* images = vectors G'G, both count x n. */
spdlrr_status rows_apply(rows *all, size_t count, const double *vectors, double *images,
                         spdlrr_error *error);

/* Solves, as rows_sweep does, only the groups of rows that have a nonzero in `wanted` (n). */
spdlrr_status rows_sweep_some(rows *all, size_t k, const double *basis, const double *weights,
                              const double *wanted, spdlrr_error *error);

/* The latest solutions, n x (k + 1): each row's w, then its y. Also adds the logarithms that
 * a team's other members have computed to the dictionary's count. */
spdlrr_status rows_gather(rows *all, double *solutions, spdlrr_error *error);

#endif
