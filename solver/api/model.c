#include "solver/api/handles.h"
#include "solver/lrr/match.h"
#include "solver/tasks/features.h"
#include "solver/tasks/outliers.h"

void spdlrr_model_free(spdlrr_model *fitted) {
    if (fitted)
        model_release((model *)fitted);
}

void spdlrr_model_describe(const spdlrr_model *fitted, spdlrr_model_info *info) {
    const model *inner = model_of(fitted);
    *info = (spdlrr_model_info){
        .dimension = inner->dimension,
        .atoms = inner->atoms,
        .rank = inner->rank,
        .passes = inner->info.passes,
        .lambda = inner->lambda,
        .objective = inner->info.objective,
        .gap = inner->info.gap,
        .converged = inner->info.converged,
        .ids = inner->ids,
        .codes = inner->codes,
    };
}

spdlrr_status spdlrr_model_code(spdlrr_context *context, const spdlrr_model *fitted,
                                const spdlrr_points *points, double *codes, spdlrr_error *error) {
    const model *inner = model_of(fitted);
    AUTO_FREE double *matrices = NULL;
    TRY(points_admitted(points, inner->dimension, &matrices, NULL, error));
    return model_code_matched(inner, pool_of(context), matrices, points->count, codes, error);
}

spdlrr_status spdlrr_model_features(spdlrr_context *context, const spdlrr_model *fitted,
                                    const spdlrr_points *points, double **features, size_t *width,
                                    spdlrr_error *error) {
    const model *inner = model_of(fitted);
    AUTO_FREE double *matrices = NULL;
    TRY(points_admitted(points, inner->dimension, &matrices, NULL, error));
    AUTO_FREE feature_map *map = NULL;
    TRY(features_map(inner, pool_of(context), FEATURES_MAX_RESIDUAL, &map, error));
    *width = map->width;
    return features_of_points(inner, map, pool_of(context), matrices, NULL, points->count, features,
                              error);
}

spdlrr_status spdlrr_model_expand(const spdlrr_model *fitted, const double *codes, size_t count,
                                  double *rows, spdlrr_error *error) {
    return model_expand(model_of(fitted), codes, count, rows, error);
}

spdlrr_status spdlrr_model_outliers(spdlrr_context *context, const spdlrr_model *fitted,
                                    const spdlrr_points *points, double *scores,
                                    spdlrr_error *error) {
    const model *inner = model_of(fitted);
    AUTO_FREE double *matrices = NULL;
    TRY(points_admitted(points, inner->dimension, &matrices, NULL, error));
    AUTO_FREE int64_t *ids = NEW(int64_t, points->count, 1);
    if (!ids)
        return FAIL_MEMORY(error);
    model_match(inner, matrices, points->count, ids);
    return outliers_score(inner, pool_of(context), matrices, ids, points->count, scores, error);
}

spdlrr_status spdlrr_model_save(const spdlrr_model *fitted, void **bytes, size_t *size,
                                spdlrr_error *error) {
    return model_encode(model_of(fitted), bytes, size, error);
}

spdlrr_status spdlrr_model_load(const void *bytes, size_t size, spdlrr_model **result,
                                spdlrr_error *error) {
    model *fitted;
    TRY(model_decode(bytes, size, &fitted, error));
    *result = (spdlrr_model *)fitted;
    return SPDLRR_OK;
}
