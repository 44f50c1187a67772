/* The caches of L and of the Q_i. Both grow by a row and a column for each new atom. Every piece
 * has a checksum, and one that is damaged counts as missing.
 *
 * Saving needs a refreshed dictionary that holds all its logarithms, and may run beside a solve. */
#ifndef STORE_CACHES_H
#define STORE_CACHES_H

#include "solver/base/ids.h"
#include "solver/lrr/dictionary.h"
#include "store/store.h"

typedef struct cache_job {
    const dictionary *atoms;
    size_t dimension;
    id_list ids;     /* the atoms to cache */
    pool *threads;   /* if not NULL, cancelling them ends the job early */
    double deadline; /* so does this moment of clock_seconds; what is saved by then stays useful */
    bool bulk;       /* store_set_bulk may be used */
} cache_job;

/* Puts those of `wanted` that are cached into an empty dictionary. Counts the damaged ones. */
spdlrr_status store_load_logs(store *self, const pool *threads, size_t dimension, id_list wanted,
                              dictionary *atoms, size_t *damaged, spdlrr_error *error);

/* Adds the atoms that are missing and drops all others. Writes nothing, and clears `fits`, if they
 * would pass `budget` bytes or fill the disk. */
spdlrr_status store_save_logs(store *self, const cache_job *job, uint64_t budget, bool *fits,
                              spdlrr_error *error);

/* Brings as many Q_i up to date as `budget` holds, those last asked for first. Adds the number of
 * entries that it had to compute to `computed`. */
spdlrr_status store_save_grams(store *self, const cache_job *job, uint64_t budget,
                               uint64_t *computed, spdlrr_error *error);

/* Fills the first `rows` rows of the lower triangle of Q_base over `atoms`: as many as are cached.
 */
spdlrr_status store_load_gram(store *self, int64_t base, id_list atoms, float *entries,
                              size_t *rows, spdlrr_error *error);

/* Moves Q_base to the head of those to cache. */
spdlrr_status store_ask_gram(store *self, int64_t base, spdlrr_error *error);

/* Deletes both caches. Cancelling `threads` stops it. */
spdlrr_status store_clear_caches(store *self, const pool *threads, spdlrr_error *error);

/* If a call above has met damage to the file's own structure, replaces the caches with empty ones,
 * rewrites the file and returns true. */
bool store_mend_caches(store *self);

bool cache_job_is_over(const cache_job *job);

/* For the two caches' own files. */
bool cache_fits_disk(const store *self, uint64_t bytes);
/* The bytes to write in one transaction; turns bulk on where that pays for `total` bytes. */
uint64_t cache_plan_writes(store *self, const cache_job *job, uint64_t total);
/* Passes on the status of the statement on a cache that has just run, within the same turn, and
 * notes if it met such damage. */
spdlrr_status cache_check(store *self, spdlrr_status status);

#endif
