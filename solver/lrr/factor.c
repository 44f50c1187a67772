#include "solver/lrr/factor.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/lrr/model_build.h"
#include "solver/lrr/slots.h"

void factor_clear(factor *right) {
    free(TAKE(right->basis));
    free(TAKE(right->weights));
    right->k = 0;
}

spdlrr_status factor_resize(factor *right, size_t n, size_t k, spdlrr_error *error) {
    factor_clear(right);
    *right = (factor){n, k, NEW(double, k, n), NEW(double, 1, k)};
    return right->basis && right->weights ? SPDLRR_OK : FAIL_MEMORY(error);
}

spdlrr_status factor_from_columns(factor *right, size_t n, size_t k, const double *columns,
                                  double *axes, spdlrr_error *error) {
    TRY(factor_resize(right, n, k, error));
    linalg_multiply(PRODUCT_ABt, k, k, n, columns, columns, 0, axes);
    TRY(linalg_eigen(k, axes, right->weights, error));
    double least = fmax(GUARD_WEIGHT / 2, 1e-10 * right->weights[0]);
    for (right->k = 0; right->k < k && right->weights[right->k] > least;)
        right->k++;
    linalg_multiply(PRODUCT_AB, right->k, n, k, axes, columns, 0, right->basis);
    for (size_t i = 0; i < right->k; i++)
        cblas_dscal((int)n, 1 / sqrt(right->weights[i]), right->basis + i * n, 1);
    return SPDLRR_OK;
}

spdlrr_status factor_to_model(const factor *right, const dictionary *atoms, const double *solutions,
                              double lambda, solve_info info, model **result, spdlrr_error *error) {
    size_t n = right->n, k = right->k, rank = 1, area = atoms->d * atoms->d;
    while (rank < k && right->weights[rank] > 2 * GUARD_WEIGHT)
        rank++;
    AUTO(model) model *fitted = NULL;
    TRY(model_new(atoms->d, n, rank, &fitted, error));
    fitted->lambda = lambda;
    fitted->info = info;
    for (size_t at = 0; at < n; at++) {
        size_t slot = atoms->index[at].slot;
        fitted->ids[at] = atoms->index[at].id;
        memcpy(fitted->matrices + at * area, atoms->matrices + slot * area, area * sizeof(double));
        fitted->multipliers[at] = lambda * solutions[slot * (k + 1) + k];
        for (size_t j = 0; j < rank; j++) {
            double length = sqrt(right->weights[j]);
            fitted->a[at * rank + j] = solutions[slot * (k + 1) + j] / length;
            fitted->b[at * rank + j] = right->basis[j * n + slot] * length;
        }
    }
    TRY(model_finish(fitted, error));
    *result = TAKE(fitted);
    return SPDLRR_OK;
}
