#include "solver/lrr/dual.h"

#include <cblas.h>
#include <string.h>

#include "solver/base/pages.h"

struct dual_matrix {
    const dictionary *atoms;
    size_t groups, owned;
    float *entries; /* owned x groups x TILE_ENTRY */
};

spdlrr_status dual_new(const dictionary *atoms, dual_matrix **result, spdlrr_error *error) {
    AUTO(dual_matrix) dual_matrix *dual = NEW(dual_matrix, 1, 1);
    if (!dual)
        return FAIL_MEMORY(error);
    *dual =
        (dual_matrix){.atoms = atoms, .groups = slots_groups(atoms), .owned = slots_owned(atoms)};
    size_t bytes = dual->owned * dual->groups * TILE_ENTRY * sizeof(float);
    /* The system would promise more than it has, and kill the process once it was used. */
    if (bytes < (size_t)1 << 26 || bytes < pages_allowed() / 4 * 3)
        dual->entries = pages_scratch(bytes);
    if (!dual->entries)
        return FAIL(error, SPDLRR_NO_MEMORY,
                    "out of memory: the dual matrix of %zu atoms takes %zu MiB; use a smaller "
                    "dictionary or more ranks",
                    atoms->size, bytes >> 20);
    TRY(pages_touch(atoms->threads, dual->entries, bytes, error));
    *result = TAKE(dual);
    return SPDLRR_OK;
}

void dual_free(dual_matrix *dual) {
    if (dual)
        free(dual->entries);
    free(dual);
}

float *dual_rows(const dual_matrix *dual, size_t item) {
    return dual->entries + item * dual->groups * TILE_ENTRY;
}

double dual_trace(const dual_matrix *dual) {
    double trace = 0;
    for (size_t item = 0; item < dual->owned; item++) {
        const float *rows = dual_rows(dual, item);
        trace += cblas_dsdot((int)(dual->atoms->size * LANES), rows, 1, rows, 1);
    }
    return trace;
}

/* For products with G the vectors go across the lanes: strips x slots x LANES. */
typedef struct apply_job {
    const dual_matrix *dual;
    size_t strips, parts;
    const float *vectors;
    float *images; /* one set per item */
} apply_job;

static spdlrr_status apply_rows(void *argument, size_t item, size_t worker, spdlrr_error *error) {
    (void)worker;
    const apply_job *job = argument;
    const dual_matrix *dual = job->dual;
    size_t strip = dual->groups * TILE_ENTRY;
    AUTO_FREE float *middle = NEW(float, job->strips, TILE_ENTRY);
    if (!middle)
        return FAIL_MEMORY(error);
    for (size_t group = item; group < dual->owned; group += job->parts) {
        const float *rows = dual_rows(dual, group);
        memset(middle, 0, job->strips * TILE_ENTRY * sizeof *middle);
        /* Short sums, then added up, keep the rounding error from growing with n. */
        for (size_t start = 0; start < dual->groups; start += 16)
            dual->atoms->kernel->multiply(
                &(lane_product){.rows = job->strips,
                                .columns = LANES,
                                .blocks = size_min(16, dual->groups - start),
                                .vectors = job->vectors + start * TILE_ENTRY,
                                .block_step = TILE_ENTRY,
                                .row_step = strip,
                                .scalars = rows + start * TILE_ENTRY,
                                .scalar_step = LANES,
                                .column_step = 1,
                                .out = middle});
        dual->atoms->kernel->multiply(
            &(lane_product){.rows = job->strips,
                            .columns = dual->groups * LANES,
                            .blocks = 1,
                            .vectors = middle,
                            .row_step = TILE_ENTRY,
                            .scalars = rows,
                            .scalar_step = 1,
                            .column_step = LANES,
                            .out = job->images + item * job->strips * strip});
    }
    return SPDLRR_OK;
}

spdlrr_status dual_apply(const dual_matrix *dual, size_t k, const double *in, double *out,
                         spdlrr_error *error) {
    size_t n = dual->atoms->size, strips = size_groups(k, LANES), strip = dual->groups * TILE_ENTRY;
    size_t parts = size_min(pool_size(dual->atoms->threads), dual->owned);
    AUTO_FREE float *vectors = NEW(float, (1 + parts) * strips, strip);
    if (!vectors)
        return FAIL_MEMORY(error);
    for (size_t j = 0; j < k; j++)
        for (size_t slot = 0; slot < n; slot++)
            vectors[j / LANES * strip + slot * LANES + j % LANES] = (float)in[j * n + slot];
    apply_job job = {dual, strips, parts, vectors, vectors + strips * strip};
    TRY(pool_run(dual->atoms->threads, parts, apply_rows, &job, error));
    memset(out, 0, k * n * sizeof *out);
    for (size_t item = 0; item < parts; item++)
        for (size_t j = 0; j < k; j++) {
            const float *image = job.images + (item * strips + j / LANES) * strip + j % LANES;
            for (size_t slot = 0; slot < n; slot++)
                out[j * n + slot] += image[slot * LANES];
        }
    return SPDLRR_OK;
}
