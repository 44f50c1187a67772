/* LSPP finds the P with P'P = I, within the range of the centred samples, that maximises
 *
 *   tr(P' S_t P) / tr(P' M P)                    without labels
 *   tr(P' S_b P) / tr(P' (S_w + kappa M) P)      with them.
 *
 * S_t, S_b and S_w are the total, between-class and within-class scatter. M is the scatter of
 * X - X Z plus that of X - L X, so it is small where a sample stays close to both its principal and
 * its salient features. Each denominator gets a ridge, or it would favour directions in which the
 * samples happen not to vary.
 *
 * Left free, the labelled ratio spends every column on the one best contrast and on directions that
 * hardly vary, and the other classes run together. So P must contain Fisher's discriminants of the
 * same two matrices, and the ratio chooses the columns beyond them. */
#include "solver/latent/project.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "solver/base/parallel.h"
#include "solver/tasks/vectors.h"

/* The ridge and the default kappa M, each as a share of the trace that it is added to. */
#define RIDGE 0.1
#define LABELLED_RIDGE 0.05
#define CODE_SHARE 0.1

/* The trace-ratio problem in the samples' principal axes. */
typedef struct criterion {
    pool *threads;
    size_t count, length, rank;
    double *axes;        /* rank x length, orthonormal */
    double *values;      /* the singular values along them */
    double *coordinates; /* count x rank, centred, in units of values[0] */
    double *above;       /* rank x rank: the numerator's matrix */
    double *below;       /* the denominator's */
    size_t classes;
    size_t fixed; /* how many of the first axes P must contain */
} criterion;

static void criterion_free(criterion *problem) {
    free(problem->axes);
    free(problem->values);
    free(problem->coordinates);
    free(problem->above);
    free(problem->below);
    free(problem);
}
AUTO_DEFINE(criterion, criterion_free)

projection_settings projection_defaults(void) {
    return (projection_settings){.kappa = -1};
}

void projection_free(projection *map) {
    if (map)
        free(map->matrix);
    free(map);
}

static double trace(size_t rank, const double *matrix) {
    return cblas_dasum((int)rank, matrix, (int)rank + 1);
}

static spdlrr_status find_axes(const latent_input *input, criterion *problem, spdlrr_error *error) {
    size_t count = input->count, length = input->length, side = size_min(count, length);
    AUTO_FREE double *centred = vectors_centred(input->vectors, count, length);
    problem->axes = NEW(double, side, length);
    problem->values = NEW(double, 1, side);
    problem->coordinates = NEW(double, count, side);
    if (!centred || !problem->axes || !problem->values || !problem->coordinates)
        return FAIL_MEMORY(error);
    const double *values = problem->values;
    double *coordinates = problem->coordinates;
    TRY(linalg_svd(count, length, centred, coordinates, problem->values, problem->axes, error));
    /* Centring leaves rounding errors in proportion to the samples, not to their spread. */
    double noise = 1e-12 * cblas_dnrm2((int)(count * length), input->vectors, 1);
    size_t rank = 0;
    while (rank < side && values[rank] > noise)
        rank++;
    if (rank == 0)
        return FAIL(error, SPDLRR_INVALID, "a projection needs at least two different samples");
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < rank; k++)
            coordinates[i * rank + k] = coordinates[i * side + k] * (values[k] / values[0]);
    problem->rank = rank;
    problem->above = NEW(double, rank, rank);
    problem->below = NEW(double, rank, rank);
    return problem->above && problem->below ? SPDLRR_OK : FAIL_MEMORY(error);
}

/* Adds the sum of r r' over `rows` (count x rank) to `scatter`. */
static spdlrr_status add_scatter(const criterion *problem, const double *rows, size_t count,
                                 double *scatter, spdlrr_error *error) {
    size_t rank = problem->rank;
    AUTO_FREE double *gram = NEW(double, rank, rank);
    if (!gram)
        return FAIL_MEMORY(error);
    TRY(parallel_gram(problem->threads, ARITHMETIC_DOUBLE, PRODUCT_AtB, rank, count, rows, gram,
                      error));
    cblas_daxpy((int)(rank * rank), 1, gram, 1, scatter, 1);
    return SPDLRR_OK;
}

/* Adds the scatter of the samples less `features` (count x length) to the denominator. */
static spdlrr_status add_misfit(criterion *problem, const double *features, spdlrr_error *error) {
    size_t count = problem->count, rank = problem->rank;
    AUTO_FREE double *centred = vectors_centred(features, count, problem->length);
    AUTO_FREE double *misfit = NEW(double, count, rank);
    if (!centred || !misfit)
        return FAIL_MEMORY(error);
    TRY(parallel_multiply(problem->threads, ARITHMETIC_DOUBLE, PRODUCT_ABt, count, rank,
                          problem->length, centred, problem->axes, misfit, error));
    for (size_t k = 0; k < count * rank; k++)
        misfit[k] = problem->coordinates[k] - misfit[k] / problem->values[0];
    return add_scatter(problem, misfit, count, problem->below, error);
}

/* Numbers the distinct known labels from 0 in `classes`, and returns how many there are. `seen` has
 * room for a label per sample. */
static size_t number_classes(const int *labels, size_t count, int *seen, size_t *classes) {
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (labels[i] < 0)
            continue;
        size_t own = 0;
        while (own < distinct && seen[own] != labels[i])
            own++;
        if (own == distinct)
            seen[distinct++] = labels[i];
        classes[i] = own;
    }
    return distinct;
}

/* Sets the numerator to S_b and adds S_w to `within`, both from the labelled samples alone. */
static spdlrr_status class_scatter(criterion *problem, const int *labels, double *within,
                                   spdlrr_error *error) {
    size_t count = problem->count, rank = problem->rank;
    AUTO_FREE int *seen = NEW(int, 1, count);
    AUTO_FREE size_t *classes = NEW(size_t, 1, count);
    if (!seen || !classes)
        return FAIL_MEMORY(error);
    size_t distinct = problem->classes = number_classes(labels, count, seen, classes);
    if (distinct < 2)
        return FAIL(error, SPDLRR_INVALID,
                    "a supervised projection needs samples of two classes, and the labels give %zu",
                    distinct);
    AUTO_FREE double *sizes = NEW(double, 1, distinct);
    AUTO_FREE double *means = NEW(double, distinct + 1, rank);
    AUTO_FREE double *offsets = NEW(double, count, rank);
    if (!sizes || !means || !offsets)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        sizes[classes[i]] += labels[i] >= 0;
    double known = cblas_dasum((int)distinct, sizes, 1);
    double *centre = means + distinct * rank;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; labels[i] >= 0 && k < rank; k++) {
            means[classes[i] * rank + k] += problem->coordinates[i * rank + k] / sizes[classes[i]];
            centre[k] += problem->coordinates[i * rank + k] / known;
        }
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; labels[i] >= 0 && k < rank; k++)
            offsets[i * rank + k] =
                problem->coordinates[i * rank + k] - means[classes[i] * rank + k];
    for (size_t own = 0; own < distinct; own++)
        for (size_t k = 0; k < rank; k++)
            means[own * rank + k] = (means[own * rank + k] - centre[k]) * sqrt(sizes[own]);
    TRY(add_scatter(problem, means, distinct, problem->above, error));
    return add_scatter(problem, offsets, count, within, error);
}

/* Turns the denominator M into S_w + kappa M. */
static spdlrr_status supervise(criterion *problem, const projection_settings *settings,
                               double *kappa, spdlrr_error *error) {
    size_t rank = problem->rank;
    AUTO_FREE double *within = NEW(double, rank, rank);
    if (!within)
        return FAIL_MEMORY(error);
    TRY(class_scatter(problem, settings->labels, within, error));
    double spread = trace(rank, within), misfit = trace(rank, problem->below);
    *kappa = settings->kappa;
    if (*kappa < 0)
        *kappa = spread > 0 && misfit > 0 ? CODE_SHARE * spread / misfit : 1;
    for (size_t k = 0; k < rank * rank; k++)
        problem->below[k] = within[k] + *kappa * problem->below[k];
    return SPDLRR_OK;
}

/* `variances` (rank x rank) gets the denominator less the covariances between the samples' entries.
 */
static spdlrr_status find_variances(const criterion *problem, double *variances,
                                    spdlrr_error *error) {
    size_t rank = problem->rank, length = problem->length;
    AUTO_FREE double *image = NEW(double, rank, length), *diagonal = NEW(double, 1, length);
    if (!image || !diagonal)
        return FAIL_MEMORY(error);
    linalg_multiply(PRODUCT_AB, rank, length, rank, problem->below, problem->axes, 0, image);
    for (size_t k = 0; k < rank * length; k++)
        diagonal[k % length] += problem->axes[k] * image[k];
    for (size_t k = 0; k < rank * length; k++)
        image[k] = problem->axes[k] * diagonal[k % length];
    linalg_multiply(PRODUCT_ABt, rank, rank, length, image, problem->axes, 0, variances);
    return SPDLRR_OK;
}

/* With labels the ridge grows with the noise in S_w: with the median axis's scatter, and with the
 * axes per sample. Half of it is then shared among the entries by how much each varies. */
static spdlrr_status add_ridge(criterion *problem, spdlrr_error *error) {
    size_t rank = problem->rank;
    double whole = fmax(trace(rank, problem->below), 1e-11), ridge = RIDGE * whole;
    if (problem->classes > 0) {
        AUTO_FREE double *variances = NEW(double, rank, rank);
        if (!variances)
            return FAIL_MEMORY(error);
        TRY(find_variances(problem, variances, error));
        double median = pow(problem->values[rank / 2] / problem->values[0], 2);
        ridge = (LABELLED_RIDGE * whole + median * rank * rank / problem->count) / 2;
        cblas_daxpy((int)(rank * rank), ridge / fmax(trace(rank, variances), 1e-100), variances, 1,
                    problem->below, 1);
    }
    for (size_t k = 0; k < rank; k++)
        problem->below[k * rank + k] += ridge / rank;
    return SPDLRR_OK;
}

/* With labels, twice the directions that the class means span, since an orthogonal P cannot mix
 * more into them. Without, as many as hold 99% of the variance. */
static size_t default_dims(const criterion *problem) {
    if (problem->classes > 0)
        return size_min(2 * (problem->classes - 1), problem->rank);
    double left = 0.99 * trace(problem->rank, problem->above);
    size_t dims = 0;
    for (; left > 0 && dims < problem->rank; dims++)
        left -= problem->above[dims * problem->rank + dims];
    return dims;
}

/* Turns the axes so that the first j of them span the j best discriminants, for every j. */
static spdlrr_status turn_to_discriminants(criterion *problem, spdlrr_error *error) {
    size_t rank = problem->rank, bytes = rank * rank * sizeof(double);
    AUTO_FREE double *turn = array_copy(problem->above, bytes);
    AUTO_FREE double *spare = array_copy(problem->below, bytes);
    AUTO_FREE double *values = NEW(double, 1, rank), *axes = NEW(double, rank, problem->length);
    if (!turn || !spare || !values || !axes)
        return FAIL_MEMORY(error);
    int n = (int)rank;
    for (size_t k = 0; k < rank * rank; k++)
        turn[k] = -turn[k]; /* LAPACK puts the smallest eigenvalue first */
    TRY(linalg_check(LAPACKE_dsygvd(LAPACK_COL_MAJOR, 1, 'V', 'U', n, turn, n, spare, n, values),
                     "dsygvd", error));
    TRY(linalg_check(LAPACKE_dgeqrf(LAPACK_COL_MAJOR, n, n, turn, n, values), "dgeqrf", error));
    TRY(linalg_check(LAPACKE_dorgqr(LAPACK_COL_MAJOR, n, n, n, turn, n, values), "dorgqr", error));
    double *scatters[] = {problem->above, problem->below};
    for (size_t k = 0; k < 2; k++) {
        linalg_multiply(PRODUCT_AB, rank, rank, rank, turn, scatters[k], 0, spare);
        linalg_multiply(PRODUCT_ABt, rank, rank, rank, spare, turn, 0, scatters[k]);
    }
    linalg_multiply(PRODUCT_AB, rank, problem->length, rank, turn, problem->axes, 0, axes);
    memcpy(problem->axes, axes, rank * problem->length * sizeof *axes);
    return SPDLRR_OK;
}

/* above - ratio x below, except that the fixed axes are its leading eigenvectors. */
static void form_difference(const criterion *problem, double ratio, double *difference) {
    size_t rank = problem->rank, fixed = problem->fixed;
    for (size_t k = 0; k < rank * rank; k++) {
        bool loose = k / rank >= fixed && k % rank >= fixed;
        difference[k] = loose ? problem->above[k] - ratio * problem->below[k] : 0;
    }
    double bound = trace(rank, problem->above);
    for (size_t k = 0; k < fixed; k++)
        difference[k * rank + k] = bound * (3 - (double)k / fixed);
}

/* tr(P' scatter P), for the P whose columns are the first `dims` rows of `vectors`. */
static double trace_along(size_t rank, size_t dims, const double *vectors, const double *scatter,
                          double *image) {
    linalg_multiply(PRODUCT_AB, dims, rank, rank, vectors, scatter, 0, image);
    return linalg_dot(dims * rank, vectors, image);
}

/* The trace-ratio iteration, which is Newton's method: P becomes the leading eigenvectors of
 * above - ratio x below. They are the first rows of `vectors` (rank x rank). */
static spdlrr_status maximise_ratio(const criterion *problem, double *vectors, projection *map,
                                    spdlrr_error *error) {
    size_t rank = problem->rank, dims = map->dims;
    AUTO_FREE double *values = NEW(double, 1, rank);
    AUTO_FREE double *image = NEW(double, dims, rank);
    if (!values || !image)
        return FAIL_MEMORY(error);
    double ratio = trace(rank, problem->above) / trace(rank, problem->below);
    while (map->steps < PROJECTION_MAX_STEPS) {
        form_difference(problem, ratio, vectors);
        TRY(linalg_eigen(rank, vectors, values, error));
        double before = ratio;
        ratio = trace_along(rank, dims, vectors, problem->above, image) /
                trace_along(rank, dims, vectors, problem->below, image);
        map->ratios[map->steps++] = ratio;
        if (fabs(ratio - before) <= 1e-6 * ratio)
            break;
    }
    return SPDLRR_OK;
}

/* Makes each column's largest entry positive, so that signs do not depend on LAPACK. */
static void settle_signs(projection *map) {
    int length = (int)map->length, dims = (int)map->dims;
    for (double *column = map->matrix; column < map->matrix + dims; column++)
        if (column[cblas_idamax(length, column, dims) * map->dims] < 0)
            cblas_dscal(length, -1, column, dims);
}

static spdlrr_status solve(criterion *problem, projection *map, spdlrr_error *error) {
    if (map->dims > problem->rank)
        return FAIL(
            error, SPDLRR_INVALID,
            "the samples vary in %zu directions, so there cannot be %zu dimensions; ask for "
            "fewer",
            problem->rank, map->dims);
    AUTO_FREE double *vectors = NEW(double, problem->rank, problem->rank);
    AUTO_FREE double *rows = NEW(double, map->dims, map->length);
    map->matrix = NEW(double, map->length, map->dims);
    if (!vectors || !rows || !map->matrix)
        return FAIL_MEMORY(error);
    if (problem->classes > 0) {
        problem->fixed = size_min(map->dims, problem->classes - 1);
        TRY(turn_to_discriminants(problem, error));
    }
    TRY(maximise_ratio(problem, vectors, map, error));
    TRY(parallel_multiply(problem->threads, ARITHMETIC_DOUBLE, PRODUCT_AB, map->dims, map->length,
                          problem->rank, vectors, problem->axes, rows, error));
    matrix_transpose(map->dims, map->length, rows, map->matrix);
    settle_signs(map);
    return SPDLRR_OK;
}

spdlrr_status projection_fit(pool *threads, const latent_input *input, const decomposition *parts,
                             const projection_settings *settings, projection **result,
                             spdlrr_error *error) {
    if (parts->count != input->count || parts->length != input->length)
        return FAIL(error, SPDLRR_INVALID, "the decomposition is of other samples");
    if (!isfinite(settings->kappa))
        return FAIL(error, SPDLRR_INVALID, "kappa must be a finite number");
    AUTO(criterion) criterion *problem = NEW(criterion, 1, 1);
    AUTO(projection) projection *map = NEW(projection, 1, 1);
    if (!problem || !map)
        return FAIL_MEMORY(error);
    *problem = (criterion){.threads = threads, .count = input->count, .length = input->length};
    TRY(find_axes(input, problem, error));
    TRY(add_misfit(problem, parts->principal, error));
    TRY(add_misfit(problem, parts->salient, error));
    if (settings->labels)
        TRY(supervise(problem, settings, &map->kappa, error));
    else
        TRY(add_scatter(problem, problem->coordinates, input->count, problem->above, error));
    TRY(add_ridge(problem, error));
    map->length = input->length;
    map->dims = settings->dims > 0 ? settings->dims : default_dims(problem);
    TRY(solve(problem, map, error));
    *result = TAKE(map);
    return SPDLRR_OK;
}

spdlrr_status projection_apply(pool *threads, const projection *map, const double *vectors,
                               size_t count, double *features, spdlrr_error *error) {
    TRY(latent_check_finite(vectors, count, map->length, error));
    return parallel_multiply(threads, ARITHMETIC_DOUBLE, PRODUCT_AB, count, map->dims, map->length,
                             vectors, map->matrix, features, error);
}
