/* Arrays to a file whose extension names the format: .npy, .npz, .mat, .csv or .tsv.
 *
 * A table has a line per index of the first axis and no header. In a .mat file a vector is a
 * column and n x d x d is d x d x n, as MATLAB's users keep them. The rules of output.h hold. */
#ifndef INGEST_FILES_ARRAY_WRITER_H
#define INGEST_FILES_ARRAY_WRITER_H

#include <stdbool.h>

#include "solver/base/error.h"
#include "solver/base/memory.h"

/* (named_array){"w", 2, {points, atoms}, .values = w} */
typedef struct named_array {
    const char *name; /* within .npz and .mat */
    size_t rank;      /* 0 to 3 */
    size_t shape[3];
    const void *values; /* row-major */
    bool integers;      /* int64_t values, not doubles */
} named_array;

/* How many values it has. */
size_t named_array_size(const named_array *array);

/* Refuses an unknown extension, for a caller that wants to know before a long computation. */
spdlrr_status array_format_check(const char *path, spdlrr_error *error);

/* .npz and .mat hold all the arrays, the other formats only the first. */
spdlrr_status arrays_save(const char *path, const named_array *arrays, size_t count,
                          spdlrr_error *error);

/* One array, some rows at a time. Only .npz and .mat hold it in memory meanwhile. */
typedef struct array_writer array_writer;

/* Ignores the layout's values. */
spdlrr_status array_writer_open(const char *path, const named_array *layout, array_writer **result,
                                spdlrr_error *error);
spdlrr_status array_writer_append(array_writer *writer, const void *values, size_t rows,
                                  spdlrr_error *error);
/* Fails unless all the rows were appended. */
spdlrr_status array_writer_commit(array_writer *writer, spdlrr_error *error);
void array_writer_free(array_writer *writer);
AUTO_DEFINE(array_writer, array_writer_free)

#endif
