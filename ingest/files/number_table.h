/* The block of numbers in a table, without its title, header, notes, ids and labels. */
#ifndef INGEST_FILES_NUMBER_TABLE_H
#define INGEST_FILES_NUMBER_TABLE_H

#include "ingest/files/ndarray.h"
#include "ingest/files/table.h"

/* Names that columns and arrays of labels go by, for name_is_among. */
#define LABEL_NAMES                                                                                \
    " label labels class classes classlabel target targets category gnd condition trialinfo "
/* And what a last row that sums up the others begins with. */
#define TOTAL_NAMES " total totals grandtotal sum mean average "

/* Adds to `arrays` the numbers (rows x columns, with the precision that their digits show) and,
 * if there is a column of labels, a vector named "labels". The settings may name that column.
 * Columns of text, and those whose name marks an id or a time, are left out. */
spdlrr_status number_table_read(const table *grid, const input_settings *settings,
                                GPtrArray *arrays, spdlrr_error *error);

#endif
