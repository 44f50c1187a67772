#include "solver/base/parallel.h"

spdlrr_status parallel_multiply(pool *threads, arithmetic mode, product form, size_t rows,
                                size_t columns, size_t inner, const double *a, const double *b,
                                double *c, spdlrr_error *error) {
    (void)mode;
    linalg_multiply(form, rows, columns, inner, a, b, 0, c);
    return threads ? pool_check(threads, error) : SPDLRR_OK;
}

spdlrr_status parallel_gram(pool *threads, arithmetic mode, product form, size_t side, size_t inner,
                            const double *a, double *gram, spdlrr_error *error) {
    return parallel_multiply(threads, mode, form, side, side, inner, a, a, gram, error);
}

spdlrr_status eigen_above(arithmetic mode, size_t n, double *matrix, double floor, size_t *count,
                          double *values, spdlrr_error *error) {
    (void)mode;
    TRY(linalg_eigen(n, matrix, values, error));
    for (*count = 0; *count < n && values[*count] > floor;)
        ++*count;
    return SPDLRR_OK;
}
