/* Where a table's numbers are, among its title, header, notes, ids and labels. */
#ifndef INGEST_FILES_TABLE_BLOCK_H
#define INGEST_FILES_TABLE_BLOCK_H

#include "ingest/files/settings.h"
#include "ingest/files/table.h"

enum {
    NONE = -1,
};

typedef struct block {
    const table *grid;
    size_t width;      /* of a full row */
    size_t first, end; /* its rows */
    ptrdiff_t header;  /* the row that names the columns, or NONE */
    ptrdiff_t labels;  /* the column of labels, or NONE */
    ptrdiff_t epochs;  /* the column that tells epochs apart, or NONE */
    bool *numeric;     /* width: the columns to read */
    size_t *ranks;     /* width: the first of the settings' names that each column matches, or 0 */
    char mark;
} block;

/* Clear `place` even if this fails. */
spdlrr_status block_find(const table *grid, const input_settings *settings, block *place,
                         spdlrr_error *error);
void block_clear(block *place);

/* Empty if there is no header. */
const char *block_column_name(const block *place, size_t column);
bool block_repeats_header(const block *place, size_t row);

#endif
