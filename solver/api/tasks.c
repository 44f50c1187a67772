#include "solver/api/handles.h"
#include "solver/shots/shots.h"
#include "solver/tasks/labeller.h"

spdlrr_status spdlrr_classify(spdlrr_context *context, const spdlrr_model *fitted,
                              const spdlrr_points *points, const int *known, uint64_t seed,
                              double *accuracy, spdlrr_labeller **result, spdlrr_error *error) {
    AUTO_FREE double *matrices = NULL;
    TRY(points_admitted(points, model_of(fitted)->dimension, &matrices, NULL, error));
    size_t classes = 0;
    for (size_t k = 0; k < points->count; k++)
        classes = known[k] < 0 ? classes : size_max(classes, (size_t)known[k] + 1);
    __attribute__((cleanup(validation_clear))) validation found = {0};
    labeller *trained;
    classify_settings settings = {.known = known, .classes = classes, .seed = seed};
    TRY(labeller_classify(pool_of(context), model_of(fitted), matrices, points->count, &settings,
                          NULL, &found, &trained, error));
    if (accuracy)
        *accuracy = found.accuracy;
    *result = (spdlrr_labeller *)trained;
    return SPDLRR_OK;
}

spdlrr_status spdlrr_cluster(spdlrr_context *context, const spdlrr_model *fitted,
                             const spdlrr_points *points, size_t k, uint64_t seed, int *labels,
                             spdlrr_labeller **result, spdlrr_error *error) {
    AUTO_FREE double *matrices = NULL;
    TRY(points_admitted(points, model_of(fitted)->dimension, &matrices, NULL, error));
    labeller *trained;
    TRY(labeller_cluster(pool_of(context), model_of(fitted), matrices, points->count,
                         &(cluster_settings){.k = k, .seed = seed}, labels, &trained, error));
    *result = (spdlrr_labeller *)trained;
    return SPDLRR_OK;
}

void spdlrr_labeller_free(spdlrr_labeller *trained) {
    if (trained)
        labeller_free((labeller *)trained);
}

spdlrr_status spdlrr_labeller_predict(spdlrr_context *context, const spdlrr_labeller *trained,
                                      const spdlrr_points *points, int *labels,
                                      spdlrr_error *error) {
    const labeller *inner = (const labeller *)trained;
    AUTO_FREE double *matrices = NULL;
    TRY(points_admitted(points, labeller_model(inner)->dimension, &matrices, NULL, error));
    return labeller_label(inner, pool_of(context), matrices, points->count, labels, error);
}

spdlrr_status spdlrr_labeller_margins(spdlrr_context *context, const spdlrr_labeller *trained,
                                      const spdlrr_points *points, double *margins,
                                      spdlrr_error *error) {
    const labeller *inner = (const labeller *)trained;
    AUTO_FREE double *matrices = NULL;
    TRY(points_admitted(points, labeller_model(inner)->dimension, &matrices, NULL, error));
    return labeller_margins(inner, pool_of(context), matrices, points->count, margins, error);
}

spdlrr_status spdlrr_labeller_probabilities(spdlrr_context *context, const spdlrr_labeller *trained,
                                            const spdlrr_points *points, double *probabilities,
                                            spdlrr_error *error) {
    const labeller *inner = (const labeller *)trained;
    AUTO_FREE double *matrices = NULL;
    TRY(points_admitted(points, labeller_model(inner)->dimension, &matrices, NULL, error));
    return labeller_probabilities(inner, pool_of(context), matrices, points->count, probabilities,
                                  error);
}

spdlrr_status spdlrr_labeller_save(const spdlrr_labeller *trained, void **bytes, size_t *size,
                                   spdlrr_error *error) {
    return labeller_encode((const labeller *)trained, bytes, size, error);
}

spdlrr_status spdlrr_labeller_load(const void *bytes, size_t size, spdlrr_labeller **result,
                                   spdlrr_error *error) {
    labeller *trained;
    TRY(labeller_decode(bytes, size, &trained, error));
    *result = (spdlrr_labeller *)trained;
    return SPDLRR_OK;
}

spdlrr_status spdlrr_shots(spdlrr_context *context, const spdlrr_points *frames, double rate,
                           double sensitivity, spdlrr_boundary **result, size_t *count,
                           spdlrr_error *error) {
    AUTO_FREE double *matrices = NULL;
    TRY(points_admitted(frames, 0, &matrices, NULL, error));
    AUTO(shot_list) shot_list *found = NULL;
    TRY(shots_find(pool_of(context), frames->dimension, matrices, frames->count, rate, sensitivity,
                   &found, error));
    spdlrr_boundary *boundaries = NEW(spdlrr_boundary, found->count - 1, 1);
    if (!boundaries)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k + 1 < found->count; k++)
        boundaries[k] = (spdlrr_boundary){found->boundaries[k].first, found->boundaries[k].last};
    *result = boundaries;
    *count = found->count - 1;
    return SPDLRR_OK;
}
