/* A CSV or TSV file as rows of text, whatever separates its cells. */
#ifndef INGEST_FILES_TABLE_H
#define INGEST_FILES_TABLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "solver/base/error.h"
#include "solver/base/memory.h"
#include "solver/base/pool.h"

typedef struct table_row {
    size_t line;  /* from 1 */
    size_t width; /* up to its last cell that is not empty */
    size_t cells; /* with the empty ones that pad it */
    size_t first; /* in the table's cells */
} table_row;

/* Blank rows and comments (# or %) are left out, and cells are trimmed. */
typedef struct table {
    char delimiter;
    size_t height;
    const table_row *rows;
    GArray *row_list;
    char *text;        /* the cells, each ended by a zero */
    uint32_t *cells;   /* where each begins in the text */
    size_t cell_count; /* there may be gaps between rows */
} table;

/* A `delimiter` of 0 chooses the one that yields the most numbers. `helpers` may be NULL. */
spdlrr_status table_parse(const char *bytes, size_t size, char delimiter, pool *helpers,
                          table **result, spdlrr_error *error);
void table_free(table *grid);
AUTO_DEFINE(table, table_free)

/* An empty string beyond the row's end. */
static inline const char *table_cell(const table *grid, size_t row, size_t column) {
    const table_row *entry = &grid->rows[row];
    return column < entry->width ? grid->text + grid->cells[entry->first + column] : "";
}

/* A cell as the user's text, without the apostrophe that guards a formula. It must be UTF-8. */
spdlrr_status table_text(const table *grid, size_t row, size_t column, const char **text,
                         spdlrr_error *error);

/* Whether a spreadsheet would run the text, with any apostrophes in front of it removed. */
bool text_is_formula(const char *text);

/* Whether a column's name is one of `words`, written as " id index ". Only letters and digits
 * count, in either case, and a unit in brackets does not. */
bool name_is_among(const char *name, const char *words);

#endif
