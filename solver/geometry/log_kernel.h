/* The vector half of logs.h. */
#ifndef SOLVER_GEOMETRY_LOG_KERNEL_H
#define SOLVER_GEOMETRY_LOG_KERNEL_H

#include "solver/geometry/logs.h"

typedef struct log_kernel {
    /* Fills two groups; `backward` may be NULL. Returns the wanted lanes that are too
     * ill-conditioned for it. `scratch` is aligned, and has log_kernel_scratch bytes. */
    lane_set (*compute)(size_t d, operand base, operand point, lane_set wanted, float *forward,
                        float *backward, void *scratch);
} log_kernel;

ISA_DECLARE(log_kernel, log_kernel);

static inline size_t log_kernel_scratch(size_t d) {
    return (3 * spd_packed_size(d) + 10 * d) * 64;
}

#endif
