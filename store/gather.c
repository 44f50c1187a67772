#include "store/gather.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

enum {
    PIECE = 1 << 16, /* the largest page, and the largest power of two that xWrite takes */
    EARLY_SYNC_BYTES = 2 << 20,
};

/* Stands in for the file's methods. Bytes that could not be written stay held, so that no commit
 * succeeds without them. */
typedef struct gatherer {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *plain;
    sqlite3_int64 start, end; /* of the bytes held, in the file */
    char held[PIECE];

    /* A thread syncs what is written so far, so that the disk works while SQLite does. */
    pthread_t syncer;
    bool started;
    atomic_bool syncing;
    size_t unsynced;
    int sync_outcome; /* the first failure, which the kernel tells only once */
} gatherer;

static gatherer *gatherer_of(const sqlite3_file *file) {
    return (gatherer *)file->pMethods;
}

static void *sync_early(void *file) {
    gatherer *self = gatherer_of(file);
    self->sync_outcome = self->plain->xSync(file, SQLITE_SYNC_NORMAL);
    self->syncing = false;
    return NULL;
}

static void await_syncer(gatherer *self) {
    if (self->started)
        pthread_join(self->syncer, NULL);
    self->started = false;
}

static void start_syncer(sqlite3_file *file) {
    gatherer *self = gatherer_of(file);
    await_syncer(self);
    if (self->sync_outcome != SQLITE_OK)
        return;
    self->unsynced = 0;
    self->syncing = true;
    self->started = pthread_create(&self->syncer, NULL, sync_early, file) == 0;
}

static int flush(sqlite3_file *file) {
    gatherer *self = gatherer_of(file);
    int size = (int)(self->end - self->start);
    int outcome = size > 0 ? self->plain->xWrite(file, self->held, size, self->start) : SQLITE_OK;
    if (outcome != SQLITE_OK)
        return outcome;
    self->start = self->end = 0;
    self->unsynced += (size_t)size;
    return SQLITE_OK;
}

static int gather_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
    gatherer *self = gatherer_of(file);
    if (offset != self->end || offset % PIECE == 0 || offset + size - self->start > PIECE) {
        int outcome = flush(file);
        if (outcome != SQLITE_OK)
            return outcome;
        self->start = offset;
        if (self->unsynced >= EARLY_SYNC_BYTES && !self->syncing)
            start_syncer(file);
    }
    memcpy(self->held + (offset - self->start), bytes, (size_t)size);
    self->end = offset + size;
    return SQLITE_OK;
}

static int gather_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset) {
    gatherer *self = gatherer_of(file);
    int outcome = offset < self->end && offset + size > self->start ? flush(file) : SQLITE_OK;
    return outcome == SQLITE_OK ? self->plain->xRead(file, bytes, size, offset) : outcome;
}

static int gather_sync(sqlite3_file *file, int flags) {
    gatherer *self = gatherer_of(file);
    int outcome = flush(file);
    await_syncer(self);
    if (outcome == SQLITE_OK)
        outcome = self->sync_outcome;
    self->sync_outcome = SQLITE_OK;
    self->unsynced = 0;
    return outcome == SQLITE_OK ? self->plain->xSync(file, flags) : outcome;
}

/* A rollback after a full disk asks for the size and then truncates, so neither may write. */
static int gather_size(sqlite3_file *file, sqlite3_int64 *size) {
    gatherer *self = gatherer_of(file);
    int outcome = self->plain->xFileSize(file, size);
    if (outcome == SQLITE_OK)
        *size = MAX(*size, self->end);
    return outcome;
}

static int gather_truncate(sqlite3_file *file, sqlite3_int64 size) {
    gatherer *self = gatherer_of(file);
    self->start = MIN(self->start, size);
    self->end = MIN(self->end, size);
    return self->plain->xTruncate(file, size);
}

/* What is held by now belongs to a transaction that failed, and whose journal will undo it. */
static int gather_unlock(sqlite3_file *file, int level) {
    gatherer *self = gatherer_of(file);
    await_syncer(self);
    self->start = self->end = 0;
    return self->plain->xUnlock(file, level);
}

/* The write-ahead log is back, which any program that opens the file can bring about. */
static int gather_map_log(sqlite3_file *file, int region, int size, int extend,
                          volatile void **result) {
    gatherer *self = gatherer_of(file);
    self->methods = *self->plain;
    return self->plain->xShmMap(file, region, size, extend, result);
}

static sqlite3_file *main_file(sqlite3 *connection) {
    sqlite3_file *file = NULL;
    sqlite3_file_control(connection, NULL, SQLITE_FCNTL_FILE_POINTER, &file);
    return file;
}

void gather_begin(sqlite3 *connection) {
    sqlite3_file *file = main_file(connection);
    gatherer *self = g_new0(gatherer, 1);
    self->plain = file->pMethods;
    self->methods = *self->plain;
    self->methods.xWrite = gather_write;
    self->methods.xRead = gather_read;
    self->methods.xSync = gather_sync;
    self->methods.xFileSize = gather_size;
    self->methods.xTruncate = gather_truncate;
    self->methods.xUnlock = gather_unlock;
    self->methods.xShmMap = gather_map_log;
    file->pMethods = &self->methods;
}

void gather_end(sqlite3 *connection) {
    sqlite3_file *file = main_file(connection);
    gatherer *self = gatherer_of(file);
    await_syncer(self);
    file->pMethods = self->plain;
    g_free(self);
}
