/* The inside of a dictionary, for the files of this folder.
 *
 * An atom has a *slot*: its row and column in the tiles. A new atom takes a removed atom's slot, so
 * nothing else moves. After a refresh the slots are 0 to size - 1, in no order of id. */
#ifndef SOLVER_LRR_SLOTS_H
#define SOLVER_LRR_SLOTS_H

#include <stdatomic.h>

#include "solver/lrr/team.h"
#include "solver/lrr/tile.h"

typedef struct index_entry {
    int64_t id;
    size_t slot;
} index_entry;

/* Sixteen slots. */
typedef struct slot_group {
    lane_set used;
    lane_set stale; /* used, and the logarithms to and from it are missing */
    bool changed;   /* since the spreads were summed */
} slot_group;

struct dictionary {
    pool *threads;
    logs *logarithms;
    const row_kernel *kernel;
    const team *members; /* or NULL */
    size_t d, m, memory;

    size_t size, capacity; /* atoms; groups of slots */
    index_entry *index;    /* by rising id */
    slot_group *groups;
    double *matrices, *factors; /* by slot */

    /* This process owns the groups of rows [first, end), and holds [first, first + held). */
    size_t first, end, held;
    float *tiles;    /* held x capacity */
    double *spreads; /* (end - first) x capacity: each tile's sum of capped squared distances */
    atomic_uint_least64_t computed;
};

static inline size_t slots_groups(const dictionary *atoms) {
    return size_groups(atoms->size, LANES);
}

/* How many of the owned groups have atoms. */
static inline size_t slots_owned(const dictionary *atoms) {
    return size_max(size_min(atoms->end, slots_groups(atoms)), atoms->first) - atoms->first;
}

static inline bool slots_held(const dictionary *atoms, size_t group) {
    return group >= atoms->first && group - atoms->first < atoms->held;
}

/* The floats in a full row of tiles. */
static inline size_t slots_row_size(const dictionary *atoms) {
    return atoms->capacity * atoms->m * TILE_ENTRY;
}

static inline float *slots_tile(const dictionary *atoms, size_t bases, size_t points) {
    return atoms->tiles + (bases - atoms->first) * slots_row_size(atoms) +
           points * atoms->m * TILE_ENTRY;
}

/* L(base, point) by slots: its entries lie TILE_ENTRY apart. */
static inline float *slots_log(const dictionary *atoms, size_t base, size_t point) {
    return slots_tile(atoms, base / LANES, point / LANES) + point % LANES * LANES + base % LANES;
}

/* The position of `id` in the index, or size if it is no atom. `guess` is tried first. */
size_t slots_find(const dictionary *atoms, int64_t id, size_t guess);

/* Moves the last atoms into the slots that were left empty. */
spdlrr_status slots_compact(dictionary *atoms, spdlrr_error *error);

/* The tiles of an owned group of rows. If it is not held, they are computed into `*scratch`, which
 * starts as NULL and is the caller's to free. */
spdlrr_status slots_row(dictionary *atoms, size_t group, size_t worker, float **scratch,
                        const float **tiles, spdlrr_error *error);

/* The sum over the owned i and all j of min(dist(X_i, X_j)^2, 5 d). Needs a refresh. */
spdlrr_status slots_spread(dictionary *atoms, double *sum, spdlrr_error *error);

#endif
