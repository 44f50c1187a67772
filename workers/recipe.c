#include "workers/recipe.h"

#include <glib.h>

spdlrr_status recipe_from_settings(const store_settings *settings, descriptor_settings *recipe,
                                   spdlrr_error *error) {
    *recipe = (descriptor_settings){
        .block = (size_t)settings->block,
        .uncentred = settings->uncentred,
        .area = (size_t)settings->area,
    };
    if (settings->area > DESCRIPTOR_MAX_AREA ||
        (settings->block && settings->block < DESCRIPTOR_MIN_BLOCK))
        return FAIL(error, SPDLRR_INVALID,
                    "blocks are at least %d pixels wide, and frames are scaled to at most %d",
                    DESCRIPTOR_MIN_BLOCK, DESCRIPTOR_MAX_AREA);
    return settings->descriptor[0] ? descriptor_parse(settings->descriptor, &recipe->kind, error)
                                   : SPDLRR_OK;
}

spdlrr_status recipe_propose(store_settings *settings, const frame *first, spdlrr_error *error) {
    descriptor_settings recipe;
    TRY(recipe_from_settings(settings, &recipe, error));
    descriptor_settle(&recipe, first);
    g_strlcpy(settings->descriptor, descriptor_name(recipe.kind), SETTING_NAME_SIZE);
    settings->area = (int64_t)recipe.area;
    settings->dimension = (int64_t)descriptor_dimension(recipe.kind);
    return SPDLRR_OK;
}

spdlrr_status recipe_describe(describer *scratch, const descriptor_settings *recipe,
                              const frame *picture, size_t limit, double **matrices, size_t *count,
                              spdlrr_error *error) {
    size_t d = descriptor_dimension(recipe->kind);
    *count = descriptor_count(recipe, picture);
    if (*count > limit)
        return FAIL(error, SPDLRR_LIMIT,
                    "too large: the frame has %zu blocks, and the limit is %zu", *count, limit);
    AUTO_FREE double *points = NEW(double, *count, d *d);
    if (!points)
        return FAIL_MEMORY(error);
    TRY(describer_run(scratch, recipe, picture, points, error));
    *matrices = TAKE(points);
    return SPDLRR_OK;
}
