/* An array as a file holds it: any element type, byte order and strides. */
#ifndef INGEST_FILES_NDARRAY_H
#define INGEST_FILES_NDARRAY_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "ingest/files/settings.h"
#include "solver/base/error.h"
#include "solver/base/memory.h"

enum {
    NDARRAY_MAX_RANK = 3,
};

/* The values are NumPy's letters. */
typedef enum element_kind {
    ELEMENT_FLOAT = 'f',
    ELEMENT_SIGNED = 'i',
    ELEMENT_UNSIGNED = 'u',
    ELEMENT_UTF32 = 'U', /* text of a fixed width, padded with zeros */
    ELEMENT_BYTES = 'S',
    ELEMENT_STRING = 'T', /* a char * */
} element_kind;

/* The spacing that numbers were rounded to when they were written as text; zeros for none. */
typedef struct text_rounding {
    double relative, absolute;
} text_rounding;

typedef struct ndarray {
    char *name;
    const char *problem; /* NULL, or why it cannot be read: "holds complex numbers" */
    size_t rank;
    size_t shape[NDARRAY_MAX_RANK];  /* 1 beyond the rank */
    size_t stride[NDARRAY_MAX_RANK]; /* in bytes */
    element_kind kind;
    size_t item_size;
    bool swapped;      /* in the other byte order */
    bool counted_last; /* from MATLAB, where a set of matrices is d x d x n by custom */
    const uint8_t *data;
    GBytes *owner;    /* keeps `data` alive */
    double precision; /* the relative spacing of the binary numbers that it has, or came from */
    text_rounding rounding;
    row_layout layout; /* of a table, if its header tells */
    column_names names;
    size_t epoch_rows; /* of a table with a column of epochs; SIZE_MAX if they differ; else 0 */
} ndarray;

/* An array with no data yet, and of no use until ndarray_attach. */
ndarray *ndarray_new(const char *name, element_kind kind, size_t item_size);
void ndarray_free(ndarray *array);
AUTO_DEFINE(ndarray, ndarray_free)

/* Gives the array its shape, and the bytes of `owner` from `offset`, if there are enough. */
spdlrr_status ndarray_attach(ndarray *array, size_t rank, const size_t *shape, bool column_major,
                             GBytes *owner, size_t offset, spdlrr_error *error);

/* A row-major array of zeros, which the caller fills through `values`. */
spdlrr_status ndarray_of_doubles(const char *name, size_t rank, const size_t *shape,
                                 ndarray **result, double **values, spdlrr_error *error);
/* A vector that takes over `texts`, which ends with NULL. */
ndarray *ndarray_of_strings(const char *name, char **texts);

/* Makes the old axis `first` the first, and `second` the second. */
void ndarray_permute(ndarray *array, size_t first, size_t second);

size_t ndarray_size(const ndarray *array);
/* Readable, not empty, and of numbers. */
bool ndarray_has_numbers(const ndarray *array);
/* Readable, with at most one axis longer than 1. */
bool ndarray_is_vector(const ndarray *array);

/* The numbers [i][j][k] for every k, as doubles, from k = `first` on. */
void ndarray_read_run(const ndarray *array, size_t i, size_t j, size_t first, size_t count,
                      double *values);
/* All of [i], row-major. */
void ndarray_read_slice(const ndarray *array, size_t i, double *values);

/* Entry `index` of a vector as UTF-8, for g_free(); NULL for empty text and for NaN. */
char *ndarray_text(const ndarray *array, size_t index);

/* "covs (200 x 16 x 16)" */
void ndarray_describe(const ndarray *array, GString *text);

#endif
