/* What the two caches share. */
#include "store/caches.h"

#include <math.h>

#include "solver/base/clock.h"
#include "store/database.h"
#include "store/room.h"

static const uint64_t MEBIBYTE = 1 << 20;
static const size_t ROWS_PER_TRANSACTION = 16;

bool cache_job_is_over(const cache_job *job) {
    return clock_seconds() > job->deadline ||
           (job->threads && pool_check(job->threads, NULL) != SPDLRR_OK);
}

/* A cache must not take the room that points need. */
bool cache_fits_disk(const store *self, uint64_t bytes) {
    return bytes == 0 || bytes + bytes / 8 + 64 * MEBIBYTE <= store_free_space(self);
}

uint64_t cache_plan_writes(store *self, const cache_job *job, uint64_t total) {
    TURN(self);
    if (job->bulk && total > 2 * MEBIBYTE)
        store_set_bulk(self, true);
    return (!self->bulk ? 2 : isinf(job->deadline) ? 64 : 16) * MEBIBYTE;
}

spdlrr_status cache_check(store *self, spdlrr_status status) {
    self->broken_cache |=
        status != SPDLRR_OK && sqlite3_errcode(self->connection) == SQLITE_CORRUPT;
    return status;
}

/* Dropping a table would follow its broken links, and might free pages that hold points. So the
 * tables are struck from the schema, and VACUUM then leaves their pages behind. */
static spdlrr_status abandon_tables(store *self, spdlrr_error *error) {
    g_autoptr(GString) script =
        g_string_new("PRAGMA writable_schema = ON;"
                     "DELETE FROM sqlite_schema WHERE tbl_name IN ('logs', 'grams', 'gram_rows');"
                     "PRAGMA writable_schema = RESET;");
    TRANSACTION(change, self, TRANSACTION_DURABLE, error);
    {
        QUERY(tables, self,
              "SELECT sql FROM sqlite_schema WHERE name IN ('logs', 'grams', 'gram_rows')");
        while (query_next(&tables))
            g_string_append_printf(script, "%s;", query_text(&tables, 0));
        TRY(query_status(&tables, error));
    }
    TRY(database_script(self, script->str, error));
    return transaction_commit(&change, error);
}

bool store_mend_caches(store *self) {
    TURN(self);
    if (!self->broken_cache)
        return false;
    self->broken_cache = abandon_tables(self, NULL) != SPDLRR_OK;
    (void)database_script(self, "PRAGMA writable_schema = RESET", NULL);
    if (!self->broken_cache)
        (void)database_script(self, "VACUUM", NULL);
    return !self->broken_cache;
}

static spdlrr_status clear_some(store *self, size_t rows, int64_t *left, spdlrr_error *error) {
    TRANSACTION(change, self, TRANSACTION_BEHIND, error);
    TRY(cache_check(self, EXECUTE(self, error,
                                  "DELETE FROM logs WHERE arrival IN (SELECT arrival FROM logs "
                                  "ORDER BY 1 DESC LIMIT ?)",
                                  SQL_INTEGER(rows))));
    TRY(cache_check(
        self, EXECUTE(self, error,
                      "DELETE FROM gram_rows WHERE rowid IN (SELECT rowid FROM gram_rows LIMIT ?)",
                      SQL_INTEGER(rows))));
    TRY(FETCH(self, left, error,
              "SELECT EXISTS (SELECT 1 FROM logs) OR EXISTS (SELECT 1 FROM gram_rows)"));
    if (!*left)
        TRY(cache_check(self, EXECUTE(self, error, "DELETE FROM grams")));
    return transaction_commit(&change, error);
}

spdlrr_status store_clear_caches(store *self, const pool *threads, spdlrr_error *error) {
    deletion_pace pace = {.rows = ROWS_PER_TRANSACTION};
    for (bool cleared = false; !cleared;) {
        TRY(pool_check(threads, error));
        int64_t left = 1;
        spdlrr_status status = clear_some(self, pace.rows, &left, error);
        if (status != SPDLRR_OK && store_mend_caches(self))
            break;
        TRY(room_pace(self, status, &pace));
        cleared = status == SPDLRR_OK && !left;
    }
    return SPDLRR_OK;
}
