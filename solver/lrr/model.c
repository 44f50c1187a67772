#include <math.h>

#include "solver/base/ids.h"
#include "solver/base/linalg.h"
#include "solver/geometry/logs.h"
#include "solver/lrr/model_build.h"

spdlrr_status model_new(size_t d, size_t atoms, size_t rank, model **result, spdlrr_error *error) {
    model_body *body = NEW(model_body, 1, 1);
    if (!body)
        return FAIL_MEMORY(error);
    body->references = 1;
    AUTO(model) model *fitted = &body->shown;
    *fitted = (model){.dimension = d,
                      .atoms = atoms,
                      .rank = rank,
                      .ids = NEW(int64_t, 1, atoms),
                      .matrices = NEW(double, atoms, d *d),
                      .a = NEW(double, atoms, rank),
                      .b = NEW(double, atoms, rank),
                      .codes = NEW(double, atoms, rank),
                      .multipliers = NEW(double, 1, atoms)};
    body->b = NEW(float, size_groups(atoms, LANES) * LANES, rank);
    body->sums = NEW(double, 1, rank);
    body->lengths = NEW(double, 1, rank);
    if (!fitted->ids || !fitted->matrices || !fitted->a || !fitted->b || !fitted->codes ||
        !fitted->multipliers || !body->b || !body->sums || !body->lengths)
        return FAIL_MEMORY(error);
    *result = TAKE(fitted);
    return SPDLRR_OK;
}

spdlrr_status model_finish(model *fitted, spdlrr_error *error) {
    model_body *body = (model_body *)fitted;
    size_t rank = fitted->rank;
    for (size_t i = 0; i < fitted->atoms; i++)
        for (size_t k = 0; k < rank; k++) {
            double entry = fitted->b[i * rank + k];
            body->b[i * rank + k] = (float)entry;
            body->sums[k] += entry;
            body->lengths[k] += entry * entry;
        }
    for (size_t k = 0; k < rank; k++)
        body->lengths[k] = sqrt(body->lengths[k]);
    for (size_t i = 0; i < fitted->atoms; i++)
        for (size_t k = 0; k < rank; k++)
            fitted->codes[i * rank + k] = fitted->a[i * rank + k] * body->lengths[k];
    return logs_factors_new(fitted->dimension, fitted->matrices, fitted->atoms, &body->factors,
                            error);
}

model *model_retain(const model *fitted) {
    model_body *body = (model_body *)fitted;
    if (body)
        body->references++;
    return (model *)body;
}

void model_release(model *fitted) {
    model_body *body = (model_body *)fitted;
    if (!body || --body->references > 0)
        return;
    void *arrays[] = {fitted->ids,         fitted->matrices, fitted->a, fitted->b,  fitted->codes,
                      fitted->multipliers, body->factors,    body->b,   body->sums, body->lengths};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        free(arrays[k]);
    free(body);
}

size_t model_find(const model *fitted, int64_t id) {
    return ids_find((id_list){fitted->ids, fitted->atoms}, id);
}

spdlrr_status model_expand(const model *fitted, const double *codes, size_t count, double *rows,
                           spdlrr_error *error) {
    const model_body *body = (const model_body *)fitted;
    size_t rank = fitted->rank;
    AUTO_FREE double *a = NEW(double, count, rank);
    if (!a)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < rank; k++)
            a[i * rank + k] = codes[i * rank + k] / body->lengths[k];
    linalg_multiply(PRODUCT_ABt, count, fitted->atoms, rank, a, fitted->b, 0, rows);
    return SPDLRR_OK;
}
