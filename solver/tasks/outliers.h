/* How badly a model explains a point. The score is the point's cost (model_code), with its own
 * column left out if it is an atom, so that atoms and new points score alike. */
#ifndef SOLVER_TASKS_OUTLIERS_H
#define SOLVER_TASKS_OUTLIERS_H

#include "solver/lrr/model.h"

/* Scores `points` (count x d x d). `ids` (count) tells which are atoms; NULL if none is. */
spdlrr_status outliers_score(const model *fitted, pool *threads, const double *points,
                             const int64_t *ids, size_t count, double *scores, spdlrr_error *error);

/* New `order` (count), for free(): the positions of `scores`, highest first. */
spdlrr_status outliers_rank(const double *scores, size_t count, size_t **order,
                            spdlrr_error *error);

#endif
