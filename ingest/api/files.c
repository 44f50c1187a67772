#include <glib.h>

#include "ingest/api/images.h"
#include "ingest/files/point_set.h"
#include "solver/api/handles.h"

static spdlrr_status parse_layout(const char *name, row_layout *layout, spdlrr_error *error) {
    g_auto(GStrv) names = g_strsplit(LAYOUT_NAMES, "|", -1);
    for (*layout = LAYOUT_AUTO; name && g_strcmp0(names[*layout], name) != 0; ++*layout)
        if (!names[*layout])
            return FAIL(error, SPDLRR_INVALID, "the layout is %s, not '%s'", LAYOUT_NAMES, name);
    return SPDLRR_OK;
}

static void release_points(void *points) {
    point_set_free(points);
}

spdlrr_status spdlrr_read(spdlrr_context *context, const char *const *paths, size_t count,
                          const spdlrr_read_settings *settings, spdlrr_point_set **result,
                          spdlrr_error *error) {
    const spdlrr_read_settings given = settings ? *settings : (spdlrr_read_settings){0};
    input_settings reading = {
        .variable = given.variable,
        .label_variable = given.label_variable,
        .window = given.window,
        .hop = given.hop,
        .threads = pool_size(pool_of(context)),
        .interrupted = context_is_cancelled,
        .listener = context,
    };
    TRY(parse_layout(given.layout, &reading.layout, error));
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
