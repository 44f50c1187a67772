/* MATLAB's .mat files, through matio, which is loaded on first use. */
#ifndef INGEST_FILES_MAT_H
#define INGEST_FILES_MAT_H

#include <stdio.h>

#include "ingest/files/array_writer.h"
#include "ingest/files/ndarray.h"

/* Adds an ndarray to `arrays` for each variable, and for each field ("data.covs") at any depth.
 * The like entries of a cell array or a struct array become one array, with an entry per index of
 * its first axis. `bytes` are the file's. */
spdlrr_status mat_read(const char *path, GBytes *bytes, GPtrArray *arrays, spdlrr_error *error);

/* Version 5, which every reader opens. */
spdlrr_status mat_write(FILE *out, const named_array *arrays, size_t count, spdlrr_error *error);
/* Refuses an array that version 5 cannot hold. */
spdlrr_status mat_check_size(const named_array *array, spdlrr_error *error);

#endif
