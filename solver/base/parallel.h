/* Large products of contiguous row-major doubles, split over a pool. The result does not depend on
 * the number of threads. A NULL pool means the calling thread. */
#ifndef SOLVER_BASE_PARALLEL_H
#define SOLVER_BASE_PARALLEL_H

#include "solver/base/linalg.h"
#include "solver/base/pool.h"

/* Single precision is twice as quick on large matrices. Small ones use double in either mode. */
typedef enum arithmetic {
    ARITHMETIC_DOUBLE,
    ARITHMETIC_SINGLE,
} arithmetic;

/* c (rows x columns) = the product of a and b over `inner`. */
spdlrr_status parallel_multiply(pool *threads, arithmetic mode, product form, size_t rows,
                                size_t columns, size_t inner, const double *a, const double *b,
                                double *c, spdlrr_error *error);

/* gram (side x side) = a'a for PRODUCT_AtB, or a a' for PRODUCT_ABt, at half a product's cost. */
spdlrr_status parallel_gram(pool *threads, arithmetic mode, product form, size_t side, size_t inner,
                            const double *a, double *gram, spdlrr_error *error);

/* transposed (columns x rows) = matrix'. */
void matrix_transpose(size_t rows, size_t columns, const double *matrix, double *transposed);

/* Like linalg_eigen, but finds only the `count` eigenvalues above `floor`, and their vectors. */
spdlrr_status eigen_above(arithmetic mode, size_t n, double *matrix, double floor, size_t *count,
                          double *values, spdlrr_error *error);

#endif
