/* Statements and transactions, for the files of store/ alone. Both hold the calling thread's turn
 * at the connection until they leave scope. */
#ifndef STORE_DATABASE_H
#define STORE_DATABASE_H

#include <glib.h>
#include <pthread.h>
#include <sqlite3.h>

#include "store/claim.h"
#include "store/store.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "blobs are kept as they lie in memory");

enum {
    DATABASE_WAIT_MILLISECONDS = 30000,
};

struct store {
    char *path;
    claim *writing; /* NULL for a reader */
    sqlite3 *connection;
    GHashTable *statements; /* by the address of their text */
    bool bulk;              /* in a rollback journal in place of the write-ahead log */
    double bulk_since;      /* of clock_seconds: when it began, or last paused for readers */
    bool relaxed;           /* commits do not wait for the disk */
    bool broken_cache;      /* SQLite found the pages of a cache corrupt */
    bool wants_ballast, has_ballast;
    int restart_at; /* the log's length, in pages, at which readers are next waited for */

    /* Turns are served in order, so that a busy writer cannot shut the other threads out. */
    pthread_mutex_t lock;
    pthread_cond_t turn_ended;
    uint64_t next_ticket, serving;
    pthread_t owner;
    size_t depth;
};

store *turn_take(store *self);
void turn_end(store *const *self);
#define TURN(self)                                                                                 \
    __attribute__((cleanup(turn_end), unused)) struct store *const turn = turn_take(self)

/* A parameter. NULL text and a NaN are SQL's NULL. */
typedef struct sql_value {
    int type;
    int64_t integer;
    double real;
    const void *bytes;
    size_t size;
} sql_value;

#define SQL_INTEGER(x) ((sql_value){.type = SQLITE_INTEGER, .integer = (int64_t)(x)})
#define SQL_REAL(x) ((sql_value){.type = SQLITE_FLOAT, .real = (x)})
#define SQL_TEXT(x) ((sql_value){.type = SQLITE_TEXT, .bytes = (x)})
#define SQL_BLOB(x, length) ((sql_value){.type = SQLITE_BLOB, .bytes = (x), .size = (length)})
#define SQL_NULL ((sql_value){.type = SQLITE_NULL})

typedef struct query {
    store *owner;
    sqlite3_stmt *row;
    int outcome;
} query;

/* `values` is the statement's text, which must be a literal, then its parameters, then zeros. */
query query_begin(store *self, const sql_value *values);
void query_end(query *rows);
#define SQL_LIST(text, ...) ((const sql_value[]){SQL_TEXT("" text), __VA_ARGS__})

/* QUERY(rows, self, "SELECT ...", SQL_INTEGER(id)); while (query_next(&rows)) ...;
 * and then query_status tells whether the rows ended or failed. */
#define QUERY(name, self, ...)                                                                     \
    __attribute__((cleanup(query_end))) query name = query_begin(self, SQL_LIST(__VA_ARGS__, {0}))
bool query_next(query *rows);
/* For "SELECT id, ... WHERE id >= ?1 ORDER BY id": moves to the row of `id`, if there is one. That
 * is several times quicker for the id after the last. */
bool query_seek(query *rows, int64_t id);
spdlrr_status query_status(const query *rows, spdlrr_error *error);

int64_t query_integer(const query *rows, int column);
double query_real(const query *rows, int column); /* NaN for NULL */
const char *query_text(const query *rows, int column);
/* At any alignment, and only until the next row. */
const void *query_blob(const query *rows, int column, size_t *size);

/* Runs a statement. `result` (may be NULL) gets its first value, and is kept if there is none. */
spdlrr_status database_run(store *self, const sql_value *values, int64_t *result,
                           spdlrr_error *error);
#define EXECUTE(self, error, ...) database_run(self, SQL_LIST(__VA_ARGS__, {0}), NULL, error)
#define FETCH(self, result, error, ...)                                                            \
    database_run(self, SQL_LIST(__VA_ARGS__, {0}), result, error)

/* Runs statements that are not worth keeping prepared. */
spdlrr_status database_script(store *self, const char *statements, spdlrr_error *error);

/* The status and message for SQLite's result `code`. */
spdlrr_status database_check(store *self, int code, spdlrr_error *error);

typedef enum transaction_kind {
    TRANSACTION_READ,
    TRANSACTION_DURABLE, /* on disk when it commits */
    TRANSACTION_BEHIND,  /* whole or absent after a power cut, which suits what can be recomputed */
} transaction_kind;

typedef struct transaction {
    store *owner; /* NULL until it begins */
    bool open;    /* false within another transaction, which then decides */
} transaction;

spdlrr_status transaction_begin(store *self, transaction_kind kind, transaction *scope,
                                spdlrr_error *error);
spdlrr_status transaction_commit(transaction *scope, spdlrr_error *error);
/* Rolls back what was not committed. */
void transaction_end(transaction *scope);

#define TRANSACTION(name, self, kind, error)                                                       \
    __attribute__((cleanup(transaction_end))) transaction name = {0};                              \
    TRY(transaction_begin(self, kind, &(name), error))

#endif
