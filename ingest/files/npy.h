/* NumPy's formats: .npy, and .npz, which is a zip archive of those. Nothing is ever unpickled. */
#ifndef INGEST_FILES_NPY_H
#define INGEST_FILES_NPY_H

#include <stdio.h>

#include "ingest/files/array_writer.h"
#include "ingest/files/ndarray.h"

/* Each adds its ndarrays to `arrays`. */
spdlrr_status npy_read(const char *name, GBytes *bytes, GPtrArray *arrays, spdlrr_error *error);
spdlrr_status npz_read(GBytes *bytes, GPtrArray *arrays, spdlrr_error *error);

/* What comes before the array's values. */
GString *npy_header(const named_array *array);
spdlrr_status npz_write(FILE *out, const named_array *arrays, size_t count, spdlrr_error *error);

#endif
