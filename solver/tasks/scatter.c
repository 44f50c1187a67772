#include "solver/tasks/scatter.h"

#include <lapacke.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/base/memory.h"
#include "solver/tasks/vectors.h"

spdlrr_status scatter_residuals(const double *vectors, size_t count, size_t width,
                                const int *labels, size_t classes, double *means, double *residuals,
                                spdlrr_error *error) {
    AUTO_FREE double *sizes = NEW(double, 1, classes);
    if (!sizes)
        return FAIL_MEMORY(error);
    vectors_class_means(vectors, count, width, labels, classes, sizes, means);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < width; k++)
            residuals[i * width + k] = vectors[i * width + k] - means[labels[i] * width + k];
    return SPDLRR_OK;
}

spdlrr_status scatter_within(const double *vectors, size_t count, size_t width, const int *labels,
                             size_t classes, double *scatter, spdlrr_error *error) {
    AUTO_FREE double *means = NEW(double, classes, width);
    AUTO_FREE double *residuals = NEW(double, count, width);
    if (!means || !residuals)
        return FAIL_MEMORY(error);
    TRY(scatter_residuals(vectors, count, width, labels, classes, means, residuals, error));
    linalg_multiply(PRODUCT_AtB, width, width, count, residuals, residuals, 0, scatter);
    return SPDLRR_OK;
}

spdlrr_status scatter_explained(const double *vectors, size_t count, size_t width,
                                const int *labels, size_t classes, double *share,
                                spdlrr_error *error) {
    AUTO_FREE double *means = NEW(double, classes, width);
    AUTO_FREE double *rows = vectors_centred(vectors, count, width);
    if (!means || !rows)
        return FAIL_MEMORY(error);
    double total = linalg_dot(count * width, rows, rows);
    TRY(scatter_residuals(vectors, count, width, labels, classes, means, rows, error));
    *share = total > 0 ? 1 - linalg_dot(count * width, rows, rows) / total : 0;
    return SPDLRR_OK;
}

void scatter_shrink(size_t width, double share, double *scatter) {
    double level = 0;
    for (size_t k = 0; k < width; k++)
        level += scatter[k * width + k] / (double)width;
    for (size_t k = 0; k < width * width; k++)
        scatter[k] *= 1 - share;
    for (size_t k = 0; k < width; k++)
        scatter[k * width + k] += level > 0 ? share * level : 1;
}

spdlrr_status scatter_invert(size_t width, double *scatter, spdlrr_error *error) {
    /* Read by columns, a lower triangle is an upper one. */
    int n = (int)width, stride = (int)size_max(width, 1);
    TRY(linalg_check(LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', n, scatter, stride), "dpotrf", error));
    TRY(linalg_check(LAPACKE_dtrtri(LAPACK_COL_MAJOR, 'U', 'N', n, scatter, stride), "dtrtri",
                     error));
    for (size_t row = 0; row < width; row++)
        memset(scatter + row * width + row + 1, 0, (width - row - 1) * sizeof *scatter);
    return SPDLRR_OK;
}

/* For vectors that are fewer than they are long, whose scatter would be the larger matrix. */
static spdlrr_status find_axes_by_svd(const double *centred, size_t count, size_t width,
                                      size_t dims, double *axes, spdlrr_error *error) {
    AUTO_FREE double *copy = array_copy(centred, count * width * sizeof *copy);
    AUTO_FREE double *left = NEW(double, count, count);
    AUTO_FREE double *values = NEW(double, 1, count);
    AUTO_FREE double *right = NEW(double, count, width);
    if (!copy || !left || !values || !right)
        return FAIL_MEMORY(error);
    TRY(linalg_svd(count, width, copy, left, values, right, error));
    memcpy(axes, right, dims * width * sizeof *axes);
    return SPDLRR_OK;
}

spdlrr_status scatter_principal_axes(const double *centred, size_t count, size_t width, size_t dims,
                                     double *axes, spdlrr_error *error) {
    if (dims <= count && 2 * count < width)
        return find_axes_by_svd(centred, count, width, dims, axes, error);
    AUTO_FREE double *scatter = NEW(double, width, width);
    AUTO_FREE double *values = NEW(double, 1, width);
    if (!scatter || !values)
        return FAIL_MEMORY(error);
    linalg_multiply(PRODUCT_AtB, width, width, count, centred, centred, 0, scatter);
    TRY(linalg_eigen(width, scatter, values, error));
    memcpy(axes, scatter, dims * width * sizeof *axes);
    return SPDLRR_OK;
}
