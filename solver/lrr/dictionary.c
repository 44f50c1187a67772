/* Which atoms there are, and room for them. */
#include <string.h>

#include "solver/base/pages.h"
#include "solver/lrr/slots.h"

size_t dictionary_default_size(size_t d) {
    size_t size = 1024;
    while (size * size * spd_packed_size(d) * sizeof(float) > (size_t)1 << 30)
        size--;
    return size;
}

spdlrr_status dictionary_new(pool *threads, size_t d, size_t memory, dictionary **result,
                             spdlrr_error *error) {
    AUTO(dictionary) dictionary *atoms = NEW(dictionary, 1, 1);
    if (!atoms)
        return FAIL_MEMORY(error);
    TRY(logs_new(threads, d, &atoms->logarithms, error));
    atoms->threads = threads;
    atoms->kernel = ISA_SELECT(pool_isa(threads), row_kernel);
    atoms->d = d;
    atoms->m = spd_packed_size(d);
    atoms->memory = memory;
    *result = TAKE(atoms);
    return SPDLRR_OK;
}

static void release_arrays(dictionary *atoms) {
    pages_free(atoms->tiles, atoms->held * slots_row_size(atoms) * sizeof(float));
    free(atoms->spreads);
    free(atoms->factors);
    free(atoms->matrices);
    free(atoms->groups);
    free(atoms->index);
}

void dictionary_free(dictionary *atoms) {
    if (!atoms)
        return;
    release_arrays(atoms);
    logs_free(atoms->logarithms);
    free(atoms);
}

void dictionary_share(dictionary *atoms, const team *members) {
    atoms->members = members;
}

size_t dictionary_size(const dictionary *atoms) {
    return atoms->size;
}

/* The first position in the index whose id is not below `id`. */
static size_t lower_bound(const dictionary *atoms, int64_t id) {
    size_t low = 0, high = atoms->size;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (atoms->index[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t slots_find(const dictionary *atoms, int64_t id, size_t guess) {
    if (guess < atoms->size && atoms->index[guess].id == id)
        return guess;
    size_t at = lower_bound(atoms, id);
    return at < atoms->size && atoms->index[at].id == id ? at : atoms->size;
}

bool dictionary_has(const dictionary *atoms, int64_t id) {
    return slots_find(atoms, id, 0) < atoms->size;
}

double dictionary_held_share(const dictionary *atoms) {
    size_t groups = slots_groups(atoms);
    return atoms->held >= groups ? 1 : (double)atoms->held / (double)groups;
}

double dictionary_recomputed_share(const dictionary *atoms) {
    size_t owned = slots_owned(atoms);
    return atoms->held >= owned ? 0 : 1 - (double)atoms->held / (double)owned;
}

uint64_t dictionary_logs_computed(const dictionary *atoms) {
    return atoms->computed;
}

/* The default leaves room for the solver's G, which is 1 / m of the logarithms, and for the rest
 * of the machine. Only a large dictionary is worth the look at the system's limits. */
static size_t rows_that_fit(const dictionary *atoms) {
    size_t owned = atoms->end - atoms->first, row = slots_row_size(atoms) * sizeof(float);
    size_t memory = atoms->memory;
    if (!memory && owned * row < (size_t)1 << 24)
        return owned;
    if (!memory) {
        size_t sharing = atoms->members ? atoms->members->neighbours : 1;
        size_t share = pages_allowed() / 2 / sharing, dual = owned * row / atoms->m;
        memory = share - size_min(share, dual);
    }
    return size_min(owned, memory / row);
}

static bool allocate_arrays(dictionary *atoms) {
    size_t slots = atoms->capacity * LANES;
    size_t member = atoms->members ? atoms->members->member : 0;
    size_t members = atoms->members ? atoms->members->members : 1;
    atoms->first = size_groups(atoms->capacity * member, members);
    atoms->end = size_groups(atoms->capacity * (member + 1), members);
    atoms->held = rows_that_fit(atoms);
    atoms->index = NEW(index_entry, 1, slots);
    atoms->groups = NEW(slot_group, 1, atoms->capacity);
    atoms->matrices = NEW(double, slots, atoms->d * atoms->d);
    atoms->factors = NEW(double, slots, atoms->m);
    atoms->spreads = NEW(double, atoms->end - atoms->first, atoms->capacity);
    atoms->tiles = pages_new(atoms->held * slots_row_size(atoms) * sizeof(float));
    return atoms->index && atoms->groups && atoms->matrices && atoms->factors && atoms->spreads &&
           atoms->tiles;
}

static void move_arrays(const dictionary *from, dictionary *to) {
    size_t slots = from->capacity * LANES, row = slots_row_size(from) * sizeof(float);
    memcpy(to->index, from->index, slots * sizeof *to->index);
    memcpy(to->matrices, from->matrices, slots * to->d * to->d * sizeof *to->matrices);
    memcpy(to->factors, from->factors, slots * to->m * sizeof *to->factors);
    bool complete = true;
    for (size_t group = 0; group < from->capacity; group++)
        if (slots_held(to, group) && slots_held(from, group)) {
            memcpy(slots_tile(to, group, 0), slots_tile(from, group, 0), row);
            pages_discard(slots_tile(from, group, 0), row);
        } else if (slots_held(to, group))
            complete = false;
    for (size_t group = 0; group < from->capacity; group++) {
        lane_set used = from->groups[group].used;
        to->groups[group] = (slot_group){used, complete ? from->groups[group].stale : used, true};
    }
}

spdlrr_status dictionary_reserve(dictionary *atoms, size_t count, spdlrr_error *error) {
    if (count > DICTIONARY_MAX_ATOMS)
        return FAIL(error, SPDLRR_LIMIT, "a dictionary of %zu atoms: the limit is %d", count,
                    DICTIONARY_MAX_ATOMS);
    if (count <= atoms->capacity * LANES)
        return SPDLRR_OK;
    dictionary grown = *atoms;
    grown.capacity = size_groups(count, LANES);
    if (!allocate_arrays(&grown)) {
        release_arrays(&grown);
        return FAIL(error, SPDLRR_NO_MEMORY, "out of memory for a dictionary of %zu atoms", count);
    }
    if (atoms->capacity)
        move_arrays(atoms, &grown);
    dictionary outgrown = *atoms;
    *atoms = grown;
    release_arrays(&outgrown);
    return SPDLRR_OK;
}

spdlrr_status dictionary_prepare(dictionary *atoms, size_t count, spdlrr_error *error) {
    size_t groups = size_groups(count, LANES);
    size_t rows = size_min(groups - size_min(groups, atoms->first), atoms->held);
    return pages_touch(atoms->threads, atoms->tiles, rows * slots_row_size(atoms) * sizeof(float),
                       error);
}

static size_t first_empty_slot(const dictionary *atoms) {
    size_t group = 0;
    while (atoms->groups[group].used == lanes_first(LANES))
        group++;
    return group * LANES + (size_t)__builtin_ctz(~atoms->groups[group].used);
}

static spdlrr_status occupy(dictionary *atoms, size_t slot, const double *matrix,
                            spdlrr_error *error) {
    size_t area = atoms->d * atoms->d;
    TRY(logs_factorise(atoms->d, matrix, 1, slot, atoms->factors, error));
    memcpy(atoms->matrices + slot * area, matrix, area * sizeof *matrix);
    slot_group *group = &atoms->groups[slot / LANES];
    group->used |= 1U << slot % LANES;
    group->stale |= 1U << slot % LANES;
    group->changed = true;
    return SPDLRR_OK;
}

static void vacate(dictionary *atoms, size_t slot) {
    slot_group *group = &atoms->groups[slot / LANES];
    group->used &= ~(1U << slot % LANES);
    group->stale &= group->used;
    group->changed = true;
}

spdlrr_status dictionary_add(dictionary *atoms, int64_t id, const double *matrix,
                             spdlrr_error *error) {
    if (dictionary_has(atoms, id))
        return FAIL(error, SPDLRR_INVALID, "point %lld is an atom already", (long long)id);
    if (atoms->size == atoms->capacity * LANES) {
        size_t roomy = size_min(atoms->size + atoms->size / 4, DICTIONARY_MAX_ATOMS);
        TRY(dictionary_reserve(atoms, size_max(roomy, atoms->size + 1), error));
    }
    size_t slot = first_empty_slot(atoms), at = lower_bound(atoms, id);
    TRY(occupy(atoms, slot, matrix, error));
    memmove(atoms->index + at + 1, atoms->index + at, (atoms->size++ - at) * sizeof(index_entry));
    atoms->index[at] = (index_entry){id, slot};
    return SPDLRR_OK;
}

void dictionary_remove(dictionary *atoms, int64_t id) {
    size_t at = slots_find(atoms, id, 0);
    if (at == atoms->size)
        return;
    vacate(atoms, atoms->index[at].slot);
    memmove(atoms->index + at, atoms->index + at + 1, (--atoms->size - at) * sizeof(index_entry));
}

static void copy_log(const dictionary *atoms, const float *from, float *to) {
    for (size_t k = 0; k < atoms->m; k++)
        to[k * TILE_ENTRY] = from[k * TILE_ENTRY];
}

/* Copies a slot's row and column, which is enough unless it was stale or its row is not held. */
static void move_logs(dictionary *atoms, size_t from, size_t to) {
    if (atoms->groups[from / LANES].stale >> from % LANES & 1 || !slots_held(atoms, from / LANES) ||
        !slots_held(atoms, to / LANES))
        return;
    for (size_t at = 0; at < atoms->size; at++) {
        size_t other = atoms->index[at].slot, moved = other == from ? to : other;
        copy_log(atoms, slots_log(atoms, from, other), slots_log(atoms, to, moved));
        if (other != from && slots_held(atoms, other / LANES))
            copy_log(atoms, slots_log(atoms, other, from), slots_log(atoms, other, to));
    }
    atoms->groups[to / LANES].stale &= ~(1U << to % LANES);
}

spdlrr_status slots_compact(dictionary *atoms, spdlrr_error *error) {
    for (size_t at = 0; at < atoms->size; at++) {
        size_t from = atoms->index[at].slot;
        if (from < atoms->size)
            continue;
        size_t to = first_empty_slot(atoms);
        TRY(occupy(atoms, to, atoms->matrices + from * atoms->d * atoms->d, error));
        move_logs(atoms, from, to);
        vacate(atoms, from);
        atoms->index[at].slot = to;
    }
    return SPDLRR_OK;
}
