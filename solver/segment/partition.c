#include "solver/segment/partition.h"

#include <math.h>
#include <string.h>

#include "solver/base/parallel.h"
#include "solver/tasks/vectors.h"

enum {
    TAPS = 7, /* on each axis, of the neighbours that vote */
    VOTERS = TAPS * TAPS,
};

#define RIDGE 0.03
/* Differences below this, in geodesic distance squared, are rounding. */
#define LEAST_VARIANCE 1e-8
/* What the votes of all neighbours weigh against the misfit, which is about 1 for a member. */
#define COHESION 1.5
/* The voters' spacing as a share of the grid's side. They thin out as a Gaussian of 1.5 spacings.
 */
#define SPACING (1.0 / 85)

void partition_free(partition *regions) {
    if (!regions)
        return;
    free(regions->vectors);
    free(regions->scatter);
    free(regions->labels);
    free(regions->whitened);
    free(regions->means);
    free(regions->sizes);
    free(regions);
}

spdlrr_status partition_new(const double *vectors, size_t columns, size_t rows, size_t width,
                            size_t most, partition **result, spdlrr_error *error) {
    AUTO(partition) partition *regions = NEW(partition, 1, 1);
    if (!regions)
        return FAIL_MEMORY(error);
    size_t cells = columns * rows;
    *regions = (partition){.columns = columns,
                           .rows = rows,
                           .cells = cells,
                           .width = width,
                           .vectors = vectors_centred(vectors, cells, width),
                           .scatter = NEW(double, width, width),
                           .count = most,
                           .labels = NEW(int, 1, cells),
                           .whitened = NEW(double, cells, width),
                           .means = NEW(double, most, width),
                           .sizes = NEW(double, 1, most)};
    if (!regions->vectors || !regions->scatter || !regions->labels || !regions->whitened ||
        !regions->means || !regions->sizes)
        return FAIL_MEMORY(error);
    linalg_multiply(PRODUCT_AtB, width, width, cells, regions->vectors, regions->vectors, 0,
                    regions->scatter);
    *result = TAKE(regions);
    return SPDLRR_OK;
}

/* Numbers the labels in order of first appearance. Returns how many, or 0 without memory. */
static size_t labels_compact(int *labels, size_t cells, size_t count) {
    AUTO_FREE int *numbers = NEW(int, 1, count); /* one more than the new label */
    int found = 0;
    for (size_t cell = 0; numbers && cell < cells; cell++) {
        if (numbers[labels[cell]] == 0)
            numbers[labels[cell]] = ++found;
        labels[cell] = numbers[labels[cell]] - 1;
    }
    return found;
}

static void average(partition *regions, double *means) {
    size_t width = regions->width;
    memset(regions->sizes, 0, regions->count * sizeof(double));
    for (size_t cell = 0; cell < regions->cells; cell++) {
        size_t label = regions->labels[cell];
        regions->sizes[label]++;
        for (size_t k = 0; k < width; k++)
            means[label * width + k] += regions->vectors[cell * width + k];
    }
    for (size_t k = 0; k < regions->count * width; k++)
        means[k] /= regions->sizes[k / width];
}

/* The rows of `axes` take a vector to the metric's coordinates. */
static spdlrr_status fit_metric(const partition *regions, const double *means, double *axes,
                                spdlrr_error *error) {
    size_t width = regions->width;
    AUTO_FREE double *values = NEW(double, 1, width);
    if (!values)
        return FAIL_MEMORY(error);
    memcpy(axes, regions->scatter, width * width * sizeof(double));
    for (size_t label = 0; label < regions->count; label++, means += width)
        for (size_t i = 0; i < width; i++)
            for (size_t j = 0; j < width; j++)
                axes[i * width + j] -= regions->sizes[label] * means[i] * means[j];
    TRY(linalg_eigen(width, axes, values, error));
    double mean = 0;
    vectors_mean(values, width, 1, &mean);
    for (size_t i = 0; i < width; i++) {
        double spread = sqrt(fmax(values[i] + RIDGE * mean, 0) / regions->cells + LEAST_VARIANCE);
        for (size_t j = 0; j < width; j++)
            axes[i * width + j] /= spread;
    }
    return SPDLRR_OK;
}

spdlrr_status partition_fit(pool *threads, partition *regions, spdlrr_error *error) {
    size_t width = regions->width;
    regions->count = labels_compact(regions->labels, regions->cells, regions->count);
    AUTO_FREE double *means = NEW(double, regions->count, width), *axes = NEW(double, width, width);
    if (regions->count == 0 || !means || !axes)
        return FAIL_MEMORY(error);
    average(regions, means);
    TRY(fit_metric(regions, means, axes, error));
    linalg_multiply(PRODUCT_ABt, regions->count, width, width, means, axes, 0, regions->means);
    return parallel_multiply(threads, ARITHMETIC_DOUBLE, PRODUCT_ABt, regions->cells, width, width,
                             regions->vectors, axes, regions->whitened, error);
}

typedef struct election {
    const partition *regions;
    int offsets[TAPS];
    double weights[VOTERS];
    int *chosen; /* cells */
} election;

/* The negative log density of a heavy-tailed law, scaled to be free of the vectors' width. */
static double misfit(const partition *regions, size_t cell, size_t label) {
    size_t width = regions->width;
    double gap =
        vectors_gap(regions->whitened + cell * width, regions->means + label * width, width);
    return 2 * log(1 + gap / width);
}

static int elect(const election *vote, size_t cell, int *voters) {
    int own = vote->regions->labels[cell], differs = 0;
    for (size_t k = 0; k < VOTERS; k++)
        differs |= voters[k] ^ own;
    double best = -INFINITY;
    for (size_t first = 0; differs && first < VOTERS; first++) {
        int label = voters[first];
        if (label < 0)
            continue;
        double score = -misfit(vote->regions, cell, label);
        for (size_t k = first; k < VOTERS; k++) {
            bool counts = voters[k] == label;
            score += counts * vote->weights[k];
            voters[k] = counts ? -1 : voters[k];
        }
        if (score > best)
            best = score, own = label;
    }
    return own;
}

static size_t within(size_t position, int offset, size_t count) {
    ptrdiff_t moved = (ptrdiff_t)position + offset;
    return moved < 0 ? 0 : size_min(moved, count - 1);
}

static spdlrr_status elect_row(void *job, size_t row, size_t worker, spdlrr_error *error) {
    (void)worker, (void)error;
    const election *vote = job;
    size_t columns = vote->regions->columns;
    const int *lines[TAPS];
    for (size_t i = 0; i < TAPS; i++)
        lines[i] =
            vote->regions->labels + within(row, vote->offsets[i], vote->regions->rows) * columns;
    for (size_t column = 0; column < columns; column++) {
        int voters[VOTERS];
        for (size_t j = 0; j < TAPS; j++)
            for (size_t i = 0; i < TAPS; i++)
                voters[j * TAPS + i] = lines[i][within(column, vote->offsets[j], columns)];
        vote->chosen[row * columns + column] = elect(vote, row * columns + column, voters);
    }
    return SPDLRR_OK;
}

spdlrr_status partition_move(pool *threads, partition *regions, size_t least, spdlrr_error *error) {
    static const double bell[TAPS] = {0.0366, 0.1113, 0.2167, 0.2708, 0.2167, 0.1113, 0.0366};
    AUTO_FREE int *chosen = NEW(int, 1, regions->cells);
    if (!chosen)
        return FAIL_MEMORY(error);
    election vote = {.regions = regions, .chosen = chosen};
    double spacing = fmax(1, SPACING * sqrt(regions->cells));
    for (int k = 0; k < TAPS; k++)
        vote.offsets[k] = (int)lround(spacing * (k - (TAPS - 1) / 2.0));
    for (size_t k = 0; k < VOTERS; k++)
        vote.weights[k] = COHESION * bell[k / TAPS] * bell[k % TAPS];
    TRY(pool_run(threads, regions->rows, elect_row, &vote, error));
    if (labels_compact(chosen, regions->cells, regions->count) < size_max(least, 1))
        return SPDLRR_OK;
    memcpy(regions->labels, chosen, regions->cells * sizeof(int));
    return partition_fit(threads, regions, error);
}
