/* A trained rule from vectors to labels: what a classifier or a clustering leaves behind.
 * It never changes, and may be shared between threads. */
#ifndef SOLVER_TASKS_PREDICTOR_H
#define SOLVER_TASKS_PREDICTOR_H

#include "solver/base/pool.h"

typedef struct predictor predictor;

void predictor_free(predictor *rule);
AUTO_DEFINE(predictor, predictor_free)

/* Labels are below this. */
size_t predictor_classes(const predictor *rule);

/* A label for each of `vectors` (count x the width that the rule was trained on). */
spdlrr_status predictor_label(const predictor *rule, pool *threads, const double *vectors,
                              size_t count, int *labels, spdlrr_error *error);

#endif
