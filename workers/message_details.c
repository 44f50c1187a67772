/* What a header says about its points: whose they are, when they were made, what they are called.
 */
#include <math.h>
#include <xxhash.h>

#include "ingest/vision/image.h"
#include "workers/message.h"

enum {
    MAX_THUMBNAIL_TEXT = 1 << 16,
    MAX_HASH_TEXT = 64,
};

/* Numbers are taken as names too: imageZMQ senders and classes are often numbered. */
static spdlrr_status read_name(const json_t *value, const char *field, GStringChunk *texts,
                               const char **name, spdlrr_error *error) {
    *name = NULL;
    if (!value || json_is_null(value))
        return SPDLRR_OK;
    AUTO_FREE char *dumped =
        json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
    const char *text = dumped ? dumped : json_string_value(value);
    if (!text || strlen(text) > MESSAGE_MAX_TEXT)
        return FAIL(error, SPDLRR_LIMIT, "too large: \"%s\" has at most %d bytes", field,
                    MESSAGE_MAX_TEXT);
    if (*text)
        *name = g_string_chunk_insert_const(texts, text);
    return SPDLRR_OK;
}

/* A field that holds one value for all points, or a list with one for each. */
static spdlrr_status find_values(const json_t *header, const char *name, size_t count,
                                 const json_t **values, spdlrr_error *error) {
    *values = json_object_get(header, name);
    if (json_is_array(*values) && json_array_size(*values) != count)
        return FAIL(error, SPDLRR_INVALID, "\"%s\" lists %zu values for %zu points", name,
                    json_array_size(*values), count);
    return SPDLRR_OK;
}

static const json_t *value_at(const json_t *values, size_t index) {
    return json_is_array(values) ? json_array_get(values, index) : values;
}

static spdlrr_status read_labels(const json_t *header, GStringChunk *texts, point_batch *batch,
                                 spdlrr_error *error) {
    const json_t *labels;
    TRY(find_values(header, "label", batch->count, &labels, error));
    if (!labels)
        return SPDLRR_OK;
    if (!(batch->labels = NEW(const char *, 1, batch->count)))
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < batch->count; k++)
        if (k > 0 && !json_is_array(labels))
            batch->labels[k] = batch->labels[0];
        else
            TRY(read_name(value_at(labels, k), "label", texts, &batch->labels[k], error));
    return SPDLRR_OK;
}

static spdlrr_status read_times(const json_t *header, double now, point_batch *batch,
                                spdlrr_error *error) {
    const json_t *times;
    TRY(find_values(header, "time", batch->count, &times, error));
    if (!(batch->times = NEW(double, 1, batch->count)))
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < batch->count; k++) {
        const json_t *time = value_at(times, k);
        if (time && !json_is_number(time) && !json_is_null(time))
            return FAIL(error, SPDLRR_INVALID,
                        "\"time\" must be a number of seconds, or a list of them");
        batch->times[k] = !time ? now : json_is_null(time) ? NAN : json_number_value(time);
    }
    return SPDLRR_OK;
}

static spdlrr_status read_frames(const json_t *header, point_batch *batch, spdlrr_error *error) {
    const json_t *frames;
    TRY(find_values(header, "frame", batch->count, &frames, error));
    if ((!frames || json_is_null(frames)) && batch->numbered && batch->one_frame)
        frames = json_object_get(header, "seq");
    if (!frames || json_is_null(frames))
        return SPDLRR_OK;
    if (!(batch->frames = NEW(int64_t, 1, batch->count)))
        return FAIL_MEMORY(error);
    bool counts_on = !json_is_array(frames) && !batch->one_frame;
    for (size_t k = 0; k < batch->count; k++) {
        const json_t *value = value_at(frames, k);
        json_int_t number = json_integer_value(value);
        if (!json_is_integer(value) || number < 0 || number > INT64_C(1) << 62)
            return FAIL(error, SPDLRR_INVALID,
                        "\"frame\" must be a whole number, or a list of them");
        batch->frames[k] = number + (counts_on ? (int64_t)k : 0);
    }
    return SPDLRR_OK;
}

static spdlrr_status read_thumbnails(const json_t *header, point_batch *batch,
                                     spdlrr_error *error) {
    const json_t *list = json_object_get(header, "thumbnails");
    size_t count = json_array_size(list);
    if (count > 0 && !(batch->thumbnails = NEW(thumbnail, 1, count)))
        return FAIL_MEMORY(error);
    for (json_int_t previous = -1; batch->thumbnail_count < count;) {
        json_int_t index;
        const char *text;
        size_t length;
        if (json_unpack(json_array_get(list, batch->thumbnail_count), "[Is%]", &index, &text,
                        &length) != 0 ||
            index <= previous || (size_t)index >= batch->count || length > MAX_THUMBNAIL_TEXT)
            return FAIL(error, SPDLRR_INVALID,
                        "\"thumbnails\" must list [index, base64] in rising order");
        thumbnail *picture = &batch->thumbnails[batch->thumbnail_count++];
        picture->index = (size_t)(previous = index);
        picture->bytes = g_base64_decode(text, &picture->size);
        if (!image_recognised(picture->bytes, picture->size))
            return FAIL(error, SPDLRR_INVALID, "a thumbnail is not a JPEG or a PNG");
    }
    return SPDLRR_OK;
}

static spdlrr_status read_span(const json_t *header, point_batch *batch, spdlrr_error *error) {
    const json_t *part = json_object_get(header, "input");
    if (!part)
        return SPDLRR_OK;
    input_span *span = &batch->span;
    TRY(field_text(part, "hash", &span->hash, error));
    TRY(field_count(part, "from", &span->from, error));
    if (!span->hash || strlen(span->hash) > MAX_HASH_TEXT)
        return FAIL(error, SPDLRR_INVALID, "\"input\" needs a \"hash\" of at most %d bytes",
                    MAX_HASH_TEXT);
    span->to = span->from + (int64_t)batch->count;
    span->last = json_is_true(json_object_get(part, "last"));
    return SPDLRR_OK;
}

/* What the producer's own check of the matrices found. */
static spdlrr_status read_tallies(const json_t *header, point_batch *batch, spdlrr_error *error) {
    int64_t repaired = 0, rejected = 0;
    TRY(field_count(header, "repaired", &repaired, error));
    TRY(field_count(header, "rejected", &rejected, error));
    batch->repaired = size_max(batch->repaired, size_min((size_t)repaired, batch->count));
    batch->rejected = size_min((size_t)rejected, INT32_MAX);
    return SPDLRR_OK;
}

spdlrr_status message_details(const message *request, double now, GStringChunk *texts,
                              point_batch *batch, spdlrr_error *error) {
    const json_t *header = request->header;
    TRY(read_name(json_object_get(header, "source"), "source", texts, &batch->source, error));
    if (!batch->source)
        TRY(read_name(json_object_get(header, "msg"), "msg", texts, &batch->source, error));
    if (!batch->source)
        batch->source = "unnamed";
    batch->seq = -1;
    TRY(field_count(header, "seq", &batch->seq, error));
    batch->numbered = batch->seq >= 0;
    if (batch->numbered)
        batch->digest = XXH3_64bits_withSeed(request->payload, request->size, batch->count);
    TRY(read_span(header, batch, error));
    if (batch->count == 0 && !batch->span.last)
        return FAIL(error, SPDLRR_INVALID, "the message holds no matrices");
    TRY(read_frames(header, batch, error));
    TRY(read_times(header, now, batch, error));
    TRY(read_labels(header, texts, batch, error));
    TRY(read_thumbnails(header, batch, error));
    return read_tallies(header, batch, error);
}

void batch_clear(point_batch *batch) {
    for (size_t k = 0; k < batch->thumbnail_count; k++)
        free(batch->thumbnails[k].bytes);
    free(batch->thumbnails);
    free(batch->matrices);
    free(batch->keys);
    free(batch->frames);
    free(batch->times);
    free(batch->labels);
}
