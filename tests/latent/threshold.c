#include "solver/base/threshold.h"

#include "tests/latent/fixtures.h"

static void check_against_svd(arithmetic mode, size_t rows, size_t columns, double tolerance) {
    size_t side = size_min(rows, columns), size = rows * columns;
    AUTO_FREE double *matrix = normal_matrix(rows, rows, columns);
    AUTO_FREE double *expected = array_copy(matrix, size * sizeof *matrix);
    AUTO_FREE double *left = NEW(double, rows, side);
    AUTO_FREE double *right = NEW(double, 2 * side, columns);
    AUTO_FREE double *values = NEW(double, 2, side);
    CHECK_OK(linalg_svd(rows, columns, expected, left, values, right, &failure));
    size_t rank = side / 2;
    double threshold = (values[rank - 1] + values[rank]) / 2, norm = 0;
    for (size_t k = 0; k < side; k++) {
        values[k] = fmax(values[k] - threshold, 0);
        norm += values[k];
        for (size_t i = 0; i < rows; i++)
            left[i * side + k] *= values[k];
    }
    linalg_multiply(PRODUCT_AB, rows, columns, side, left, right, 0, expected);

    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(2, &threads, &failure));
    spectrum kept = {.values = values + side, .right = right + side * columns};
    CHECK_OK(threshold_singular(threads, mode, rows, columns, matrix, threshold, &kept, &failure));
    cr_assert_eq(kept.rank, rank);
    CHECK_NEAR(kept.norm, norm, tolerance);
    CHECK_NEAR(distance(size, matrix, expected), 0, tolerance);
    CHECK_NEAR(distance(rank, kept.values, values), 0, tolerance);
    for (size_t k = 0; k < rank * columns; k += columns)
        CHECK_NEAR(fabs(linalg_dot(columns, kept.right + k, right + k)), 1, tolerance);
}

Test(threshold, singular_values_shrink_as_by_an_svd) {
    check_against_svd(ARITHMETIC_DOUBLE, 9, 20, 1e-10);
    check_against_svd(ARITHMETIC_DOUBLE, 20, 9, 1e-10);
    check_against_svd(ARITHMETIC_SINGLE, 130, 300, 1e-3);
    check_against_svd(ARITHMETIC_SINGLE, 300, 130, 1e-3);
}

Test(threshold, a_high_threshold_leaves_nothing) {
    AUTO_FREE double *matrix = normal_matrix(1, 70, 80);
    spectrum kept = {0};
    CHECK_OK(threshold_singular(NULL, ARITHMETIC_SINGLE, 70, 80, matrix, 100, &kept, &failure));
    cr_assert_eq(kept.rank, 0);
    CHECK_NEAR(linalg_dot(70 * 80, matrix, matrix), 0, 0);
}

Test(threshold, entries_and_rows_move_towards_zero) {
    double entries[] = {-3, -0.5, 0, 1, 2.5}, rows[] = {3, 4, 0.3, 0.4};
    threshold_entries(5, entries, 1);
    threshold_rows(2, 2, rows, 1);
    CHECK_NEAR(distance(5, entries, (double[]){-2, 0, 0, 0, 1.5}), 0, 0);
    CHECK_NEAR(distance(4, rows, (double[]){2.4, 3.2, 0, 0}), 0, 1e-15);
}

Test(parallel, banded_products_match_plain_ones) {
    const size_t rows = 531, inner = 67;
    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(2, &threads, &failure));
    AUTO_FREE double *a = normal_matrix(1, rows, inner);
    AUTO_FREE double *b = normal_matrix(2, rows, inner);
    AUTO_FREE double *expected = NEW(double, rows, rows);
    AUTO_FREE double *c = NEW(double, rows, rows);
    for (arithmetic mode = ARITHMETIC_DOUBLE; mode <= ARITHMETIC_SINGLE; mode++)
        for (product form = PRODUCT_AB; form <= PRODUCT_ABt; form++) {
            double tolerance = mode == ARITHMETIC_DOUBLE ? 1e-10 : 1e-2;
            linalg_multiply(form, rows, rows, inner, a, b, 0, expected);
            CHECK_OK(parallel_multiply(threads, mode, form, rows, rows, inner, a, b, c, &failure));
            CHECK_NEAR(distance(rows * rows, c, expected), 0, tolerance);
            if (form == PRODUCT_AB)
                continue;
            linalg_multiply(form, rows, rows, inner, a, a, 0, expected);
            CHECK_OK(parallel_gram(threads, mode, form, rows, inner, a, c, &failure));
            CHECK_NEAR(distance(rows * rows, c, expected), 0, tolerance);
        }
}
