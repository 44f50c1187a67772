/* A store: one SQLite file with the points, the settings, the model and the caches.
 *
 * Threads may share a handle; they take turns. Any number of processes may read a store, also while
 * a server writes to it. Each call is one short transaction, so a reader never holds up the writer.
 * One process at a time may write. workers/session.h writes whether or not a server runs. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include <stdbool.h>
#include <stdint.h>

#include "solver/base/error.h"
#include "solver/base/memory.h"

typedef struct store store;

typedef enum store_mode {
    STORE_READ,
    STORE_WRITE,  /* SPDLRR_BUSY if another process is writing */
    STORE_CREATE, /* as STORE_WRITE, and makes the store if there is none */
} store_mode;

/* A file that is not a store, or is from a newer version, is refused untouched. */
spdlrr_status store_open(const char *path, store_mode mode, store **result, spdlrr_error *error);
void store_close(store *self);
AUTO_DEFINE(store, store_close)

/* Whether the file is a store, of whatever version. */
bool store_recognised(const char *path);

/* The path as it was given. */
const char *store_path(const store *self);

typedef struct store_counts {
    int64_t points;
    int64_t next_id;  /* every point has a smaller id; ids are never used twice */
    int64_t coded;    /* every point with a smaller id has been given a code */
    int64_t repaired; /* matrices that were lifted */
    int64_t rejected; /* messages that were refused */
    int64_t bytes;    /* of the file, less the pages that wait to be used again */
} store_counts;

/* Takes the same time whatever the store's size. */
spdlrr_status store_count(store *self, store_counts *counts, spdlrr_error *error);

/* The bytes that the store's disk has left. */
uint64_t store_free_space(const store *self);

/* Sets a little of the disk aside until the store is closed, so that points can be forgotten even
 * after another program has filled it. */
void store_hold_ballast(store *self);

/* In bulk, new pages are written once, not to the write-ahead log and again to the file, and
 * readers wait for each transaction. It has no effect while the file is open elsewhere. */
void store_set_bulk(store *self, bool bulk);

/* Writes a consistent copy to `path`, which must not exist. */
spdlrr_status store_backup(store *self, const char *path, spdlrr_error *error);

#endif
