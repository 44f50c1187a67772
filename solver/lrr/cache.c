/* A dictionary's logarithms and Gram entries, in the shapes that a cache keeps. */
#include <cblas.h>
#include <string.h>

#include "solver/lrr/slots.h"

enum {
    ENTRIES_AT_ONCE = 16,
};

/* Logarithms on their way between the tiles and a cache's packed array. Neighbours in the tiles
 * share cache lines and pages, so many are moved together, entry by entry. */
typedef struct transfer {
    size_t m, count;
    bool saving;
    float *tiled[2 * LANES], *packed[2 * LANES];
} transfer;

static void transfer_flush(transfer *moving) {
    for (size_t first = 0; first < moving->m; first += ENTRIES_AT_ONCE) {
        size_t end = size_min(first + ENTRIES_AT_ONCE, moving->m);
        for (size_t item = 0; item < moving->count; item++) {
            float *tiled = moving->tiled[item], *packed = moving->packed[item];
            if (moving->saving)
                for (size_t k = first; k < end; k++)
                    packed[k] = tiled[k * TILE_ENTRY];
            else
                for (size_t k = first; k < end; k++)
                    tiled[k * TILE_ENTRY] = packed[k];
        }
    }
    moving->count = 0;
}

/* Skips a row that is not held. */
static void transfer_add(transfer *moving, const dictionary *atoms, size_t base, size_t point,
                         const float *packed) {
    if (!slots_held(atoms, base / LANES))
        return;
    moving->tiled[moving->count] = slots_log(atoms, base, point);
    moving->packed[moving->count++] = (float *)packed;
    if (moving->count == (size_t)2 * LANES)
        transfer_flush(moving);
}

static size_t slot_of(const dictionary *atoms, int64_t id) {
    return atoms->index[slots_find(atoms, id, 0)].slot;
}

void dictionary_save(const dictionary *atoms, int64_t id, const int64_t *partners, size_t count,
                     float *values) {
    size_t slot = slot_of(atoms, id), at = 0;
    transfer moving = {.m = atoms->m, .saving = true};
    for (size_t k = 0; k < count; k++, values += 2 * atoms->m) {
        at = slots_find(atoms, partners[k], at + 1);
        transfer_add(&moving, atoms, slot, atoms->index[at].slot, values);
        transfer_add(&moving, atoms, atoms->index[at].slot, slot, values + atoms->m);
    }
    transfer_flush(&moving);
}

spdlrr_status dictionary_restore(dictionary *atoms, int64_t id, const double *matrix,
                                 const int64_t *partners, size_t count, const float *values,
                                 spdlrr_error *error) {
    TRY(dictionary_add(atoms, id, matrix, error));
    AUTO_FREE lane_set *covered = NEW(lane_set, 1, atoms->capacity);
    AUTO_FREE float *zero = NEW(float, 1, atoms->m);
    if (!covered || !zero)
        return FAIL_MEMORY(error);
    transfer moving = {.m = atoms->m};
    size_t slot = slot_of(atoms, id), at = 0;
    for (size_t k = 0; k < count; k++, values += 2 * atoms->m) {
        at = slots_find(atoms, partners[k], at + 1);
        if (at == atoms->size)
            continue;
        size_t other = atoms->index[at].slot;
        transfer_add(&moving, atoms, slot, other, values);
        transfer_add(&moving, atoms, other, slot, values + atoms->m);
        covered[other / LANES] |= 1U << other % LANES;
    }
    transfer_add(&moving, atoms, slot, slot, zero);
    transfer_flush(&moving);
    for (size_t group = 0; group < atoms->capacity; group++)
        if (atoms->groups[group].used & ~atoms->groups[group].stale & ~covered[group])
            return SPDLRR_OK;
    atoms->groups[slot / LANES].stale &= ~(1U << slot % LANES);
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
