#include "solver/base/linalg.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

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

spdlrr_status linalg_eigenvalues(size_t n, double *matrix, double *values, spdlrr_error *error) {
    int info = LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', (int)n, matrix, stride(n), values);
    return linalg_check(info, "dsyev", error);
}

spdlrr_status linalg_largest(size_t n, double *matrix, double *largest, spdlrr_error *error) {
    AUTO_FREE double *values = NEW(double, 1, n + 1);
    if (!values)
        return FAIL_MEMORY(error);
    TRY(linalg_eigenvalues(n, matrix, values + 1, error));
    *largest = values[n];
    return SPDLRR_OK;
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

/* One round: the new rows lose their part along the old ones, and a pivoted Cholesky factor of
 * their Gram matrix picks and straightens those that are left. */
static spdlrr_status orthonormalise_once(size_t n, size_t old, size_t *count, double *vectors,
                                         double threshold, spdlrr_error *error) {
    int rows = (int)*count, rank = 0;
    double *fresh = vectors + old * n;
    AUTO_FREE double *gram = NEW(double, *count, size_max(old, *count));
    AUTO_FREE int *pivots = NEW(int, 1, *count);
    if (!gram || !pivots)
        return FAIL_MEMORY(error);
    linalg_multiply(PRODUCT_ABt, *count, old, n, fresh, vectors, 0, gram);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, (int)n, (int)old, -1, gram,
                stride(old), vectors, (int)n, 1, fresh, (int)n);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, rows, (int)n, 1, fresh, (int)n, 0, gram,
                rows);
    double largest = 0;
    for (size_t k = 0; k < *count; k++)
        largest = fmax(largest, gram[k * *count + k]);
    double least = fmax(threshold * threshold, 1e-13 * largest);
    if (largest > least) {
        int info = LAPACKE_dpstrf(LAPACK_COL_MAJOR, 'U', rows, gram, rows, pivots, &rank, least);
        TRY(linalg_check(info == 1 ? 0 : info, "dpstrf", error));
        TRY(linalg_check(
            LAPACKE_dlapmt_work(LAPACK_COL_MAJOR, 1, (int)n, rows, fresh, (int)n, pivots), "dlapmt",
            error));
        cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, rank, (int)n,
                    1, gram, rows, fresh, (int)n);
    }
    *count = size_min((size_t)rank, n - old);
    return SPDLRR_OK;
}

spdlrr_status linalg_orthonormalise(size_t n, size_t old, size_t *count, double *vectors,
                                    double threshold, spdlrr_error *error) {
    if (*count > 0)
        TRY(orthonormalise_once(n, old, count, vectors, threshold, error));
    return *count > 0 ? orthonormalise_once(n, old, count, vectors, 0.1, error) : SPDLRR_OK;
}
