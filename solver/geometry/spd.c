#include "solver/geometry/spd.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/base/memory.h"

/* Up to this size LAPACK's call costs more than its work, and threads queue at its lock. */
static const size_t SMALL = 32;

spdlrr_status spd_check_dimension(size_t d, spdlrr_error *error) {
    if (d == 0 || d > SPD_MAX_DIMENSION)
        return FAIL(error, d ? SPDLRR_LIMIT : SPDLRR_INVALID,
                    "matrices of %zu x %zu: the size must be from 1 to %d", d, d,
                    SPD_MAX_DIMENSION);
    return SPDLRR_OK;
}

void spd_pack(size_t d, const double *matrix, double *packed) {
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j <= i; j++)
            *packed++ = matrix[i * d + j] * (i == j ? 1 : M_SQRT2);
}

void spd_unpack(size_t d, const double *packed, double *matrix) {
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j <= i; j++)
            matrix[i * d + j] = matrix[j * d + i] = *packed++ * (i == j ? 1 : M_SQRT1_2);
}

bool spd_factorise(size_t d, double *matrix) {
    if (d > SMALL)
        return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)d, matrix, (int)d) == 0 &&
               isfinite(matrix[d * d - 1]);
    for (size_t k = 0; k < d; k++) {
        double *restrict pivots = matrix + k * d;
        if (!(pivots[k] > 0 && isfinite(pivots[k])))
            return false;
        double inverse = 1 / sqrt(pivots[k]);
        for (size_t j = k; j < d; j++)
            pivots[j] *= inverse;
        for (size_t i = k + 1; i < d; i++) {
            double *restrict row = matrix + i * d, share = pivots[i];
            for (size_t j = i; j < d; j++)
                row[j] -= share * pivots[j];
        }
    }
    return true;
}

spdlrr_status spd_cholesky(size_t d, const double *matrix, double *factor, spdlrr_error *error) {
    memcpy(factor, matrix, d * d * sizeof *factor);
    if (!spd_factorise(d, factor))
        return FAIL(error, SPDLRR_INVALID, "a matrix is not positive definite");
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j < i; j++) {
            factor[i * d + j] = factor[j * d + i];
            factor[j * d + i] = 0;
        }
    return SPDLRR_OK;
}

/* result = sum over k of sign 2 log(values[k]) v_k v_k', where v_k[i] is at k along + i across. */
static void compose(size_t d, const double *vectors, size_t along, size_t across,
                    const double *values, double sign, double *result) {
    memset(result, 0, d * d * sizeof *result);
    for (size_t k = 0; k < d; k++)
        cblas_dger(CblasRowMajor, (int)d, (int)d, sign * 2 * log(values[k]), vectors + k * along,
                   (int)across, vectors + k * along, (int)across, result, (int)d);
}

spdlrr_status spd_factor_logs(size_t d, const double *base, const double *point, double *forward,
                              double *backward, spdlrr_error *error) {
    AUTO_FREE double *space = NEW(double, 3 * d + 1, d);
    if (!space)
        return FAIL_MEMORY(error);
    double *ratio = space, *left = ratio + d * d, *right = left + d * d, *values = right + d * d;
    memcpy(ratio, point, d * d * sizeof *ratio);
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, (int)d, (int)d, 1,
                base, (int)d, ratio, (int)d);
    TRY(linalg_svd(d, d, ratio, left, values, right, error));
    /* Singular values below the rounding error of the largest are noise, and may be zero. */
    for (size_t k = 1; k < d; k++)
        values[k] = fmax(values[k], values[0] * 1e-20);
    compose(d, left, 1, d, values, 1, forward);
    if (backward)
        compose(d, right, d, 1, values, -1, backward);
    return SPDLRR_OK;
}

spdlrr_status spd_log(size_t d, const double *base, const double *point, double *logarithm,
                      spdlrr_error *error) {
    AUTO_FREE double *space = NEW(double, 4 * d + 1, d);
    if (!space)
        return FAIL_MEMORY(error);
    double *factor = space, *other = factor + d * d, *left = other + d * d, *right = left + d * d;
    TRY(spd_cholesky(d, base, factor, error));
    TRY(spd_cholesky(d, point, other, error));
    TRY(spd_factor_logs(d, factor, other, logarithm, NULL, error));

    /* With factor = U S V', the rotation U V' = base^-1/2 factor leads to the paper's frame. */
    TRY(linalg_svd(d, d, factor, left, right + d * d, right, error));
    double *rotation = factor;
    linalg_multiply(PRODUCT_AB, d, d, d, left, right, 0, rotation);
    linalg_multiply(PRODUCT_AB, d, d, d, rotation, logarithm, 0, other);
    linalg_multiply(PRODUCT_ABt, d, d, d, other, rotation, 0, logarithm);
    return SPDLRR_OK;
}
