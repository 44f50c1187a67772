/* Pairs the groups of two labellings of the same points so that most points agree.
 * Points with a negative label on either side are left out. */
#ifndef SOLVER_TASKS_MATCHING_H
#define SOLVER_TASKS_MATCHING_H

#include <stddef.h>

#include "solver/base/error.h"

/* One more than the highest label. */
size_t matching_groups(const int *labels, size_t count);

/* `partners` (groups) gets, for each label below `groups`, its label in `other`, or -1 if none
 * that shares a point with it is left. */
spdlrr_status matching_find(const int *labels, size_t groups, const int *other, size_t count,
                            int *partners, spdlrr_error *error);

/* The share of points that agree under the best pairing: a clustering's accuracy. */
spdlrr_status matching_accuracy(const int *labels, const int *truth, size_t count, double *accuracy,
                                spdlrr_error *error);

/* Numbers the groups of `labels`, all below `groups`, from 0 in order of first appearance.
 * `numbers` (groups) gets each old label's new one, or -1. Returns how many occur. */
size_t matching_renumber(int *labels, size_t count, size_t groups, int *numbers);

#endif
