#include "cli/latent/source.h"

#include <cblas.h>

#include "cli/core/inputs.h"
#include "cli/core/progress.h"
#include "cli/query/stores.h"

enum {
    DEFAULT_PIXELS = 16384,
};

const option source_options[] = {
    {"pixels", OPTION_COUNT, "N", .help = "reduce larger pictures to this area (default: 16384)",
     .word = "all", .least = 1},
    {"normalise", OPTION_FLAG, .help = "scale each vector or picture to length 1 first"},
    {0},
};

void source_free(source *from) {
    if (from->samples)
        sample_set_free(from->samples);
    if (from->points)
        point_set_free(from->points);
    if (from->stored)
        stored_points_free(from->stored);
    free(from->tangents);
    free(from->ids);
    free(from);
}

static spdlrr_status read_store(invocation *call, source *from, spdlrr_error *error) {
    TRY(inputs_refuse_options(call, error));
    AUTO(store) store *opened = NULL;
    TRY(session_read(call->arguments[0], &opened, error));
    TRY(stores_read(call, opened, true, &from->stored, error));
    store_counts counts;
    TRY(store_count(opened, &counts, error));
    from->end = counts.next_id;
    return SPDLRR_OK;
}

static spdlrr_status read_files(invocation *call, const recipe *earlier, source *from,
                                spdlrr_error *error) {
    TRY(invocation_refuse(call, selection_options, "selects from a store, not from files", error));
    AUTO(input_list) input_list *list = NULL;
    TRY(inputs_list(call, &list, error));
    bool points = option_first_given(call, descriptor_options) || (earlier && earlier->dimension);
    if (!points && input_list_size(list) == 1)
        TRY(sample_set_read(input_list_name(list, 0), input_list_settings(list), &from->samples,
                            error));
    if (!points && !from->samples)
        TRY(pictures_read(list, option_count(call, "pixels", DEFAULT_PIXELS), &from->made,
                          &from->samples, error));
    descriptor_settings descriptor = inputs_descriptor(call);
    return from->samples ? SPDLRR_OK : inputs_load(call, list, &descriptor, &from->points, error);
}

static void take_samples(source *from) {
    const sample_set *samples = from->samples;
    for (size_t i = 0; from->made.normalised && i < samples->count; i++) {
        double *row = samples->values + i * samples->features;
        double length = cblas_dnrm2((int)samples->features, row, 1);
        for (size_t j = 0; length > 0 && j < samples->features; j++)
            row[j] /= length;
    }
    from->input = (latent_input){
        .count = samples->count, .length = samples->features, .vectors = samples->values};
    from->labels = (const char *const *)samples->labels;
}

static spdlrr_status take_points(invocation *call, const recipe *earlier, source *from,
                                 spdlrr_error *error) {
    TRY(invocation_refuse(call, source_options, "does not apply to SPD matrices", error));
    const point_set *points = from->points;
    const stored_points *stored = from->stored;
    size_t d = points ? points->dimension : stored->dimension;
    if (earlier && earlier->dimension != d)
        return FAIL(error, SPDLRR_INVALID,
                    "%s gives %zu x %zu matrices, and the projection was not made from such",
                    call->arguments[0], d, d);
    progress_show("tangent vectors", 0, 0);
    TRY(latent_input_from_points(call->threads, d, points ? points->matrices : stored->matrices,
                                 points ? points->count : stored->count,
                                 earlier ? earlier->base : NULL, &from->tangents, error));
    from->input = *from->tangents;
    from->made = (recipe){.dimension = d, .base = from->input.base};
    from->labels = points ? (const char *const *)points->labels : stored->labels;
    return SPDLRR_OK;
}

spdlrr_status source_load(invocation *call, const recipe *earlier, source **result,
                          spdlrr_error *error) {
    AUTO(source) source *from = NEW(source, 1, 1);
    if (!from)
        return FAIL_MEMORY(error);
    from->made = earlier ? *earlier : (recipe){.normalised = option_given(call, "normalise")};
    if (call->argument_count == 1 && store_recognised(call->arguments[0]))
        TRY(read_store(call, from, error));
    else
        TRY(read_files(call, earlier, from, error));
    if (from->samples)
        take_samples(from);
    else
        TRY(take_points(call, earlier, from, error));
    if (!(from->ids = NEW(int64_t, 1, from->input.count)))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < from->input.count; i++)
        from->ids[i] = from->stored ? from->stored->ids[i] : (int64_t)i;
    if (!from->stored)
        from->end = (int64_t)from->input.count;
    *result = TAKE(from);
    return SPDLRR_OK;
}
