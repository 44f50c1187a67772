#include "ingest/files/input.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "ingest/files/live_table.h"
#include "ingest/files/matrix_source.h"
#include "ingest/vision/video.h"

enum {
    BATCH_BYTES = 4 << 20,
    BATCH_MATRICES = 4096,
    SHARE_NUMBERS = 1 << 13, /* that a helper takes at a time */
};

struct input {
    input_settings settings;
    const char *source, *label;
    content *bytes;
    size_t next; /* the index of the frame or matrix to give next */

    video *frames;
    frame *picture;

    live_table *live;        /* if set, gives `matrices` piece by piece */
    matrix_source *matrices; /* its first has the index `first` */
    size_t first, dimension, capacity, rejected;
    double *batch;
    bool *repaired;
    const char **labels;
    GPtrArray *texts; /* that `labels` point to */
    spdlrr_error first_refusal;
    char *warning;
};

static spdlrr_status open_frames(input *reader, const char *name, spdlrr_error *error) {
    video_settings settings = {
        .threads = reader->settings.threads,
        .interrupted = reader->settings.interrupted,
        .listener = reader->settings.listener,
    };
    return video_open(name, &settings, &reader->frames, error);
}

static void note_lost_labels(input *reader) {
    const matrix_source *source = reader->matrices;
    const ndarray *lost = array_file_lost_labels(source->file, source->values);
    if (lost && !source->labels)
        reader->warning = g_strdup_printf("%s: the points get no labels, since %s %s",
                                          reader->source, lost->name, lost->problem);
}

static spdlrr_status open_matrices(input *reader, const input_list *list, spdlrr_error *error) {
    if (live_table_suits(reader->bytes)) {
        reader->live = live_table_new(reader->bytes);
        TRY(live_table_read(reader->live, &reader->matrices, error));
    } else {
        array_file *file;
        TRY(array_file_read(reader->bytes, &file, error));
        TRY(matrix_source_new(file, &reader->matrices, error));
    }
    if (reader->settings.window)
        TRY(input_list_check_channels(list, reader->matrices->values->names, error));
    note_lost_labels(reader);
    size_t d = reader->dimension = reader->matrices->dimension;
    reader->capacity = size_min(BATCH_BYTES / (d * d * sizeof(double)), BATCH_MATRICES);
    if (!reader->live)
        reader->capacity = size_min(reader->capacity, reader->matrices->count);
    reader->batch = NEW(double, reader->capacity, d *d);
    reader->repaired = NEW(bool, reader->capacity, 1);
    reader->labels = NEW(const char *, reader->capacity, 1);
    if (!reader->batch || !reader->repaired || !reader->labels)
        return FAIL_MEMORY(error);
    return SPDLRR_OK;
}

/* Cameras and addresses are for ingest/vision alone. */
static bool may_hold_arrays(const char *name) {
    struct stat about;
    return g_str_equal(name, "-") || (stat(name, &about) == 0 && !S_ISCHR(about.st_mode)) ||
           !video_is_live(name);
}

spdlrr_status input_open_unchecked(const input_list *list, size_t index, pool *helpers,
                                   input **result, spdlrr_error *error) {
    AUTO(input) input *reader = NEW(input, 1, 1);
    if (!reader)
        return FAIL_MEMORY(error);
    reader->settings = *input_list_settings(list);
    reader->settings.helpers = helpers;
    reader->source = input_list_source(list, index);
    reader->label = input_list_label(list, index);
    reader->texts = g_ptr_array_new_with_free_func(g_free);
    const char *name = input_list_name(list, index);
    if (may_hold_arrays(name))
        TRY(error_about(reader->source,
                        content_open(name, &reader->settings, &reader->bytes, error), error));
    if (reader->bytes && reader->bytes->kind != CONTENT_OTHER)
        TRY(error_about(reader->source, open_matrices(reader, list, error), error));
    else
        TRY(open_frames(reader, name, error));
    *result = TAKE(reader);
    return SPDLRR_OK;
}

spdlrr_status input_open(const input_list *list, size_t index, input **result,
                         spdlrr_error *error) {
    AUTO(input) input *reader = NULL;
    TRY(input_open_unchecked(list, index, NULL, &reader, error));
    if (reader->matrices && !reader->live && !reader->settings.skip_invalid)
        TRY(error_about(reader->source, matrix_source_check(reader->matrices, reader->batch, error),
                        error));
    *result = TAKE(reader);
    return SPDLRR_OK;
}

void input_close(input *reader) {
    frame_release(reader->picture);
    if (reader->frames)
        video_close(reader->frames);
    if (reader->matrices)
        matrix_source_free(reader->matrices);
    if (reader->live)
        live_table_free(reader->live);
    if (reader->bytes)
        content_close(reader->bytes);
    free(reader->batch);
    free(reader->repaired);
    free(reader->labels);
    g_ptr_array_unref(reader->texts);
    g_free(reader->warning);
    free(reader);
}

/* Windows per second, for a continuous signal whose sampling rate is known; otherwise 0. */
static double window_rate(const input *reader) {
    const matrix_source *source = reader->matrices;
    bool continuous = source->sample_labels && source->values->shape[0] == 1;
    return continuous ? reader->settings.sample_rate / (double)source->hop : 0;
}

input_info input_about(const input *reader) {
    if (!reader->frames)
        return (input_info){reader->dimension, reader->live ? 0 : reader->matrices->count,
                            .rate = window_rate(reader)};
    video_info about = video_about(reader->frames);
    return (input_info){0, about.frames, about.still, about.rate, about.endless};
}

static spdlrr_status read_frame(input *reader, input_batch *batch, spdlrr_error *error) {
    frame_release(TAKE(reader->picture));
    TRY(video_read(reader->frames, &reader->picture, &batch->seconds, error));
    if (video_about(reader->frames).still)
        batch->seconds = NAN;
    batch->picture = reader->picture;
    batch->count = reader->picture != NULL;
    batch->labels = &reader->label;
    reader->next += batch->count;
    return SPDLRR_OK;
}

static void note_refusal(input *reader, const spdlrr_error *refusal) {
    if (reader->rejected++ == 0)
        reader->first_refusal = *refusal;
    g_free(reader->warning);
    reader->warning = g_strdup_printf("%s: skipped %zu, the first because %s", reader->source,
                                      reader->rejected, reader->first_refusal.message);
}

static size_t share_size(const input *reader) {
    return size_groups(SHARE_NUMBERS, reader->dimension * reader->dimension);
}

static size_t batch_size(const input *reader) {
    return size_min(reader->capacity, reader->first + reader->matrices->count - reader->next);
}

static spdlrr_status admit_share(void *job, size_t item, size_t worker, spdlrr_error *error) {
    (void)worker;
    input *reader = job;
    size_t share = share_size(reader), end = size_min((item + 1) * share, batch_size(reader));
    for (size_t slot = item * share; slot < end; slot++)
        TRY(matrix_source_get(reader->matrices, reader->next - reader->first + slot, 0,
                              reader->batch + slot * reader->dimension * reader->dimension,
                              &reader->repaired[slot], error));
    return SPDLRR_OK;
}

/* Whether the helpers have admitted the whole batch. The windows of a signal share scratch space,
 * and after one refusal more are likely. */
static bool admit_together(input *reader) {
    return !reader->matrices->window && reader->rejected == 0 &&
           try_together(reader->settings.helpers,
                        size_groups(batch_size(reader), share_size(reader)), admit_share, reader);
}

/* A batch ends before a matrix that is refused, so that its indices follow on. */
static spdlrr_status fill_batch(input *reader, input_batch *batch, spdlrr_error *error) {
    matrix_source *source = reader->matrices;
    size_t size = reader->dimension * reader->dimension;
    bool admitted = admit_together(reader);
    for (; batch->count < reader->capacity && reader->next - reader->first < source->count;
         reader->next++) {
        if (!admitted || batch->count == 0)
            TRY(check_interrupted(&reader->settings, error));
        size_t index = reader->next - reader->first, slot = batch->count;
        spdlrr_error refusal;
        spdlrr_status status =
            admitted ? SPDLRR_OK
                     : matrix_source_get(source, index, reader->first, reader->batch + slot * size,
                                         &reader->repaired[slot], &refusal);
        if (status == SPDLRR_OK) {
            char *label = matrix_source_label(source, index);
            g_ptr_array_add(reader->texts, label);
            reader->labels[batch->count++] = label ? label : reader->label;
        } else if (batch->count > 0) {
            break;
        } else if (status == SPDLRR_INVALID && reader->settings.skip_invalid) {
            note_refusal(reader, &refusal);
            batch->index++;
        } else {
            return FAIL(error, status, "%s", refusal.message);
        }
    }
    return SPDLRR_OK;
}

static spdlrr_status read_matrices(input *reader, input_batch *batch, spdlrr_error *error) {
    g_ptr_array_set_size(reader->texts, 0);
    TRY(fill_batch(reader, batch, error));
    while (batch->count == 0 && reader->live) {
        matrix_source *piece;
        TRY(live_table_read(reader->live, &piece, error));
        if (!piece)
            break;
        matrix_source_free(reader->matrices);
        reader->matrices = piece;
        reader->first = reader->next;
        if (piece->dimension != reader->dimension)
            return FAIL(error, SPDLRR_INVALID, "its rows change in length after matrix %zu",
                        reader->next);
        TRY(fill_batch(reader, batch, error));
    }
    double rate = window_rate(reader);
    batch->seconds = rate > 0 ? (double)batch->index / rate : NAN;
    batch->matrices = reader->batch;
    batch->repaired = reader->repaired;
    batch->labels = reader->labels;
    return SPDLRR_OK;
}

spdlrr_status input_read(input *reader, input_batch *batch, spdlrr_error *error) {
    *batch = (input_batch){.index = reader->next};
    if (reader->frames)
        return read_frame(reader, batch, error);
    return error_about(reader->source, read_matrices(reader, batch, error), error);
}

size_t input_rejected(const input *reader) {
    return reader->rejected;
}

const char *input_warning(const input *reader) {
    return reader->frames ? video_warning(reader->frames) : reader->warning;
}
