/* A sparse symmetric affinity between points, by rows. */
#ifndef SOLVER_TASKS_GRAPH_H
#define SOLVER_TASKS_GRAPH_H

#include "solver/tasks/neighbours.h"

typedef struct graph {
    size_t count;
    size_t *starts;    /* count + 1: point i has the edges starts[i] to starts[i + 1] - 1 */
    uint32_t *targets; /* per edge; each edge is listed at both of its ends */
    double *weights;   /* per edge, in (0, 1] */
    double *degrees;   /* per point, the sum of its weights */
} graph;

void graph_free(graph *edges);
AUTO_DEFINE(graph, graph_free)

/* Joins two points if either is a neighbour of the other, with the weight exp(-dist^2 / (s_i s_j)),
 * s being a point's distance to its farthest neighbour. The weights do not depend on units. */
spdlrr_status graph_from_neighbours(const neighbours *near, graph **result, spdlrr_error *error);

/* out = (degrees - weights) x, for x and out of count x columns. */
void graph_apply_laplacian(const graph *edges, const double *x, size_t columns, double *out);

#endif
