#include "solver/tasks/merge.h"

#include <float.h>
#include <math.h>

/* The weight between each two groups. Those that are left are the first `size`. */
typedef struct table {
    size_t size, stride;
    double *weights, *volumes;
} table;

static double leaving_share(double inside, double volume) {
    return 1 - inside / fmax(volume, DBL_MIN);
}

static double weight(const table *links, size_t a, size_t b) {
    return links->weights[a * links->stride + b];
}

static double group_cut(const table *links, size_t a) {
    return leaving_share(weight(links, a, a), links->volumes[a]);
}

/* The pair a < b whose union lowers the cut most. */
static void find_pair(const table *links, size_t *first, size_t *second) {
    double best = -INFINITY;
    for (size_t b = 1; b < links->size; b++)
        for (size_t a = 0; a < b; a++) {
            double inside = weight(links, a, a) + weight(links, b, b) + 2 * weight(links, b, a);
            double gain = group_cut(links, a) + group_cut(links, b) -
                          leaving_share(inside, links->volumes[a] + links->volumes[b]);
            if (gain > best) {
                best = gain;
                *first = a;
                *second = b;
            }
        }
}

/* Adds group `from` to group `to` and leaves it empty. */
static void pour(table *links, size_t from, size_t to, int *labels, size_t count) {
    double *weights = links->weights;
    size_t stride = links->stride;
    for (size_t c = 0; c < links->size; c++) {
        weights[to * stride + c] += weights[from * stride + c];
        weights[from * stride + c] = 0;
    }
    for (size_t r = 0; r < links->size; r++) {
        weights[r * stride + to] += weights[r * stride + from];
        weights[r * stride + from] = 0;
    }
    links->volumes[to] += links->volumes[from];
    links->volumes[from] = 0;
    for (size_t i = 0; i < count; i++)
        labels[i] = labels[i] == (int)from ? (int)to : labels[i];
}

spdlrr_status merge_groups(const graph *edges, size_t groups, size_t k, int *labels, double *cuts,
                           spdlrr_error *error) {
    AUTO_FREE double *weights = NEW(double, groups, groups);
    AUTO_FREE double *volumes = NEW(double, 1, groups);
    if (!weights || !volumes)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < edges->count; i++) {
        volumes[labels[i]] += edges->degrees[i];
        for (size_t edge = edges->starts[i]; edge < edges->starts[i + 1]; edge++)
            weights[labels[i] * groups + labels[edges->targets[edge]]] += edges->weights[edge];
    }
    for (table links = {groups, groups, weights, volumes};; links.size--) {
        cuts[links.size] = 0;
        for (size_t a = 0; a < links.size; a++)
            cuts[links.size] += group_cut(&links, a);
        if (links.size <= size_max(k, 1))
            return SPDLRR_OK;
        size_t a = 0, b = 1;
        find_pair(&links, &a, &b);
        pour(&links, b, a, labels, edges->count);
        if (b != links.size - 1)
            pour(&links, links.size - 1, b, labels, edges->count);
    }
}
