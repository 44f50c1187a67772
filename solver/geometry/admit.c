/* The rule that admits a matrix X. It is judged as C = D^-1/2 X D^-1/2, with D its diagonal, so no
 * tolerance depends on units. Rounding each entry of C by `precision` moves an eigenvalue by at
 * most d times that: within this band an eigenvalue is zero, and is lifted. */
#include "solver/geometry/spd.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/base/memory.h"

/* How far past its rounding error a flaw must be before the matrix is refused. */
static const double CLEARLY = 32;
/* Low enough to leave the real spectrum alone, and high enough for accurate logarithms. */
static const double LIFTED_EIGENVALUE = 1e-6;

enum {
    SMALL = 32, /* up to this size the workspace is on the stack */
};

typedef struct workspace {
    double *scales, *values, *unit;
} workspace;

/* The roots of the diagonal. A dead channel has no units, so it takes the others' mean scale. */
static void find_scales(size_t d, const double *matrix, double *scales) {
    size_t alive = 0;
    for (size_t i = 0; i < d; i++) {
        scales[i] = sqrt(fabs(matrix[i * d + i]));
        alive += scales[i] > 0;
    }
    if (alive == d)
        return;
    double mean = 0;
    for (size_t i = 0; i < d; i++)
        mean += scales[i] > 0 ? log(scales[i]) / (double)alive : 0;
    for (size_t i = 0; i < d; i++)
        scales[i] = scales[i] > 0 ? scales[i] : exp(mean);
}

/* Whether an entry differs from its mirror image, and the first that does. Asymmetry as small as
 * single precision leaves is harmless in any input, as the two halves are averaged. */
static bool find_asymmetry(size_t d, const double *matrix, const double *scales, double precision,
                           size_t *row, size_t *column) {
    double tolerance = fmin(CLEARLY * fmax(precision, FLT_EPSILON), 0.01);
    for (size_t i = 0; i < d; i++)
        for (size_t j = i + 1; j < d; j++)
            if (!(fabs(matrix[i * d + j] - matrix[j * d + i]) / scales[i] <=
                  tolerance * scales[j])) {
                *row = i;
                *column = j;
                return true;
            }
    return false;
}

bool spd_is_symmetric(size_t d, const double *matrix, double precision) {
    double scales[SPD_MAX_DIMENSION];
    if (d > SPD_MAX_DIMENSION)
        return false;
    find_scales(d, matrix, scales);
    size_t row, column;
    return !find_asymmetry(d, matrix, scales, precision, &row, &column);
}

/* Doubles that were floats before they were saved have only a float's precision. */
static double true_precision(size_t d, const double *matrix, double precision) {
    for (size_t k = 0; k < d * d; k++)
        if (fabs(matrix[k]) > FLT_MAX || (float)matrix[k] != matrix[k])
            return precision;
    return fmax(precision, FLT_EPSILON);
}

static spdlrr_status check_entries(size_t d, const double *matrix, size_t index,
                                   spdlrr_error *error) {
    for (size_t k = 0; k < d * d; k++)
        if (!isfinite(matrix[k]))
            return FAIL(error, SPDLRR_INVALID, "matrix %zu is not finite: entry (%zu, %zu) is %s",
                        index, k / d, k % d, isnan(matrix[k]) ? "NaN" : "infinite");
    return SPDLRR_OK;
}

static void to_unit_diagonal(size_t d, const double *matrix, double shift, workspace *work) {
    double inverses[SPD_MAX_DIMENSION];
    for (size_t i = 0; i < d; i++)
        inverses[i] = 1 / work->scales[i];
    for (size_t i = 0; i < d; i++) {
        for (size_t j = 0; j < d; j++)
            work->unit[i * d + j] = matrix[i * d + j] * inverses[i] * inverses[j];
        work->unit[i * d + i] -= shift;
    }
}

static bool all_finite(size_t count, const double *values) {
    for (size_t k = 0; k < count; k++)
        if (!isfinite(values[k]))
            return false;
    return true;
}

static void lift(size_t d, double *matrix, const double *scales, const double *axis, double by) {
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j <= i; j++) {
            matrix[i * d + j] += by * (axis[i] * scales[i]) * (axis[j] * scales[j]);
            matrix[j * d + i] = matrix[i * d + j];
        }
}

static spdlrr_status judge_spectrum(size_t d, double *matrix, double precision, size_t index,
                                    workspace *work, bool *repaired, spdlrr_error *error) {
    double zero = (double)d * (precision + 16 * DBL_EPSILON);
    to_unit_diagonal(d, matrix, zero, work);
    if (spd_factorise(d, work->unit))
        return SPDLRR_OK;

    work->values[d - 1] = -INFINITY;
    to_unit_diagonal(d, matrix, 0, work);
    if (all_finite(d * d, work->unit))
        TRY(linalg_eigen(d, work->unit, work->values, error));
    if (work->values[d - 1] < -fmax(zero, fmin(CLEARLY * zero, 0.01)))
        return FAIL(error, SPDLRR_INVALID,
                    "matrix %zu is indefinite, not positive definite: scaled to a unit diagonal, "
                    "it has the eigenvalue %.3g",
                    index, work->values[d - 1]);
    double floor = fmax(LIFTED_EIGENVALUE, 2 * zero);
    for (size_t k = 0; k < d; k++)
        if (work->values[k] <= zero) {
            lift(d, matrix, work->scales, work->unit + k * d, floor - work->values[k]);
            *repaired = true;
        }
    return SPDLRR_OK;
}

static spdlrr_status admit(size_t d, double *matrix, double precision, size_t index,
                           workspace *work, bool *repaired, spdlrr_error *error) {
    TRY(check_entries(d, matrix, index, error));
    precision = true_precision(d, matrix, precision);
    find_scales(d, matrix, work->scales);
    size_t row, column;
    if (find_asymmetry(d, matrix, work->scales, precision, &row, &column))
        return FAIL(error, SPDLRR_INVALID,
                    "matrix %zu is not symmetric: entry (%zu, %zu) is %g but (%zu, %zu) is %g",
                    index, row, column, matrix[row * d + column], column, row,
                    matrix[column * d + row]);
    for (size_t i = 0; i < d; i++) {
        if (matrix[i * d + i] < 0)
            return FAIL(error, SPDLRR_INVALID,
                        "matrix %zu is indefinite, not positive definite: diagonal entry %zu is %g",
                        index, i, matrix[i * d + i]);
        for (size_t j = 0; j < i; j++) {
            matrix[i * d + j] += (matrix[j * d + i] - matrix[i * d + j]) / 2;
            matrix[j * d + i] = matrix[i * d + j];
        }
    }
    return judge_spectrum(d, matrix, precision, index, work, repaired, error);
}

spdlrr_status spd_admit(size_t d, size_t count, double *matrices, double precision, size_t first,
                        bool *repaired, spdlrr_error *error) {
    TRY(spd_check_dimension(d, error));
    double near[(SMALL + 2) * SMALL];
    AUTO_FREE double *far = d > SMALL ? NEW(double, d + 2, d) : NULL;
    double *space = d > SMALL ? far : near;
    if (!space)
        return FAIL_MEMORY(error);
    workspace work = {.scales = space, .values = space + d, .unit = space + 2 * d};
    for (size_t k = 0; k < count; k++) {
        bool lifted = false;
        TRY(admit(d, matrices + k * d * d, precision, first + k, &work, &lifted, error));
        if (repaired)
            repaired[k] = lifted;
    }
    return SPDLRR_OK;
}
