#include "solver/segment/merge.h"

#include <math.h>

#include "solver/base/linalg.h"

/* A small region's variance leans on the pooled one, which is 1, as on this share of the cells. */
#define PRIOR_SHARE 0.003
/* A region this many windows thick is charged in full. */
#define SOLID_WINDOWS 1.5

typedef struct merger {
    partition *regions; /* whose means and sizes follow the merges; a size of 0 is gone */
    double *scatters;   /* count x width x width */
    double *borders;    /* count x count */
    double *perimeters; /* count */
    double *costs;      /* count x count, below the diagonal */
    double *scratch;    /* 2 x width */
} merger;

static spdlrr_status measure_scatters(const merger *job, spdlrr_error *error) {
    const partition *regions = job->regions;
    size_t width = regions->width;
    AUTO_FREE double *members = NEW(double, regions->cells, width);
    if (!members)
        return FAIL_MEMORY(error);
    for (size_t label = 0; label < regions->count; label++) {
        double *member = members;
        for (size_t cell = 0; cell < regions->cells; cell++)
            for (size_t k = 0; regions->labels[cell] == (int)label && k < width; k++)
                *member++ = regions->whitened[cell * width + k] - regions->means[label * width + k];
        linalg_multiply(PRODUCT_AtB, width, width, regions->sizes[label], members, members, 0,
                        job->scatters + label * width * width);
    }
    return SPDLRR_OK;
}

static void measure_borders(const merger *job) {
    const partition *regions = job->regions;
    size_t count = regions->count, columns = regions->columns;
    for (size_t cell = 0; cell < regions->cells; cell++) {
        size_t own = regions->labels[cell], column = cell % columns;
        bool inside[] = {column > 0, column + 1 < columns, cell >= columns,
                         cell + columns < regions->cells};
        size_t neighbours[] = {cell - 1, cell + 1, cell - columns, cell + columns};
        for (size_t k = 0; k < 4; k++) {
            size_t other = inside[k] ? (size_t)regions->labels[neighbours[k]] : own;
            job->borders[own * count + other] += other != own;
            job->perimeters[own] += other != own || !inside[k];
        }
    }
}

static double variance_along(const merger *job, size_t label, const double *line, double length) {
    size_t width = job->regions->width;
    double *image = job->scratch + width, prior = PRIOR_SHARE * job->regions->cells;
    linalg_multiply(PRODUCT_AB, 1, width, width, line, job->scatters + label * width * width, 0,
                    image);
    return (linalg_dot(width, line, image) / length + prior) / (job->regions->sizes[label] + prior);
}

/* Leaves the difference of the means in the scratch space, and returns its squared length. */
static double draw_line(const merger *job, size_t a, size_t b) {
    size_t width = job->regions->width;
    for (size_t k = 0; k < width; k++)
        job->scratch[k] = job->regions->means[b * width + k] - job->regions->means[a * width + k];
    return linalg_dot(width, job->scratch, job->scratch);
}

static double solidity(const merger *job, size_t label) {
    const partition *regions = job->regions;
    /* The shorter side of the rectangle with this area and perimeter. */
    double area = regions->sizes[label], half = job->perimeters[label] / 4;
    double thickness = area / (half + sqrt(fmax(0, half * half - area)));
    return pow(fmin(1, thickness / (SOLID_WINDOWS * regions->window)), 4);
}

static void price(const merger *job, size_t a, size_t b) {
    size_t count = job->regions->count;
    double size_a = job->regions->sizes[a], size_b = job->regions->sizes[b];
    double *cost = &job->costs[size_max(a, b) * count + size_min(a, b)];
    *cost = INFINITY;
    if (size_a == 0 || size_b == 0)
        return;
    double length = draw_line(job, a, b) + 1e-12;
    double spread =
        variance_along(job, a, job->scratch, length) + variance_along(job, b, job->scratch, length);
    *cost = size_a * size_b / (size_a + size_b) * (2 * length / spread) /
            (job->borders[a * count + b] + 2 * sqrt(fmin(size_a, size_b))) *
            fmin(solidity(job, a), solidity(job, b));
}

static void join(const merger *job, size_t a, size_t b) {
    partition *regions = job->regions;
    size_t width = regions->width, count = regions->count, square = width * width;
    const double *line = job->scratch;
    double share = regions->sizes[b] / (regions->sizes[a] + regions->sizes[b]);
    draw_line(job, a, b);
    for (size_t k = 0; k < square; k++)
        job->scatters[a * square + k] += job->scatters[b * square + k] + regions->sizes[a] * share *
                                                                             line[k / width] *
                                                                             line[k % width];
    for (size_t k = 0; k < width; k++)
        regions->means[a * width + k] += share * line[k];
    regions->sizes[a] += regions->sizes[b];
    regions->sizes[b] = 0;
    job->perimeters[a] += job->perimeters[b] - 2 * job->borders[a * count + b];
    for (size_t cell = 0; cell < regions->cells; cell++)
        regions->labels[cell] = regions->labels[cell] == (int)b ? (int)a : regions->labels[cell];
    for (size_t other = 0; other < count; other++) {
        job->borders[other * count + a] = job->borders[a * count + other] +=
            job->borders[b * count + other];
        price(job, b, other);
        if (other != a)
            price(job, a, other);
    }
}

static double join_cheapest(const merger *job) {
    size_t count = job->regions->count, best = count;
    for (size_t a = 1; a < count; a++)
        for (size_t b = 0; b < a; b++)
            best = job->costs[a * count + b] < job->costs[best] ? a * count + b : best;
    double cost = job->costs[best];
    join(job, best % count, best / count);
    return cost;
}

spdlrr_status merge_regions(pool *threads, partition *regions, size_t count, double *costs,
                            spdlrr_error *error) {
    size_t before = regions->count, width = regions->width;
    AUTO_FREE double *scatters = NEW(double, before, width *width);
    AUTO_FREE double *borders = NEW(double, before, before), *table = NEW(double, before, before);
    AUTO_FREE double *perimeters = NEW(double, 1, before), *scratch = NEW(double, 2, width);
    if (!scatters || !borders || !table || !perimeters || !scratch)
        return FAIL_MEMORY(error);
    merger job = {regions, scatters, borders, perimeters, table, scratch};
    TRY(measure_scatters(&job, error));
    measure_borders(&job);
    for (size_t a = 1; a < before; a++)
        for (size_t b = 0; b < a; b++)
            price(&job, a, b);
    for (size_t left = before; left > count; left--)
        costs[left] = join_cheapest(&job) / sqrt(regions->cells);
    return partition_fit(threads, regions, error);
}
