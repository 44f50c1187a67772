/* What makes the splitting quick: the choice of each block's rho, and extrapolation. */
#include <float.h>

#include "solver/latent/splitting.h"

enum {
    HISTORY_BYTES = 128 << 20,
    LEAST_DEPTH = 3,
};

/* Moves rho towards the ratio of how far g and x have travelled, so that neither lags. */
static void balance(splitting *solver, latent_part part, bool first) {
    block *own = &solver->blocks[part];
    double x_moved = 0, g_moved = 0;
    for (size_t k = 0; k < own->size; k++) {
        double x = own->sparse[k], g = own->rho * (own->state[k] - x);
        x_moved += (x - own->old_sparse[k]) * (x - own->old_sparse[k]);
        g_moved += (g - own->old_subgradient[k]) * (g - own->old_subgradient[k]);
        own->old_sparse[k] = x;
        own->old_subgradient[k] = g;
    }
    if (first || g_moved == 0)
        return;
    double wanted = sqrt(g_moved / fmax(x_moved, DBL_MIN));
    if (part != PART_E)
        wanted *= solver->bias;
    double rho = own->rho * sqrt(clamp(wanted / own->rho, 0.1, 10));
    double natural = pow(least_size(solver->problem, part), -2);
    own->rho = fmin(rho, fmax(own->rho, 1e4 * natural));
    for (size_t k = 0; k < own->size; k++)
        own->state[k] = own->sparse[k] + own->old_subgradient[k] / own->rho;
}

/* Along a flat valley A and B travel far, which would shrink their rho until x is far from
 * feasible. So a bias builds up while that is the larger part of the gap. */
void splitting_balance(splitting *solver, bool first) {
    if (!first)
        solver->bias = clamp(solver->bias * sqrt(clamp(solver->lean, 0.1, 10)), 1, 1e4);
    for (latent_part part = PART_A; part < PART_COUNT; part++)
        balance(solver, part, first);
    if (solver->history)
        anderson_forget(solver->history);
}

/* Copies all that one iteration hands to the next into `packed`, or back, in the metric in which
 * the iteration contracts. */
static void exchange(splitting *solver, bool pack) {
    double *packed = solver->packed;
    for (latent_part part = PART_A; part < PART_COUNT; part++) {
        block *own = &solver->blocks[part];
        double scale = sqrt(own->rho);
        double *arrays[] = {own->state, own->anchor ? own->feasible : NULL};
        for (size_t which = 0; which < 2 && arrays[which]; which++, packed += own->size)
            for (size_t k = 0; k < own->size; k++)
                if (pack)
                    packed[k] = arrays[which][k] * scale;
                else
                    arrays[which][k] = packed[k] / scale;
    }
}

spdlrr_status splitting_accelerate(splitting *solver, spdlrr_error *error) {
    if (!solver->history) {
        size_t size = 0;
        for (const block *own = solver->blocks; own < solver->blocks + PART_COUNT; own++)
            size += own->anchor ? 2 * own->size : own->size;
        size_t depth = size_min(ANDERSON_MAX_DEPTH, HISTORY_BYTES / (2 * size * sizeof(double)));
        if (depth < LEAST_DEPTH)
            return SPDLRR_OK;
        solver->packed = NEW(double, 1, size);
        solver->history = anderson_new(size, depth);
        if (!solver->packed || !solver->history)
            return FAIL_MEMORY(error);
    }
    exchange(solver, true);
    anderson_step(solver->history, solver->packed);
    exchange(solver, false);
    return SPDLRR_OK;
}
