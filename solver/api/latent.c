#include "solver/api/handles.h"
#include "solver/latent/project.h"

/* The public view comes first, so that its address is the whole's. */
typedef struct fitted_parts {
    spdlrr_parts view;
    double *points;
    latent_input *input;
    decomposition *parts;
    projection *map;
} fitted_parts;

AUTO_DEFINE(spdlrr_parts, spdlrr_parts_free)

/* Both results are for free(). `input` borrows `points`, or else the caller's vectors. */
static spdlrr_status prepare(pool *threads, const spdlrr_samples *samples, const double *base,
                             double **points, latent_input **input, spdlrr_error *error) {
    size_t count = samples->count, length = samples->length;
    if (samples->points) {
        TRY(points_admitted(&(spdlrr_points){count, length, samples->values}, 0, points, NULL,
                            error));
        return latent_input_from_points(threads, length, *points, count, base, input, error);
    }
    *input = array_copy(&(latent_input){count, length, .vectors = samples->values}, sizeof **input);
    return *input ? SPDLRR_OK : FAIL_MEMORY(error);
}

/* Outside, 0 follows the data; inside, a negative weight does. */
static double weight_of(double given) {
    return given == 0 ? -1 : given < 0 ? 0 : given;
}

static spdlrr_status convert(const spdlrr_latent_settings *given, latent_settings *settings,
                             spdlrr_error *error) {
    static const latent_model models[] = {LATENT_RLRR, LATENT_LATLRR, LATENT_LRR};
    if ((size_t)given->model >= sizeof models / sizeof *models)
        return FAIL(error, SPDLRR_INVALID, "the model is rLRR, LatLRR or LRR");
    *settings = latent_defaults(models[given->model]);
    settings->norm = given->whole_samples ? LATENT_L21 : LATENT_L1;
    settings->lambda = given->lambda;
    settings->tolerance = given->tolerance;
    settings->beta = weight_of(given->beta);
    settings->gamma = weight_of(given->gamma);
    settings->neighbours = given->neighbours ? given->neighbours : settings->neighbours;
    return SPDLRR_OK;
}

spdlrr_status spdlrr_decompose(spdlrr_context *context, const spdlrr_samples *samples,
                               const spdlrr_latent_settings *settings, spdlrr_parts **result,
                               spdlrr_error *error) {
    latent_settings converted;
    TRY(convert(settings ? settings : &(spdlrr_latent_settings){0}, &converted, error));
    AUTO(spdlrr_parts) spdlrr_parts *view = (spdlrr_parts *)NEW(fitted_parts, 1, 1);
    if (!view)
        return FAIL_MEMORY(error);
    fitted_parts *whole = (fitted_parts *)view;
    TRY(prepare(pool_of(context), samples, NULL, &whole->points, &whole->input, error));
    TRY(latent_decompose(pool_of(context), whole->input, &converted, &whole->parts, error));
    const decomposition *parts = whole->parts;
    *view = (spdlrr_parts){
        .principal = parts->principal,
        .salient = parts->salient,
        .errors = parts->errors,
        .rank = parts->z.rank,
        .codes = parts->z.weights,
        .map = {parts->length, parts->l.rank, parts->l.weights, parts->l.basis,
                whole->input->dimension, whole->input->base},
        .lambda = parts->info.lambda,
        .objective = parts->info.objective,
        .gap = parts->info.gap,
        .converged = parts->info.converged,
    };
    /* A map of rank 0 is empty, but it still has both factors. */
    if (parts->l.rank == 0)
        view->map.first = view->map.second = parts->salient;
    *result = TAKE(view);
    return SPDLRR_OK;
}

spdlrr_status spdlrr_project(spdlrr_context *context, const spdlrr_samples *samples,
                             const spdlrr_latent_settings *settings, size_t dims, const int *known,
                             spdlrr_parts **result, spdlrr_error *error) {
    AUTO(spdlrr_parts) spdlrr_parts *view = NULL;
    TRY(spdlrr_decompose(context, samples, settings, &view, error));
    fitted_parts *whole = (fitted_parts *)view;
    projection_settings wanted = projection_defaults();
    wanted.dims = dims;
    wanted.labels = known;
    TRY(projection_fit(pool_of(context), whole->input, whole->parts, &wanted, &whole->map, error));
    view->map.rank = whole->map->dims;
    view->map.first = whole->map->matrix;
    view->map.second = NULL;
    *result = TAKE(view);
    return SPDLRR_OK;
}

void spdlrr_parts_free(spdlrr_parts *parts) {
    fitted_parts *whole = (fitted_parts *)parts;
    if (!whole)
        return;
    if (whole->map)
        projection_free(whole->map);
    if (whole->parts)
        decomposition_free(whole->parts);
    free(whole->input);
    free(whole->points);
    free(whole);
}

spdlrr_status spdlrr_map_apply(spdlrr_context *context, const spdlrr_map *map,
                               const spdlrr_samples *samples, double *features,
                               spdlrr_error *error) {
    if (map->dimension && !(samples->points && samples->length == map->dimension))
        return FAIL(error, SPDLRR_INVALID, "the samples must be %zu x %zu matrices, as when fitted",
                    map->dimension, map->dimension);
    if (!map->dimension && (samples->points || samples->length != map->length))
        return FAIL(error, SPDLRR_INVALID,
                    "the samples must be rows of %zu numbers, as when fitted", map->length);
    AUTO_FREE double *points = NULL;
    AUTO_FREE latent_input *input = NULL;
    pool *threads = pool_of(context);
    TRY(prepare(threads, samples, map->base, &points, &input, error));
    if (!map->second) {
        projection onto = {map->length, map->rank, .matrix = (double *)map->first};
        return projection_apply(threads, &onto, input->vectors, input->count, features, error);
    }
    latent_factors l = {map->rank, (double *)map->second, (double *)map->first};
    return latent_salient(threads, &l, map->length, input->vectors, input->count, features, error);
}
