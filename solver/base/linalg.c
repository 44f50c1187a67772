#include "solver/base/linalg.h"

#include <cblas.h>
#include <lapacke.h>

#include "solver/base/memory.h"

static int stride(size_t length) {
    return (int)size_max(length, 1);
}

void linalg_multiply(product form, size_t rows, size_t columns, size_t inner, const double *a,
                     const double *b, double keep, double *c) {
    cblas_dgemm(CblasRowMajor, form == PRODUCT_AtB ? CblasTrans : CblasNoTrans,
                form == PRODUCT_ABt ? CblasTrans : CblasNoTrans, (int)rows, (int)columns,
                (int)inner, 1, a, stride(form == PRODUCT_AtB ? rows : inner), b,
                stride(form == PRODUCT_ABt ? inner : columns), keep, c, stride(columns));
}

double linalg_dot(size_t count, const double *a, const double *b) {
    return cblas_ddot((int)count, a, 1, b, 1);
}

spdlrr_status linalg_eigen(size_t n, double *matrix, double *values, spdlrr_error *error) {
    /* LAPACK sorts upwards, so it gets the negated matrix. Its columns are our rows. */
    for (size_t k = 0; k < n * n; k++)
        matrix[k] = -matrix[k];
    int info = LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', (int)n, matrix, stride(n), values);
    for (size_t k = 0; k < n; k++)
        values[k] = -values[k];
    return linalg_check(info, "dsyevd", error);
}

spdlrr_status linalg_svd(size_t rows, size_t columns, double *matrix, double *left, double *values,
                         double *right, spdlrr_error *error) {
    /* Read by columns, `matrix` is its own transpose, whose factors swap places. */
    int info = LAPACKE_dgesdd(LAPACK_COL_MAJOR, left ? 'S' : 'N', (int)columns, (int)rows, matrix,
                              stride(columns), values, right, stride(columns), left,
                              stride(size_min(rows, columns)));
    return linalg_check(info, "dgesdd", error);
}

spdlrr_status linalg_check(int info, const char *routine, spdlrr_error *error) {
    if (info == LAPACK_WORK_MEMORY_ERROR || info == LAPACK_TRANSPOSE_MEMORY_ERROR)
        return FAIL_MEMORY(error);
    if (info != 0)
        return FAIL(error, SPDLRR_NUMERIC, "LAPACK's %s failed with code %d", routine, info);
    return SPDLRR_OK;
}
