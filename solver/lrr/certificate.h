/* The duality gap. For any z_i and y, let G_i = y_i 1' - z_i'V_i. Then for every
 * 0 < t <= lambda / sigma_max(G),
 *
 *     t sum y_i - t^2 sum |z_i|^2 / 2
 *
 * is a lower bound on the optimum. Everything here is in units of lambda. */
#ifndef SOLVER_LRR_CERTIFICATE_H
#define SOLVER_LRR_CERTIFICATE_H

#include "solver/lrr/solve.h"

/* The logarithms are stored in single precision, so the problem that is solved lies this close to
 * the true one. Every gap includes it. */
#define GAP_ROUNDING 1e-7
/* Stands for "no useful bound", and stays a number in JSON and SQL. */
#define MAX_GAP 1e30

typedef struct certificate {
    double objective;   /* of a feasible W */
    double multipliers; /* sum y_i */
    double residuals;   /* sum |z_i|^2 */
    double rounding;    /* how much more the objective may be in exact arithmetic */
} certificate;

/* The relative gap, given a bound from above on sigma_max(G)^2. */
double certificate_gap(const certificate *proof, double sigma_squared);

spdlrr_status solve_check(const dictionary *atoms, const solve_settings *settings,
                          spdlrr_error *error);

/* Completes `info`, tells the listener, and says whether to stop. */
bool solve_report(const solve_settings *settings, double started, size_t max_passes,
                  solve_info *info);

#endif
