#include <xxhash.h>

#include "solver/geometry/spd.h"
#include "store/caches.h"
#include "store/database.h"

/* The rows of one Q_i, at this many atoms, are near the largest blob that SQLite takes. */
static const size_t MAX_CACHED_ATOMS = 20000;

static size_t triangle_bytes(size_t rows) {
    return spd_packed_size(rows) * sizeof(float);
}

/* Covers the ids that the rows stand for, so that no piece passes for another. */
static uint64_t piece_checksum(int64_t base, const int64_t *order, size_t end, const void *entries,
                               size_t bytes) {
    return XXH3_64bits_withSeed(order, end * sizeof *order, (uint64_t)base) ^
           XXH3_64bits(entries, bytes);
}

/* A Q_i as it is cached. */
typedef struct cached_gram {
    int64_t *order;
    float *entries;
    size_t listed; /* ids in `order` */
    size_t rows;   /* that were found sound */
} cached_gram;

static void cached_gram_clear(cached_gram *cached) {
    free(cached->order);
    free(cached->entries);
}

static spdlrr_status read_cached(store *self, int64_t base, cached_gram *cached,
                                 spdlrr_error *error) {
    TRANSACTION(reading, self, TRANSACTION_READ, error);
    QUERY(head, self, "SELECT atoms FROM grams WHERE base = ?", SQL_INTEGER(base));
    size_t size = 0;
    const void *order = query_next(&head) ? query_blob(&head, 0, &size) : "";
    cached->listed = size_min(size / sizeof(int64_t), MAX_CACHED_ATOMS);
    cached->order = array_copy(order, size);
    cached->entries = NEW(float, 1, spd_packed_size(cached->listed));
    if (!cached->order || !cached->entries)
        return FAIL_MEMORY(error);
    QUERY(pieces, self,
          "SELECT first, count, checksum, entries FROM gram_rows WHERE base = ? ORDER BY first",
          SQL_INTEGER(base));
    while (query_next(&pieces) && (size_t)query_integer(&pieces, 0) == cached->rows) {
        size_t count = (size_t)query_integer(&pieces, 1), end = cached->rows + count;
        const void *entries = query_blob(&pieces, 3, &size);
        if (count > cached->listed - cached->rows ||
            size != triangle_bytes(end) - triangle_bytes(cached->rows) ||
            (uint64_t)query_integer(&pieces, 2) !=
                piece_checksum(base, cached->order, end, entries, size))
            break;
        memcpy(cached->entries + spd_packed_size(cached->rows), entries, size);
        cached->rows = end;
    }
    return cache_check(self, query_status(&pieces, error));
}

/* `intact` tells that what is cached is exactly the first `rows` rows. */
static spdlrr_status load_rows(store *self, int64_t base, id_list atoms, float *entries,
                               size_t *rows, bool *intact, spdlrr_error *error) {
    __attribute__((cleanup(cached_gram_clear))) cached_gram cached = {0};
    TRY(read_cached(self, base, &cached, error));
    AUTO_FREE size_t *places = NEW(size_t, 1, atoms.count);
    if (!places)
        return FAIL_MEMORY(error);
    size_t row = 0;
    for (size_t place = 0; row < atoms.count && place < cached.rows; place++) {
        if (cached.order[place] != atoms.ids[row])
            continue;
        places[row] = place;
        for (size_t column = 0; column <= row; column++)
            entries[spd_packed_size(row) + column] =
                cached.entries[spd_packed_size(place) + places[column]];
        row++;
    }
    *rows = row;
    *intact = row == cached.listed;
    return SPDLRR_OK;
}

spdlrr_status store_load_gram(store *self, int64_t base, id_list atoms, float *entries,
                              size_t *rows, spdlrr_error *error) {
    bool intact;
    spdlrr_status status = load_rows(self, base, atoms, entries, rows, &intact, error);
    if (status != SPDLRR_IO)
        return status;
    *rows = 0;
    return SPDLRR_OK;
}

spdlrr_status store_ask_gram(store *self, int64_t base, spdlrr_error *error) {
    TRANSACTION(change, self, TRANSACTION_BEHIND, error);
    TRY(EXECUTE(
        self, error,
        "INSERT INTO grams (base, asked) VALUES (?, (SELECT ifnull(max(asked), 0) + 1 FROM grams)) "
        "ON CONFLICT (base) DO UPDATE SET asked = excluded.asked",
        SQL_INTEGER(base)));
    return transaction_commit(&change, error);
}

typedef struct gram_saver {
    const cache_job *job;
    GArray *bases;
    size_t done;    /* of `bases` */
    float *entries; /* one whole triangle */
    uint64_t computed;
} gram_saver;

static spdlrr_status drop_gram(store *self, int64_t base, spdlrr_error *error) {
    return cache_check(
        self, EXECUTE(self, error, "DELETE FROM gram_rows WHERE base = ?", SQL_INTEGER(base)));
}

/* Takes those asked for or cached already, then the others, and drops what there is no room for. */
static spdlrr_status choose_bases(store *self, id_list atoms, size_t room, GArray *bases,
                                  spdlrr_error *error) {
    g_autoptr(GArray) unwanted = g_array_new(FALSE, FALSE, sizeof(int64_t));
    AUTO_FREE bool *taken = NEW(bool, 1, atoms.count);
    if (!taken)
        return FAIL_MEMORY(error);
    TRANSACTION(change, self, TRANSACTION_BEHIND, error);
    QUERY(rows, self, "SELECT base FROM grams ORDER BY asked DESC, base");
    while (query_next(&rows)) {
        int64_t base = query_integer(&rows, 0);
        size_t place = ids_find(atoms, base);
        bool stays = place < atoms.count && bases->len < room;
        if (stays)
            taken[place] = true;
        g_array_append_val(stays ? bases : unwanted, base);
    }
    TRY(cache_check(self, query_status(&rows, error)));
    for (size_t k = 0; k < atoms.count && bases->len < room; k++)
        if (!taken[k])
            g_array_append_vals(bases, &atoms.ids[k], 1);
    for (size_t k = 0; k < unwanted->len; k++) {
        int64_t base = g_array_index(unwanted, int64_t, k);
        TRY(drop_gram(self, base, error));
        TRY(EXECUTE(self, error, "DELETE FROM grams WHERE base = ?", SQL_INTEGER(base)));
    }
    return transaction_commit(&change, error);
}

static spdlrr_status update_gram(store *self, gram_saver *saver, int64_t base,
                                 spdlrr_error *error) {
    id_list atoms = saver->job->ids;
    size_t n = atoms.count, rows;
    bool intact;
    TRY(load_rows(self, base, atoms, saver->entries, &rows, &intact, error));
    if (intact && rows == n)
        return SPDLRR_OK;
    if (rows < n)
        TRY(dictionary_gram(saver->job->atoms, base, atoms.ids, n, rows,
                            saver->entries + spd_packed_size(rows), error));
    saver->computed += spd_packed_size(n) - spd_packed_size(rows);
    size_t first = intact ? rows : 0, bytes = triangle_bytes(n) - triangle_bytes(first);
    const float *piece = saver->entries + spd_packed_size(first);
    if (first == 0)
        TRY(drop_gram(self, base, error));
    TRY(EXECUTE(self, error, "INSERT OR REPLACE INTO gram_rows VALUES (?, ?, ?, ?, ?)",
                SQL_INTEGER(base), SQL_INTEGER(first), SQL_INTEGER(n - first),
                SQL_INTEGER(piece_checksum(base, atoms.ids, n, piece, bytes)),
                SQL_BLOB(piece, bytes)));
    return EXECUTE(self, error,
                   "INSERT INTO grams (base, atoms) VALUES (?1, ?2) "
                   "ON CONFLICT (base) DO UPDATE SET atoms = ?2",
                   SQL_INTEGER(base), SQL_BLOB(atoms.ids, n * sizeof(int64_t)));
}

static spdlrr_status update_some(store *self, gram_saver *saver, uint64_t quota,
                                 spdlrr_error *error) {
    TRANSACTION(change, self, TRANSACTION_BEHIND, error);
    for (uint64_t bytes = 0; bytes < quota && saver->done < saver->bases->len;
         bytes += triangle_bytes(saver->job->ids.count))
        TRY(update_gram(self, saver, g_array_index(saver->bases, int64_t, saver->done++), error));
    return transaction_commit(&change, error);
}

spdlrr_status store_save_grams(store *self, const cache_job *job, uint64_t budget,
                               uint64_t *computed, spdlrr_error *error) {
    size_t n = job->ids.count;
    size_t room = n == 0 || n > MAX_CACHED_ATOMS ? 0 : size_min(n, budget / triangle_bytes(n));
    int64_t held = 0;
    (void)FETCH(self, &held, NULL, "SELECT sum(length(entries)) FROM gram_rows");
    uint64_t whole = room * triangle_bytes(n), added = whole - MIN(whole, (uint64_t)held);
    if (!cache_fits_disk(self, added))
        return FAIL(error, SPDLRR_LIMIT,
                    "%s: %.0f MB of Q_i would fill the disk; lower --gram-cache", self->path,
                    1e-6 * (double)whole);
    g_autoptr(GArray) bases = g_array_new(FALSE, FALSE, sizeof(int64_t));
    AUTO_FREE float *entries = NEW(float, room > 0, spd_packed_size(n));
    if (!entries)
        return FAIL_MEMORY(error);
    TRY(choose_bases(self, job->ids, room, bases, error));
    gram_saver saver = {.job = job, .bases = bases, .entries = entries};
    uint64_t quota = cache_plan_writes(self, job, added);
    while (saver.done < bases->len && !cache_job_is_over(job))
        TRY(update_some(self, &saver, quota, error));
    *computed += saver.computed;
    return SPDLRR_OK;
}
