/* A signal that arrives through a pipe as lines of text, a sample each, and may never end. */
#ifndef INGEST_FILES_LIVE_TABLE_H
#define INGEST_FILES_LIVE_TABLE_H

#include "ingest/files/matrix_source.h"

typedef struct live_table live_table;

bool live_table_suits(const content *source);

/* `source` must outlive it. */
live_table *live_table_new(content *source);
void live_table_free(live_table *stream);

/* The next windows, as soon as there is one; NULL at the end. The first call gives some or fails.
 */
spdlrr_status live_table_read(live_table *stream, matrix_source **result, spdlrr_error *error);

#endif
