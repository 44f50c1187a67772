#include "store/append.h"

#include <inttypes.h>

#include "solver/base/random.h"
#include "solver/geometry/spd.h"
#include "store/database.h"
#include "store/room.h"
#include "store/settings.h"

/* The state of one transaction. */
typedef struct appender {
    store *target;
    store_settings settings;
    int64_t next_id, now;
    size_t repaired, rejected;
} appender;

typedef struct source_row {
    int64_t id, next_frame; /* the id is 0 for a source that is new */
} source_row;

spdlrr_status store_input_position(store *self, const char *hash, int64_t *position, bool *complete,
                                   spdlrr_error *error) {
    QUERY(row, self, "SELECT position, complete FROM inputs WHERE hash = ?", SQL_TEXT(hash));
    bool found = query_next(&row);
    *position = found ? query_integer(&row, 0) : 0;
    *complete = found && query_integer(&row, 1);
    return query_status(&row, error);
}

static spdlrr_status find_source(store *self, const char *name, source_row *source,
                                 spdlrr_error *error) {
    QUERY(row, self, "SELECT id, next_frame FROM sources WHERE name = ?", SQL_TEXT(name));
    *source = (source_row){0};
    if (query_next(&row))
        *source = (source_row){query_integer(&row, 0), query_integer(&row, 1)};
    return query_status(&row, error);
}

/* Refuses the batch, or finds it known, before anything is written. */
static spdlrr_status examine(appender *state, point_batch *batch, const source_row *source,
                             spdlrr_error *error) {
    store *self = state->target;
    int64_t d = state->settings.dimension;
    bool fixed = state->next_id > 0 || settings_are_settled(&state->settings);
    if (batch->count > 0 && fixed && (size_t)d != batch->dimension) {
        batch->status =
            FAIL(&batch->error, SPDLRR_INVALID,
                 "wrong dimension: the store holds %" PRId64 "x%" PRId64 " matrices, not %zux%zu",
                 d, d, batch->dimension, batch->dimension);
        if (batch->span.hash)
            error_prefix(&batch->error, "%s", batch->source);
    } else if (batch->span.hash) {
        int64_t position;
        bool complete;
        TRY(store_input_position(self, batch->span.hash, &position, &complete, error));
        batch->known = complete || (batch->span.from < position && batch->span.to <= position);
        if (!batch->known && batch->span.from != position)
            batch->status =
                FAIL(&batch->error, SPDLRR_BUSY,
                     "%s: the store has it up to %" PRId64 ", not %" PRId64
                     ", so another command has added or forgotten some of it; send it again",
                     batch->source, position, batch->span.from);
    } else if (batch->numbered) {
        TRY(FETCH(self, &batch->first_id, error,
                  "SELECT id FROM point_data WHERE source = ? AND seq = ? AND digest = ?",
                  SQL_INTEGER(source->id), SQL_INTEGER(batch->seq), SQL_INTEGER(batch->digest)));
        batch->known = batch->first_id >= 0;
    }
    return SPDLRR_OK;
}

static spdlrr_status insert_points(appender *state, const point_batch *batch, source_row *source,
                                   spdlrr_error *error) {
    size_t d = batch->dimension, m = spd_packed_size(d);
    AUTO_FREE double *triangle = NEW(double, 1, m);
    AUTO_FREE float *key = NEW(float, 1, m);
    if (!triangle || !key)
        return FAIL_MEMORY(error);
    int64_t first_frame = source->next_frame;
    for (size_t k = 0; k < batch->count; k++) {
        for (size_t i = 0; i < d; i++)
            memcpy(triangle + spd_packed_size(i), batch->matrices + (k * d + i) * d,
                   (i + 1) * sizeof(double));
        for (size_t entry = 0; entry < m; entry++)
            key[entry] = (float)batch->keys[k * m + entry];
        int64_t id = state->next_id++;
        int64_t frame =
            batch->frames ? batch->frames[k] : first_frame + (batch->one_frame ? 0 : (int64_t)k);
        bool receipt = k == 0 && batch->numbered;
        TRY(EXECUTE(state->target, error,
                    "INSERT OR FAIL INTO point_data VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    SQL_INTEGER(id), SQL_INTEGER(source->id), SQL_INTEGER(frame),
                    SQL_REAL(batch->times[k]), SQL_INTEGER(state->now),
                    SQL_TEXT(batch->labels ? batch->labels[k] : NULL),
                    receipt ? SQL_INTEGER(batch->seq) : SQL_NULL,
                    receipt ? SQL_INTEGER(batch->digest) : SQL_NULL,
                    SQL_BLOB(triangle, m * sizeof(double))));
        TRY(EXECUTE(state->target, error, "INSERT OR FAIL INTO point_keys VALUES (?, ?)",
                    SQL_INTEGER(id), SQL_BLOB(key, m * sizeof(float))));
        source->next_frame = frame + 1;
    }
    return SPDLRR_OK;
}

/* Those with the smallest lots stay, which are an even sample of the whole history. */
static spdlrr_status insert_thumbnails(appender *state, const point_batch *batch, int64_t source,
                                       spdlrr_error *error) {
    store *self = state->target;
    int64_t total = 0;
    TRY(FETCH(self, &total, error, "SELECT thumbnail_bytes FROM counters"));
    for (size_t k = 0; k < batch->thumbnail_count; k++) {
        const thumbnail *picture = &batch->thumbnails[k];
        uint64_t id = (uint64_t)batch->first_id + picture->index;
        TRY(EXECUTE(self, error, "INSERT INTO thumbnails VALUES (?, ?, ?, ?)", SQL_INTEGER(id),
                    SQL_INTEGER(source), SQL_INTEGER(random_hash(id)),
                    SQL_BLOB(picture->bytes, picture->size)));
        total += (int64_t)picture->size;
    }
    while (total > state->settings.thumbnails) {
        int64_t freed = total;
        TRY(FETCH(self, &freed, error,
                  "DELETE FROM thumbnails WHERE lot = (SELECT max(lot) FROM thumbnails) "
                  "RETURNING length(image)"));
        total -= freed;
    }
    return EXECUTE(self, error, "UPDATE counters SET thumbnail_bytes = ?", SQL_INTEGER(total));
}

static spdlrr_status insert_batch(appender *state, point_batch *batch, source_row *source,
                                  spdlrr_error *error) {
    store *self = state->target;
    if (state->settings.dimension != (int64_t)batch->dimension) {
        state->settings.dimension = (int64_t)batch->dimension;
        TRY(EXECUTE(self, error, "INSERT OR REPLACE INTO settings VALUES ('dimension', ?)",
                    SQL_INTEGER(batch->dimension)));
    }
    if (source->id == 0) {
        TRY(EXECUTE(self, error, "INSERT INTO sources (name) VALUES (?)", SQL_TEXT(batch->source)));
        source->id = sqlite3_last_insert_rowid(self->connection);
    }
    batch->first_id = state->next_id;
    TRY(insert_points(state, batch, source, error));
    if (batch->thumbnail_count > 0 && state->settings.thumbnails > 0)
        TRY(insert_thumbnails(state, batch, source->id, error));
    return EXECUTE(
        self, error, "UPDATE sources SET points = points + ?, next_frame = ? WHERE id = ?",
        SQL_INTEGER(batch->count), SQL_INTEGER(source->next_frame), SQL_INTEGER(source->id));
}

static spdlrr_status append_batch(appender *state, point_batch *batch, spdlrr_error *error) {
    source_row source = {0};
    batch->first_id = -1;
    batch->known = false;
    if (batch->status == SPDLRR_OK) {
        TRY(find_source(state->target, batch->source, &source, error));
        TRY(examine(state, batch, &source, error));
    }
    state->rejected += batch->status == SPDLRR_INVALID || batch->status == SPDLRR_LIMIT;
    if (batch->status != SPDLRR_OK || batch->known)
        return SPDLRR_OK;
    state->repaired += batch->repaired;
    state->rejected += batch->rejected;
    int64_t first_id = state->next_id;
    if (batch->count > 0)
        TRY(insert_batch(state, batch, &source, error));
    if (!batch->span.hash)
        return SPDLRR_OK;
    return EXECUTE(
        state->target, error,
        "INSERT INTO inputs VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (hash) DO UPDATE "
        "SET source = iif(?4 > ?3, ?2, source), end_id = iif(?4 > ?3, ?4, end_id), "
        "position = ?5, complete = ?6",
        SQL_TEXT(batch->span.hash), SQL_INTEGER(source.id), SQL_INTEGER(first_id),
        SQL_INTEGER(state->next_id), SQL_INTEGER(batch->span.to), SQL_INTEGER(batch->span.last));
}

static spdlrr_status append_all(store *self, point_batch *const *batches, size_t count,
                                spdlrr_error *error) {
    TRANSACTION(change, self, TRANSACTION_DURABLE, error);
    appender state = {.target = self, .now = g_get_real_time() / G_USEC_PER_SEC};
    TRY(store_get_settings(self, &state.settings, error));
    TRY(FETCH(self, &state.next_id, error, "SELECT next_id FROM counters"));
    for (size_t k = 0; k < count; k++)
        TRY(append_batch(&state, batches[k], error));
    TRY(EXECUTE(self, error,
                "UPDATE counters SET points = points + ?1 - next_id, next_id = ?1, "
                "repaired = repaired + ?2, rejected = rejected + ?3",
                SQL_INTEGER(state.next_id), SQL_INTEGER(state.repaired),
                SQL_INTEGER(state.rejected)));
    TRY(room_check(self, error));
    return transaction_commit(&change, error);
}

void store_append(store *self, point_batch *const *batches, size_t count) {
    spdlrr_error error;
    spdlrr_status status = append_all(self, batches, count, &error);
    if (status == SPDLRR_IO)
        room_recycle_log(self);
    for (size_t k = 0; k < count && status != SPDLRR_OK; k++)
        if (batches[k]->status == SPDLRR_OK) {
            batches[k]->status = status;
            batches[k]->error = error;
        }
}
