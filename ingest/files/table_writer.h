/* A CSV table with a header, or TSV if the name ends in .tsv. The rules of output.h hold.
 * Cells are given in order, and a row ends by itself after its last column. */
#ifndef INGEST_FILES_TABLE_WRITER_H
#define INGEST_FILES_TABLE_WRITER_H

#include <stdint.h>

#include "solver/base/error.h"
#include "solver/base/memory.h"

typedef struct table_writer table_writer;

/* `columns` ends with NULL. */
spdlrr_status table_writer_open(const char *path, const char *const *columns, table_writer **result,
                                spdlrr_error *error);

/* Text that a spreadsheet would run as a formula gets an apostrophe in front, which the readers
 * here take off again. NULL and NAN leave the cell empty. */
void table_put_text(table_writer *writer, const char *text);
void table_put_integer(table_writer *writer, int64_t number);
void table_put_number(table_writer *writer, double number);

spdlrr_status table_writer_commit(table_writer *writer, spdlrr_error *error);
void table_writer_free(table_writer *writer);
AUTO_DEFINE(table_writer, table_writer_free)

#endif
