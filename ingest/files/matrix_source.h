/* The matrices that a file of arrays stands for: its own, or the covariances of its signal. */
#ifndef INGEST_FILES_MATRIX_SOURCE_H
#define INGEST_FILES_MATRIX_SOURCE_H

#include "ingest/files/array_file.h"

typedef struct matrix_source {
    size_t dimension, count;
    array_file *file;
    ndarray *values;       /* n x d x d, or epochs x channels x samples */
    const ndarray *labels; /* per matrix, per epoch or per sample; or NULL */
    size_t window, hop;    /* 0 unless it is a signal */
    size_t epoch_windows;  /* how many windows an epoch has */
    bool sample_labels;    /* the labels are per sample */
    double *scratch;
} matrix_source;

/* Takes over `file`, also on a failure. */
spdlrr_status matrix_source_new(array_file *file, matrix_source **result, spdlrr_error *error);
void matrix_source_free(matrix_source *source);
AUTO_DEFINE(matrix_source, matrix_source_free)

/* Matrix `index`, admitted. A refusal counts it from `first`. */
spdlrr_status matrix_source_get(matrix_source *source, size_t index, size_t first, double *matrix,
                                bool *repaired, spdlrr_error *error);

/* Fails if any would be refused. `matrix` is scratch space for one. */
spdlrr_status matrix_source_check(matrix_source *source, double *matrix, spdlrr_error *error);

/* For g_free(), or NULL. A window whose samples differ in their labels has none. */
char *matrix_source_label(const matrix_source *source, size_t index);

#endif
