/* Sends inputs to a server as points. Descriptors are computed here, under the server's settings.
 * A file is known by its content, so what the store has of it already is not sent again. */
#ifndef WORKERS_FEEDER_H
#define WORKERS_FEEDER_H

#include "ingest/files/input.h"
#include "ingest/vision/descriptor.h"
#include "workers/client.h"

/* All zeros but the threads are the defaults. */
typedef struct feed_settings {
    pool *threads;
    descriptor_settings wanted; /* what the user asked for; the server must agree */
    const char *source;         /* in place of each input's own name */
    size_t every;               /* take every Nth frame or matrix */
    bool realtime;              /* at the pace of the input's clock */
    bool again;                 /* even what the store has already */
    bool reopen;                /* a camera or a stream that stops */
    double wait;                /* for that; see lifeline.h */
    observer observer;
} feed_settings;

/* Returns once all is on disk. After a failure or an interruption, what was read before is too.
 * `skipped` gets the points that the store had already. */
spdlrr_status feed_inputs(client *server, input_list *inputs, const feed_settings *settings,
                          size_t *skipped, spdlrr_error *error);

#endif
