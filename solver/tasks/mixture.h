/* A Gaussian mixture with heavy tails: each class is a Student distribution with its own
 * covariance, drawn towards that of all classes so that small ones stay sound.
 * `pooling` is the weight of that pull, counted in vectors. */
#ifndef SOLVER_TASKS_MIXTURE_H
#define SOLVER_TASKS_MIXTURE_H

#include "solver/tasks/predictor.h"

/* The mixture for `vectors` (count x dims) with `labels`, in which every class occurs. The rule
 * takes vectors of `width` numbers; the caller fills in its mean and axes. */
spdlrr_status mixture_fit(const double *vectors, size_t count, size_t dims, const int *labels,
                          size_t classes, size_t pooling, size_t width, predictor **result,
                          spdlrr_error *error);

/* The log density of each class at each vector (count x classes), up to a shared constant.
 * `spare` has 2 x count x dims entries. */
void mixture_score(const predictor *rule, const double *vectors, size_t count, double *spare,
                   double *scores);

/* Moves vectors to their likeliest class for at most `rounds` rounds. No class is left empty. */
spdlrr_status mixture_refine(const double *vectors, size_t count, size_t dims, size_t classes,
                             size_t pooling, size_t rounds, int *labels, spdlrr_error *error);

#endif
