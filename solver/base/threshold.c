#include "solver/base/threshold.h"

void threshold_entries(size_t count, double *values, double threshold) {
    for (size_t k = 0; k < count; k++)
        values[k] = threshold_entry(values[k], threshold);
}

void threshold_rows(size_t rows, size_t columns, double *matrix, double threshold) {
    for (size_t i = 0; i < rows; i++) {
        double *row = matrix + i * columns;
        double factor = threshold_factor(sqrt(linalg_dot(columns, row, row)), threshold);
        for (size_t j = 0; j < columns; j++)
            row[j] *= factor;
    }
}

static void scale_rows(size_t rows, size_t columns, const double *matrix, const double *factors,
                       double *scaled) {
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            scaled[i * columns + j] = factors[i] * matrix[i * columns + j];
}

/* With the kept singular vectors of the shorter side as the rows of Q, and F = 1 - threshold / s,
 * the result is Q' F Q M for a wide M and M Q' F Q for a tall one. */
spdlrr_status threshold_singular(pool *threads, arithmetic mode, size_t rows, size_t columns,
                                 double *matrix, double threshold, spectrum *kept,
                                 spdlrr_error *error) {
    bool wide = rows < columns;
    size_t side = size_min(rows, columns);
    AUTO_FREE double *vectors = NEW(double, side, side);
    AUTO_FREE double *values = NEW(double, 2, side);
    if (!vectors || !values)
        return FAIL_MEMORY(error);
    TRY(parallel_gram(threads, mode, wide ? PRODUCT_ABt : PRODUCT_AtB, side,
                      size_max(rows, columns), matrix, vectors, error));
    size_t rank = 0;
    TRY(eigen_above(mode, side, vectors, threshold * threshold, &rank, values, error));

    double *factors = values + side;
    for (size_t k = 0; k < rank; k++) {
        values[k] = sqrt(values[k]);
        factors[k] = threshold_factor(values[k], threshold);
    }
    AUTO_FREE double *scaled = NEW(double, rank, side);
    AUTO_FREE double *image = NEW(double, rank, size_max(rows, columns));
    if (!scaled || !image)
        return FAIL_MEMORY(error);
    scale_rows(rank, side, vectors, factors, scaled);
    if (wide) {
        TRY(parallel_multiply(threads, mode, PRODUCT_AB, rank, columns, rows, vectors, matrix,
                              image, error));
        TRY(parallel_multiply(threads, mode, PRODUCT_AtB, rows, columns, rank, scaled, image,
                              matrix, error));
    } else {
        TRY(parallel_multiply(threads, mode, PRODUCT_ABt, rows, rank, columns, matrix, vectors,
                              image, error));
        TRY(parallel_multiply(threads, mode, PRODUCT_AB, rows, columns, rank, image, scaled, matrix,
                              error));
    }
    if (!kept)
        return SPDLRR_OK;

    kept->rank = rank;
    kept->norm = 0;
    for (size_t k = 0; k < rank; k++) {
        kept->norm += values[k] - threshold;
        if (kept->values)
            kept->values[k] = values[k] - threshold;
        factors[k] = wide ? 1 / values[k] : 1;
    }
    if (kept->right)
        scale_rows(rank, columns, wide ? image : vectors, factors, kept->right);
    return SPDLRR_OK;
}
