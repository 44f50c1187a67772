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
                           size_t random, spdlrr_error *error) {
    /* Products with G take sixteen vectors at a time, so filling the last sixteen is free. */
    random = size_min(size_groups(k + random, LANES) * LANES, n) - k;
    space->n = n;
    space->size = 0;
    if (!grow(&space->vectors, (k + random) * n))
        return FAIL_MEMORY(error);
    memcpy(space->vectors, basis, k * n * sizeof *basis);
    for (size_t entry = k * n; entry < (k + random) * n; entry++)
        space->vectors[entry] = random_uniform(&space->seed) - 0.5;
    TRY(linalg_orthonormalise(n, k, &random, space->vectors, 1e-6, error));
    return absorb(space, all, k + random, error);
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

spdlrr_status krylov_bounds(const krylov *space, double *lower, double *upper,
                            spdlrr_error *error) {
    size_t n = space->n, size = space->size;
    AUTO_FREE double *axes = array_copy(space->projected, size * size * sizeof *axes);
    AUTO_FREE double *values = NEW(double, 1, size);
    AUTO_FREE double *ritz = NEW(double, 2 * size, n);
    if (!axes || !values || !ritz)
        return FAIL_MEMORY(error);
    TRY(linalg_eigen(size, axes, values, error));
    double *images = ritz + size * n;
    linalg_multiply(PRODUCT_AB, size, n, size, axes, space->vectors, 0, ritz);
    linalg_multiply(PRODUCT_AB, size, n, size, axes, space->images, 0, images);
    *lower = *upper = values[0];
    for (size_t k = 0; k < size; k++) {
        double *residual = images + k * n;
        for (size_t slot = 0; slot < n; slot++)
            residual[slot] -= values[k] * ritz[k * n + slot];
        *upper = fmax(*upper, values[k] + sqrt(linalg_dot(n, residual, residual)));
    }
    return SPDLRR_OK;
}
