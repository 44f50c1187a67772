#include <xxhash.h>

#include "solver/geometry/spd.h"
#include "store/caches.h"
#include "store/database.h"
#include "store/points.h"

static const uint64_t MAX_BLOB = 900000000;
static const size_t BATCH_BYTES = 32 << 20;

static size_t pair_bytes(size_t dimension) {
    return 2 * spd_packed_size(dimension) * sizeof(float);
}

static uint64_t row_checksum(const cached_atom *atom, size_t dimension) {
    return XXH3_64bits_withSeed(atom->partners, atom->count * sizeof(int64_t), (uint64_t)atom->id) ^
           XXH3_64bits(atom->values, atom->count * pair_bytes(dimension));
}

/* Rows on their way between the file and a dictionary. */
typedef struct row_batch {
    cached_atom atoms[DICTIONARY_BATCH];
    size_t count, dimension;
    char *space; /* for their partners and values */
    size_t used, size;
} row_batch;

static void batch_free(row_batch *batch) {
    free(batch->space);
}

#define AUTO_BATCH __attribute__((cleanup(batch_free)))

static bool batch_has_room(const row_batch *batch, size_t partners) {
    size_t bytes = partners * (sizeof(int64_t) + pair_bytes(batch->dimension));
    return batch->count == 0 ||
           (batch->count < DICTIONARY_BATCH && batch->used + bytes <= batch->size);
}

/* Needs room. Copies the partners, and leaves the values to be filled. */
static spdlrr_status batch_add(row_batch *batch, int64_t id, const void *partners, size_t count,
                               spdlrr_error *error) {
    size_t ids = count * sizeof(int64_t), bytes = ids + count * pair_bytes(batch->dimension);
    if (batch->count == 0) {
        batch->used = 0;
        if (!batch->space || batch->size < bytes) {
            batch->size = size_max(bytes + bytes / 8, BATCH_BYTES);
            free(batch->space);
            if (!(batch->space = malloc(batch->size)))
                return FAIL_MEMORY(error);
        }
    }
    char *place = batch->space + batch->used;
    batch->used += bytes;
    batch->atoms[batch->count++] =
        (cached_atom){id, memcpy(place, partners, ids), count, (float *)(place + ids)};
    return SPDLRR_OK;
}

/* The cached atoms in order of arrival, for g_array_unref. */
static spdlrr_status list_cached(store *self, GArray **atoms, GArray **arrivals,
                                 spdlrr_error *error) {
    *atoms = g_array_new(FALSE, FALSE, sizeof(int64_t));
    *arrivals = g_array_new(FALSE, FALSE, sizeof(int64_t));
    QUERY(rows, self, "SELECT atom, arrival FROM logs ORDER BY arrival");
    while (query_next(&rows)) {
        int64_t atom = query_integer(&rows, 0), arrival = query_integer(&rows, 1);
        g_array_append_val(*atoms, atom);
        g_array_append_val(*arrivals, arrival);
    }
    return cache_check(self, query_status(&rows, error));
}

static spdlrr_status drop_row(store *self, int64_t arrival, spdlrr_error *error) {
    TURN(self);
    return cache_check(
        self, EXECUTE(self, error, "DELETE FROM logs WHERE arrival = ?", SQL_INTEGER(arrival)));
}

static spdlrr_status restore_batch(store *self, row_batch *batch, dictionary *atoms,
                                   spdlrr_error *error) {
    size_t d = batch->dimension, count = batch->count;
    AUTO_FREE double *matrices = NEW(double, count, d *d);
    if (!matrices)
        return FAIL_MEMORY(error);
    int64_t ids[DICTIONARY_BATCH] = {0};
    for (size_t k = 0; k < count; k++)
        ids[k] = batch->atoms[k].id;
    TRY(store_matrices(self, ids, count, matrices, error));
    batch->count = 0;
    return dictionary_restore(atoms, batch->atoms, count, matrices, error);
}

/* Adds the row to the batch if it is sound. */
static spdlrr_status read_row(store *self, int64_t arrival, int64_t atom, row_batch *batch,
                              dictionary *atoms, bool *sound, spdlrr_error *error) {
    QUERY(row, self, "SELECT checksum, partners, entries FROM logs WHERE arrival = ?",
          SQL_INTEGER(arrival));
    *sound = false;
    if (!query_next(&row)) {
        (void)cache_check(self, query_status(&row, NULL));
        return SPDLRR_OK;
    }
    size_t partner_bytes, entry_bytes;
    const void *partners = query_blob(&row, 1, &partner_bytes);
    const void *entries = query_blob(&row, 2, &entry_bytes);
    size_t count = partner_bytes / sizeof(int64_t);
    bool repeated = dictionary_has(atoms, atom);
    for (size_t k = 0; k < batch->count; k++)
        repeated |= batch->atoms[k].id == atom;
    if (repeated || entry_bytes != count * pair_bytes(batch->dimension))
        return SPDLRR_OK;
    if (!batch_has_room(batch, count))
        TRY(restore_batch(self, batch, atoms, error));
    TRY(batch_add(batch, atom, partners, count, error));
    const cached_atom *added = &batch->atoms[batch->count - 1];
    memcpy(added->values, entries, entry_bytes);
    *sound = (uint64_t)query_integer(&row, 0) == row_checksum(added, batch->dimension);
    batch->count -= !*sound;
    return SPDLRR_OK;
}

spdlrr_status store_load_logs(store *self, const pool *threads, size_t dimension, id_list wanted,
                              dictionary *atoms, size_t *damaged, spdlrr_error *error) {
    g_autoptr(GArray) cached = NULL, arrivals = NULL;
    g_autoptr(GArray) unsound = g_array_new(FALSE, FALSE, sizeof(int64_t));
    AUTO_BATCH row_batch batch = {.dimension = dimension};
    *damaged = list_cached(self, &cached, &arrivals, NULL) != SPDLRR_OK;
    TRY(dictionary_prepare(atoms, size_min(cached->len, wanted.count), error));
    for (size_t k = 0; k < cached->len; k++) {
        int64_t atom = g_array_index(cached, int64_t, k),
                arrival = g_array_index(arrivals, int64_t, k);
        bool sound = true;
        TRY(pool_check(threads, error));
        if (ids_contain(wanted, atom))
            TRY(read_row(self, arrival, atom, &batch, atoms, &sound, error));
        if (!sound)
            g_array_append_val(unsound, arrival);
    }
    TRY(restore_batch(self, &batch, atoms, error));
    *damaged += unsound->len;
    bool emptied = store_mend_caches(self);
    for (size_t k = 0; k < unsound->len && !emptied; k++)
        (void)drop_row(self, g_array_index(unsound, int64_t, k), NULL);
    return SPDLRR_OK;
}

typedef struct log_plan {
    GArray *order; /* the atoms that stay cached, then those to add */
    GArray *stale; /* the arrivals to drop */
    size_t saved;  /* of `order` */
    row_batch *batch;
    size_t written; /* of the batch, whose next atom is the next to save */
} log_plan;

static spdlrr_status plan_logs(store *self, id_list ids, log_plan *plan, spdlrr_error *error) {
    g_autoptr(GArray) cached = NULL, arrivals = NULL;
    TRY(list_cached(self, &cached, &arrivals, error));
    AUTO_FREE bool *present = NEW(bool, 1, ids.count);
    if (!present)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < cached->len; k++) {
        size_t place = ids_find(ids, g_array_index(cached, int64_t, k));
        if (place < ids.count && !present[place]) {
            present[place] = true;
            g_array_append_vals(plan->order, &ids.ids[place], 1);
        } else {
            g_array_append_val(plan->stale, g_array_index(arrivals, int64_t, k));
        }
    }
    plan->saved = plan->order->len;
    for (size_t k = 0; k < ids.count; k++)
        if (!present[k])
            g_array_append_vals(plan->order, &ids.ids[k], 1);
    return SPDLRR_OK;
}

static spdlrr_status pack_batch(const cache_job *job, log_plan *plan, spdlrr_error *error) {
    const int64_t *order = (const int64_t *)plan->order->data;
    size_t end = size_min(size_groups(plan->saved + 1, DICTIONARY_BATCH) * DICTIONARY_BATCH,
                          plan->order->len);
    plan->batch->count = plan->written = 0;
    for (size_t k = plan->saved; k < end && batch_has_room(plan->batch, k); k++)
        TRY(batch_add(plan->batch, order[k], order, k, error));
    dictionary_save(job->atoms, plan->batch->atoms, plan->batch->count);
    return SPDLRR_OK;
}

static spdlrr_status write_row(store *self, const cache_job *job, log_plan *plan,
                               spdlrr_error *error) {
    if (plan->written == plan->batch->count)
        TRY(pack_batch(job, plan, error));
    const cached_atom *atom = &plan->batch->atoms[plan->written++];
    plan->saved++;
    return EXECUTE(self, error, "INSERT OR FAIL INTO logs VALUES (NULL, ?, ?, ?, ?)",
                   SQL_INTEGER(atom->id), SQL_INTEGER(row_checksum(atom, job->dimension)),
                   SQL_BLOB(atom->partners, atom->count * sizeof(int64_t)),
                   SQL_BLOB(atom->values, atom->count * pair_bytes(job->dimension)));
}

/* Each new row follows the removal of a stale one, whose pages it then takes before they have to be
 * wiped on disk. */
static spdlrr_status write_some(store *self, const cache_job *job, log_plan *plan, uint64_t quota,
                                spdlrr_error *error) {
    size_t pair = pair_bytes(job->dimension);
    TRANSACTION(change, self, TRANSACTION_BEHIND, error);
    for (uint64_t bytes = 0; bytes < quota && !cache_job_is_over(job);) {
        size_t count = plan->saved;
        if (plan->stale->len > 0) {
            TRY(drop_row(self, g_array_index(plan->stale, int64_t, plan->stale->len - 1), error));
            g_array_set_size(plan->stale, plan->stale->len - 1);
        } else if (count == plan->order->len) {
            break;
        }
        bytes += size_max(count, 64) * pair;
        if (count < plan->order->len)
            TRY(write_row(self, job, plan, error));
    }
    return transaction_commit(&change, error);
}

spdlrr_status store_save_logs(store *self, const cache_job *job, uint64_t budget, bool *fits,
                              spdlrr_error *error) {
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GArray) stale = g_array_new(FALSE, FALSE, sizeof(int64_t));
    AUTO_BATCH row_batch batch = {.dimension = job->dimension};
    log_plan plan = {order, stale, .batch = &batch};
    TRY(plan_logs(self, job->ids, &plan, error));
    uint64_t n = job->ids.count, pair = pair_bytes(job->dimension);
    uint64_t whole = n * (n - 1) / 2 * pair,
             added = whole - plan.saved * (plan.saved - 1) / 2 * pair;
    *fits = whole <= budget && n * pair <= MAX_BLOB && cache_fits_disk(self, added);
    if (!*fits)
        return SPDLRR_OK;
    uint64_t quota = cache_plan_writes(self, job, added);
    while ((plan.saved < n || stale->len > 0) && !cache_job_is_over(job))
        TRY(write_some(self, job, &plan, quota, error));
    return SPDLRR_OK;
}
