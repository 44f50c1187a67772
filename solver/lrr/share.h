/* One process's share of the rows: the work behind each request of rows.h. */
#ifndef SOLVER_LRR_SHARE_H
#define SOLVER_LRR_SHARE_H

#include "solver/lrr/slots.h"

typedef struct share share;

spdlrr_status share_new(dictionary *atoms, share **result, spdlrr_error *error);
void share_free(share *part);
AUTO_DEFINE(share, share_free)

/* Each of these reads `in` and writes this share's term of a sum over the team to `out`. */
typedef spdlrr_status share_step(share *part, size_t k, const double *in, double *out,
                                 spdlrr_error *error);

share_step share_spread;      /* nothing -> the sum of slots_spread */
share_step share_set_lambda;  /* lambda -> nothing */
share_step share_sweep;       /* basis (k x n), weights (k), a flag per group -> totals */
share_step share_solve;       /* precision (k x k) -> totals */
share_step share_update_dual; /* nothing -> nothing */
share_step share_trace;       /* nothing -> the trace of G'G */
share_step share_apply;       /* vectors (k x n) -> images (k x n) */
share_step share_gather;      /* nothing -> solutions (n x (k + 1)) */
share_step share_count; /* nothing -> the logarithms computed since last asked; 0 on the leader */

#endif
