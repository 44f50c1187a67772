#include <math.h>

#include "cli/core/progress.h"
#include "cli/latent/source.h"

static void settle_size(const frame *picture, size_t most_pixels, recipe *made) {
    double width = frame_width(picture), height = frame_height(picture);
    double scale = fmin(1, sqrt(most_pixels / (width * height)));
    made->width = size_max(1, (size_t)(width * scale));
    made->height = size_max(1, (size_t)(height * scale));
}

static spdlrr_status append_picture(const input_batch *batch, const recipe *made,
                                    sample_set *samples, spdlrr_error *error) {
    size_t count = samples->count, pixels = samples->features = made->width * made->height;
    if (latent_check_size(count + 1, pixels, error) != SPDLRR_OK)
        return FAIL(error, SPDLRR_LIMIT,
                    "more than %zu pictures of %zu x %zu do not fit; ask for fewer --pixels", count,
                    made->width, made->height);
    if ((count & (count - 1)) == 0) {
        size_t room = size_max(1, 2 * count);
        double *values = realloc(samples->values, room * pixels * sizeof *values);
        if (!values)
            return FAIL_MEMORY(error);
        samples->values = values;
        samples->labels = g_renew(char *, samples->labels, room);
    }
    AUTO_FREE float *grey = NEW(float, 1, pixels);
    if (!grey)
        return FAIL_MEMORY(error);
    TRY(frame_to_planes(batch->picture, made->width, made->height, 1, grey, error));
    for (size_t k = 0; k < pixels; k++)
        samples->values[count * pixels + k] = grey[k];
    samples->labels[samples->count++] = g_strdup(batch->labels[0]);
    return SPDLRR_OK;
}

static spdlrr_status append_input(input *reader, size_t most_pixels, recipe *made,
                                  sample_set *samples, spdlrr_error *error) {
    for (;;) {
        input_batch batch;
        TRY(input_read(reader, &batch, error));
        if (batch.count == 0)
            break;
        if (made->width == 0)
            settle_size(batch.picture, most_pixels, made);
        TRY(append_picture(&batch, made, samples, error));
        progress_show("reading", samples->count, 0);
    }
    if (input_warning(reader))
        notice("%s", input_warning(reader));
    return SPDLRR_OK;
}

spdlrr_status pictures_read(const input_list *list, size_t most_pixels, recipe *made,
                            sample_set **result, spdlrr_error *error) {
    *result = NULL;
    AUTO(sample_set) sample_set *samples = NEW(sample_set, 1, 1);
    if (!samples)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < input_list_size(list); k++) {
        AUTO(input) input *reader = NULL;
        TRY(input_open(list, k, &reader, error));
        if (input_about(reader).dimension == 0)
            TRY(append_input(reader, most_pixels, made, samples, error));
        else if (k == 0)
            return SPDLRR_OK;
        else
            return FAIL(error, SPDLRR_INVALID,
                        "%s holds matrices, and the inputs before it pictures",
                        input_list_source(list, k));
    }
    *result = TAKE(samples);
    return SPDLRR_OK;
}
