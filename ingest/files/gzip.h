/* Files that are compressed with gzip. */
#ifndef INGEST_FILES_GZIP_H
#define INGEST_FILES_GZIP_H

#include <glib.h>

#include "solver/base/error.h"

enum {
    DEFLATE_MOST_RATIO = 1100, /* deflate reaches 1,032 to 1 */
};

/* What the bytes hold, as a file in memory, which the caller closes. It may take CONTENT_MAX_BYTES
 * or half the memory. */
spdlrr_status gzip_unpack(GBytes *packed, int *descriptor, spdlrr_error *error);

#endif
