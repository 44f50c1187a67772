/* Formats that users bring and that are not read, so that a refusal can name them. */
#ifndef INGEST_FILES_FOREIGN_H
#define INGEST_FILES_FOREIGN_H

#include "solver/base/error.h"

enum {
    FOREIGN_HEAD_SIZE = 512,
};

/* Refuses such a format, with what to do instead. `head` is the file's first bytes, and zeros. */
spdlrr_status foreign_check(const char head[FOREIGN_HEAD_SIZE], spdlrr_error *error);

#endif
