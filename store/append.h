/* Adding points, once each however often they are sent. */
#ifndef STORE_APPEND_H
#define STORE_APPEND_H

#include "store/store.h"

typedef struct thumbnail {
    size_t index; /* in its batch, of the frame's first point */
    void *bytes;
    size_t size;
} thumbnail;

/* The part of a file that a batch holds, in the file's own frames or matrices. */
typedef struct input_span {
    const char *hash; /* NULL if the batch is not from a file */
    int64_t from, to;
    bool last;
} input_span;

/* Points that are taken whole or not at all. */
typedef struct point_batch {
    size_t count, dimension;
    double *matrices; /* count x d x d, admitted */
    double *keys;     /* count x m, the packed logarithms */
    const char *source;
    int64_t *frames;     /* count; NULL to count on from the source's last frame */
    bool one_frame;      /* without `frames`: the points are blocks of a single frame */
    double *times;       /* count, NaN where there is none */
    const char **labels; /* count, or NULL */
    thumbnail *thumbnails;
    size_t thumbnail_count;
    size_t repaired, rejected;

    /* A batch is known again by its source, seq and digest, or by its span. */
    bool numbered;
    int64_t seq;
    uint64_t digest;
    input_span span;

    /* The outcome. A span that was stored before has no ids, and its first_id is -1. */
    spdlrr_status status;
    spdlrr_error error;
    int64_t first_id;
    bool known;
} point_batch;

/* Stores the batches in order, in one durable transaction, and sets each one's outcome. One that is
 * refused affects no other. Those whose status is already a failure are only counted. */
void store_append(store *self, point_batch *const *batches, size_t count);

/* How far the file with this hash has been read, and whether that is to its end. */
spdlrr_status store_input_position(store *self, const char *hash, int64_t *position, bool *complete,
                                   spdlrr_error *error);

#endif
