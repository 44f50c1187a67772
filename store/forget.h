/* Deleting points, with what was derived from them. Deleted bytes are overwritten in the file. */
#ifndef STORE_FORGET_H
#define STORE_FORGET_H

#include "solver/base/pool.h"
#include "store/points.h"

typedef struct forget_rule {
    selection chosen;
    double arrived_before; /* seconds since 1970; INFINITY for any */
    /* As under --retain: the classifier and the clustering stay, with their copies of atoms. */
    bool routine;
} forget_rule;

typedef struct forgotten {
    size_t points;
    bool model;     /* one of them was an atom, so the model is gone */
    bool labellers; /* a classifier or a clustering is gone */
} forgotten;

/* Works in short transactions, each of which leaves the store whole, and adds to `outcome`. The
 * caches go too. Cancelling `threads` stops it. */
spdlrr_status store_forget(store *self, const forget_rule *rule, const pool *threads,
                           forgotten *outcome, spdlrr_error *error);

/* Empties the write-ahead log, which still holds what was deleted. Waits a little for readers. */
void store_wipe_log(store *self);

/* The id below which points must go so that none is older than `age` seconds and, with their codes,
 * they take at most `bytes`. Zero sets no limit. */
spdlrr_status store_retention_end(store *self, double age, uint64_t bytes, int64_t *end,
                                  spdlrr_error *error);

#endif
