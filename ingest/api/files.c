#include <glib.h>

#include "ingest/api/images.h"
#include "ingest/files/point_set.h"
#include "solver/api/handles.h"

/* The index of `word` among `choices`, which bars part; 0 for NULL. */
static spdlrr_status choose(const char *setting, const char *word, const char *choices,
                            unsigned *index, spdlrr_error *error) {
    g_auto(GStrv) names = g_strsplit(choices, "|", -1);
    for (*index = 0; word && g_strcmp0(names[*index], word) != 0; ++*index)
        if (!names[*index])
            return FAIL(error, SPDLRR_INVALID, "%s is %s, not '%s'", setting, choices, word);
    return SPDLRR_OK;
}

static spdlrr_status settings_of(spdlrr_context *context, const spdlrr_read_settings *given,
                                 input_settings *result, spdlrr_error *error) {
    unsigned layout, labels, channels;
    TRY(choose("the layout", given->layout, LAYOUT_NAMES, &layout, error));
    TRY(choose("labels_from", given->labels_from, LABEL_ORIGIN_NAMES, &labels, error));
    TRY(choose("channels", given->channels, CHANNEL_AXIS_NAMES, &channels, error));
    if (!(given->shrinkage <= 1))
        return FAIL(error, SPDLRR_INVALID, "shrinkage is at most 1, not %g", given->shrinkage);
    if (!given->window && (given->hop || channels || given->shrinkage != 0))
        return FAIL(error, SPDLRR_INVALID,
                    "hop, channels and shrinkage are for signals, which need a window");
    *result = (input_settings){
        .variable = given->variable,
        .label_variable = given->label_variable,
        .layout = (row_layout)layout,
        .labels = (label_origin)labels,
        .skip_invalid = given->skip_invalid,
        .window = given->window,
        .hop = given->hop,
        .channels = (channel_axis)channels,
        .fixed_shrinkage = given->shrinkage != 0,
        .shrinkage = MAX(given->shrinkage, 0),
        .threads = pool_size(pool_of(context)),
        .interrupted = context_is_cancelled,
        .listener = context,
    };
    return SPDLRR_OK;
}

static void release_points(void *points) {
    point_set_free(points);
}

spdlrr_status spdlrr_read(spdlrr_context *context, const char *const *paths, size_t count,
                          const spdlrr_read_settings *settings, spdlrr_point_set **result,
                          spdlrr_error *error) {
    const spdlrr_read_settings given = settings ? *settings : (spdlrr_read_settings){0};
    input_settings reading;
    TRY(settings_of(context, &given, &reading, error));
    descriptor_settings descriptor;
    TRY(descriptor_of(&given.descriptor, &descriptor, error));
    AUTO(input_list) input_list *list = NULL;
    TRY(input_list_new(paths, count, &reading, &list, error));
    point_set *points;
    TRY(point_set_load(list, &descriptor, pool_of(context), NULL, &points, error));
    spdlrr_point_set view = {
        .points = {points->count, points->dimension, points->matrices},
        .labels = (const char *const *)points->labels,
        .warnings = (const char *const *)points->warnings,
    };
    return point_set_publish(view, points, release_points, result, error);
}
