/* One input's points on their way to a server, gathered into messages. */
#ifndef WORKERS_PARCEL_H
#define WORKERS_PARCEL_H

#include "workers/client.h"

enum {
    PARCEL_HASH_SIZE = 40,
};

typedef struct parcel {
    client *server;
    const char *source;
    char hash[PARCEL_HASH_SIZE]; /* empty for an input that is not known again */
    int64_t stored;              /* its points that the store has already, which are passed over */
    int64_t position;            /* its points so far */
    int64_t seq;

    size_t dimension, count, repaired, text_bytes;
    GByteArray *matrices;
    json_t *frames, *times, *labels, *thumbnails;
} parcel;

typedef struct parcel_point {
    size_t dimension;
    const double *matrix;
    int64_t frame;
    double time; /* NaN if it has none */
    const char *label;
    bool repaired;
    const void *thumbnail; /* may be NULL */
    size_t thumbnail_size;
} parcel_point;

/* Sends a message whenever one is full. */
spdlrr_status parcel_add(parcel *self, const parcel_point *point, spdlrr_error *error);

/* Sends what has been gathered. */
spdlrr_status parcel_send(parcel *self, spdlrr_error *error);

/* The same at the end of the input, from which `rejected` matrices were left out. */
spdlrr_status parcel_finish(parcel *self, size_t rejected, spdlrr_error *error);

/* Drops what is unsent. */
void parcel_clear(parcel *self);

#endif
