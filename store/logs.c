#include <xxhash.h>

#include "solver/geometry/spd.h"
#include "store/caches.h"
#include "store/database.h"
#include "store/points.h"

static const uint64_t MAX_BLOB = 900000000;

static uint64_t row_checksum(int64_t atom, const void *partners, size_t partner_bytes,
                             const void *entries, size_t entry_bytes) {
    return XXH3_64bits_withSeed(partners, partner_bytes, (uint64_t)atom) ^
           XXH3_64bits(entries, entry_bytes);
}

static size_t pair_bytes(size_t dimension) {
    return 2 * spd_packed_size(dimension) * sizeof(float);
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

static spdlrr_status restore_row(store *self, int64_t arrival, int64_t atom, size_t d,
                                 dictionary *atoms, bool *sound, spdlrr_error *error) {
    AUTO_FREE double *matrix = NEW(double, d, d);
    if (!matrix)
        return FAIL_MEMORY(error);
    TRY(store_matrices(self, &atom, 1, matrix, error));
    QUERY(row, self, "SELECT checksum, partners, entries FROM logs WHERE arrival = ?",
          SQL_INTEGER(arrival));
    *sound = false;
    if (!query_next(&row)) {
        (void)cache_check(self, query_status(&row, NULL));
        return SPDLRR_OK;
    }
    size_t partner_bytes, entry_bytes;
    const void *stored_partners = query_blob(&row, 1, &partner_bytes);
    const void *stored_entries = query_blob(&row, 2, &entry_bytes);
    size_t count = partner_bytes / sizeof(int64_t);
    *sound = entry_bytes == count * pair_bytes(d) && !dictionary_has(atoms, atom) &&
             (uint64_t)query_integer(&row, 0) ==
                 row_checksum(atom, stored_partners, partner_bytes, stored_entries, entry_bytes);
    if (!*sound)
        return SPDLRR_OK;
    AUTO_FREE int64_t *partners = array_copy(stored_partners, partner_bytes);
    AUTO_FREE float *entries = array_copy(stored_entries, entry_bytes);
    if (!partners || !entries)
        return FAIL_MEMORY(error);
    return dictionary_restore(atoms, atom, matrix, partners, count, entries, error);
}

spdlrr_status store_load_logs(store *self, const pool *threads, size_t dimension, id_list wanted,
                              dictionary *atoms, size_t *damaged, spdlrr_error *error) {
    g_autoptr(GArray) cached = NULL, arrivals = NULL;
    g_autoptr(GArray) unsound = g_array_new(FALSE, FALSE, sizeof(int64_t));
    *damaged = list_cached(self, &cached, &arrivals, NULL) != SPDLRR_OK;
    for (size_t k = 0; k < cached->len; k++) {
        int64_t atom = g_array_index(cached, int64_t, k),
                arrival = g_array_index(arrivals, int64_t, k);
        bool sound = true;
        TRY(pool_check(threads, error));
        if (ids_contain(wanted, atom))
            TRY(restore_row(self, arrival, atom, dimension, atoms, &sound, error));
        if (!sound)
            g_array_append_val(unsound, arrival);
    }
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

/* Each new row follows the removal of a stale one, whose pages it then takes before they have to be
 * wiped on disk. */
static spdlrr_status write_some(store *self, const cache_job *job, log_plan *plan, float *entries,
                                uint64_t quota, spdlrr_error *error) {
    const int64_t *order = (const int64_t *)plan->order->data;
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
        if (count == plan->order->len)
            continue;
        dictionary_save(job->atoms, order[count], order, count, entries);
        uint64_t sum =
            row_checksum(order[count], order, count * sizeof *order, entries, count * pair);
        TRY(EXECUTE(self, error, "INSERT OR FAIL INTO logs VALUES (NULL, ?, ?, ?, ?)",
                    SQL_INTEGER(order[count]), SQL_INTEGER(sum),
                    SQL_BLOB(order, count * sizeof *order), SQL_BLOB(entries, count * pair)));
        plan->saved++;
    }
    return transaction_commit(&change, error);
}

spdlrr_status store_save_logs(store *self, const cache_job *job, uint64_t budget, bool *fits,
                              spdlrr_error *error) {
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GArray) stale = g_array_new(FALSE, FALSE, sizeof(int64_t));
    log_plan plan = {order, stale, 0};
    TRY(plan_logs(self, job->ids, &plan, error));
    uint64_t n = job->ids.count, pair = pair_bytes(job->dimension);
    uint64_t whole = n * (n - 1) / 2 * pair,
             added = whole - plan.saved * (plan.saved - 1) / 2 * pair;
    *fits = whole <= budget && n * pair <= MAX_BLOB && cache_fits_disk(self, added);
    if (!*fits)
        return SPDLRR_OK;
    AUTO_FREE float *entries = array_new(n, 1, pair);
    if (!entries)
        return FAIL_MEMORY(error);
    uint64_t quota = cache_plan_writes(self, job, added);
    while ((plan.saved < n || stale->len > 0) && !cache_job_is_over(job))
        TRY(write_some(self, job, &plan, entries, quota, error));
    return SPDLRR_OK;
}
