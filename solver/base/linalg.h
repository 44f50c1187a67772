/* Dense linear algebra on contiguous row-major doubles, with every LAPACK result checked.
 * All of it runs on the calling thread, and accepts sizes of zero. */
#ifndef SOLVER_BASE_LINALG_H
#define SOLVER_BASE_LINALG_H

#include <stddef.h>

#include "solver/base/error.h"

/* Which operands of a product are stored transposed. */
typedef enum product {
    PRODUCT_AB,
    PRODUCT_AtB,
    PRODUCT_ABt,
} product;

/* c (rows x columns) = the product of a and b over `inner`, plus `keep` times c. */
void linalg_multiply(product form, size_t rows, size_t columns, size_t inner, const double *a,
                     const double *b, double keep, double *c);

double linalg_dot(size_t count, const double *a, const double *b);

/* Replaces the symmetric n x n `matrix` with its eigenvectors, one per row, largest value first. */
spdlrr_status linalg_eigen(size_t n, double *matrix, double *values, spdlrr_error *error);

/* Only the eigenvalues, smallest first, or only the largest. Both destroy `matrix`. */
spdlrr_status linalg_eigenvalues(size_t n, double *matrix, double *values, spdlrr_error *error);
spdlrr_status linalg_largest(size_t n, double *matrix, double *largest, spdlrr_error *error);

/* matrix = left diag(values) right, with k = min(rows, columns) values, largest first; `left` is
 * rows x k and `right` is k x columns. Both may be NULL together. Destroys `matrix`. */
spdlrr_status linalg_svd(size_t rows, size_t columns, double *matrix, double *left, double *values,
                         double *right, spdlrr_error *error);

/* `vectors` has `old` orthonormal rows of length n, and `count` more after them. Makes those
 * orthonormal too, and drops the ones that lie within `threshold` of the span of the rest. */
spdlrr_status linalg_orthonormalise(size_t n, size_t old, size_t *count, double *vectors,
                                    double threshold, spdlrr_error *error);

/* Turns the `info` of the LAPACK call `routine` into a status. */
spdlrr_status linalg_check(int info, const char *routine, spdlrr_error *error);

#endif
