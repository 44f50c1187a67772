#include "solver/latent/project.h"

#include <float.h>

#include "cli/core/inputs.h"
#include "cli/core/progress.h"
#include "cli/core/result.h"
#include "cli/latent/fit.h"
#include "cli/query/stores.h"
#include "ingest/files/array_writer.h"
#include "solver/geometry/spd.h"

/* The entries of a saved projection's array `recipe`. */
enum {
    RECIPE_HEIGHT,
    RECIPE_WIDTH,
    RECIPE_DIMENSION,
    RECIPE_NORMALISED,
    RECIPE_SIZE,
};

static const option options[] = {
    {"dims", OPTION_COUNT, "N",
     .help = "features per sample (default: 2 (classes - 1), or without labels as many as hold 99% "
             "of the variance)",
     .least = 1},
    {"labels", OPTION_PATH, "KNOWN.csv", .help = "separate these classes"},
    {"supervised", OPTION_FLAG, .help = "separate the classes that the input itself gives"},
    {"kappa", OPTION_NUMBER, "X",
     .help = "the weight of the codes beside the labels (default: from the data)"},
    {"model", OPTION_CHOICE, "latlrr|rlrr", .help = "whose codes to preserve (default: rlrr)"},
    {"parts", OPTION_PATH, "PARTS.npz",
     .help = "take the codes from an output of `decompose` for the same input"},
    {"apply", OPTION_PATH, "SAVED.npz", .help = "use the projection in an earlier output"},
    {"output", OPTION_OUTPUT, "FILE",
     .help = "an .npz or .mat file; other formats get the features alone", .letter = 'o',
     .required = true},
    {0},
};

static spdlrr_status save_features(invocation *call, const source *from, const projection *map,
                                   spdlrr_error *error) {
    size_t count = from->input.count;
    AUTO_FREE double *features = NEW(double, count, map->dims);
    if (!features)
        return FAIL_MEMORY(error);
    TRY(projection_apply(call->threads, map, from->input.vectors, count, features, error));
    const recipe *made = &from->made;
    const int64_t steps[RECIPE_SIZE] = {
        [RECIPE_HEIGHT] = (int64_t)made->height,
        [RECIPE_WIDTH] = (int64_t)made->width,
        [RECIPE_DIMENSION] = (int64_t)made->dimension,
        [RECIPE_NORMALISED] = made->normalised,
    };
    const named_array arrays[] = {
        {"features", 2, {count, map->dims}, .values = features},
        {"projection", 2, {map->length, map->dims}, .values = map->matrix},
        {"ids", 1, {count}, .values = from->ids, .integers = true},
        {"recipe", 2, {1, RECIPE_SIZE}, .values = steps, .integers = true},
        {"base", 2, {made->dimension, made->dimension}, .values = made->base},
    };
    json_object_set_new(call->result, "samples", json_integer((json_int_t)count));
    json_object_set_new(call->result, "dims", json_integer((json_int_t)map->dims));
    return arrays_save(option_text(call, "output", NULL), arrays,
                       G_N_ELEMENTS(arrays) - !made->base, error);
}

/* `base` gets the array that the recipe points at, for free(). */
static spdlrr_status load_recipe(const char *path, size_t length, recipe *made, double **base,
                                 spdlrr_error *error) {
    size_t shape[2];
    AUTO_FREE double *steps = NULL;
    TRY(array_load(path, "recipe", shape, &steps, error));
    bool sound = shape[0] * shape[1] == RECIPE_SIZE;
    for (size_t k = 0; sound && k < RECIPE_SIZE; k++)
        sound = steps[k] >= 0 && steps[k] <= length;
    if (sound) {
        *made = (recipe){(size_t)steps[RECIPE_HEIGHT], (size_t)steps[RECIPE_WIDTH],
                         (size_t)steps[RECIPE_DIMENSION], NULL, steps[RECIPE_NORMALISED] != 0};
        sound = (made->height == 0 && made->width == 0) || made->height * made->width == length;
    }
    if (sound && made->dimension > 0) {
        size_t d = made->dimension;
        TRY(array_load(path, "base", shape, base, error));
        made->base = *base;
        sound = spd_packed_size(d) == length && shape[0] == d && shape[1] == d &&
                spd_admit(d, 1, *base, DBL_EPSILON, 0, NULL, error) == SPDLRR_OK;
    }
    if (!sound)
        return FAIL(error, SPDLRR_INVALID, "%s: its arrays are not as `project` wrote them", path);
    return SPDLRR_OK;
}

static spdlrr_status apply_saved(invocation *call, const char *path, spdlrr_error *error) {
    static const option learning[] = {
        {.name = "dims"},
        {.name = "labels"},
        {.name = "supervised"},
        {.name = "kappa"},
        {.name = "model"},
        {.name = "parts"},
        {0},
    };
    const option *const unused[] = {learning, fit_options, source_options};
    for (size_t k = 0; k < G_N_ELEMENTS(unused); k++)
        TRY(invocation_refuse(call, unused[k],
                              "is for making a projection, and --apply uses a saved one", error));
    size_t shape[2];
    AUTO_FREE double *matrix = NULL;
    TRY(array_load(path, "projection", shape, &matrix, error));
    const projection map = {shape[0], shape[1], .matrix = matrix};
    recipe made = {0};
    AUTO_FREE double *base = NULL;
    TRY(load_recipe(path, map.length, &made, &base, error));
    AUTO(source) source *from = NULL;
    TRY(source_load(call, &made, &from, error));
    if (from->input.length != map.length)
        return FAIL(error, SPDLRR_INVALID, "%s has samples of %zu numbers, and %s projects %zu",
                    call->arguments[0], from->input.length, path, map.length);
    return save_features(call, from, &map, error);
}

static spdlrr_status learn(invocation *call, spdlrr_error *error) {
    bool supervised = option_given(call, "labels") || option_given(call, "supervised");
    if (!supervised && option_given(call, "kappa"))
        return USAGE(call, error, "--kappa needs --labels or --supervised");
    latent_settings settings;
    TRY(fit_settings(call, option_count(call, "model", 1) ? LATENT_RLRR : LATENT_LATLRR, &settings,
                     error));
    AUTO(source) source *from = NULL;
    TRY(source_load(call, NULL, &from, error));
    projection_settings wanted = projection_defaults();
    wanted.dims = option_count(call, "dims", wanted.dims);
    wanted.kappa = option_number(call, "kappa", wanted.kappa);
    size_t most = size_min(from->input.count - 1, from->input.length);
    if (most > 0 && wanted.dims > most)
        return FAIL(error, SPDLRR_INVALID, "%zu samples of %zu numbers allow at most --dims %zu",
                    from->input.count, from->input.length, most);
    AUTO_FREE int *classes = NEW(int, 1, from->input.count);
    if (!classes)
        return FAIL_MEMORY(error);
    if (supervised) {
        TRY(source_classes(call, from, classes, error));
        wanted.labels = classes;
    }

    AUTO(decomposition) decomposition *parts = NULL;
    if (option_given(call, "parts"))
        TRY(fit_load(call, option_text(call, "parts", NULL), from, &parts, error));
    else
        TRY(fit_decompose(call, from, &settings, &parts, error));
    progress_show("projecting", 0, 0);
    AUTO(projection) projection *map = NULL;
    TRY(projection_fit(call->threads, &from->input, parts, &wanted, &map, error));
    if (supervised)
        json_object_set_new(call->result, "kappa", result_number(map->kappa));
    json_object_set_new(call->result, "ratio", result_number(map->ratios[map->steps - 1]));
    TRY(save_features(call, from, map, error));
    return fit_status(parts, error);
}

static spdlrr_status run(invocation *call, spdlrr_error *error) {
    TRY(array_format_check(option_text(call, "output", NULL), error));
    const char *saved = option_text(call, "apply", NULL);
    return saved ? apply_saved(call, saved, error) : learn(call, error);
}

const command project_command = {
    .name = "project",
    .summary = "reduce samples to a few features by an orthogonal projection (LSPP)",
    .usage = "INPUT...|STORE --dims N [--labels KNOWN.csv] -o OUT.npz",
    .details =
        "Decomposes the samples, which are read as for `decompose`, and finds the orthogonal "
        "projection that best keeps each close to its principal and its salient features. With "
        "labels, which may cover only some samples, it separates their classes.\n"
        "The output holds features, a row per sample, and projection. --apply takes it to new "
        "samples.",
    .example = "spdlrr project train.npy --dims 30 --labels known.csv -o saved.npz\n"
               "spdlrr project new.npy --apply saved.npz -o features.csv",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .options = {options, fit_options, source_options, selection_options, descriptor_options,
                input_options},
    .run = run,
};
