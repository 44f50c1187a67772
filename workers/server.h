/* The pipeline behind `serve` and `run`:
 *
 *     ROUTER -> ingest workers -> writer -> store -> solver -> publisher -> PUB
 *
 * The store is the queue behind the writer, so neither solving nor subscribers hold up ingest. */
#ifndef WORKERS_SERVER_H
#define WORKERS_SERVER_H

#include <jansson.h>

#include "workers/observer.h"

typedef struct server_settings {
    const char *store;
    const json_t *changes; /* to the store's settings; may be NULL */
    pool *threads;         /* for solving and coding; cancelled for a moment by server_stop */
    size_t memory;         /* as for dictionary_new */

    /* As for `run`: no socket leaves the process, nothing is published, and a solve waits to be
     * asked for. The settings below are then ignored. */
    bool embedded;

    const char *ingest, *publish; /* endpoints beside the private ones; may be NULL */
    const char *key, *allow;      /* the files for CURVE */
    bool open_to_all;
    double retain_age; /* seconds; 0: for ever */
    uint64_t retain_bytes;
    double flush_seconds; /* between writes of the caches; 0: five minutes */

    observer observer;
} server_settings;

typedef struct server server;

/* Returns once the server is listening. Its threads block all signals. */
spdlrr_status server_start(const server_settings *settings, server **result, spdlrr_error *error);

/* Answers what has been received, writes down the model and as much of the caches as there is time
 * for, and frees the server, all within two seconds. */
void server_stop(server *self);
AUTO_DEFINE(server, server_stop)

/* The endpoints that the user named, as bound, or else the private ones. */
const char *server_ingest_endpoint(const server *self);
const char *server_publish_endpoint(const server *self);

/* The ZeroMQ context, which a client of an embedded server needs and must leave before it stops. */
void *server_context(const server *self);

#endif
