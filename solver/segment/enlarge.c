#include "solver/segment/enlarge.h"

#include <string.h>

/* The three samples around a position, and their weights. */
typedef struct stencil {
    size_t at[3];
    float weights[3];
} stencil;

typedef struct enlarging {
    label_image from, to;
    const stencil *columns;
} enlarging;

static stencil stencil_at(size_t position, size_t from_size, size_t to_size) {
    double centre = (position + 0.5) * from_size / to_size;
    size_t nearest = size_min((size_t)centre, from_size - 1);
    float t = centre - nearest;
    return (stencil){{nearest - (nearest > 0), nearest, size_min(nearest + 1, from_size - 1)},
                     {(1 - t) * (1 - t) / 2, 0.5F + t * (1 - t), t * t / 2}};
}

static uint8_t weigh(const uint8_t around[9], const stencil *row, const stencil *column) {
    uint8_t winner = around[4];
    float most = 0;
    for (size_t first = 0; first < 9; first++) {
        float weight = 0;
        for (size_t k = first; k < 9; k++)
            weight += around[k] == around[first] ? row->weights[k / 3] * column->weights[k % 3] : 0;
        if (weight > most)
            most = weight, winner = around[first];
    }
    return winner;
}

static spdlrr_status enlarge_row(void *context, size_t y, size_t worker, spdlrr_error *error) {
    (void)worker, (void)error;
    const enlarging *job = context;
    stencil row = stencil_at(y, job->from.height, job->to.height);
    uint8_t around[9] = {0}, *labels = job->to.labels + y * job->to.width;
    bool mixed = false;
    for (size_t x = 0; x < job->to.width; x++) {
        const stencil *column = &job->columns[x];
        if (x == 0 || column->at[1] != column[-1].at[1]) {
            mixed = false;
            for (size_t k = 0; k < 9; k++) {
                around[k] = job->from.labels[row.at[k / 3] * job->from.width + column->at[k % 3]];
                mixed |= around[k] != around[0];
            }
        }
        labels[x] = mixed ? weigh(around, &row, column) : around[0];
    }
    return SPDLRR_OK;
}

spdlrr_status labels_enlarge(pool *threads, label_image from, label_image to, spdlrr_error *error) {
    if (from.width == to.width && from.height == to.height) {
        memcpy(to.labels, from.labels, to.width * to.height);
        return SPDLRR_OK;
    }
    AUTO_FREE stencil *columns = NEW(stencil, 1, to.width);
    if (!columns)
        return FAIL_MEMORY(error);
    for (size_t x = 0; x < to.width; x++)
        columns[x] = stencil_at(x, from.width, to.width);
    return pool_run(threads, to.height, enlarge_row, &(enlarging){from, to, columns}, error);
}
