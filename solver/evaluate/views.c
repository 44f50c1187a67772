#include "solver/evaluate/views.h"

#include <string.h>

#include "solver/base/linalg.h"
#include "solver/evaluate/sparse.h"
#include "solver/geometry/tangent.h"
#include "solver/latent/project.h"
#include "solver/lrr/solve.h"
#include "solver/tasks/features.h"
#include "solver/tasks/scatter.h"
#include "solver/tasks/vectors.h"

enum {
    SPARSE_DIMS = 128, /* principal axes kept of sparse codes, which have an entry per atom */
};

/* Times the default lambda of a Euclidean model. */
static const double penalties[PENALTIES] = {1, 0.2, 0.04};
/* Times the tangent vectors' mean squared length. */
static const double sparse_penalties[SPARSE_PENALTIES] = {0.1, 0.01};
/* Accuracy settles long before the objective does. */
#define LATENT_TOLERANCE 5e-3

void views_release(evaluation *set) {
    free(set->tangents);
    free(set->distances);
    if (set->fitted)
        model_release(set->fitted);
    free(set->features);
    for (size_t k = 0; k < SPARSE_PENALTIES; k++)
        free(set->sparse[k]);
    for (size_t kind = 0; kind <= LATENT_RLRR; kind++)
        for (size_t k = 0; k < PENALTIES; k++)
            if (set->parts[kind][k])
                decomposition_free(set->parts[kind][k]);
}

static spdlrr_status view_new(const evaluation *set, size_t width, view *result,
                              spdlrr_error *error) {
    *result = (view){width, NEW(double, set->count, width)};
    return result->rows ? SPDLRR_OK : FAIL_MEMORY(error);
}

static spdlrr_status view_copy(const evaluation *set, const double *rows, size_t width,
                               view *result, spdlrr_error *error) {
    *result = (view){width, array_copy(rows, set->count * width * sizeof *rows)};
    return result->rows ? SPDLRR_OK : FAIL_MEMORY(error);
}

static spdlrr_status need_tangents(evaluation *set, spdlrr_error *error) {
    if (set->tangents)
        return SPDLRR_OK;
    return latent_input_from_points(set->threads, set->d, set->points, set->count, NULL,
                                    &set->tangents, error);
}

static spdlrr_status need_model(evaluation *set, spdlrr_error *error) {
    if (set->fitted)
        return SPDLRR_OK;
    AUTO_FREE double *atoms =
        vectors_gather(set->points, set->d * set->d, set->atoms, set->atom_count);
    if (!atoms)
        return FAIL_MEMORY(error);
    solve_settings settings = solve_defaults();
    return solve_points(set->threads, set->d, atoms, set->atom_count, &settings, &set->fitted,
                        error);
}

/* LRR works on the matrices' entries, as in the paper, and the latent models on tangent vectors. */
static spdlrr_status need_parts(evaluation *set, latent_model kind, size_t variant,
                                spdlrr_error *error) {
    if (set->parts[kind][variant])
        return SPDLRR_OK;
    latent_settings settings = latent_defaults(kind);
    settings.lambda_scale = penalties[variant];
    settings.tolerance = LATENT_TOLERANCE;
    view entries = {0};
    TRY(kind == LATENT_LRR ? view_entries(set, 0, &entries, error) : need_tangents(set, error));
    AUTO_FREE double *rows = entries.rows;
    latent_input plain = {.count = set->count, .length = entries.width, .vectors = rows};
    return latent_decompose(set->threads, rows ? &plain : set->tangents, &settings,
                            &set->parts[kind][variant], error);
}

static spdlrr_status need_sparse_codes(evaluation *set, size_t penalty, spdlrr_error *error) {
    if (set->sparse[penalty])
        return SPDLRR_OK;
    TRY(need_tangents(set, error));
    double spread = vectors_spread(set->tangents->vectors, set->count, set->tangents->length);
    AUTO_FREE double *weights = NEW(double, set->count, set->atom_count);
    if (!weights)
        return FAIL_MEMORY(error);
    TRY(sparse_code_points(set->threads, set->d, set->points, set->count, set->atoms,
                           set->atom_count, sparse_penalties[penalty] * spread * spread, weights,
                           error));
    set->sparse[penalty] = TAKE(weights);
    return SPDLRR_OK;
}

spdlrr_status view_entries(evaluation *set, size_t variant, view *result, spdlrr_error *error) {
    (void)variant;
    TRY(view_new(set, spd_packed_size(set->d), result, error));
    for (size_t i = 0; i < set->count; i++)
        spd_pack(set->d, set->points + i * set->d * set->d, result->rows + i * result->width);
    return SPDLRR_OK;
}

spdlrr_status view_tangents(evaluation *set, size_t variant, view *result, spdlrr_error *error) {
    (void)variant;
    TRY(need_tangents(set, error));
    return view_copy(set, set->tangents->vectors, set->tangents->length, result, error);
}

spdlrr_status view_features(evaluation *set, size_t variant, view *result, spdlrr_error *error) {
    (void)variant;
    TRY(need_model(set, error));
    if (!set->features) {
        AUTO_FREE feature_map *map = NULL;
        TRY(features_map(set->fitted, set->threads, FEATURES_MAX_RESIDUAL, &map, error));
        TRY(features_of_points(set->fitted, map, set->threads, set->points, NULL, set->count,
                               &set->features, error));
        set->feature_width = map->width;
    }
    return view_copy(set, set->features, set->feature_width, result, error);
}

spdlrr_status view_codes(evaluation *set, size_t variant, view *result, spdlrr_error *error) {
    TRY(view_features(set, variant, result, error));
    result->width = set->fitted->rank;
    for (size_t i = 0; i < set->count; i++)
        memcpy(result->rows + i * result->width, set->features + i * set->feature_width,
               result->width * sizeof(double));
    return SPDLRR_OK;
}

spdlrr_status view_euclidean_codes(evaluation *set, size_t variant, view *result,
                                   spdlrr_error *error) {
    TRY(need_parts(set, LATENT_LRR, variant, error));
    const latent_factors *z = &set->parts[LATENT_LRR][variant]->z;
    return view_copy(set, z->weights, z->rank, result, error);
}

static spdlrr_status view_salient(evaluation *set, latent_model kind, size_t variant, view *result,
                                  spdlrr_error *error) {
    TRY(need_parts(set, kind, variant, error));
    const decomposition *parts = set->parts[kind][variant];
    return view_copy(set, parts->salient, parts->length, result, error);
}

spdlrr_status view_latlrr(evaluation *set, size_t variant, view *result, spdlrr_error *error) {
    return view_salient(set, LATENT_LATLRR, variant, result, error);
}

spdlrr_status view_rlrr(evaluation *set, size_t variant, view *result, spdlrr_error *error) {
    return view_salient(set, LATENT_RLRR, variant, result, error);
}

static spdlrr_status view_projection(evaluation *set, size_t variant, const int *labels,
                                     view *result, spdlrr_error *error) {
    TRY(need_parts(set, LATENT_RLRR, variant, error));
    projection_settings settings = projection_defaults();
    settings.labels = labels;
    AUTO(projection) projection *map = NULL;
    TRY(projection_fit(set->threads, set->tangents, set->parts[LATENT_RLRR][variant], &settings,
                       &map, error));
    TRY(view_new(set, map->dims, result, error));
    return projection_apply(set->threads, map, set->tangents->vectors, set->count, result->rows,
                            error);
}

spdlrr_status view_lspp(evaluation *set, size_t variant, view *result, spdlrr_error *error) {
    return view_projection(set, variant, NULL, result, error);
}

spdlrr_status view_supervised_lspp(evaluation *set, size_t variant, view *result,
                                   spdlrr_error *error) {
    return view_projection(set, variant, set->known, result, error);
}

static spdlrr_status view_leading_axes(const evaluation *set, const double *rows, size_t width,
                                       view *result, spdlrr_error *error) {
    size_t dims = size_min(width, SPARSE_DIMS);
    AUTO_FREE double *centred = vectors_centred(rows, set->count, width);
    AUTO_FREE double *axes = NEW(double, dims, width);
    if (!centred || !axes)
        return FAIL_MEMORY(error);
    TRY(scatter_principal_axes(centred, set->count, width, dims, axes, error));
    TRY(view_new(set, dims, result, error));
    linalg_multiply(PRODUCT_ABt, set->count, dims, width, centred, axes, 0, result->rows);
    return SPDLRR_OK;
}

spdlrr_status view_sparse_codes(evaluation *set, size_t variant, view *result,
                                spdlrr_error *error) {
    TRY(need_sparse_codes(set, variant / 2, error));
    const double *weights = set->sparse[variant / 2];
    if (variant % 2 == 0)
        return view_leading_axes(set, weights, set->atom_count, result, error);
    size_t m = set->tangents->length;
    AUTO_FREE double *atoms =
        vectors_gather(set->tangents->vectors, m, set->atoms, set->atom_count);
    if (!atoms)
        return FAIL_MEMORY(error);
    TRY(view_new(set, m, result, error));
    linalg_multiply(PRODUCT_AB, set->count, m, set->atom_count, weights, atoms, 0, result->rows);
    return SPDLRR_OK;
}

spdlrr_status view_distances(evaluation *set, size_t variant, view *result, spdlrr_error *error) {
    (void)variant;
    if (!set->distances) {
        AUTO_FREE double *distances = NEW(double, set->count, set->count);
        if (!distances)
            return FAIL_MEMORY(error);
        TRY(tangent_distances(set->threads, set->d, set->points, set->count, set->points,
                              set->count, distances, error));
        set->distances = TAKE(distances);
    }
    return view_copy(set, set->distances, set->count, result, error);
}

/* The paper's affinity is square, so here every point is an atom. */
spdlrr_status view_representation(evaluation *set, size_t variant, view *result,
                                  spdlrr_error *error) {
    (void)variant;
    AUTO(model) model *whole = NULL;
    solve_settings settings = solve_defaults();
    if (set->atom_count == set->count)
        TRY(need_model(set, error));
    else
        TRY(solve_points(set->threads, set->d, set->points, set->count, &settings, &whole, error));
    const model *fitted = whole ? whole : set->fitted;
    TRY(view_new(set, set->count, result, error));
    return model_expand(fitted, fitted->codes, set->count, result->rows, error);
}

spdlrr_status view_euclidean_representation(evaluation *set, size_t variant, view *result,
                                            spdlrr_error *error) {
    TRY(need_parts(set, LATENT_LRR, variant, error));
    const latent_factors *z = &set->parts[LATENT_LRR][variant]->z;
    TRY(view_new(set, set->count, result, error));
    linalg_multiply(PRODUCT_AB, set->count, set->count, z->rank, z->weights, z->basis, 0,
                    result->rows);
    return SPDLRR_OK;
}
