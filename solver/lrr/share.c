#include "solver/lrr/share.h"

#include <cblas.h>
#include <float.h>
#include <string.h>

#include "solver/base/pages.h"

struct share {
    dictionary *atoms;
    size_t n, groups, owned, workers;
    size_t run; /* groups per item of a sweep */
    double lambda;
    dual_matrix *dual;
    float **tiles; /* per worker, for rows that are not held */

    /* The current basis. These arrays have room for `room` vectors. */
    size_t k, room;
    const double *wanted; /* a flag per group, during a sweep */
    float *basis;         /* slots x k */
    double *sums;         /* k x LANES */
    double *precision;    /* a lower triangle */
    char *kept;           /* a group_state per owned group */
    char *scratch;        /* per worker */
    double *totals;       /* per worker */
};

/* What a group of rows keeps between requests. */
typedef struct group_state {
    double *y, *w, *gram;
    float *p;
} group_state;

static size_t state_bytes(const share *part, size_t k) {
    return ((1 + k + spd_packed_size(k)) * sizeof(double) + part->atoms->m * k * sizeof(float)) *
           LANES;
}

static group_state state_of(const share *part, size_t item) {
    group_state state = {.y = (double *)(part->kept + item * state_bytes(part, part->k))};
    state.w = state.y + LANES;
    state.gram = state.w + part->k * LANES;
    state.p = (float *)(state.gram + spd_packed_size(part->k) * LANES);
    return state;
}

/* The kernel's own, then g (k x LANES doubles), then z (m x LANES floats). */
static size_t scratch_bytes(const share *part, size_t k) {
    return row_kernel_scratch(k) + (k * sizeof(double) + part->atoms->m * sizeof(float)) * LANES;
}

static size_t lanes_of(const share *part, size_t item) {
    return size_min(LANES, part->n - (part->atoms->first + item) * LANES);
}

spdlrr_status share_new(dictionary *atoms, share **result, spdlrr_error *error) {
    AUTO(share) share *part = NEW(share, 1, 1);
    if (!part)
        return FAIL_MEMORY(error);
    *part = (share){.atoms = atoms,
                    .n = atoms->size,
                    .groups = slots_groups(atoms),
                    .owned = slots_owned(atoms),
                    .workers = pool_size(atoms->threads)};
    part->run = size_min(size_max(part->owned / part->workers / 8, 1), 4);
    part->tiles = NEW(float *, 1, part->workers);
    if (!part->tiles)
        return FAIL_MEMORY(error);
    TRY(dual_new(atoms, &part->dual, error));
    TRY(dictionary_refresh(atoms, error));
    *result = TAKE(part);
    return SPDLRR_OK;
}

static void release_basis(share *part) {
    free(TAKE(part->kept));
    free(TAKE(part->basis));
    free(TAKE(part->sums));
    free(TAKE(part->precision));
    free(TAKE(part->scratch));
    free(TAKE(part->totals));
    part->room = 0;
}

void share_free(share *part) {
    if (!part)
        return;
    release_basis(part);
    for (size_t worker = 0; part->tiles && worker < part->workers; worker++)
        free(part->tiles[worker]);
    free(part->tiles);
    dual_free(part->dual);
    free(part);
}

const dual_matrix *share_dual(const share *part) {
    return part->dual;
}

void share_set_lambda(share *part, double lambda) {
    part->lambda = lambda;
}

static spdlrr_status make_room(share *part, size_t k, spdlrr_error *error) {
    if (k <= part->room)
        return SPDLRR_OK;
    release_basis(part);
    size_t room = part->room = size_min(k + k / 4 + 8, part->n);
    part->kept = pages_scratch(part->owned * state_bytes(part, room));
    part->basis = NEW(float, part->groups *LANES, room);
    part->sums = NEW(double, room, LANES);
    part->precision = NEW(double, 1, spd_packed_size(room));
    part->scratch = NEW(char, part->workers, scratch_bytes(part, room));
    part->totals = NEW(double, part->workers, 1 + room * room);
    if (!part->kept || !part->basis || !part->sums || !part->precision || !part->scratch ||
        !part->totals)
        return FAIL(error, SPDLRR_NO_MEMORY, "out of memory at rank %zu: raise lambda", k);
    return SPDLRR_OK;
}

static void project_group(const share *part, const float *tiles, group_state state, char *scratch) {
    size_t m = part->atoms->m, k = part->k, chunk = tiles_per_chunk(m);
    memset(state.p, 0, m * k * LANES * sizeof *state.p);
    for (size_t start = 0; start < part->groups; start += chunk) {
        lane_product step =
            tiles_times(m, size_min(chunk, part->groups - start), tiles + start * m * TILE_ENTRY,
                        part->basis + start * LANES * k, k, state.p);
        step.streaming = true;
        part->atoms->kernel->multiply(&step);
    }
    part->atoms->kernel->gram(m, k, state.p, 1 / part->lambda, state.gram, scratch);
}

static spdlrr_status solve_group(void *job, size_t item, size_t worker, spdlrr_error *error) {
    (void)error;
    const share *part = job;
    size_t k = part->k, lanes = lanes_of(part, item);
    group_state state = state_of(part, item);
    char *scratch = part->scratch + worker * scratch_bytes(part, k);
    double *g = (double *)(scratch + row_kernel_scratch(k));
    double *totals = part->totals + worker * (1 + k * k);
    row_problem problem = {k, state.gram, part->precision, part->sums, state.w, g, state.y};
    part->atoms->kernel->solve(&problem, scratch);
    for (size_t lane = lanes; lane < LANES; lane++)
        for (size_t j = 0; j <= k; j++)
            state.y[j * LANES + lane] = 0;
    for (size_t lane = 0; lane < lanes; lane++)
        totals[0] += state.y[lane];
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, (int)k, (int)lanes, 1, g, LANES, 1,
                totals + 1, (int)k);
    return SPDLRR_OK;
}

static void dual_group(const share *part, size_t item, size_t worker, const float *tiles) {
    size_t m = part->atoms->m;
    group_state state = state_of(part, item);
    float *z = (float *)(part->scratch + (worker + 1) * scratch_bytes(part, part->k)) - m * LANES;
    float y[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        y[lane] = (float)state.y[lane];
    part->atoms->kernel->residual(m, part->k, state.p, state.w, 1 / part->lambda, z);
    part->atoms->kernel->dual(m, part->groups, tiles, z, y, dual_rows(part->dual, item));
}

static spdlrr_status sweep_group(share *part, size_t item, size_t worker, spdlrr_error *error) {
    size_t group = part->atoms->first + item;
    if (part->wanted[group] == 0) {
        memset(state_of(part, item).y, 0, (1 + part->k) * LANES * sizeof(double));
        return SPDLRR_OK;
    }
    const float *tiles;
    TRY(slots_row(part->atoms, group, worker, &part->tiles[worker], &tiles, error));
    project_group(part, tiles, state_of(part, item),
                  part->scratch + worker * scratch_bytes(part, part->k));
    TRY(solve_group(part, item, worker, error));
    dual_group(part, item, worker, tiles);
    return SPDLRR_OK;
}

/* Neighbouring groups go to one thread, so that each is fetched while the one before it is used. */
static spdlrr_status sweep_run(void *job, size_t run, size_t worker, spdlrr_error *error) {
    share *part = job;
    for (size_t item = run * part->run; item < size_min((run + 1) * part->run, part->owned); item++)
        TRY(sweep_group(part, item, worker, error));
    return SPDLRR_OK;
}

static spdlrr_status update_group(void *job, size_t item, size_t worker, spdlrr_error *error) {
    share *part = job;
    const float *tiles;
    TRY(slots_row(part->atoms, part->atoms->first + item, worker, &part->tiles[worker], &tiles,
                  error));
    dual_group(part, item, worker, tiles);
    return SPDLRR_OK;
}

static spdlrr_status run_for_totals(share *part, size_t count, pool_task *task, double *out,
                                    spdlrr_error *error) {
    size_t k = part->k, size = 1 + k * k;
    memset(part->totals, 0, part->workers * size * sizeof *part->totals);
    TRY(pool_run(part->atoms->threads, count, task, part, error));
    memset(out, 0, size * sizeof *out);
    for (size_t worker = 0; worker < part->workers; worker++)
        cblas_daxpy((int)size, 1, part->totals + worker * size, 1, out, 1);
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < i; j++)
            out[1 + j * k + i] = out[1 + i * k + j];
    return SPDLRR_OK;
}

spdlrr_status share_sweep(share *part, size_t k, const double *basis, const double *weights,
                          const double *wanted, double *totals, spdlrr_error *error) {
    TRY(make_room(part, k, error));
    size_t n = part->n;
    part->k = k;
    part->wanted = wanted;
    memset(part->basis + n * k, 0, (part->groups * LANES - n) * k * sizeof *part->basis);
    memset(part->precision, 0, spd_packed_size(k) * sizeof *part->precision);
    for (size_t j = 0; j < k; j++) {
        double sum = 0;
        for (size_t slot = 0; slot < n; slot++)
            sum += part->basis[slot * k + j] = (float)basis[j * n + slot];
        for (size_t lane = 0; lane < LANES; lane++)
            part->sums[j * LANES + lane] = sum;
        part->precision[spd_packed_size(j) + j] = 1 / weights[j];
    }
    return run_for_totals(part, size_groups(part->owned, part->run), sweep_run, totals, error);
}

spdlrr_status share_solve(share *part, const double *precision, double *totals,
                          spdlrr_error *error) {
    size_t k = part->k;
    for (size_t i = 0; i < k; i++)
        memcpy(part->precision + spd_packed_size(i), precision + i * k,
               (i + 1) * sizeof *precision);
    return run_for_totals(part, part->owned, solve_group, totals, error);
}

spdlrr_status share_update_dual(share *part, spdlrr_error *error) {
    return pool_run(part->atoms->threads, part->owned, update_group, part, error);
}

/* Each entry of P_i is off by a few roundings, and by more the longer its sum. These errors are
 * independent, so their squares add up in z_i = P_i w however much the terms themselves cancel. */
double share_rounding(const share *part) {
    double squares = 0;
    for (size_t item = 0; item < part->owned; item++) {
        group_state state = state_of(part, item);
        for (size_t j = 0; j < part->k; j++) {
            const double *w = state.w + j * LANES;
            const double *diagonal = state.gram + (spd_packed_size(j) + j) * LANES;
            for (size_t lane = 0; lane < LANES; lane++)
                squares += diagonal[lane] * w[lane] * w[lane];
        }
    }
    return squares * FLT_EPSILON * FLT_EPSILON * (2 + (double)part->n / 256);
}

void share_gather(const share *part, double *solutions) {
    size_t k = part->k;
    memset(solutions, 0, part->n * (k + 1) * sizeof *solutions);
    for (size_t item = 0; item < part->owned; item++) {
        group_state state = state_of(part, item);
        for (size_t lane = 0; lane < lanes_of(part, item); lane++) {
            double *row = solutions + ((part->atoms->first + item) * LANES + lane) * (k + 1);
            for (size_t j = 0; j < k; j++)
                row[j] = state.w[j * LANES + lane];
            row[k] = state.y[lane];
        }
    }
}
