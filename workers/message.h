/* Requests as they come off the wire: a JSON header and at most one payload. docs/protocol.md has
 * the format. Nothing in a request is trusted. */
#ifndef WORKERS_MESSAGE_H
#define WORKERS_MESSAGE_H

#include <glib.h>
#include <jansson.h>

#include "ingest/vision/frame.h"
#include "solver/base/pool.h"
#include "store/append.h"

enum {
    MESSAGE_MAX_HEADER = 4 << 20,
    MESSAGE_MAX_PAYLOAD = 128 << 20,
    MESSAGE_MAX_POINTS = 1 << 17,
    MESSAGE_MAX_PIXELS = 1 << 26,
    MESSAGE_MAX_TEXT = 4096, /* the bytes of a source or a label */
};

typedef struct message {
    json_t *header;
    const void *payload; /* NULL if there is no such frame */
    size_t size;
} message;

/* Parses the header frame, which must hold one object. */
spdlrr_status message_parse(const void *bytes, size_t size, json_t **header, spdlrr_error *error);

/* Optional fields. `value` is left as it is if the field is absent or null. */
spdlrr_status field_count(const json_t *header, const char *name, int64_t *value,
                          spdlrr_error *error);
spdlrr_status field_number(const json_t *header, const char *name, double *value,
                           spdlrr_error *error);
spdlrr_status field_text(const json_t *header, const char *name, const char **value,
                         spdlrr_error *error);

/* What a payload holds: admitted matrices, or one frame, which may point into the payload. */
typedef struct cargo {
    size_t count, dimension, repaired;
    double *matrices;
    frame *picture;
} cargo;

spdlrr_status message_cargo(const message *request, cargo *result, spdlrr_error *error);
void cargo_clear(cargo *held);
#define AUTO_CARGO __attribute__((cleanup(cargo_clear)))

/* Fills in all that the header says about a batch whose count is set. Its text is kept in `texts`,
 * and `now` is the time of points that come without one. */
spdlrr_status message_details(const message *request, double now, GStringChunk *texts,
                              point_batch *batch, spdlrr_error *error);

/* Frees a batch's arrays. */
void batch_clear(point_batch *batch);

#endif
