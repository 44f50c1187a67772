/* Where a solve starts.
 *
 * Without curvature the optimal B is the constant column and the principal components of the
 * tangent vectors at the mean, each scaled by sqrt(1 - lambda / sigma^2)+. That is the cold start.
 * A warm start keeps B's rows for the atoms that stayed, and gives a new atom its own code. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/geometry/tangent.h"
#include "solver/lrr/factor.h"
#include "solver/lrr/slots.h"

static spdlrr_status centred_tangents(const dictionary *atoms, double *vectors,
                                      spdlrr_error *error) {
    size_t n = atoms->size, d = atoms->d, m = atoms->m;
    AUTO_FREE double *mean = NEW(double, d, d);
    if (!mean)
        return FAIL_MEMORY(error);
    TRY(tangent_mean(atoms->threads, d, atoms->matrices, n, 2, mean, error));
    TRY(tangent_vectors(atoms->threads, d, mean, atoms->matrices, n, vectors, error));
    memset(mean, 0, m * sizeof *mean);
    for (size_t slot = 0; slot < n; slot++)
        for (size_t k = 0; k < m; k++)
            mean[k] += vectors[slot * m + k] / (double)n;
    for (size_t slot = 0; slot < n; slot++)
        for (size_t k = 0; k < m; k++)
            vectors[slot * m + k] -= mean[k];
    return SPDLRR_OK;
}

spdlrr_status flat_components(factor *flat, const dictionary *atoms, double lambda, double least,
                              size_t most, spdlrr_error *error) {
    size_t n = atoms->size, m = atoms->m, side = size_min(n, m);
    AUTO_FREE double *vectors = NEW(double, n, m);
    AUTO_FREE double *axes = NEW(double, side + 1, side);
    if (!vectors || !axes)
        return FAIL_MEMORY(error);
    double *squares = axes + side * side;
    TRY(centred_tangents(atoms, vectors, error));
    linalg_multiply(n <= m ? PRODUCT_ABt : PRODUCT_AtB, side, side, n + m - side, vectors, vectors,
                    0, axes);
    TRY(linalg_eigen(side, axes, squares, error));

    size_t count = 0;
    most = size_min(most, size_min(side, n - 1));
    while (count < most && squares[count] > fmax(least * lambda, 1e-9 * squares[0]))
        count++;
    TRY(factor_resize(flat, n, 1 + count, error));
    flat->weights[0] = INFINITY;
    for (size_t slot = 0; slot < n; slot++)
        flat->basis[slot] = 1 / sqrt((double)n);
    for (size_t k = 0; k < count; k++) {
        flat->weights[1 + k] = squares[k] / lambda;
        for (size_t entry = 0; m < n && entry < m; entry++)
            axes[k * m + entry] /= sqrt(squares[k]);
    }
    if (m < n)
        linalg_multiply(PRODUCT_ABt, count, n, m, axes, vectors, 0, flat->basis + n);
    else
        memcpy(flat->basis + n, axes, count * n * sizeof *axes);
    return SPDLRR_OK;
}

static spdlrr_status start_cold(factor *right, const dictionary *atoms, double lambda,
                                spdlrr_error *error) {
    TRY(flat_components(right, atoms, lambda, 0.85, atoms->size, error));
    for (size_t k = 0; k < right->k; k++)
        right->weights[k] = fmax(1 - 1 / right->weights[k], GUARD_WEIGHT);
    return SPDLRR_OK;
}

/* At the optimum A is close to B, except in a column much longer than 1, which only curvature
 * makes. There a new atom stays at zero. A point far outside the old atoms has a long code, but
 * as an atom it explains itself, with a row no longer than 1. */
static spdlrr_status code_new_atoms(factor *right, rows *all, const double *fresh,
                                    spdlrr_error *error) {
    size_t n = right->n, k = right->k;
    AUTO_FREE double *solutions = NEW(double, n, k + 1);
    AUTO_FREE double *columns = NEW(double, k, n + k);
    if (!solutions || !columns)
        return FAIL_MEMORY(error);
    TRY(rows_sweep_some(all, k, right->basis, right->weights, fresh, error));
    TRY(rows_gather(all, solutions, error));
    for (size_t j = 0; j < k; j++) {
        double length = sqrt(right->weights[j]);
        for (size_t slot = 0; slot < n; slot++)
            columns[j * n + slot] = fresh[slot] != 0 && right->weights[j] < STIFF_WEIGHT
                                        ? solutions[slot * (k + 1) + j] / length
                                        : right->basis[j * n + slot] * length;
    }
    for (size_t slot = 0; slot < n; slot++) {
        double length = fresh[slot] != 0 ? cblas_dnrm2((int)k, columns + slot, (int)n) : 0;
        if (length > 1)
            cblas_dscal((int)k, 1 / length, columns + slot, (int)n);
    }
    return factor_from_columns(right, n, k, columns, columns + k * n, error);
}

/* Leaves `right` empty if `previous` says too little about these atoms. */
static spdlrr_status start_warm(factor *right, const dictionary *atoms, rows *all,
                                const model *previous, spdlrr_error *error) {
    size_t n = atoms->size, rank = previous->rank, stayed = 0;
    AUTO_FREE double *columns = NEW(double, rank, n + rank);
    AUTO_FREE double *fresh = NEW(double, 1, n);
    if (!columns || !fresh)
        return FAIL_MEMORY(error);
    for (size_t at = 0; at < n; at++) {
        size_t slot = atoms->index[at].slot, old = model_find(previous, atoms->index[at].id);
        fresh[slot] = old == previous->atoms;
        stayed += old < previous->atoms;
        for (size_t j = 0; old < previous->atoms && j < rank; j++)
            columns[j * n + slot] = previous->b[old * rank + j];
    }
    if (4 * stayed < 3 * size_max(n, previous->atoms))
        return SPDLRR_OK;
    TRY(factor_from_columns(right, n, rank, columns, columns + rank * n, error));
    return stayed < n && right->k > 0 ? code_new_atoms(right, all, fresh, error) : SPDLRR_OK;
}

spdlrr_status factor_start(factor *right, dictionary *atoms, rows *all, double lambda,
                           const model *previous, spdlrr_error *error) {
    factor_clear(right);
    if (previous)
        TRY(start_warm(right, atoms, all, previous, error));
    return right->k > 0 ? SPDLRR_OK : start_cold(right, atoms, lambda, error);
}
