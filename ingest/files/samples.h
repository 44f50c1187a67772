/* Plain vectors, a sample per row, from .npy, .npz, .mat or CSV. */
#ifndef INGEST_FILES_SAMPLES_H
#define INGEST_FILES_SAMPLES_H

#include "ingest/files/settings.h"
#include "solver/base/error.h"
#include "solver/base/memory.h"

typedef struct sample_set {
    size_t count, features;
    double *values; /* count x features, all finite */
    char **labels;  /* count, each NULL where a sample has none */
} sample_set;

/* Succeeds with a NULL result if `path` is something else for input.h to open: a folder, a picture,
 * a 3-D array, or any array under a --window or a --layout. */
spdlrr_status sample_set_read(const char *path, const input_settings *settings, sample_set **result,
                              spdlrr_error *error);
void sample_set_free(sample_set *samples);
AUTO_DEFINE(sample_set, sample_set_free)

/* The array `name` of an .npz or .mat file, for free(), such as one that arrays_save wrote.
 * `shape` gets its rows and the numbers in each. SPDLRR_INVALID if there is no such array. */
spdlrr_status array_load(const char *path, const char *name, size_t shape[2], double **values,
                         spdlrr_error *error);

#endif
