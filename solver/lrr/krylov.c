#include "solver/lrr/krylov.h"

#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/base/random.h"
#include "solver/geometry/logs.h"

void krylov_clear(krylov *space) {
    free(TAKE(space->vectors));
    free(TAKE(space->images));
    free(TAKE(space->projected));
    space->size = space->newest = 0;
}

static bool grow(double **array, size_t count) {
    double *grown = realloc(*array, size_max(count, 1) * sizeof *grown);
    if (grown)
        *array = grown;
    return grown;
}

/* Takes in the `count` orthonormal vectors that were written after the last one. */
static spdlrr_status absorb(krylov *space, rows *all, size_t count, spdlrr_error *error) {
    size_t n = space->n, old = space->size, size = old + count;
    space->newest = old;
    space->blocks++;
    if (count == 0)
        return SPDLRR_OK;
    AUTO_FREE double *projected = NEW(double, size, size);
    if (!projected || !grow(&space->images, size * n))
        return FAIL_MEMORY(error);
    TRY(rows_apply(all, count, space->vectors + old * n, space->images + old * n, error));
    linalg_multiply(PRODUCT_ABt, count, size, n, space->images + old * n, space->vectors, 0,
                    projected + old * size);
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= i; j++)
            projected[j * size + i] = projected[i * size + j] =
                i < old ? space->projected[i * old + j] : projected[i * size + j];
    free(space->projected);
    space->projected = TAKE(projected);
    space->size = size;
    return SPDLRR_OK;
}

spdlrr_status krylov_start(krylov *space, rows *all, size_t n, size_t k, const double *basis,
                           const double *inside, size_t random, spdlrr_error *error) {
    /* Products with G take sixteen vectors at a time, so filling the last sixteen is free. */
    random = size_min(size_groups(k + random, LANES) * LANES, n) - k;
    space->n = n;
    space->size = space->blocks = 0;
    if (!grow(&space->vectors, (k + random) * n))
        return FAIL_MEMORY(error);
    memcpy(space->vectors, basis, k * n * sizeof *basis);
    for (size_t entry = k * n; entry < (k + random) * n; entry++)
        space->vectors[entry] = random_uniform(&space->seed) - 0.5;
    TRY(linalg_orthonormalise(n, k, &random, space->vectors, 1e-6, error));
    TRY(absorb(space, all, k + random, error));
    AUTO_FREE double *rounding = NEW(double, k, k);
    if (!rounding)
        return FAIL_MEMORY(error);
    linalg_multiply(PRODUCT_ABt, k, k, n, space->images, basis, 0, rounding);
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < k; j++) {
            rounding[i * k + j] = inside[i * k + j] - rounding[i * k + j];
            space->projected[i * space->size + j] = inside[i * k + j];
        }
    linalg_multiply(PRODUCT_AB, k, n, k, rounding, basis, 1, space->images);
    return SPDLRR_OK;
}

spdlrr_status krylov_extend(krylov *space, rows *all, double threshold, spdlrr_error *error) {
    size_t n = space->n, size = space->size, count = size < n ? size - space->newest : 0;
    if (!grow(&space->vectors, (size + count) * n))
        return FAIL_MEMORY(error);
    memcpy(space->vectors + size * n, space->images + space->newest * n,
           count * n * sizeof(double));
    TRY(linalg_orthonormalise(n, size, &count, space->vectors, threshold, error));
    return absorb(space, all, count, error);
}

/* The Gram matrix E of the residuals Q M - (Q M Q') Q. */
static spdlrr_status residual_gram(const krylov *space, double *gram, spdlrr_error *error) {
    size_t n = space->n, size = space->size;
    AUTO_FREE double *residuals = NEW(double, size, n);
    if (!residuals)
        return FAIL_MEMORY(error);
    linalg_multiply(PRODUCT_AB, size, n, size, space->projected, space->vectors, 0, residuals);
    for (size_t entry = 0; entry < size * n; entry++)
        residuals[entry] -= space->images[entry];
    linalg_multiply(PRODUCT_ABt, size, size, n, residuals, residuals, 0, gram);
    return SPDLRR_OK;
}

static spdlrr_status bound_by_residuals(const krylov *space, const double *gram, double *axes,
                                        double *upper, spdlrr_error *error) {
    size_t size = space->size;
    AUTO_FREE double *mixed = NEW(double, size + 1, size);
    if (!mixed)
        return FAIL_MEMORY(error);
    double *values = mixed + size * size, largest = 0;
    memcpy(axes, space->projected, size * size * sizeof *axes);
    TRY(linalg_eigen(size, axes, values, error));
    linalg_multiply(PRODUCT_AB, size, size, size, axes, gram, 0, mixed);
    for (size_t k = 0; k < size; k++)
        largest = fmax(largest,
                       values[k] + sqrt(fabs(linalg_dot(size, mixed + k * size, axes + k * size))));
    *upper = fmin(*upper, largest);
    return SPDLRR_OK;
}

spdlrr_status krylov_bounds(const krylov *space, rows *all, double *lower, double *upper,
                            spdlrr_error *error) {
    size_t size = space->size;
    AUTO_FREE double *matrix = array_copy(space->projected, size * size * sizeof *matrix);
    AUTO_FREE double *gram = NEW(double, size, size);
    if (!matrix || !gram)
        return FAIL_MEMORY(error);
    TRY(linalg_largest(size, matrix, lower, error));
    *upper = *lower;
    if (size == space->n)
        return SPDLRR_OK;
    TRY(residual_gram(space, gram, error));
    TRY(rows_trace(all, upper, error));

    /* Outside the space no eigenvalue of M exceeds its trace there. So by the Schur complement,
     * M's largest is at most that of Q M Q' + E / (lower - outside). */
    double outside = *upper * (1 + 1e-5);
    for (size_t k = 0; k < size; k++)
        outside -= space->projected[k * size + k];
    if (outside < *lower) {
        for (size_t entry = 0; entry < size * size; entry++)
            matrix[entry] = space->projected[entry] + gram[entry] / (*lower - outside);
        TRY(linalg_largest(size, matrix, upper, error));
    }
    bool explored = space->blocks >= 3 || space->newest == size;
    return explored ? bound_by_residuals(space, gram, matrix, upper, error) : SPDLRR_OK;
}
