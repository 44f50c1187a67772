/* A dictionary's logarithms and Gram entries, in the shapes that a cache keeps. */
#include <cblas.h>
#include <string.h>

#include "solver/lrr/quad.h"
#include "solver/lrr/slots.h"

/* Logarithms on their way between the tiles and a cache's packed array. Those of neighbouring bases
 * lie side by side in a tile, and so are moved together. */
typedef struct transfer {
    size_t m, count;
    bool saving;
    float *tiled, *packed[LANES]; /* item k is at tiled + k */
} transfer;

/* Entries `k` to k + 3 of the items `item` to item + 3. */
static inline void transfer_quad(const transfer *moving, size_t item, size_t k) {
    float *tiled = moving->tiled + k * TILE_ENTRY + item;
    quad block;
    if (moving->saving) {
        block = quad_transpose(quad_load(tiled, TILE_ENTRY));
        for (size_t i = 0; i < 4; i++)
            memcpy(moving->packed[item + i] + k, &block.rows[i], sizeof(quad_row));
    } else {
        for (size_t i = 0; i < 4; i++)
            memcpy(&block.rows[i], moving->packed[item + i] + k, sizeof(quad_row));
        quad_store(tiled, TILE_ENTRY, quad_transpose(block));
    }
}

static void transfer_flush(transfer *moving) {
    const transfer held = *moving;
    size_t m = held.m, whole = m < 4 ? 0 : held.count / 4 * 4;
    for (size_t k = 0; k < m; k += 4)
        for (size_t item = 0; item < whole; item += 4)
            transfer_quad(&held, item, size_min(k, m - 4));
    for (size_t item = whole; item < held.count; item++)
        for (size_t k = 0; k < m; k++)
            if (held.saving)
                held.packed[item][k] = held.tiled[k * TILE_ENTRY + item];
            else
                held.tiled[k * TILE_ENTRY + item] = held.packed[item][k];
    moving->count = 0;
}

/* Skips a row that is not held. */
static void transfer_add(transfer *moving, const dictionary *atoms, size_t base, size_t point,
                         const float *packed) {
    if (!slots_held(atoms, base / LANES))
        return;
    float *tiled = slots_log(atoms, base, point);
    if (moving->count == LANES || (moving->count > 0 && tiled != moving->tiled + moving->count))
        transfer_flush(moving);
    moving->tiled = tiled - moving->count;
    moving->packed[moving->count++] = (float *)packed;
}

static size_t slot_of(const dictionary *atoms, int64_t id) {
    return atoms->index[slots_find(atoms, id, 0)].slot;
}

/* The slots of LANES partners from `first` on; SIZE_MAX for one that is missing or no atom. */
static void find_partners(const dictionary *atoms, const cached_atom *atom, size_t first,
                          size_t *place, size_t *slots) {
    for (size_t k = 0; k < LANES; k++) {
        slots[k] = SIZE_MAX;
        if (first + k < atom->count &&
            (*place = slots_find(atoms, atom->partners[first + k], *place + 1)) < atoms->size)
            slots[k] = atoms->index[*place].slot;
    }
}

/* A tile holds sixteen atoms' logarithms, so the whole batch takes its turn at each. */
static void move_batch(const dictionary *atoms, const cached_atom *batch, size_t count,
                       bool saving) {
    size_t own[DICTIONARY_BATCH], others[DICTIONARY_BATCH][LANES], places[DICTIONARY_BATCH] = {0};
    size_t most = 0, m = atoms->m;
    for (size_t item = 0; item < count; item++) {
        own[item] = slot_of(atoms, batch[item].id);
        most = size_max(most, batch[item].count);
    }
    transfer moving = {.m = m, .saving = saving};
    for (size_t first = 0; first < most; first += LANES) {
        for (size_t item = 0; item < count; item++)
            find_partners(atoms, &batch[item], first, &places[item], others[item]);
        for (size_t k = 0; k < LANES; k++)
            for (size_t item = 0; item < count; item++)
                if (others[item][k] != SIZE_MAX)
                    transfer_add(&moving, atoms, own[item], others[item][k],
                                 batch[item].values + 2 * (first + k) * m);
        for (size_t item = 0; item < count; item++)
            for (size_t k = 0; k < LANES; k++)
                if (others[item][k] != SIZE_MAX)
                    transfer_add(&moving, atoms, others[item][k], own[item],
                                 batch[item].values + (2 * (first + k) + 1) * m);
    }
    transfer_flush(&moving);
}

void dictionary_save(const dictionary *atoms, const cached_atom *batch, size_t count) {
    move_batch(atoms, batch, count, true);
}

/* Takes an atom off the stale ones if its partners include all that are not stale. */
static spdlrr_status mark_restored(dictionary *atoms, const cached_atom *atom,
                                   spdlrr_error *error) {
    AUTO_FREE lane_set *covered = NEW(lane_set, 1, atoms->capacity);
    if (!covered)
        return FAIL_MEMORY(error);
    for (size_t k = 0, at = 0; k < atom->count; k++) {
        at = slots_find(atoms, atom->partners[k], at + 1);
        if (at < atoms->size)
            covered[atoms->index[at].slot / LANES] |= 1U << atoms->index[at].slot % LANES;
    }
    for (size_t group = 0; group < atoms->capacity; group++)
        if (atoms->groups[group].used & ~atoms->groups[group].stale & ~covered[group])
            return SPDLRR_OK;
    size_t slot = slot_of(atoms, atom->id);
    atoms->groups[slot / LANES].stale &= ~(1U << slot % LANES);
    for (size_t k = 0; k < atoms->m && slots_held(atoms, slot / LANES); k++)
        slots_log(atoms, slot, slot)[k * TILE_ENTRY] = 0;
    return SPDLRR_OK;
}

spdlrr_status dictionary_restore(dictionary *atoms, const cached_atom *batch, size_t count,
                                 const double *matrices, spdlrr_error *error) {
    for (size_t item = 0; item < count; item++)
        TRY(dictionary_add(atoms, batch[item].id, matrices + item * atoms->d * atoms->d, error));
    move_batch(atoms, batch, count, false);
    for (size_t item = 0; item < count; item++)
        TRY(mark_restored(atoms, &batch[item], error));
    return SPDLRR_OK;
}

spdlrr_status dictionary_gram(const dictionary *atoms, int64_t base, const int64_t *order,
                              size_t count, size_t first, float *entries, spdlrr_error *error) {
    enum {
        BAND = 64
    };
    size_t m = atoms->m, slot = slot_of(atoms, base), at = 0;
    AUTO_FREE float *factor = NEW(float, count, m);
    AUTO_FREE float *band = NEW(float, size_min(BAND, count - size_min(first, count)), count);
    if (!factor || !band)
        return FAIL_MEMORY(error);
    transfer moving = {.m = m, .saving = true};
    for (size_t k = 0; k < count; k++) {
        at = slots_find(atoms, order[k], at + 1);
        transfer_add(&moving, atoms, slot, atoms->index[at].slot, factor + k * m);
    }
    transfer_flush(&moving);
    for (size_t top = first; top < count; top += BAND) {
        size_t end = size_min(top + BAND, count);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)(end - top), (int)end, (int)m, 1,
                    factor + top * m, (int)m, factor, (int)m, 0, band, (int)end);
        for (size_t j = top; j < end; entries += ++j)
            memcpy(entries, band + (j - top) * end, (j + 1) * sizeof *entries);
    }
    return SPDLRR_OK;
}
