#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "solver/base/clock.h"
#include "store/database.h"
#include "store/gather.h"
#include "store/room.h"

extern const char schema_sql[];

enum {
    APPLICATION_ID = 0x53504c52, /* "SPLR" */
    SCHEMA_VERSION = 1,
    HEADER_SIZE = 100,
    HEADER_VERSION = 60,
    HEADER_APPLICATION = 68,
    CHECKPOINT_PAGES = 2000,
    RESTART_PAGES = 12000,
    RESTART_MILLISECONDS = 200,
};

static spdlrr_status check_format(const store *self, int64_t application, int64_t version,
                                  spdlrr_error *error) {
    if (application != APPLICATION_ID)
        return FAIL(error, SPDLRR_INVALID, "%s is not a spdlrr store", self->path);
    if (version > SCHEMA_VERSION)
        return FAIL(error, SPDLRR_INVALID,
                    "%s is from a newer version of spdlrr (format %jd; this one reads %d): upgrade",
                    self->path, (intmax_t)version, SCHEMA_VERSION);
    return SPDLRR_OK;
}

static uint32_t header_word(const uint8_t *header, size_t offset) {
    uint32_t word;
    memcpy(&word, header + offset, sizeof word);
    return GUINT32_FROM_BE(word);
}

/* Reads the raw file, since even a query may recover or checkpoint someone else's database; but
 * through SQLite's descriptor, since closing another would drop its locks. False if it is empty. */
static bool read_header(sqlite3 *connection, uint8_t *header) {
    sqlite3_file *file = NULL;
    sqlite3_int64 size = 0;
    sqlite3_file_control(connection, NULL, SQLITE_FCNTL_FILE_POINTER, &file);
    if (!file || !file->pMethods || file->pMethods->xFileSize(file, &size) != SQLITE_OK ||
        size == 0)
        return false;
    file->pMethods->xRead(file, header, HEADER_SIZE, 0);
    return true;
}

bool store_recognised(const char *path) {
    g_autofree char *real = claim_real_path(path);
    sqlite3 *connection = NULL;
    uint8_t header[HEADER_SIZE] = {0};
    if (g_file_test(real, G_FILE_TEST_IS_REGULAR) &&
        sqlite3_open_v2(real, &connection, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK)
        read_header(connection, header);
    sqlite3_close(connection);
    return header_word(header, HEADER_APPLICATION) == APPLICATION_ID;
}

static spdlrr_status check_header(store *self, spdlrr_error *error) {
    uint8_t header[HEADER_SIZE] = {0};
    if (!read_header(self->connection, header))
        return SPDLRR_OK;
    return check_format(self, header_word(header, HEADER_APPLICATION),
                        header_word(header, HEADER_VERSION), error);
}

static spdlrr_status check_path(const char *path, store_mode mode, spdlrr_error *error) {
    struct stat about;
    if (stat(path, &about) == 0) {
        /* SQLite takes a file of one byte for an empty one. */
        if (!S_ISREG(about.st_mode) || about.st_size == 1)
            return FAIL(error, SPDLRR_INVALID, "%s is not a spdlrr store", path);
    } else if (errno != ENOENT) {
        return FAIL(error, SPDLRR_IO, "%s: %s", path, g_strerror(errno));
    } else if (mode != STORE_CREATE || !*path) {
        return FAIL(error, SPDLRR_IO,
                    "there is no store %s; 'spdlrr run' or 'spdlrr serve' makes one", path);
    }
    return SPDLRR_OK;
}

/* SQLite cannot read a file in log mode without making the log, unless told that it is at rest. */
static bool must_read_at_rest(const store *self, const char *real) {
    g_autofree char *folder = g_path_get_dirname(real);
    if (access(folder, W_OK) == 0 && !room_is_exhausted(self))
        return false;
    g_autofree char *writer = claim_read_note(real);
    g_autofree char *log = g_strconcat(real, "-wal", NULL);
    g_autofree char *journal = g_strconcat(real, "-journal", NULL);
    struct stat about;
    return !writer && access(journal, F_OK) != 0 && (stat(log, &about) != 0 || about.st_size == 0);
}

/* Readers open for writing too, where they may, so that they can recover from a crash. */
static spdlrr_status connect_file(store *self, store_mode mode, spdlrr_error *error) {
    g_autofree char *real = claim_real_path(self->path);
    g_autofree char *escaped = g_uri_escape_string(real, "/", FALSE);
    bool at_rest = mode == STORE_READ && must_read_at_rest(self, real);
    g_autofree char *uri = g_strconcat("file:", escaped, at_rest ? "?immutable=1" : "", NULL);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX |
                (mode == STORE_CREATE ? SQLITE_OPEN_CREATE : 0);
    TRY(database_check(self, sqlite3_open_v2(uri, &self->connection, flags, NULL), error));
    sqlite3_busy_timeout(self->connection, DATABASE_WAIT_MILLISECONDS);
    return check_header(self, error);
}

static spdlrr_status create_schema(store *self, spdlrr_error *error) {
    g_autofree char *marks = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             APPLICATION_ID, SCHEMA_VERSION);
    TRANSACTION(creation, self, TRANSACTION_DURABLE, error);
    TRY(database_script(self, marks, error));
    TRY(database_script(self, schema_sql, error));
    return transaction_commit(&creation, error);
}

/* Readers that overlap would let the log grow for ever, so past a length they are waited for. */
static int after_commit(void *argument, sqlite3 *connection, const char *name, int pages) {
    store *self = argument;
    if (pages < RESTART_PAGES)
        self->restart_at = RESTART_PAGES;
    if (pages >= self->restart_at) {
        self->restart_at = pages + CHECKPOINT_PAGES;
        sqlite3_busy_timeout(connection, RESTART_MILLISECONDS);
        sqlite3_wal_checkpoint_v2(connection, name, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
        sqlite3_busy_timeout(connection, DATABASE_WAIT_MILLISECONDS);
    } else if (pages >= CHECKPOINT_PAGES) {
        sqlite3_wal_checkpoint_v2(connection, name, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    }
    return SQLITE_OK;
}

static spdlrr_status prepare(store *self, store_mode mode, spdlrr_error *error) {
    TRY(check_path(self->path, mode, error));
    if (mode != STORE_READ)
        TRY(claim_take(self->path, &self->writing, error));
    TRY(connect_file(self, mode, error));
    TRY(database_script(self, "PRAGMA trusted_schema = OFF; PRAGMA synchronous = EXTRA", error));
    int64_t pages = 0, application = 0, version = 0;
    TRY(FETCH(self, &pages, error, "PRAGMA page_count"));
    if (pages == 0 && mode == STORE_CREATE)
        TRY(create_schema(self, error));
    TRY(FETCH(self, &application, error, "PRAGMA application_id"));
    TRY(FETCH(self, &version, error, "PRAGMA user_version"));
    TRY(check_format(self, application, version, error));
    if (mode == STORE_READ)
        return database_script(self, "PRAGMA query_only = ON", error);
    sqlite3_wal_hook(self->connection, after_commit, self);
    /* With secure_delete a freed page keeps nothing of a point that is forgotten later. The
     * checkpoint syncs what a killed writer left in the log, before it can be acknowledged. */
    return database_script(self,
                           "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 33554432;"
                           "PRAGMA secure_delete = ON;"
                           "PRAGMA wal_checkpoint(PASSIVE)",
                           error);
}

static void finalize_statement(void *statement) {
    sqlite3_finalize(statement);
}

spdlrr_status store_open(const char *path, store_mode mode, store **result, spdlrr_error *error) {
    AUTO(store) store *self = g_new0(store, 1);
    self->path = g_strdup(path);
    self->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize_statement);
    self->restart_at = RESTART_PAGES;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->turn_ended, NULL);
    TRY(prepare(self, mode, error));
    *result = TAKE(self);
    return SPDLRR_OK;
}

void store_close(store *self) {
    if (!self)
        return;
    g_hash_table_destroy(self->statements);
    if (self->bulk)
        gather_end(self->connection);
    sqlite3_close(self->connection);
    claim_release(self->writing);
    pthread_cond_destroy(&self->turn_ended);
    pthread_mutex_destroy(&self->lock);
    g_free(self->path);
    g_free(self);
}

const char *store_path(const store *self) {
    return self->path;
}

spdlrr_status store_count(store *self, store_counts *counts, spdlrr_error *error) {
    TRANSACTION(reading, self, TRANSACTION_READ, error);
    int64_t pages = 0, unused = 0, page_size = 0;
    TRY(FETCH(self, &pages, error, "PRAGMA page_count"));
    TRY(FETCH(self, &unused, error, "PRAGMA freelist_count"));
    TRY(FETCH(self, &page_size, error, "PRAGMA page_size"));
    QUERY(row, self, "SELECT points, next_id, coded, repaired, rejected FROM counters");
    *counts = (store_counts){.bytes = (pages - unused) * page_size};
    if (query_next(&row)) {
        counts->points = query_integer(&row, 0);
        counts->next_id = query_integer(&row, 1);
        counts->coded = query_integer(&row, 2);
        counts->repaired = query_integer(&row, 3);
        counts->rejected = query_integer(&row, 4);
    }
    return query_status(&row, error);
}

void store_set_bulk(store *self, bool bulk) {
    TURN(self);
    if (bulk == self->bulk)
        return;
    if (bulk)
        sqlite3_busy_timeout(self->connection, 0);
    const char *change = bulk ? "PRAGMA journal_mode = DELETE" : "PRAGMA journal_mode = WAL";
    if (database_script(self, change, NULL) == SPDLRR_OK) {
        (bulk ? gather_begin : gather_end)(self->connection);
        self->bulk = bulk;
        self->bulk_since = clock_seconds();
    }
    sqlite3_busy_timeout(self->connection, DATABASE_WAIT_MILLISECONDS);
}

/* One step, so that the copy is of one moment however busy the writer is. */
static int copy_pages(store *self, const char *path) {
    TURN(self);
    sqlite3 *copy = NULL;
    int outcome = sqlite3_open_v2(path, &copy, SQLITE_OPEN_READWRITE, NULL);
    sqlite3_backup *pages =
        outcome == SQLITE_OK ? sqlite3_backup_init(copy, "main", self->connection, "main") : NULL;
    outcome = pages ? sqlite3_backup_step(pages, -1) : sqlite3_errcode(copy);
    sqlite3_backup_finish(pages);
    /* The epochs that a server has set aside are not the copy's. But codes may be of later epochs
     * than the stored model, and those numbers must not be given to other models. */
    if (outcome == SQLITE_DONE)
        sqlite3_exec(copy,
                     "UPDATE counters SET epochs = ifnull(max((SELECT epoch FROM model), "
                     "(SELECT ifnull(max(epoch), 0) FROM point_codes)), epochs)",
                     NULL, NULL, NULL);
    sqlite3_close(copy);
    return outcome;
}

spdlrr_status store_backup(store *self, const char *path, spdlrr_error *error) {
    struct stat original;
    if (access(path, F_OK) == 0)
        return FAIL(error, SPDLRR_INVALID, "%s exists; a backup overwrites nothing", path);
    g_autofree char *real = claim_real_path(path);
    g_autofree char *partial = g_strconcat(real, ".XXXXXX", NULL);
    int descriptor = -1;
    if (stat(self->path, &original) == 0)
        descriptor =
            g_mkstemp_full(partial, O_RDWR | O_CLOEXEC, (int)(original.st_mode & 0666) | 0600);
    if (descriptor < 0)
        return FAIL(error, SPDLRR_IO, "%s: %s", path, g_strerror(errno));
    close(descriptor);
    int outcome = copy_pages(self, partial);
    if (outcome == SQLITE_DONE && rename(partial, real) == 0)
        return SPDLRR_OK;
    const char *cause = outcome == SQLITE_DONE ? g_strerror(errno) : sqlite3_errstr(outcome);
    unlink(partial);
    return FAIL(error, SPDLRR_IO, "%s: %s", path, cause);
}
