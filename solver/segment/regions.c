#include "solver/segment/regions.h"

#include <math.h>
#include <string.h>

#include "solver/segment/merge.h"

enum {
    LEAST_TILES = 64,
    MOVES = 4, /* between rounds of merging */
    MOST_CHOSEN = 24,
};

/* Merges this cheap are found within a single texture. */
#define NOISE_COST 0.27
/* Merges this dear join different textures, however much dearer the next one is. */
#define SURE_COST 2.0
#define LEAST_RISE 0.5

/* About `count` tiles that are near to square. */
static void plan_tiles(size_t columns, size_t rows, size_t count, size_t *across, size_t *down) {
    *down = (size_t)fmin(fmax(round(sqrt((double)count * rows / columns)), 1), fmin(rows, count));
    *across = size_min(size_groups(count, *down), columns);
}

static spdlrr_status grow(pool *threads, partition *regions, size_t across, size_t down, size_t k,
                          double *costs, spdlrr_error *error) {
    for (size_t row = 0; row < regions->rows; row++)
        for (size_t column = 0; column < regions->columns; column++)
            regions->labels[row * regions->columns + column] =
                row * down / regions->rows * across + column * across / regions->columns;
    regions->count = across * down;
    TRY(partition_fit(threads, regions, error));
    while (true) {
        size_t moves = regions->count > k ? MOVES : 2 * MOVES;
        for (size_t move = 0; move < moves; move++)
            TRY(partition_move(threads, regions, k, error));
        if (regions->count <= k)
            return SPDLRR_OK;
        TRY(merge_regions(threads, regions, size_max(k, regions->count * 4 / 5), costs, error));
    }
}

/* The count at which the next merge is dearest, against the dearest of the few before it. The
 * rise is weighted by the count, since the last few merges differ widely in any picture. */
static size_t choose_count(const double *costs, size_t tiles) {
    size_t best = 1;
    double steepest = LEAST_RISE;
    for (size_t count = 2; count <= size_min(MOST_CHOSEN, tiles); count++) {
        double before = NOISE_COST;
        for (size_t earlier = count + 1; earlier <= size_min(count + 3, tiles); earlier++)
            before = fmax(before, costs[earlier]);
        double rise = (fmin(costs[count], SURE_COST) / before - 1) * sqrt(count);
        if (rise > steepest)
            steepest = rise, best = count;
    }
    return best;
}

spdlrr_status regions_grow(pool *threads, const double *vectors, size_t columns, size_t rows,
                           size_t width, size_t window, size_t k, int *labels,
                           spdlrr_error *error) {
    size_t across, down;
    plan_tiles(columns, rows, size_max(LEAST_TILES, size_min(3 * k, k + 2 * LEAST_TILES)), &across,
               &down);
    AUTO(partition) partition *regions = NULL;
    TRY(partition_new(vectors, columns, rows, width, across * down, &regions, error));
    regions->window = window;
    AUTO_FREE double *costs = NEW(double, 1, across *down + 1);
    if (!costs)
        return FAIL_MEMORY(error);
    if (k == 0) {
        TRY(grow(threads, regions, across, down, 1, costs, error));
        k = choose_count(costs, across * down);
    }
    TRY(grow(threads, regions, across, down, k, costs, error));
    memcpy(labels, regions->labels, regions->cells * sizeof(int));
    return SPDLRR_OK;
}
