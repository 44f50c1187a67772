#include "store/database.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "solver/base/clock.h"

static const double BULK_SECONDS = 2;
static const gulong PAUSE_MICROSECONDS = 120000; /* a waiting reader tries every 0.1 s */

store *turn_take(store *self) {
    pthread_mutex_lock(&self->lock);
    if (self->depth == 0 || !pthread_equal(self->owner, pthread_self())) {
        uint64_t ticket = self->next_ticket++;
        while (self->serving != ticket)
            pthread_cond_wait(&self->turn_ended, &self->lock);
        self->owner = pthread_self();
    }
    self->depth++;
    pthread_mutex_unlock(&self->lock);
    return self;
}

void turn_end(store *const *self) {
    store *held = *self;
    pthread_mutex_lock(&held->lock);
    if (--held->depth == 0) {
        held->serving++;
        pthread_cond_broadcast(&held->turn_ended);
    }
    pthread_mutex_unlock(&held->lock);
}

spdlrr_status database_check(store *self, int code, spdlrr_error *error) {
    int cause = sqlite3_system_errno(self->connection);
    if ((code & 0xff) == SQLITE_IOERR && cause == ENOSPC)
        code = SQLITE_FULL;
    switch (code & 0xff) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
        return SPDLRR_OK;
    case SQLITE_NOMEM:
        return FAIL_MEMORY(error);
    case SQLITE_FULL:
        return FAIL(error, SPDLRR_IO, "%s: the disk is full; make room and try again", self->path);
    case SQLITE_BUSY:
        return FAIL(error, SPDLRR_BUSY, "%s is locked by another program", self->path);
    case SQLITE_TOOBIG:
        return FAIL(error, SPDLRR_LIMIT, "%s: a value is past SQLite's limit of 1 GB", self->path);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return FAIL(error, SPDLRR_IO, "%s is damaged; restore it from a backup", self->path);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        return FAIL(error, SPDLRR_IO, "%s: %s%s%s", self->path, sqlite3_errstr(code),
                    cause ? ": " : "", cause ? g_strerror(cause) : "");
    default:
        return FAIL(error, SPDLRR_IO, "%s: %s", self->path, sqlite3_errmsg(self->connection));
    }
}

static int bind_value(sqlite3_stmt *statement, int index, const sql_value *value) {
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, index, value->bytes, -1, SQLITE_STATIC);
    case SQLITE_BLOB:
        return sqlite3_bind_blob64(statement, index, value->size ? value->bytes : "", value->size,
                                   SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

query query_begin(store *self, const sql_value *values) {
    const char *text = values[0].bytes;
    query rows = {.owner = turn_take(self)};
    rows.row = g_hash_table_lookup(self->statements, text);
    if (!rows.row) {
        rows.outcome = sqlite3_prepare_v3(self->connection, text, -1, SQLITE_PREPARE_PERSISTENT,
                                          &rows.row, NULL);
        if (rows.row)
            g_hash_table_insert(self->statements, (void *)text, rows.row);
    }
    for (int k = 1; rows.outcome == SQLITE_OK && values[k].type; k++)
        rows.outcome = bind_value(rows.row, k, &values[k]);
    return rows;
}

void query_end(query *rows) {
    sqlite3_reset(rows->row);
    turn_end(&rows->owner);
}

bool query_next(query *rows) {
    if (rows->outcome == SQLITE_OK || rows->outcome == SQLITE_ROW)
        rows->outcome = sqlite3_step(rows->row);
    return rows->outcome == SQLITE_ROW;
}

bool query_seek(query *rows, int64_t id) {
    bool follows = rows->outcome == SQLITE_ROW && id > 0 && query_integer(rows, 0) == id - 1;
    if (!follows && (rows->outcome == SQLITE_OK || rows->outcome == SQLITE_ROW ||
                     rows->outcome == SQLITE_DONE)) {
        sqlite3_reset(rows->row);
        rows->outcome = sqlite3_bind_int64(rows->row, 1, id);
    }
    return query_next(rows) && query_integer(rows, 0) == id;
}

spdlrr_status query_status(const query *rows, spdlrr_error *error) {
    return database_check(rows->owner, rows->outcome, error);
}

int64_t query_integer(const query *rows, int column) {
    return sqlite3_column_int64(rows->row, column);
}

double query_real(const query *rows, int column) {
    bool missing = sqlite3_column_type(rows->row, column) == SQLITE_NULL;
    return missing ? NAN : sqlite3_column_double(rows->row, column);
}

const char *query_text(const query *rows, int column) {
    return (const char *)sqlite3_column_text(rows->row, column);
}

const void *query_blob(const query *rows, int column, size_t *size) {
    const void *bytes = sqlite3_column_blob(rows->row, column);
    *size = bytes ? (size_t)sqlite3_column_bytes(rows->row, column) : 0;
    return bytes ? bytes : "";
}

spdlrr_status database_run(store *self, const sql_value *values, int64_t *result,
                           spdlrr_error *error) {
    __attribute__((cleanup(query_end))) query rows = query_begin(self, values);
    if (query_next(&rows) && result && sqlite3_column_type(rows.row, 0) != SQLITE_NULL)
        *result = query_integer(&rows, 0);
    while (query_next(&rows))
        continue;
    return query_status(&rows, error);
}

spdlrr_status database_script(store *self, const char *statements, spdlrr_error *error) {
    TURN(self);
    return database_check(self, sqlite3_exec(self->connection, statements, NULL, NULL, NULL),
                          error);
}

/* The log keeps the old name, so the file would never be seen to have what was written now. */
static spdlrr_status check_unmoved(store *self, spdlrr_error *error) {
    int moved = 0;
    sqlite3_file_control(self->connection, NULL, SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved)
        return FAIL(error, SPDLRR_IO,
                    "%s was moved or deleted while in use; put it back to go on, and copy a live "
                    "store with 'spdlrr backup'",
                    self->path);
    return SPDLRR_OK;
}

/* Under a rollback journal, one transaction after another would shut them out until they gave up.
 */
static void let_readers_in(store *self) {
    if (!self->bulk || clock_seconds() < self->bulk_since + BULK_SECONDS)
        return;
    g_usleep(PAUSE_MICROSECONDS);
    self->bulk_since = clock_seconds();
}

spdlrr_status transaction_begin(store *self, transaction_kind kind, transaction *scope,
                                spdlrr_error *error) {
    scope->owner = turn_take(self);
    if (!sqlite3_get_autocommit(self->connection))
        return SPDLRR_OK;
    scope->open = true;
    if (kind == TRANSACTION_READ)
        return EXECUTE(self, error, "BEGIN");
    let_readers_in(self);
    TRY(check_unmoved(self, error));
    /* Only the write-ahead log keeps the file whole through a power cut without waiting. */
    bool relaxed = kind == TRANSACTION_BEHIND && !self->bulk;
    if (relaxed != self->relaxed) {
        TRY(database_script(
            self, relaxed ? "PRAGMA synchronous = NORMAL" : "PRAGMA synchronous = EXTRA", error));
        self->relaxed = relaxed;
    }
    return EXECUTE(self, error, "BEGIN IMMEDIATE");
}

spdlrr_status transaction_commit(transaction *scope, spdlrr_error *error) {
    return scope->open ? EXECUTE(scope->owner, error, "COMMIT") : SPDLRR_OK;
}

void transaction_end(transaction *scope) {
    if (!scope->owner)
        return;
    if (scope->open && !sqlite3_get_autocommit(scope->owner->connection))
        (void)EXECUTE(scope->owner, NULL, "ROLLBACK");
    turn_end(&scope->owner);
}
