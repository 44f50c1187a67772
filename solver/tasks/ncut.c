/* The leading eigenvectors of N = D^-1/2 S D^-1/2, whose spectrum lies in [-1, 1], come from
 * subspace iteration with a Chebyshev filter. Unlike Lanczos from one vector it finds every copy of
 * a repeated eigenvalue, and a disconnected graph has 1 once per part. */
#include "solver/tasks/ncut.h"

#include <lapacke.h>

#include "solver/base/linalg.h"
#include "solver/base/random.h"
#include "solver/tasks/kmeans.h"
#include "solver/tasks/vectors.h"

enum {
    SPARE_COLUMNS = 8,
    FILTER_DEGREE = 10,
    MAX_ROUNDS = 30,
    KMEANS_STARTS = 6,
};

#define RESIDUAL_TOLERANCE 2e-3

/* Either a graph, or a dense S. */
typedef struct affinity {
    size_t count;
    const graph *edges;
    const double *dense;
    double *scales; /* D^-1/2, and 0 for a point without edges */
} affinity;

typedef struct subspace {
    size_t columns;
    double *basis, *image, *previous, *scaled; /* count x columns each; image = N basis */
    double *small, *values;                    /* columns x columns, and columns */
} subspace;

static void swap(double **a, double **b) {
    double *kept = *a;
    *a = *b;
    *b = kept;
}

/* image = N basis. */
static void apply(const affinity *s, const subspace *space) {
    size_t count = s->count, columns = space->columns;
    for (size_t i = 0; i < count; i++)
        for (size_t c = i * columns; c < (i + 1) * columns; c++)
            space->scaled[c] = s->scales[i] * space->basis[c];
    if (s->dense)
        linalg_multiply(PRODUCT_AB, count, columns, count, s->dense, space->scaled, 0,
                        space->image);
    else
        graph_apply_laplacian(s->edges, space->scaled, columns, space->image);
    for (size_t i = 0; i < count; i++) {
        double own = s->dense ? 0 : 1, scale = s->dense ? s->scales[i] : -s->scales[i];
        for (size_t c = i * columns; c < (i + 1) * columns; c++)
            space->image[c] = own * space->basis[c] + scale * space->image[c];
    }
}

/* Multiplies the basis by the Chebyshev polynomial that is small on [-1, cut]. */
static void filter(const affinity *s, subspace *space, double cut) {
    double centre = (cut - 1) / 2, radius = (cut + 1) / 2;
    for (size_t degree = 0; degree < FILTER_DEGREE; degree++) {
        apply(s, space);
        double gain = (degree ? 2 : 1) / radius, keep = degree ? 1 : 0;
        for (size_t c = 0; c < s->count * space->columns; c++)
            space->previous[c] =
                gain * (space->image[c] - centre * space->basis[c]) - keep * space->previous[c];
        swap(&space->previous, &space->basis);
    }
}

/* Turns the basis into orthonormal Ritz vectors, largest value first. */
static spdlrr_status find_ritz_vectors(const affinity *s, subspace *space, spdlrr_error *error) {
    size_t count = s->count, columns = space->columns;
    int rows = (int)columns;
    TRY(linalg_check(
        LAPACKE_dgelqf(LAPACK_COL_MAJOR, rows, (int)count, space->basis, rows, space->values),
        "dgelqf", error));
    TRY(linalg_check(
        LAPACKE_dorglq(LAPACK_COL_MAJOR, rows, (int)count, rows, space->basis, rows, space->values),
        "dorglq", error));
    apply(s, space);
    linalg_multiply(PRODUCT_AtB, columns, columns, count, space->basis, space->image, 0,
                    space->small);
    TRY(linalg_eigen(columns, space->small, space->values, error));
    linalg_multiply(PRODUCT_ABt, count, columns, columns, space->basis, space->small, 0,
                    space->scaled);
    swap(&space->basis, &space->scaled);
    linalg_multiply(PRODUCT_ABt, count, columns, columns, space->image, space->small, 0,
                    space->scaled);
    swap(&space->image, &space->scaled);
    return SPDLRR_OK;
}

static bool has_converged(const subspace *space, size_t count, size_t k) {
    for (size_t c = 0; c < k; c++) {
        double squares = 0;
        for (size_t at = c; at < count * space->columns; at += space->columns)
            squares += pow(space->image[at] - space->values[c] * space->basis[at], 2);
        if (squares > RESIDUAL_TOLERANCE * RESIDUAL_TOLERANCE)
            return false;
    }
    return true;
}

/* The k leading eigenvectors (count x k), with each row scaled to length 1. */
static spdlrr_status embed(pool *threads, const affinity *s, size_t k, uint64_t seed,
                           double *embedding, spdlrr_error *error) {
    size_t count = s->count, columns = size_min(count, k + SPARE_COLUMNS), size = count * columns;
    AUTO_FREE double *blocks = NEW(double, 4, size);
    AUTO_FREE double *small = NEW(double, columns, columns);
    AUTO_FREE double *values = NEW(double, 1, columns);
    if (!blocks || !small || !values)
        return FAIL_MEMORY(error);
    subspace space = {columns,           blocks, blocks + size, blocks + 2 * size,
                      blocks + 3 * size, small,  values};
    for (size_t c = 0; c < size; c++)
        space.basis[c] = random_uniform(&seed) - 0.5;
    for (size_t round = 0; round < MAX_ROUNDS; round++) {
        TRY(pool_check(threads, error));
        if (columns < count)
            filter(s, &space, fmin(fmax(values[columns - 1], -0.25), 0.99));
        TRY(find_ritz_vectors(s, &space, error));
        if (has_converged(&space, count, k))
            break;
    }
    for (size_t i = 0; i < count; i++) {
        const double *row = space.basis + i * columns;
        double length = sqrt(linalg_dot(k, row, row));
        for (size_t c = 0; c < k; c++)
            embedding[i * k + c] = length > 0 ? row[c] / length : 0;
    }
    return SPDLRR_OK;
}

static spdlrr_status cut(pool *threads, affinity s, const double *degrees, size_t k, uint64_t seed,
                         int *labels, spdlrr_error *error) {
    if (k < 1 || k > s.count)
        return FAIL(error, SPDLRR_INVALID, "cannot make %zu clusters of %zu points", k, s.count);
    AUTO_FREE double *scales = NEW(double, 1, s.count);
    AUTO_FREE double *embedding = NEW(double, s.count, k);
    if (!scales || !embedding)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < s.count; i++)
        scales[i] = degrees[i] > 0 ? 1 / sqrt(degrees[i]) : 0;
    s.scales = scales;
    TRY(embed(threads, &s, k, seed, embedding, error));
    return kmeans_fit(threads, embedding, s.count, k, k, KMEANS_STARTS, seed, labels, NULL, error);
}

spdlrr_status ncut_graph(pool *threads, const graph *edges, size_t k, uint64_t seed, int *labels,
                         spdlrr_error *error) {
    affinity s = {.count = edges->count, .edges = edges};
    return cut(threads, s, edges->degrees, k, seed, labels, error);
}

spdlrr_status ncut_representation(pool *threads, const double *w, size_t count, size_t k,
                                  uint64_t seed, int *labels, spdlrr_error *error) {
    AUTO_FREE double *dense = NEW(double, count, count);
    AUTO_FREE double *degrees = NEW(double, 1, count);
    if (!dense || !degrees)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++) {
            dense[i * count + j] = fabs(w[i * count + j]) + fabs(w[j * count + i]);
            degrees[i] += dense[i * count + j];
        }
    affinity s = {.count = count, .dense = dense};
    return cut(threads, s, degrees, k, seed, labels, error);
}
