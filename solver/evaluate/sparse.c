/* An active-set method. With the signs s of the nonzero weights fixed and H their Gram matrix, the
 * optimum is w = y H^-1 1 - lambda H^-1 s, with y such that w sums to 1. Move towards it until a
 * weight reaches zero; once there, bring in the atom whose gradient is farthest from y.
 * Adding a constant to all of H changes nothing under the constraint, and makes it definite. */
#include "solver/evaluate/sparse.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/geometry/tangent.h"
#include "solver/tasks/vectors.h"

enum {
    STEPS_PER_PLACE = 20,
};

#define RIDGE 1e-9
#define TOLERANCE 1e-4

typedef struct active_set {
    const double *logs;
    size_t m, size, capacity;
    double constant;
    size_t *atoms;
    double *signs, *weights;
    double *factor; /* H's lower Cholesky factor, with rows of `capacity` */
    double *u, *v;
} active_set;

static void solve_triangle(const active_set *set, size_t size, CBLAS_TRANSPOSE form, double *x) {
    cblas_dtrsv(CblasRowMajor, CblasLower, form, CblasNonUnit, (int)size, set->factor,
                (int)set->capacity, x, 1);
}

static void factor_row(active_set *set, size_t place) {
    double *row = set->factor + place * set->capacity;
    for (size_t k = 0; k <= place; k++)
        row[k] = set->constant + linalg_dot(set->m, set->logs + set->atoms[place] * set->m,
                                            set->logs + set->atoms[k] * set->m);
    solve_triangle(set, place, CblasNoTrans, row);
    row[place] = sqrt(fmax(row[place] - linalg_dot(place, row, row), RIDGE * row[place]));
}

static void bring_in(active_set *set, size_t atom, double sign, double weight) {
    set->atoms[set->size] = atom;
    set->signs[set->size] = sign;
    set->weights[set->size] = weight;
    factor_row(set, set->size++);
}

static void take_out(active_set *set, size_t place) {
    for (set->size--; place < set->size; place++) {
        set->atoms[place] = set->atoms[place + 1];
        set->signs[place] = set->signs[place + 1];
        set->weights[place] = set->weights[place + 1];
        factor_row(set, place);
    }
}

/* Moves towards the optimum for the present signs. Returns whether it got there. */
static bool advance(active_set *set, double lambda) {
    double *target = set->u, sum_u = 0, sum_v = 0, step = 1;
    size_t blocking = set->size;
    for (size_t k = 0; k < set->size; k++) {
        set->u[k] = 1;
        set->v[k] = set->signs[k];
    }
    for (size_t side = 0; side < 2; side++) {
        solve_triangle(set, set->size, CblasNoTrans, side ? set->v : set->u);
        solve_triangle(set, set->size, CblasTrans, side ? set->v : set->u);
    }
    for (size_t k = 0; k < set->size; k++) {
        sum_u += set->u[k];
        sum_v += set->v[k];
    }
    for (size_t k = 0; k < set->size; k++) {
        target[k] = (1 + lambda * sum_v) / sum_u * set->u[k] - lambda * set->v[k];
        if (target[k] * set->signs[k] >= 0)
            continue;
        double reach = set->weights[k] / (set->weights[k] - target[k]);
        if (reach < step) {
            step = reach;
            blocking = k;
        }
    }
    for (size_t k = 0; k < set->size; k++)
        set->weights[k] += step * (target[k] - set->weights[k]);
    if (blocking == set->size)
        return true;
    take_out(set, blocking);
    return false;
}

/* Brings in the atom that breaks the optimality conditions most. Returns whether there is one. */
static bool grow(active_set *set, size_t count, size_t banned, double lambda, double *residual,
                 double *gradient) {
    int m = (int)set->m;
    memset(residual, 0, set->m * sizeof *residual);
    for (size_t k = 0; k < set->size; k++)
        cblas_daxpy(m, set->weights[k], set->logs + set->atoms[k] * set->m, 1, residual, 1);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, (int)count, m, 1, set->logs, m, residual, 1, 0,
                gradient, 1);
    double y = gradient[set->atoms[0]] + lambda * set->signs[0], most = lambda * (1 + TOLERANCE);
    for (size_t k = 0; k < set->size; k++)
        gradient[set->atoms[k]] = y;
    size_t worst = count;
    for (size_t j = 0; j < count; j++)
        if (j != banned && fabs(gradient[j] - y) > most) {
            most = fabs(gradient[j] - y);
            worst = j;
        }
    if (worst == count || set->size == set->capacity)
        return false;
    bring_in(set, worst, gradient[worst] < y ? 1 : -1, 0);
    return true;
}

spdlrr_status sparse_code(const double *logs, size_t count, size_t m, size_t banned, double lambda,
                          double *w, spdlrr_error *error) {
    size_t capacity = size_min(count, m + 2);
    AUTO_FREE size_t *atoms = NEW(size_t, 1, capacity);
    AUTO_FREE double *rows = NEW(double, capacity + 4, capacity);
    AUTO_FREE double *residual = NEW(double, 1, m);
    if (!atoms || !rows || !residual)
        return FAIL_MEMORY(error);
    vectors_lengths(logs, count, m, w);
    if (banned < count)
        w[banned] = INFINITY;
    size_t nearest = vectors_smallest(w, count);
    active_set set = {.logs = logs,
                      .m = m,
                      .capacity = capacity,
                      .constant = w[nearest] + lambda,
                      .atoms = atoms,
                      .signs = rows,
                      .weights = rows + capacity,
                      .u = rows + 2 * capacity,
                      .v = rows + 3 * capacity,
                      .factor = rows + 4 * capacity};
    bring_in(&set, nearest, 1, 1);
    for (size_t step = 0; step < STEPS_PER_PLACE * capacity; step++)
        if (advance(&set, lambda) && !grow(&set, count, banned, lambda, residual, w))
            break;
    memset(w, 0, count * sizeof *w);
    for (size_t k = 0; k < set.size; k++)
        w[atoms[k]] = set.weights[k];
    return SPDLRR_OK;
}

typedef struct coding {
    pool *threads;
    size_t d, atom_count;
    const double *points, *matrices;
    const uint32_t *atoms;
    double lambda;
    double *logs; /* per worker, atom_count x m */
    double *weights;
} coding;

static spdlrr_status code_point(void *context, size_t point, size_t worker, spdlrr_error *error) {
    const coding *job = context;
    size_t m = spd_packed_size(job->d), own = 0;
    double *logs = job->logs + worker * job->atom_count * m;
    while (own < job->atom_count && job->atoms[own] != point)
        own++;
    TRY(tangent_vectors(job->threads, job->d, job->points + point * job->d * job->d, job->matrices,
                        job->atom_count, logs, error));
    return sparse_code(logs, job->atom_count, m, own, job->lambda,
                       job->weights + point * job->atom_count, error);
}

spdlrr_status sparse_code_points(pool *threads, size_t d, const double *points, size_t count,
                                 const uint32_t *atoms, size_t atom_count, double lambda,
                                 double *weights, spdlrr_error *error) {
    AUTO_FREE double *matrices = vectors_gather(points, d * d, atoms, atom_count);
    AUTO_FREE double *logs = NEW(double, pool_size(threads) * atom_count, spd_packed_size(d));
    if (!matrices || !logs)
        return FAIL_MEMORY(error);
    coding job = {threads, d, atom_count, points, matrices, atoms, lambda, logs, weights};
    return pool_run(threads, count, code_point, &job, error);
}
