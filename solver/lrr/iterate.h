/* The state of a factored solve, and the steps that change it. Values are in units of lambda. */
#ifndef SOLVER_LRR_ITERATE_H
#define SOLVER_LRR_ITERATE_H

#include "solver/lrr/certificate.h"
#include "solver/lrr/factor.h"
#include "solver/lrr/krylov.h"

/* Between steps, `totals`, `value` and the rows' G all belong to `right`. */
typedef struct iterate {
    dictionary *atoms;
    rows *all;
    const solve_settings *settings;
    double lambda, started;
    size_t max_passes;

    factor right;
    double *totals; /* as in rows.h */
    double value;   /* F */
    double *turn;   /* NULL, or k x k: `right.basis` in terms of the basis of the last sweep */
    krylov space;
    double forecast; /* the gap that levelling is expected to leave */
    factor flat;     /* flat_components, once a safe step has needed them */
} iterate;

/* One pass at `right`. */
spdlrr_status iterate_sweep(iterate *it, spdlrr_error *error);

/* F stands in for the objective, which it is never below. */
certificate iterate_certificate(const iterate *it);

/* Whether F is no worse than `before`, up to the rounding of a pass. */
static inline bool iterate_improved(const iterate *it, double before) {
    return it->value <= before * (1 + 1e-7);
}

/* quick.c. Both need the Krylov space of the current G. */
spdlrr_status quick_forecast(iterate *it, spdlrr_error *error);
spdlrr_status quick_step(const iterate *it, factor *next, spdlrr_error *error);

/* level.c. Minimises F within the span of the basis, until the gap there is below `target`.
 * Takes one pass, to update G, or none if there was nothing to do. If `patient`, as when little
 * else is left to try, it goes on for longer. */
spdlrr_status level_in_span(iterate *it, double target, bool patient, spdlrr_error *error);

/* safe.c. Revises the rank from the Krylov space, then takes a run of steps that cannot raise F.
 * Unless `patient`, the run ends as soon as levelling looks worth a try. */
spdlrr_status safe_steps(iterate *it, bool patient, spdlrr_error *error);

#endif
