#include "solver/tasks/neighbours.h"

#include <string.h>

#include "solver/base/linalg.h"
#include "solver/base/random.h"
#include "solver/geometry/tangent.h"
#include "solver/tasks/flatten.h"
#include "solver/tasks/vectors.h"

enum {
    EXACT_COUNT = 6144, /* about where the trees become quicker than comparing all pairs */
    TREES = 8,
    LEAF_SIZE = 512,
    BLOCK_ROWS = 64,
    PIVOT_SAMPLE = 31,
    SHORTLIST_MINIMUM = 32,
};

/* Rows `first` to `last` - 1 of the search's order, to compare with all of their leaf. */
typedef struct block {
    size_t first, last, leaf_first, leaf_last;
} block;

typedef struct search {
    const double *vectors;
    size_t width, leaf_size;
    neighbours *near; /* with squared distances until the search ends */
    uint32_t *order;  /* the points, leaf by leaf */
    double *sorted;   /* their vectors in that order */
    double *lengths;
    block *blocks;
    size_t block_count;
    double *gaps; /* per worker, BLOCK_ROWS x leaf_size */
} search;

void neighbours_free(neighbours *near) {
    if (!near)
        return;
    free(near->indices);
    free(near->distances);
    free(near);
}

static spdlrr_status neighbours_new(size_t count, size_t k, neighbours **result,
                                    spdlrr_error *error) {
    if (count > UINT32_MAX)
        return FAIL(error, SPDLRR_INVALID, "%zu points are too many for a graph", count);
    AUTO(neighbours) neighbours *near = NEW(neighbours, 1, 1);
    if (!near)
        return FAIL_MEMORY(error);
    near->count = count;
    near->k = count ? size_min(k, count - 1) : 0;
    near->indices = NEW(uint32_t, count, near->k);
    near->distances = NEW(double, count, near->k);
    if (!near->indices || !near->distances)
        return FAIL_MEMORY(error);
    for (size_t slot = 0; slot < count * near->k; slot++) {
        near->indices[slot] = (uint32_t)(slot / near->k);
        near->distances[slot] = INFINITY;
    }
    *result = TAKE(near);
    return SPDLRR_OK;
}

/* Keeps those of `count` candidates that are among the point's nearest so far. A free slot holds
 * the point itself. NULL `candidates` are 0 to count - 1. */
static void offer(neighbours *near, size_t point, const uint32_t *candidates,
                  const double *distances, size_t count, size_t start) {
    size_t k = near->k;
    uint32_t *indices = near->indices + point * k;
    double *kept = near->distances + point * k;
    bool repeats = k > 0 && indices[0] != point;
    /* Points that arrive together are often near, so the bar falls soonest if they come first. */
    for (size_t step = 0, j = start; k && step < count; step++, j = j + 1 < count ? j + 1 : 0) {
        if (!(distances[j] < kept[k - 1]))
            continue;
        uint32_t candidate = candidates ? candidates[j] : (uint32_t)j;
        bool known = candidate == point;
        for (size_t slot = 0; repeats && slot < k; slot++)
            known |= indices[slot] == candidate;
        if (known)
            continue;
        size_t slot = k - 1;
        for (; slot > 0 && kept[slot - 1] > distances[j]; slot--) {
            kept[slot] = kept[slot - 1];
            indices[slot] = indices[slot - 1];
        }
        kept[slot] = distances[j];
        indices[slot] = candidate;
    }
}

/* The median of a few of `values`. */
static double pick_pivot(const double *values, size_t count, uint64_t *random) {
    double sample[PIVOT_SAMPLE];
    for (size_t i = 0; i < PIVOT_SAMPLE; i++) {
        double value = values[random_below(random, count)];
        size_t slot = i;
        for (; slot > 0 && sample[slot - 1] > value; slot--)
            sample[slot] = sample[slot - 1];
        sample[slot] = value;
    }
    return sample[PIVOT_SAMPLE / 2];
}

/* Parts a stretch of the order across the line between two of its points, and returns where the
 * second part starts. Neither part has less than a quarter, even if all points are equal. */
static size_t split(search *job, size_t first, size_t last, uint64_t *random) {
    size_t count = last - first, width = job->width;
    uint32_t *order = job->order + first;
    double *direction = job->sorted, *heights = job->lengths;
    const double *from = job->vectors + order[random_below(random, count)] * width;
    const double *to = job->vectors + order[random_below(random, count)] * width;
    for (size_t k = 0; k < width; k++)
        direction[k] = to[k] - from[k];
    for (size_t i = 0; i < count; i++)
        heights[i] = linalg_dot(width, direction, job->vectors + order[i] * width);
    double pivot = pick_pivot(heights, count, random);
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t point = order[i];
        if (heights[i] < pivot) {
            order[i] = order[below];
            order[below++] = point;
        }
    }
    return first + size_min(size_max(below, count / 4), count - count / 4);
}

static void grow_tree(search *job, size_t first, size_t last, uint64_t *random) {
    if (last - first > job->leaf_size) {
        size_t middle = split(job, first, last, random);
        grow_tree(job, first, middle, random);
        grow_tree(job, middle, last, random);
        return;
    }
    for (size_t row = first; row < last; row += BLOCK_ROWS)
        job->blocks[job->block_count++] =
            (block){row, size_min(row + BLOCK_ROWS, last), first, last};
}

static spdlrr_status search_block(void *context, size_t item, size_t worker, spdlrr_error *error) {
    (void)error;
    const search *job = context;
    block rows = job->blocks[item];
    size_t leaf = rows.leaf_last - rows.leaf_first;
    double *gaps = job->gaps + worker * BLOCK_ROWS * job->leaf_size;
    vectors_gaps(job->sorted + rows.first * job->width, rows.last - rows.first,
                 job->sorted + rows.leaf_first * job->width, job->lengths + rows.leaf_first, leaf,
                 job->width, gaps);
    for (size_t row = rows.first; row < rows.last; row++)
        offer(job->near, job->order[row], job->order + rows.leaf_first,
              gaps + (row - rows.first) * leaf, leaf, rows.first - rows.leaf_first);
    return SPDLRR_OK;
}

static spdlrr_status search_tree(search *job, pool *threads, uint64_t seed, spdlrr_error *error) {
    size_t count = job->near->count, width = job->width;
    job->block_count = 0;
    grow_tree(job, 0, count, &seed);
    for (size_t i = 0; i < count; i++)
        memcpy(job->sorted + i * width, job->vectors + job->order[i] * width,
               width * sizeof(double));
    vectors_lengths(job->sorted, count, width, job->lengths);
    return pool_run(threads, job->block_count, search_block, job, error);
}

spdlrr_status neighbours_of_vectors(pool *threads, const double *vectors, size_t count,
                                    size_t width, size_t k, neighbours **result,
                                    spdlrr_error *error) {
    AUTO(neighbours) neighbours *near = NULL;
    TRY(neighbours_new(count, k, &near, error));
    size_t leaf_size = count <= EXACT_COUNT ? count : size_max(LEAF_SIZE, 8 * near->k);
    AUTO_FREE double *centred = vectors_centred(vectors, count, width);
    AUTO_FREE uint32_t *order = NEW(uint32_t, 1, count);
    AUTO_FREE double *sorted = NEW(double, count, width);
    AUTO_FREE double *lengths = NEW(double, 1, count);
    AUTO_FREE block *blocks = NEW(block, 2, size_groups(count, BLOCK_ROWS));
    AUTO_FREE double *gaps = NEW(double, pool_size(threads) * BLOCK_ROWS, leaf_size);
    if (!centred || !order || !sorted || !lengths || !blocks || !gaps)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;

    search job = {centred, width, leaf_size, near, order, sorted, lengths, blocks, 0, gaps};
    for (size_t tree = 0; tree < (count <= leaf_size ? 1 : TREES); tree++)
        TRY(search_tree(&job, threads, tree, error));
    for (size_t slot = 0; slot < count * near->k; slot++)
        near->distances[slot] = sqrt(near->distances[slot]);
    *result = TAKE(near);
    return SPDLRR_OK;
}

typedef struct ranking {
    pool *threads;
    size_t d;
    const double *points;
    const neighbours *shortlist;
    neighbours *near;
    double *scratch; /* per worker, the shortlist's matrices and then their distances */
} ranking;

static spdlrr_status rank_shortlist(void *context, size_t point, size_t worker,
                                    spdlrr_error *error) {
    const ranking *job = context;
    size_t listed = job->shortlist->k, size = job->d * job->d;
    const uint32_t *candidates = job->shortlist->indices + point * listed;
    double *matrices = job->scratch + worker * listed * (size + 1);
    double *distances = matrices + listed * size;
    for (size_t j = 0; j < listed; j++)
        memcpy(matrices + j * size, job->points + candidates[j] * size, size * sizeof(double));
    TRY(tangent_distances(job->threads, job->d, job->points + point * size, 1, matrices, listed,
                          distances, error));
    offer(job->near, point, candidates, distances, listed, 0);
    return SPDLRR_OK;
}

static spdlrr_status find_shortlist(pool *threads, size_t d, const double *points, size_t count,
                                    size_t listed, neighbours **result, spdlrr_error *error) {
    AUTO_FREE double *mean = NEW(double, d, d);
    AUTO_FREE double *tangents = NEW(double, count, spd_packed_size(d));
    if (!mean || !tangents)
        return FAIL_MEMORY(error);
    TRY(flatten_points(threads, d, points, count, mean, tangents, error));
    return neighbours_of_vectors(threads, tangents, count, spd_packed_size(d), listed, result,
                                 error);
}

spdlrr_status neighbours_of_points(pool *threads, size_t d, const double *points, size_t count,
                                   size_t k, neighbours **result, spdlrr_error *error) {
    AUTO(neighbours) neighbours *near = NULL;
    TRY(neighbours_new(count, k, &near, error));
    if (near->k > 0) {
        AUTO(neighbours) neighbours *shortlist = NULL;
        TRY(find_shortlist(threads, d, points, count, size_max(3 * near->k, SHORTLIST_MINIMUM),
                           &shortlist, error));
        AUTO_FREE double *scratch = NEW(double, pool_size(threads) * shortlist->k, 1 + d * d);
        if (!scratch)
            return FAIL_MEMORY(error);
        ranking job = {threads, d, points, shortlist, near, scratch};
        TRY(pool_run(threads, count, rank_shortlist, &job, error));
    }
    *result = TAKE(near);
    return SPDLRR_OK;
}

spdlrr_status neighbours_of_distances(const double *distances, size_t count, size_t k,
                                      neighbours **result, spdlrr_error *error) {
    TRY(neighbours_new(count, k, result, error));
    for (size_t i = 0; i < count; i++)
        offer(*result, i, NULL, distances + i * count, count, i);
    return SPDLRR_OK;
}
