/* Finding the points that are a model's own atoms, by their matrices. */
#ifndef SOLVER_LRR_MATCH_H
#define SOLVER_LRR_MATCH_H

#include "solver/lrr/model.h"

/* Gives each of `points` (count x d x d) the id of an atom that equals it, or -1. */
void model_match(const model *fitted, const double *points, size_t count, int64_t *ids);

/* model_code's codes. A point that equals an atom takes the atom's code, at no cost. */
spdlrr_status model_code_matched(const model *fitted, pool *threads, const double *points,
                                 size_t count, double *codes, spdlrr_error *error);

#endif
