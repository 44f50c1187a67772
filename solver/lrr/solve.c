/* What both methods share. */
#include "solver/lrr/certificate.h"

#include <math.h>

#include "solver/base/clock.h"

solve_settings solve_defaults(void) {
    return (solve_settings){.tolerance = 1e-4};
}

spdlrr_status solve_check(const dictionary *atoms, const solve_settings *settings,
                          spdlrr_error *error) {
    double lambda = settings->lambda;
    if (dictionary_size(atoms) == 0)
        return FAIL(error, SPDLRR_INVALID, "there are no points to solve for");
    if (lambda != 0 && !(lambda >= SOLVE_MIN_LAMBDA && lambda <= SOLVE_MAX_LAMBDA))
        return FAIL(error, SPDLRR_INVALID, "lambda is %g: it must be from %g to %g", lambda,
                    SOLVE_MIN_LAMBDA, SOLVE_MAX_LAMBDA);
    if (!(settings->tolerance > 0 && settings->tolerance < 1))
        return FAIL(error, SPDLRR_INVALID, "the tolerance is %g: it must be between 0 and 1",
                    settings->tolerance);
    return SPDLRR_OK;
}

double certificate_gap(const certificate *proof, double sigma_squared) {
    double t = fmin(1 / sqrt(sigma_squared), proof->multipliers / fmax(proof->residuals, 1e-300));
    double lower = t * proof->multipliers - t * t * proof->residuals / 2;
    double gap = (fmax(proof->objective - lower, 0) + proof->rounding) / lower;
    return isfinite(proof->objective) && t > 0 && lower > 0 && gap < MAX_GAP ? gap + GAP_ROUNDING
                                                                             : MAX_GAP;
}

bool solve_report(const solve_settings *settings, double started, size_t max_passes,
                  solve_info *info) {
    info->converged = info->gap <= settings->tolerance;
    info->seconds = clock_seconds() - started;
    if (settings->progress)
        settings->progress(settings->listener, info);
    return info->converged || info->passes >= max_passes;
}

spdlrr_status solve_points(pool *threads, size_t d, const double *points, size_t count,
                           const solve_settings *settings, model **result, spdlrr_error *error) {
    AUTO(dictionary) dictionary *atoms = NULL;
    TRY(dictionary_new(threads, d, 0, &atoms, error));
    TRY(dictionary_reserve(atoms, count, error));
    for (size_t k = 0; k < count; k++)
        TRY(dictionary_add(atoms, (int64_t)k, points + k * d * d, error));
    return solve_factored(atoms, settings, NULL, result, error);
}
