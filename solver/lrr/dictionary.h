/* The atoms and the logarithms L_ij between them, held in memory from one solve to the next.
 *
 * Atoms are known by the caller's ids. Adding and removing is cheap: logarithms are computed by the
 * next call that needs them, and only the new atoms' rows and columns. Each is packed into m floats
 * (spd.h) in the frame of its base's Cholesky factor. One thread at a time may use a dictionary.
 * After a failure or a cancellation it is still whole, and the call can be repeated. */
#ifndef SOLVER_LRR_DICTIONARY_H
#define SOLVER_LRR_DICTIONARY_H

#include <stdint.h>

#include "solver/base/pool.h"

enum {
    DICTIONARY_MAX_ATOMS = 1 << 17,
};

typedef struct dictionary dictionary;

/* 1,024, or as many atoms as keep the logarithms within 1 GiB. */
size_t dictionary_default_size(size_t d);

/* `threads` must outlive the dictionary. Logarithms beyond `memory` bytes (0: a safe share of what
 * the process may use) are not held, but computed again in each pass. */
spdlrr_status dictionary_new(pool *threads, size_t d, size_t memory, dictionary **result,
                             spdlrr_error *error);
void dictionary_free(dictionary *atoms);
AUTO_DEFINE(dictionary, dictionary_free)

size_t dictionary_size(const dictionary *atoms);
bool dictionary_has(const dictionary *atoms, int64_t id);
/* The share of the logarithms that fit in memory, from 0 to 1. */
double dictionary_held_share(const dictionary *atoms);
/* The share of this process's rows that each pass computes again. It differs from the rest of the
 * above only in a team (team.h). */
double dictionary_recomputed_share(const dictionary *atoms);
/* How many L_ij (i != j) were computed so far, each direction counted. */
uint64_t dictionary_logs_computed(const dictionary *atoms);

/* Makes room for `count` atoms at once, which saves moving the logarithms as atoms arrive. */
spdlrr_status dictionary_reserve(dictionary *atoms, size_t count, spdlrr_error *error);

/* To replace atoms, remove before adding: the new ones then take the old ones' places. */
spdlrr_status dictionary_add(dictionary *atoms, int64_t id, const double *matrix,
                             spdlrr_error *error);
void dictionary_remove(dictionary *atoms, int64_t id);

/* Gets the memory of the first `count` atoms on all threads at once. Only for a dictionary that has
 * no logarithms yet. */
spdlrr_status dictionary_prepare(dictionary *atoms, size_t count, spdlrr_error *error);

/* Computes the logarithms that are missing. */
spdlrr_status dictionary_refresh(dictionary *atoms, spdlrr_error *error);

/* An atom's row and column in a cache. */
typedef struct cached_atom {
    int64_t id;
    const int64_t *partners;
    size_t count;
    float *values; /* count x 2 x m: L(id, partner) and then L(partner, id) for each partner */
} cached_atom;

enum {
    DICTIONARY_BATCH = 16, /* atoms that were added in turn move quickest this many at a time */
};

/* Fills the values of at most DICTIONARY_BATCH atoms. Needs a refreshed dictionary that holds all
 * its logarithms. Only reads, so it may run beside a solve. */
void dictionary_save(const dictionary *atoms, const cached_atom *batch, size_t count);

/* dictionary_add of their `matrices`, with what dictionary_save gave. Partners that are not atoms
 * are skipped. If an atom's partners lack one that was restored before it, its logarithms count as
 * missing. */
spdlrr_status dictionary_restore(dictionary *atoms, const cached_atom *batch, size_t count,
                                 const double *matrices, spdlrr_error *error);

/* Entries of Q_base for the atoms `order[0..count)`: rows `first` to count - 1 of the lower
 * triangle, end to end. Needs and allows what dictionary_save does. */
spdlrr_status dictionary_gram(const dictionary *atoms, int64_t base, const int64_t *order,
                              size_t count, size_t first, float *entries, spdlrr_error *error);

#endif
