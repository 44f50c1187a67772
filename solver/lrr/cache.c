/* A dictionary's logarithms and Gram entries, in the shapes that a cache keeps. */
#include <cblas.h>
#include <string.h>

#include "solver/lrr/slots.h"

static void read_log(const dictionary *atoms, size_t base, size_t point, float *packed) {
    const float *from = slots_log(atoms, base, point);
    for (size_t k = 0; k < atoms->m; k++)
        packed[k] = from[k * TILE_ENTRY];
}

static void write_log(dictionary *atoms, size_t base, size_t point, const float *packed) {
    if (!slots_held(atoms, base / LANES))
        return;
    float *to = slots_log(atoms, base, point);
    for (size_t k = 0; k < atoms->m; k++)
        to[k * TILE_ENTRY] = packed ? packed[k] : 0;
}

static size_t slot_of(const dictionary *atoms, int64_t id) {
    return atoms->index[slots_find(atoms, id, 0)].slot;
}

void dictionary_save(const dictionary *atoms, int64_t id, const int64_t *partners, size_t count,
                     float *values) {
    size_t slot = slot_of(atoms, id), at = 0;
    for (size_t k = 0; k < count; k++, values += 2 * atoms->m) {
        at = slots_find(atoms, partners[k], at + 1);
        read_log(atoms, slot, atoms->index[at].slot, values);
        read_log(atoms, atoms->index[at].slot, slot, values + atoms->m);
    }
}

spdlrr_status dictionary_restore(dictionary *atoms, int64_t id, const double *matrix,
                                 const int64_t *partners, size_t count, const float *values,
                                 spdlrr_error *error) {
    TRY(dictionary_add(atoms, id, matrix, error));
    AUTO_FREE lane_set *covered = NEW(lane_set, 1, atoms->capacity);
    if (!covered)
        return FAIL_MEMORY(error);
    size_t slot = slot_of(atoms, id), at = 0;
    for (size_t k = 0; k < count; k++, values += 2 * atoms->m) {
        at = slots_find(atoms, partners[k], at + 1);
        if (at == atoms->size)
            continue;
        size_t other = atoms->index[at].slot;
        write_log(atoms, slot, other, values);
        write_log(atoms, other, slot, values + atoms->m);
        covered[other / LANES] |= 1U << other % LANES;
    }
    write_log(atoms, slot, slot, NULL);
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
    for (size_t k = 0; k < count; k++) {
        at = slots_find(atoms, order[k], at + 1);
        read_log(atoms, slot, atoms->index[at].slot, factor + k * m);
    }
    for (size_t top = first; top < count; top += BAND) {
        size_t end = size_min(top + BAND, count);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)(end - top), (int)end, (int)m, 1,
                    factor + top * m, (int)m, factor, (int)m, 0, band, (int)end);
        for (size_t j = top; j < end; entries += ++j)
            memcpy(entries, band + (j - top) * end, (j + 1) * sizeof *entries);
    }
    return SPDLRR_OK;
}
