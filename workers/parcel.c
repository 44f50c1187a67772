#include "workers/parcel.h"

enum {
    PARCEL_POINTS = 4096,
    PARCEL_BYTES = 1 << 20,
    PARCEL_TEXT_BYTES = 1 << 19, /* escaping can make it six times as long */
};

void parcel_clear(parcel *self) {
    g_clear_pointer(&self->matrices, g_byte_array_unref);
    json_decref(TAKE(self->frames));
    json_decref(TAKE(self->times));
    json_decref(TAKE(self->labels));
    json_decref(TAKE(self->thumbnails));
    self->count = self->repaired = self->text_bytes = 0;
}

static void open_message(parcel *self) {
    if (self->matrices)
        return;
    self->matrices = g_byte_array_new();
    self->frames = json_array();
    self->times = json_array();
    self->labels = json_array();
    self->thumbnails = json_array();
}

/* One value stands for a list of equal ones. */
static json_t *shortened(json_t *values) {
    for (size_t k = 1; k < json_array_size(values); k++)
        if (!json_equal(json_array_get(values, k), json_array_get(values, 0)))
            return values;
    return json_array_get(values, 0);
}

/* And the first frame for those that count on from it. */
static json_t *shortened_frames(json_t *frames) {
    json_int_t first = json_integer_value(json_array_get(frames, 0));
    for (size_t k = 1; k < json_array_size(frames); k++)
        if (json_integer_value(json_array_get(frames, k)) != first + (json_int_t)k)
            return frames;
    return json_array_get(frames, 0);
}

static spdlrr_status send_message(parcel *self, bool last, size_t rejected, spdlrr_error *error) {
    open_message(self);
    json_int_t count = (json_int_t)self->count, d = (json_int_t)size_max(self->dimension, 1);
    json_auto_t *header = json_pack(
        "{ss s[III] ss sO* sO* sO* sO sI sI}", "dtype", "float64", "shape", count, d, d, "source",
        self->source, "frame", shortened_frames(self->frames), "time", shortened(self->times),
        "label", shortened(self->labels), "thumbnails", self->thumbnails, "repaired",
        (json_int_t)self->repaired, "rejected", (json_int_t)rejected);
    if (self->hash[0]) {
        json_object_set_new(header, "input",
                            json_pack("{ss sI sb}", "hash", self->hash, "from",
                                      (json_int_t)self->position - count, "last", last));
    } else {
        /* From the clock, so that a still scene is not taken for what an earlier call sent. */
        self->seq = MAX(self->seq + 1, g_get_real_time());
        json_object_set_new(header, "seq", json_integer(self->seq));
    }
    message request = {header, count ? (void *)self->matrices->data : "", self->matrices->len};
    spdlrr_status status = client_send(self->server, &request, error);
    parcel_clear(self);
    return status;
}

spdlrr_status parcel_send(parcel *self, spdlrr_error *error) {
    return self->count > 0 ? send_message(self, false, 0, error) : SPDLRR_OK;
}

spdlrr_status parcel_finish(parcel *self, size_t rejected, spdlrr_error *error) {
    self->position = MAX(self->position, self->stored);
    return self->count > 0 || self->hash[0] ? send_message(self, true, rejected, error) : SPDLRR_OK;
}

spdlrr_status parcel_add(parcel *self, const parcel_point *point, spdlrr_error *error) {
    if (self->count >= PARCEL_POINTS || self->text_bytes >= PARCEL_TEXT_BYTES ||
        (self->count > 0 && self->matrices->len >= PARCEL_BYTES))
        TRY(parcel_send(self, error));
    if (self->position++ < self->stored)
        return SPDLRR_OK;
    open_message(self);
    self->dimension = point->dimension;
    g_byte_array_append(self->matrices, (const guint8 *)point->matrix,
                        point->dimension * point->dimension * sizeof(double));
    json_t *time = json_real(point->time), *label = json_string(point->label);
    json_array_append_new(self->frames, json_integer(point->frame));
    json_array_append_new(self->times, time ? time : json_null());
    self->text_bytes += json_string_length(label);
    json_array_append_new(self->labels, label ? label : json_null());
    if (point->thumbnail) {
        g_autofree char *text = g_base64_encode(point->thumbnail, point->thumbnail_size);
        json_array_append_new(self->thumbnails, json_pack("[Is]", (json_int_t)self->count, text));
        self->text_bytes += strlen(text);
    }
    self->repaired += point->repaired;
    self->count++;
    return SPDLRR_OK;
}
