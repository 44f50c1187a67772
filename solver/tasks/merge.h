/* Joins groups of points, two at a time, always the two that lower the normalised cut most.
 * The normalised cut is the sum over the groups of the share of their edges' weight that leaves. */
#ifndef SOLVER_TASKS_MERGE_H
#define SOLVER_TASKS_MERGE_H

#include "solver/tasks/graph.h"

/* Joins the `groups` of `labels`, all of which occur, until k are left, numbered from 0. `cuts`
 * (groups + 1) gets the normalised cut at each number of groups on the way, from `groups` to k. */
spdlrr_status merge_groups(const graph *edges, size_t groups, size_t k, int *labels, double *cuts,
                           spdlrr_error *error);

#endif
