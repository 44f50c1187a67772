/* Logarithms of pairs of SPD matrices, sixteen pairs at a time.
 *
 * A *group* holds sixteen things, one per lane, entry by entry: a group of Cholesky factors is
 * m x 16 doubles (the lower triangles), and a group of packed logarithms is m x 16 floats. */
#ifndef SOLVER_GEOMETRY_LOGS_H
#define SOLVER_GEOMETRY_LOGS_H

#include "solver/base/pool.h"
#include "solver/geometry/spd.h"

enum {
    LANES = 16,
};

/* One bit per lane. */
typedef unsigned lane_set;

/* The first `count` lanes, or all if there are fewer. */
static inline lane_set lanes_first(size_t count) {
    return (1U << size_min(count, LANES)) - 1;
}

/* One side of sixteen pairs: a group of factors, or one factor of a group for every lane. */
typedef struct operand {
    const double *entries;
    bool single;
} operand;

/* Both take groups of factors that lie end to end. */
static inline operand operand_group(size_t d, const double *factors, size_t group) {
    return (operand){factors + group * spd_packed_size(d) * LANES, false};
}

static inline operand operand_single(size_t d, const double *factors, size_t index) {
    return (operand){operand_group(d, factors, index / LANES).entries + index % LANES, true};
}

/* Puts the Cholesky factors of `count` matrices at positions `first` and up of `factors`. */
spdlrr_status logs_factorise(size_t d, const double *matrices, size_t count, size_t first,
                             double *factors, spdlrr_error *error);

/* The same into new groups, for free(). */
spdlrr_status logs_factors_new(size_t d, const double *matrices, size_t count, double **factors,
                               spdlrr_error *error);

/* Scratch space for each worker of a pool. */
typedef struct logs logs;

spdlrr_status logs_new(const pool *threads, size_t d, logs **result, spdlrr_error *error);
void logs_free(logs *kernel);
AUTO_DEFINE(logs, logs_free)

/* Two groups in the worker's scratch space, valid until its next call. */
typedef struct log_pair {
    const float *forward;  /* the logarithm of each point at its base */
    const float *backward; /* the logarithm of each base at its point */
} log_pair;

/* Computes the `wanted` lanes, `backward` only if `both`. The other lanes come back as zero. */
spdlrr_status logs_compute(logs *kernel, size_t worker, operand base, operand point,
                           lane_set wanted, bool both, log_pair *result, spdlrr_error *error);

#endif
