#include "solver/lrr/tile.h"

#include <string.h>

#include "solver/lrr/quad.h"

/* Lane l of each entry of `group` goes to `to`[entry][l step]. */
static void spread(size_t m, const float *group, lane_set lanes, size_t step, float *to) {
    for (size_t k = 0; k < m; k++, group += LANES, to += TILE_ENTRY)
        if (lanes != lanes_first(LANES))
            for (lane_set rest = lanes; rest; rest &= rest - 1)
                to[__builtin_ctz(rest) * step] = group[__builtin_ctz(rest)];
        else if (step == 1)
            memcpy(to, group, LANES * sizeof *group);
        else
            for (size_t lane = 0; lane < LANES; lane++)
                to[lane * LANES] = group[lane];
}

/* Swaps the points and the bases of each entry. */
static void transpose(size_t m, float *tile) {
    for (size_t k = 0; k < m; k++, tile += TILE_ENTRY)
        for (size_t i = 0; i < LANES; i += 4)
            for (size_t j = 0; j <= i; j += 4) {
                quad lower = quad_load(tile + i * LANES + j, LANES);
                quad upper = quad_load(tile + j * LANES + i, LANES);
                quad_store(tile + j * LANES + i, LANES, quad_transpose(lower));
                quad_store(tile + i * LANES + j, LANES, quad_transpose(upper));
            }
}

spdlrr_status tile_fill(logs *kernel, size_t worker, const tile_request *request, size_t *count,
                        spdlrr_error *error) {
    /* The side with more members goes across the lanes, and the other one by one. */
    bool by_row = __builtin_popcount(request->rows) < __builtin_popcount(request->columns);
    bool diagonal = request->bases.entries == request->points.entries, both = request->mirror;
    lane_set across = by_row ? request->columns : request->rows;
    size_t m = spd_packed_size(request->d), along = by_row ? 1 : LANES, step = LANES / along;
    /* A whole mirror is quicker written the way it comes, and then turned. */
    bool turned = both && (request->rows & request->columns) == lanes_first(LANES);
    size_t mirror_step = turned ? step : along;
    for (lane_set rest = by_row ? request->rows : request->columns; rest; rest &= rest - 1) {
        size_t one = (size_t)__builtin_ctz(rest);
        operand bases = request->bases, points = request->points;
        operand *single = by_row ? &bases : &points;
        *single = operand_single(request->d, single->entries, one);
        lane_set wanted = across & ~((lane_set)diagonal << one);
        log_pair pair;
        TRY(logs_compute(kernel, worker, bases, points, wanted, both, &pair, error));
        spread(m, pair.forward, across, step, request->tile + one * along);
        if (both)
            spread(m, pair.backward, across, mirror_step,
                   request->mirror + one * (LANES / mirror_step));
        *count += (size_t)__builtin_popcount(wanted) * (both ? 2 : 1);
    }
    if (turned)
        transpose(m, request->mirror);
    return SPDLRR_OK;
}
