/* Output files that appear whole or not at all: each is written beside its place, then renamed.
 * A device or a pipe, such as /dev/stdout, is written directly. */
#ifndef INGEST_FILES_OUTPUT_H
#define INGEST_FILES_OUTPUT_H

#include <stdio.h>

#include "solver/base/error.h"
#include "solver/base/memory.h"

typedef struct output output;

spdlrr_status output_open(const char *path, output **result, spdlrr_error *error);
/* Writes to it need no checks: output_check and output_commit report the first that failed. */
FILE *output_stream(output *file);
spdlrr_status output_check(output *file, spdlrr_error *error);
/* Puts the file on disk under its name. */
spdlrr_status output_commit(output *file, spdlrr_error *error);
/* Without a commit, whatever had the name before is untouched. */
void output_free(output *file);
AUTO_DEFINE(output, output_free)

/* All of the above at once. */
spdlrr_status output_save(const char *path, const void *bytes, size_t size, spdlrr_error *error);

#endif
