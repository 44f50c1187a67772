#include "solver/lrr/tile.h"

#include <string.h>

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

spdlrr_status tile_fill(logs *kernel, size_t worker, const tile_request *request, size_t *count,
                        spdlrr_error *error) {
    /* The side with more members goes across the lanes, and the other one by one. */
    bool by_row = __builtin_popcount(request->rows) < __builtin_popcount(request->columns);
    bool diagonal = request->bases.entries == request->points.entries, both = request->mirror;
    lane_set across = by_row ? request->columns : request->rows;
    size_t m = spd_packed_size(request->d), along = by_row ? 1 : LANES, step = LANES / along;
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
            spread(m, pair.backward, across, along, request->mirror + one * step);
        *count += (size_t)__builtin_popcount(wanted) * (both ? 2 : 1);
    }
    return SPDLRR_OK;
}
