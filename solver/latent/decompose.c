#include "solver/latent/decompose.h"

#include "solver/latent/splitting.h"

latent_settings latent_defaults(latent_model model) {
    return (latent_settings){
        .model = model,
        .norm = LATENT_L1,
        .lambda_scale = 1,
        .beta = -1,
        .gamma = -1,
        .neighbours = 5,
        .max_iterations = 10000,
    };
}

void decomposition_free(decomposition *parts) {
    if (!parts)
        return;
    free(parts->principal);
    free(parts->salient);
    free(parts->errors);
    free(parts->z.basis);
    free(parts->z.weights);
    free(parts->l.basis);
    free(parts->l.weights);
    free(parts);
}

static spdlrr_status multiply(pool *threads, product form, size_t rows, size_t columns,
                              size_t inner, const double *a, const double *b, double *c,
                              spdlrr_error *error) {
    return parallel_multiply(threads, ARITHMETIC_DOUBLE, form, rows, columns, inner, a, b, c,
                             error);
}

/* From the factors of a matrix to those of its transpose, given its singular values. */
static spdlrr_status transpose_factors(size_t size, const double *values, latent_factors *factors,
                                       spdlrr_error *error) {
    AUTO_FREE double *basis = NEW(double, factors->rank, size);
    AUTO_FREE double *weights = NEW(double, size, factors->rank);
    if (!basis || !weights)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < factors->rank; k++)
        for (size_t i = 0; i < size; i++) {
            basis[k * size + i] = factors->weights[i * factors->rank + k] / values[k];
            weights[i * factors->rank + k] = factors->basis[k * size + i] * values[k];
        }
    free(factors->basis);
    free(factors->weights);
    factors->basis = TAKE(basis);
    factors->weights = TAKE(weights);
    return SPDLRR_OK;
}

/* With a block's right singular vectors R, A V' = (A R') (R V') and U B U' = (U B R') (R U'). */
static spdlrr_status extract_factors(const splitting *solver, latent_part part,
                                     latent_factors *factors, spdlrr_error *error) {
    const latent_problem *problem = solver->problem;
    const block *own = &solver->blocks[part];
    pool *threads = solver->threads;
    size_t size = part_rows(problem, part), side = problem->side, rank = own->kept.rank;
    while (rank > 0 && own->kept.values[rank - 1] < 1e-9 * own->kept.values[0])
        rank--;
    factors->rank = rank;
    factors->basis = NEW(double, rank, size);
    factors->weights = NEW(double, size, rank);
    if (!factors->basis || !factors->weights)
        return FAIL_MEMORY(error);
    const double *right = own->kept.right;
    if (part == PART_A) {
        TRY(multiply(threads, PRODUCT_ABt, size, rank, side, own->sparse, right, factors->weights,
                     error));
        TRY(multiply(threads, PRODUCT_ABt, rank, size, side, right, problem->left, factors->basis,
                     error));
    } else {
        TRY(multiply(threads, PRODUCT_ABt, size, rank, side, own->sparse, right, solver->square,
                     error));
        TRY(multiply(threads, PRODUCT_AtB, size, rank, side, problem->right, solver->square,
                     factors->weights, error));
        TRY(multiply(threads, PRODUCT_AB, rank, size, side, right, problem->right, factors->basis,
                     error));
    }
    return problem->turned ? transpose_factors(size, own->kept.values, factors, error) : SPDLRR_OK;
}

spdlrr_status latent_salient(pool *threads, const latent_factors *l, size_t length,
                             const double *vectors, size_t count, double *features,
                             spdlrr_error *error) {
    TRY(latent_check_finite(vectors, count, length, error));
    AUTO_FREE double *codes = NEW(double, count, l->rank);
    if (!codes)
        return FAIL_MEMORY(error);
    TRY(multiply(threads, PRODUCT_AB, count, l->rank, length, vectors, l->weights, codes, error));
    return multiply(threads, PRODUCT_AB, count, length, l->rank, codes, l->basis, features, error);
}

static spdlrr_status split_samples(pool *threads, const latent_input *input, decomposition *parts,
                                   spdlrr_error *error) {
    size_t count = input->count, length = input->length, rank = parts->z.rank;
    parts->principal = NEW(double, count, length);
    parts->salient = NEW(double, count, length);
    parts->errors = NEW(double, count, length);
    AUTO_FREE double *mixtures = NEW(double, rank, length);
    if (!parts->principal || !parts->salient || !parts->errors || !mixtures)
        return FAIL_MEMORY(error);
    TRY(multiply(threads, PRODUCT_AB, rank, length, count, parts->z.basis, input->vectors, mixtures,
                 error));
    TRY(multiply(threads, PRODUCT_AB, count, length, rank, parts->z.weights, mixtures,
                 parts->principal, error));
    TRY(latent_salient(threads, &parts->l, length, input->vectors, count, parts->salient, error));
    for (size_t k = 0; k < count * length; k++)
        parts->errors[k] = input->vectors[k] - parts->principal[k] - parts->salient[k];
    return SPDLRR_OK;
}

static spdlrr_status find_factors(pool *threads, const latent_input *input,
                                  const latent_settings *settings, decomposition *parts,
                                  spdlrr_error *error) {
    AUTO(latent_problem) latent_problem *problem = NULL;
    TRY(latent_problem_new(threads, input, settings, &problem, error));
    parts->info.lambda = problem->lambda / problem->unit;
    parts->info.beta = problem->penalties[problem->z].weight;
    parts->info.gamma = problem->penalties[problem->l].weight / problem->unit / problem->unit;
    AUTO(splitting) splitting *solver = NULL;
    TRY(splitting_new(threads, problem, &solver, error));
    TRY(splitting_solve(solver, settings, &parts->info, error));
    TRY(extract_factors(solver, problem->z, &parts->z, error));
    return extract_factors(solver, problem->l, &parts->l, error);
}

spdlrr_status latent_decompose(pool *threads, const latent_input *input,
                               const latent_settings *settings, decomposition **result,
                               spdlrr_error *error) {
    AUTO(decomposition) decomposition *parts = NEW(decomposition, 1, 1);
    if (!parts)
        return FAIL_MEMORY(error);
    parts->count = input->count;
    parts->length = input->length;
    TRY(find_factors(threads, input, settings, parts, error));
    TRY(split_samples(threads, input, parts, error));
    *result = TAKE(parts);
    return SPDLRR_OK;
}
