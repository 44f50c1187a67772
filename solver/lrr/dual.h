/* One process's rows of the dual matrix G (rows.h), in single precision, and products with them. */
#ifndef SOLVER_LRR_DUAL_H
#define SOLVER_LRR_DUAL_H

#include "solver/lrr/slots.h"

typedef struct dual_matrix dual_matrix;

/* The entries start undefined. The dictionary's size must not change while they live. */
spdlrr_status dual_new(const dictionary *atoms, dual_matrix **result, spdlrr_error *error);
void dual_free(dual_matrix *dual);
AUTO_DEFINE(dual_matrix, dual_free)

/* The owned group of rows `item`, to be filled: slots x LANES. A lane without an atom is zero. */
float *dual_rows(const dual_matrix *dual, size_t item);

/* These rows' terms of the trace of G'G, and of out = in G'G, both k x n. */
double dual_trace(const dual_matrix *dual);
spdlrr_status dual_apply(const dual_matrix *dual, size_t k, const double *in, double *out,
                         spdlrr_error *error);

#endif
