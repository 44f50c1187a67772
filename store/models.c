#include "store/models.h"

#include "store/database.h"

enum {
    HISTORY_LENGTH = 1000,
};

#define RECORD_COLUMNS                                                                             \
    "epoch, time, covered, atoms, rank, lambda, objective, gap, converged, passes, seconds"

static epoch_record read_record(const query *row) {
    return (epoch_record){
        .epoch = query_integer(row, 0),
        .time = query_real(row, 1),
        .covered = query_integer(row, 2),
        .atoms = (size_t)query_integer(row, 3),
        .rank = (size_t)query_integer(row, 4),
        .lambda = query_real(row, 5),
        .info.objective = query_real(row, 6),
        .info.gap = query_real(row, 7),
        .info.converged = query_integer(row, 8),
        .info.passes = (size_t)query_integer(row, 9),
        .info.seconds = query_real(row, 10),
    };
}

static spdlrr_status write_record(store *self, const epoch_record *record, spdlrr_error *error) {
    return EXECUTE(self, error,
                   "INSERT OR REPLACE INTO solves (" RECORD_COLUMNS
                   ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   SQL_INTEGER(record->epoch), SQL_REAL(record->time), SQL_INTEGER(record->covered),
                   SQL_INTEGER(record->atoms), SQL_INTEGER(record->rank), SQL_REAL(record->lambda),
                   SQL_REAL(record->info.objective), SQL_REAL(record->info.gap),
                   SQL_INTEGER(record->info.converged), SQL_INTEGER(record->info.passes),
                   SQL_REAL(record->info.seconds));
}

spdlrr_status store_model(store *self, model **result, int64_t *epoch, spdlrr_error *error) {
    QUERY(row, self, "SELECT epoch, bytes FROM model");
    if (!query_next(&row)) {
        TRY(query_status(&row, error));
        return FAIL(error, SPDLRR_INVALID,
                    "%s has no model yet: add points with 'spdlrr run', or run 'spdlrr solve'",
                    self->path);
    }
    size_t size;
    const void *bytes = query_blob(&row, 1, &size);
    *epoch = query_integer(&row, 0);
    spdlrr_status status = model_decode(bytes, size, result, error);
    if (status == SPDLRR_INVALID)
        error_format(error, "%s: the model is damaged; 'spdlrr solve' makes a new one", self->path);
    return status;
}

spdlrr_status store_epoch(store *self, epoch_record *record, spdlrr_error *error) {
    QUERY(row, self,
          "SELECT " RECORD_COLUMNS " FROM solves WHERE epoch = (SELECT epoch FROM model)");
    *record = query_next(&row) ? read_record(&row) : (epoch_record){0};
    return query_status(&row, error);
}

spdlrr_status store_history(store *self, epoch_record **records, size_t *count,
                            spdlrr_error *error) {
    AUTO_FREE epoch_record *found = NEW(epoch_record, 1, HISTORY_LENGTH);
    if (!found)
        return FAIL_MEMORY(error);
    QUERY(rows, self, "SELECT " RECORD_COLUMNS " FROM solves ORDER BY epoch");
    for (*count = 0; *count < HISTORY_LENGTH && query_next(&rows); ++*count)
        found[*count] = read_record(&rows);
    TRY(query_status(&rows, error));
    *records = TAKE(found);
    return SPDLRR_OK;
}

spdlrr_status store_save_model(store *self, const model *fitted, const epoch_record *records,
                               size_t count, spdlrr_error *error) {
    AUTO_FREE void *bytes = NULL;
    size_t size;
    TRY(model_encode(fitted, &bytes, &size, error));
    TRANSACTION(change, self, TRANSACTION_BEHIND, error);
    TRY(EXECUTE(self, error, "DELETE FROM model"));
    TRY(EXECUTE(self, error, "INSERT INTO model VALUES (?, ?, ?)",
                SQL_INTEGER(records[count - 1].epoch),
                SQL_BLOB(fitted->ids, fitted->atoms * sizeof(int64_t)), SQL_BLOB(bytes, size)));
    for (size_t k = count - size_min(count, HISTORY_LENGTH); k < count; k++)
        TRY(write_record(self, &records[k], error));
    TRY(EXECUTE(self, error,
                "DELETE FROM solves WHERE epoch <= "
                "(SELECT epoch FROM solves ORDER BY epoch DESC LIMIT 1 OFFSET ?)",
                SQL_INTEGER(HISTORY_LENGTH)));
    return transaction_commit(&change, error);
}

spdlrr_status store_epoch_limit(store *self, int64_t *limit, spdlrr_error *error) {
    *limit = 0;
    return FETCH(self, limit, error, "SELECT epochs FROM counters");
}

spdlrr_status store_set_epoch_limit(store *self, int64_t limit, spdlrr_error *error) {
    TRANSACTION(change, self, TRANSACTION_DURABLE, error);
    TRY(EXECUTE(self, error, "UPDATE counters SET epochs = ?", SQL_INTEGER(limit)));
    return transaction_commit(&change, error);
}

spdlrr_status store_blob(store *self, const char *name, void **bytes, size_t *size,
                         spdlrr_error *error) {
    QUERY(row, self, "SELECT bytes FROM blobs WHERE name = ?", SQL_TEXT(name));
    *bytes = NULL;
    *size = 0;
    if (!query_next(&row))
        return query_status(&row, error);
    const void *stored = query_blob(&row, 0, size);
    *bytes = array_copy(stored, *size);
    return *bytes ? SPDLRR_OK : FAIL_MEMORY(error);
}

spdlrr_status store_set_blob(store *self, const char *name, const void *bytes, size_t size,
                             spdlrr_error *error) {
    TRANSACTION(change, self, TRANSACTION_DURABLE, error);
    TRY(EXECUTE(self, error, "DELETE FROM blobs WHERE name = ?", SQL_TEXT(name)));
    if (size > 0)
        TRY(EXECUTE(self, error, "INSERT INTO blobs SELECT ?, next_id, ? FROM counters",
                    SQL_TEXT(name), SQL_BLOB(bytes, size)));
    return transaction_commit(&change, error);
}
