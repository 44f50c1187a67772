/* One process's share of the rows: their small problems, and the passes that set them up. */
#ifndef SOLVER_LRR_SHARE_H
#define SOLVER_LRR_SHARE_H

#include "solver/lrr/dual.h"

typedef struct share share;

/* Refreshes the dictionary. */
spdlrr_status share_new(dictionary *atoms, share **result, spdlrr_error *error);
void share_free(share *part);
AUTO_DEFINE(share, share_free)

const dual_matrix *share_dual(const share *part);
void share_set_lambda(share *part, double lambda);

/* As their namesakes in rows.h, but each result is only this share's term of a sum over the team.
 * `wanted` has a flag per group of rows. */
spdlrr_status share_sweep(share *part, size_t k, const double *basis, const double *weights,
                          const double *wanted, double *totals, spdlrr_error *error);
spdlrr_status share_solve(share *part, const double *precision, double *totals,
                          spdlrr_error *error);
spdlrr_status share_update_dual(share *part, spdlrr_error *error);
double share_rounding(const share *part);
void share_gather(const share *part, double *solutions);

#endif
