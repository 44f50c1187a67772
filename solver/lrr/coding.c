/* The code of any point under a model. With V its logarithms of the atoms and P = V B:
 *
 *     minimise |P a|^2 + lambda |a|^2   subject to  1'B a = 1. */
#include "solver/lrr/model_build.h"
#include "solver/lrr/tile.h"

typedef struct coding_job {
    const model_body *body;
    const row_kernel *kernel;
    logs *logarithms;
    const double *points, *identity;
    size_t count, step; /* points, in all and in a group */
    const int64_t *leave_out;
    double *codes, *costs;
} coding_job;

/* P for a group of points, a few tiles at a time, so that V never leaves the cache. */
static spdlrr_status project(const coding_job *job, size_t first, size_t lanes, size_t worker,
                             float *p, spdlrr_error *error) {
    const model *fitted = &job->body->shown;
    size_t d = fitted->dimension, m = spd_packed_size(d), rank = fitted->rank, computed = 0;
    size_t groups = size_groups(fitted->atoms, LANES), chunk = tiles_per_chunk(m);
    AUTO_FREE double *factors = NULL;
    AUTO_FREE float *tiles = NEW(float, chunk *m, TILE_ENTRY);
    if (!tiles)
        return FAIL_MEMORY(error);
    TRY(logs_factors_new(d, job->points + first * d * d, lanes, &factors, error));
    for (size_t start = 0; start < groups; start += chunk) {
        size_t blocks = size_min(chunk, groups - start);
        for (size_t group = start; group < start + blocks; group++) {
            tile_request request = {.d = d,
                                    .bases = operand_group(d, factors, 0),
                                    .points = operand_group(d, job->body->factors, group),
                                    .rows = lanes_first(lanes),
                                    .columns = lanes_first(fitted->atoms - group * LANES),
                                    .tile = tiles + (group - start) * m * TILE_ENTRY};
            TRY(tile_fill(job->logarithms, worker, &request, &computed, error));
        }
        lane_product step =
            tiles_times(m, blocks, tiles, job->body->b + start * LANES * rank, rank, p);
        job->kernel->multiply(&step);
    }
    return SPDLRR_OK;
}

/* Takes atom `own` out of one lane's problem. Its logarithm at itself is zero, so the sums lose its
 * row of B and P stays. The weight that it would have had must also go free of the penalty, or
 * atoms would score above new points: with q its row of B's unit columns, each entry scaled by how
 * fully W holds that column (at most 1), the penalty becomes |a|^2 - (q'a)^2, kept definite.
 */
static void leave_atom_out(const model_body *body, size_t own, double *sums, double *gram,
                           double *q) {
    size_t rank = body->shown.rank;
    for (size_t k = 0; k < rank; k++) {
        double entry = body->shown.b[own * rank + k], length = body->lengths[k];
        sums[k * LANES] -= entry;
        q[k] = 0.95 * entry * (length > 1 ? 1 / length : length);
        for (size_t j = 0; j <= k; j++)
            gram[(spd_packed_size(k) + j) * LANES] -= q[k] * q[j];
    }
}

/* `spare` has rank entries. */
static void fill_sums(const coding_job *job, size_t first, size_t lanes, double *sums, double *gram,
                      double *spare) {
    const model *fitted = &job->body->shown;
    for (size_t lane = 0; lane < LANES; lane++) {
        for (size_t k = 0; k < fitted->rank; k++)
            sums[k * LANES + lane] = job->body->sums[k];
        if (!job->leave_out || lane >= lanes || fitted->atoms < 2)
            continue;
        size_t own = model_find(fitted, job->leave_out[first + lane]);
        if (own < fitted->atoms)
            leave_atom_out(job->body, own, sums + lane, gram + lane, spare);
    }
}

static spdlrr_status code_group(void *argument, size_t group, size_t worker, spdlrr_error *error) {
    const coding_job *job = argument;
    const model *fitted = &job->body->shown;
    size_t m = spd_packed_size(fitted->dimension), rank = fitted->rank;
    size_t first = group * job->step, lanes = size_min(job->step, job->count - first);
    AUTO_FREE float *p = NEW(float, m *rank, LANES);
    AUTO_FREE double *sums = NEW(double, 3 * rank + spd_packed_size(rank), LANES);
    AUTO_FREE char *scratch = NEW(char, 1, row_kernel_scratch(rank));
    if (!p || !sums || !scratch)
        return FAIL_MEMORY(error);
    double *a = sums + rank * LANES, *g = a + rank * LANES, *gram = g + rank * LANES, y[LANES];
    TRY(project(job, first, lanes, worker, p, error));
    job->kernel->gram(m, rank, p, 1 / fitted->lambda, gram, scratch);
    fill_sums(job, first, lanes, sums, gram, a);
    job->kernel->solve(&(row_problem){rank, gram, job->identity, sums, a, g, y}, scratch);
    for (size_t lane = 0; lane < lanes; lane++) {
        if (job->costs)
            job->costs[first + lane] = fitted->lambda * y[lane];
        for (size_t k = 0; job->codes && k < rank; k++)
            job->codes[(first + lane) * rank + k] = a[k * LANES + lane] * job->body->lengths[k];
    }
    return SPDLRR_OK;
}

spdlrr_status model_code(const model *fitted, pool *threads, const double *points, size_t count,
                         const int64_t *leave_out, double *codes, double *costs,
                         spdlrr_error *error) {
    AUTO(logs) logs *logarithms = NULL;
    TRY(logs_new(threads, fitted->dimension, &logarithms, error));
    AUTO_FREE double *identity = NEW(double, 1, spd_packed_size(fitted->rank));
    if (!identity)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < fitted->rank; k++)
        identity[spd_packed_size(k) + k] = 1;
    /* A few points are shared out too. Their logarithms then have the atoms across the lanes. */
    size_t step = size_min(size_max(size_groups(count, pool_size(threads)), LANES / 4), LANES);
    coding_job job = {.body = (const model_body *)fitted,
                      .kernel = ISA_SELECT(pool_isa(threads), row_kernel),
                      .logarithms = logarithms,
                      .points = points,
                      .identity = identity,
                      .count = count,
                      .step = step,
                      .leave_out = leave_out};
    job.codes = codes;
    job.costs = costs;
    return pool_run(threads, size_groups(count, step), code_group, &job, error);
}
