#include "store/forget.h"

#include <math.h>

#include "store/caches.h"
#include "store/database.h"
#include "store/room.h"

enum {
    POINTS_PER_TRANSACTION = 2048,
    WIPE_MILLISECONDS = 1000,
};

static spdlrr_status has_atom(store *self, id_list doomed, bool *found, spdlrr_error *error) {
    QUERY(row, self, "SELECT atoms FROM model");
    size_t size = 0;
    const char *atoms = query_next(&row) ? query_blob(&row, 0, &size) : "";
    *found = false;
    for (size_t k = 0; k < size / sizeof(int64_t) && !*found; k++) {
        int64_t atom;
        memcpy(&atom, atoms + k * sizeof atom, sizeof atom);
        *found = ids_contain(doomed, atom);
    }
    return query_status(&row, error);
}

static spdlrr_status delete_point(store *self, int64_t id, spdlrr_error *error) {
    int64_t source = 0, left = 0, thumbnail = 0;
    TRY(FETCH(self, &source, error, "SELECT source FROM point_data WHERE id = ?", SQL_INTEGER(id)));
    TRY(FETCH(self, &thumbnail, error, "SELECT length(image) FROM thumbnails WHERE id = ?",
              SQL_INTEGER(id)));
    TRY(EXECUTE(self, error, "DELETE FROM point_data WHERE id = ?", SQL_INTEGER(id)));
    TRY(EXECUTE(self, error, "DELETE FROM point_keys WHERE id = ?", SQL_INTEGER(id)));
    TRY(EXECUTE(self, error, "DELETE FROM point_codes WHERE id = ?", SQL_INTEGER(id)));
    if (thumbnail)
        TRY(EXECUTE(self, error, "DELETE FROM thumbnails WHERE id = ?", SQL_INTEGER(id)));
    TRY(EXECUTE(self, error,
                "UPDATE counters SET points = points - 1, thumbnail_bytes = thumbnail_bytes - ?",
                SQL_INTEGER(thumbnail)));
    TRY(EXECUTE(self, error, "UPDATE sources SET points = points - 1 WHERE id = ?",
                SQL_INTEGER(source)));
    TRY(FETCH(self, &left, error, "SELECT points FROM sources WHERE id = ?", SQL_INTEGER(source)));
    return left ? SPDLRR_OK
                : EXECUTE(self, error, "DELETE FROM sources WHERE id = ?", SQL_INTEGER(source));
}

static spdlrr_status delete_points(store *self, const forget_rule *rule, id_list doomed,
                                   forgotten *outcome, spdlrr_error *error) {
    TRANSACTION(change, self, TRANSACTION_DURABLE, error);
    for (size_t k = 0; k < doomed.count; k++)
        TRY(delete_point(self, doomed.ids[k], error));
    /* A file of which nothing is left may be read again. One that is being read goes on. */
    TRY(EXECUTE(
        self, error,
        "DELETE FROM inputs WHERE (complete OR NOT ?) AND first_id <= ? AND NOT EXISTS (SELECT 1 "
        "FROM point_data AS p WHERE id >= first_id AND id < end_id AND +p.source = inputs.source)",
        SQL_INTEGER(rule->routine), SQL_INTEGER(doomed.ids[doomed.count - 1])));
    bool model;
    TRY(has_atom(self, doomed, &model, error));
    if (model)
        TRY(EXECUTE(self, error, "DELETE FROM model"));
    TRY(EXECUTE(self, error, "DELETE FROM blobs WHERE NOT ? AND covered > ?",
                SQL_INTEGER(rule->routine), SQL_INTEGER(doomed.ids[0])));
    bool labellers = sqlite3_changes(self->connection) > 0;
    TRY(transaction_commit(&change, error));
    outcome->points += doomed.count;
    outcome->model |= model;
    outcome->labellers |= labellers;
    return SPDLRR_OK;
}

/* Arrival times rise with the ids, unless the clock was set back; then points stay a little longer.
 */
static spdlrr_status first_arrival_since(store *self, double moment, int64_t *id,
                                         spdlrr_error *error) {
    TRANSACTION(reading, self, TRANSACTION_READ, error);
    TRY(FETCH(self, id, error, "SELECT next_id FROM counters"));
    return FETCH(self, id, error,
                 "SELECT id FROM point_data WHERE arrived + 1 > ? ORDER BY id LIMIT 1",
                 SQL_REAL(moment));
}

spdlrr_status store_forget(store *self, const forget_rule *rule, const pool *threads,
                           forgotten *outcome, spdlrr_error *error) {
    selection rest = rule->chosen;
    int64_t end = 0;
    if (isfinite(rule->arrived_before))
        TRY(first_arrival_since(self, rule->arrived_before, &end, error));
    else
        TRY(FETCH(self, &end, error, "SELECT next_id FROM counters"));
    rest.end = MIN(rest.end, end);
    for (deletion_pace pace = {.rows = POINTS_PER_TRANSACTION};;) {
        TRY(pool_check(threads, error));
        AUTO(stored_points) stored_points *points = NULL;
        TRY(store_read(self, &rest, pace.rows, false, &points, error));
        if (points->count == 0)
            return SPDLRR_OK;
        /* Any cached row may hold a logarithm to one of them, so none can stay. */
        if (outcome->points == 0)
            TRY(store_clear_caches(self, threads, error));
        id_list doomed = {points->ids, points->count};
        TRY(room_pace(self, delete_points(self, rule, doomed, outcome, error), &pace));
        if (!pace.failed)
            rest.first = points->ids[points->count - 1] + 1;
    }
}

void store_wipe_log(store *self) {
    TURN(self);
    sqlite3_busy_timeout(self->connection, WIPE_MILLISECONDS);
    sqlite3_wal_checkpoint_v2(self->connection, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(self->connection, DATABASE_WAIT_MILLISECONDS);
}

/* What a point takes is measured on the newest ones, and leaves out the caches and the model, which
 * do not grow with the points. */
static spdlrr_status first_within_size(store *self, uint64_t bytes, int64_t *id,
                                       spdlrr_error *error) {
    TRANSACTION(reading, self, TRANSACTION_READ, error);
    int64_t each = 1, points = 0;
    TRY(FETCH(self, &points, error, "SELECT points FROM counters"));
    TRY(FETCH(self, &each, error,
              "SELECT 1.1 * (64 + (SELECT avg(size) FROM (SELECT 1.5 * length(matrix) + "
              "ifnull(length(label), 0)"
              "                 + 24 * (seq IS NOT NULL) AS size FROM point_data ORDER BY id DESC "
              "LIMIT 256))"
              " + ifnull((SELECT length(code) FROM point_codes ORDER BY id DESC LIMIT 1), 0))"));
    int64_t excess = points - (int64_t)MAX(bytes / (uint64_t)each, 1);
    *id = 0;
    if (excess <= 0)
        return SPDLRR_OK;
    return FETCH(self, id, error, "SELECT id FROM point_keys ORDER BY id LIMIT 1 OFFSET ?",
                 SQL_INTEGER(excess));
}

spdlrr_status store_retention_end(store *self, double age, uint64_t bytes, int64_t *end,
                                  spdlrr_error *error) {
    int64_t by_age = 0, by_size = 0;
    if (age > 0)
        TRY(first_arrival_since(self, 1e-6 * (double)g_get_real_time() - age, &by_age, error));
    if (bytes > 0)
        TRY(first_within_size(self, bytes, &by_size, error));
    *end = MAX(by_age, by_size);
    return SPDLRR_OK;
}
