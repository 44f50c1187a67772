#include "ingest/files/entry_names.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

#include "solver/geometry/spd.h"

typedef struct entry {
    size_t row, column;
} entry;

/* Two numbers, or one of exactly two digits. */
static bool parse_entry(const char *name, entry *result) {
    static const char digits[] = "0123456789";
    const char *first = name + strcspn(name, digits);
    char *rest;
    result->row = g_ascii_strtoull(first, &rest, 10);
    const char *second = rest + strcspn(rest, digits);
    if (!*second) {
        *result = (entry){result->row / 10, result->row % 10};
        return rest - first == 2;
    }
    result->column = g_ascii_strtoull(second, &rest, 10);
    return !strpbrk(rest, digits) && MAX(result->row, result->column) <= SPD_MAX_DIMENSION;
}

/* `at` counts from 0, and lies within the layout. */
static size_t place_of(row_layout layout, size_t d, entry at) {
    switch (layout) {
    case LAYOUT_UPPER:
        return at.row * d + at.column - spd_packed_size(at.row);
    case LAYOUT_LOWER:
        return spd_packed_size(at.row) + at.column;
    case LAYOUT_UPPER_CORRELATION:
        return at.row * d + at.column - spd_packed_size(at.row + 1);
    case LAYOUT_LOWER_CORRELATION:
        return spd_packed_size(at.row - 1) + at.column;
    default:
        return at.row * d + at.column;
    }
}

row_layout entry_names_place(const char *const *names, size_t count, size_t *places) {
    size_t lowest = SIZE_MAX, highest = 0;
    bool above = false, below = false, diagonal = false;
    for (size_t k = 0; k < count; k++) {
        entry at;
        if (!parse_entry(names[k], &at))
            return LAYOUT_AUTO;
        lowest = MIN(lowest, MIN(at.row, at.column));
        highest = MAX(highest, MAX(at.row, at.column));
        above |= at.row < at.column;
        below |= at.row > at.column;
        diagonal |= at.row == at.column;
    }
    size_t d = highest - lowest + 1;
    row_layout layout = above == below ? LAYOUT_FULL
                        : diagonal     ? (above ? LAYOUT_UPPER : LAYOUT_LOWER)
                        : above        ? LAYOUT_UPPER_CORRELATION
                                       : LAYOUT_LOWER_CORRELATION;
    if (count < 3 || count != (layout == LAYOUT_FULL ? d * d : spd_packed_size(d - !diagonal)))
        return LAYOUT_AUTO;
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(size_t));
    for (size_t k = 0; k < count; k++) {
        entry at;
        parse_entry(names[k], &at);
        size_t place = place_of(layout, d, (entry){at.row - lowest, at.column - lowest});
        if (!g_hash_table_add(taken, &places[place]))
            return LAYOUT_AUTO;
        g_array_append_val(found, place);
    }
    memcpy(places, found->data, count * sizeof *places);
    return layout;
}
