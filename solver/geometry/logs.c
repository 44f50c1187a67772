#include "solver/geometry/logs.h"

#include "solver/geometry/log_kernel.h"

struct logs {
    size_t d;
    const log_kernel *vector;
    void *spaces[POOL_MAX_THREADS]; /* the kernel's scratch, then two groups; made on first use */
};

spdlrr_status logs_factorise(size_t d, const double *matrices, size_t count, size_t first,
                             double *factors, spdlrr_error *error) {
    AUTO_FREE double *factor = NEW(double, d, d);
    if (!factor)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < count; k++) {
        TRY(spd_cholesky(d, matrices + k * d * d, factor, error));
        double *lane = factors + (operand_single(d, factors, first + k).entries - factors);
        for (size_t i = 0; i < d; i++)
            for (size_t j = 0; j <= i; j++)
                lane[(spd_packed_size(i) + j) * LANES] = factor[i * d + j];
    }
    return SPDLRR_OK;
}

spdlrr_status logs_factors_new(size_t d, const double *matrices, size_t count, double **factors,
                               spdlrr_error *error) {
    AUTO_FREE double *groups = NEW(double, size_groups(count, LANES) * LANES, spd_packed_size(d));
    if (!groups)
        return FAIL_MEMORY(error);
    TRY(logs_factorise(d, matrices, count, 0, groups, error));
    *factors = TAKE(groups);
    return SPDLRR_OK;
}

spdlrr_status logs_new(const pool *threads, size_t d, logs **result, spdlrr_error *error) {
    TRY(spd_check_dimension(d, error));
    logs *kernel = NEW(logs, 1, 1);
    if (!kernel)
        return FAIL_MEMORY(error);
    kernel->d = d;
    kernel->vector = ISA_SELECT(pool_isa(threads), log_kernel);
    *result = kernel;
    return SPDLRR_OK;
}

void logs_free(logs *kernel) {
    for (size_t worker = 0; kernel && worker < POOL_MAX_THREADS; worker++)
        free(kernel->spaces[worker]);
    free(kernel);
}

static void read_factor(size_t d, operand side, size_t lane, double *factor) {
    const double *entries = side.entries + (side.single ? 0 : lane);
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j <= i; j++)
            factor[i * d + j] = entries[(spd_packed_size(i) + j) * LANES];
}

static void write_log(size_t d, const double *logarithm, double *packed, float *lane) {
    spd_pack(d, logarithm, packed);
    for (size_t k = 0; k < spd_packed_size(d); k++)
        lane[k * LANES] = (float)packed[k];
}

/* The SVD of M does not square its condition, so LAPACK takes the pairs that lie very far apart. */
static spdlrr_status compute_by_svd(size_t d, operand base, operand point, size_t lane,
                                    float *forward, float *backward, spdlrr_error *error) {
    AUTO_FREE double *space = NEW(double, 4 * d, d);
    if (!space)
        return FAIL_MEMORY(error);
    double *from = space, *to = from + d * d, *there = to + d * d, *back = there + d * d;
    read_factor(d, base, lane, from);
    read_factor(d, point, lane, to);
    TRY(spd_factor_logs(d, from, to, there, backward ? back : NULL, error));
    write_log(d, there, from, forward + lane);
    if (backward)
        write_log(d, back, from, backward + lane);
    return SPDLRR_OK;
}

spdlrr_status logs_compute(logs *kernel, size_t worker, operand base, operand point,
                           lane_set wanted, bool both, log_pair *result, spdlrr_error *error) {
    size_t d = kernel->d, group = spd_packed_size(d) * LANES;
    if (!kernel->spaces[worker])
        kernel->spaces[worker] = NEW(char, 1, log_kernel_scratch(d) + 2 * group * sizeof(float));
    char *space = kernel->spaces[worker];
    if (!space)
        return FAIL_MEMORY(error);
    float *forward = (float *)(space + log_kernel_scratch(d));
    float *backward = both ? forward + group : NULL;
    lane_set failed = kernel->vector->compute(d, base, point, wanted, forward, backward, space);
    for (; failed; failed &= failed - 1)
        TRY(compute_by_svd(d, base, point, (size_t)__builtin_ctz(failed), forward, backward,
                           error));
    *result = (log_pair){forward, backward};
    return SPDLRR_OK;
}
