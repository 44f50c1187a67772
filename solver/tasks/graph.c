#include "solver/tasks/graph.h"

#include <math.h>

/* Keeps a point that lies far from a tight group attached to it. */
#define LEAST_WEIGHT 1e-6

void graph_free(graph *edges) {
    if (!edges)
        return;
    free(edges->starts);
    free(edges->targets);
    free(edges->weights);
    free(edges->degrees);
    free(edges);
}

/* Whether the neighbour in `slot` stands for its edge: of a mutual pair, only one does. */
static bool owns_edge(const neighbours *near, size_t point, size_t slot) {
    size_t other = near->indices[slot];
    for (size_t back = 0; other < point && back < near->k; back++)
        if (near->indices[other * near->k + back] == point)
            return false;
    return other != point;
}

static double edge_weight(const neighbours *near, size_t point, size_t slot) {
    size_t k = near->k, other = near->indices[slot];
    double distance = near->distances[slot];
    double reach = near->distances[point * k + k - 1] * near->distances[other * k + k - 1];
    if (distance == 0)
        return 1;
    return reach > 0 ? fmax(exp(-distance * distance / reach), LEAST_WEIGHT) : LEAST_WEIGHT;
}

/* Fills each point's edges from the back, which leaves `starts` at their front. */
static void add_edge(graph *edges, size_t from, size_t to, double weight) {
    size_t edge = --edges->starts[from];
    edges->targets[edge] = (uint32_t)to;
    edges->weights[edge] = weight;
    edges->degrees[from] += weight;
}

spdlrr_status graph_from_neighbours(const neighbours *near, graph **result, spdlrr_error *error) {
    size_t count = near->count, slots = count * near->k;
    AUTO(graph) graph *edges = NEW(graph, 1, 1);
    if (!edges)
        return FAIL_MEMORY(error);
    *edges = (graph){count, NEW(size_t, 1, count + 1), NEW(uint32_t, 2, slots),
                     NEW(double, 2, slots), NEW(double, 1, count)};
    if (!edges->starts || !edges->targets || !edges->weights || !edges->degrees)
        return FAIL_MEMORY(error);

    for (size_t point = 0; point < count; point++)
        for (size_t slot = point * near->k; slot < (point + 1) * near->k; slot++)
            if (owns_edge(near, point, slot)) {
                edges->starts[point]++;
                edges->starts[near->indices[slot]]++;
            }
    for (size_t i = 0; i < count; i++)
        edges->starts[i + 1] += edges->starts[i];
    for (size_t point = 0; point < count; point++)
        for (size_t slot = point * near->k; slot < (point + 1) * near->k; slot++)
            if (owns_edge(near, point, slot)) {
                double weight = edge_weight(near, point, slot);
                add_edge(edges, point, near->indices[slot], weight);
                add_edge(edges, near->indices[slot], point, weight);
            }
    *result = TAKE(edges);
    return SPDLRR_OK;
}

void graph_apply_laplacian(const graph *edges, const double *x, size_t columns, double *out) {
    for (size_t i = 0; i < edges->count; i++) {
        double *restrict row = out + i * columns;
        for (size_t c = 0; c < columns; c++)
            row[c] = edges->degrees[i] * x[i * columns + c];
        for (size_t edge = edges->starts[i]; edge < edges->starts[i + 1]; edge++) {
            const double *other = x + edges->targets[edge] * columns;
            double weight = edges->weights[edge];
            for (size_t c = 0; c < columns; c++)
                row[c] -= weight * other[c];
        }
    }
}
