/* How inputs are read. All zeros are the defaults. */
#ifndef INGEST_FILES_SETTINGS_H
#define INGEST_FILES_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "solver/base/pool.h"

/* What the numbers in a row of a table are. Triangles run row by row. */
typedef enum row_layout {
    LAYOUT_AUTO,
    LAYOUT_MATRIX, /* a row of a matrix: the file is one matrix, or several, one below the other */
    LAYOUT_FULL,
    LAYOUT_UPPER,
    LAYOUT_LOWER,
    LAYOUT_UPPER_CORRELATION, /* without the diagonal, which is 1 */
    LAYOUT_LOWER_CORRELATION,
} row_layout;
#define LAYOUT_NAMES "auto|matrix|full|upper|lower|upper-correlation|lower-correlation"

/* Where points get their labels. */
typedef enum label_origin {
    LABELS_AUTO, /* from the file, or else its folder, if the files lie in more than one */
    LABELS_FOLDER,
    LABELS_FILE, /* the file's name, without its extension */
    LABELS_NONE,
} label_origin;
#define LABEL_ORIGIN_NAMES "auto|folder|file|none"

/* Which axis of a signal holds the channels. */
typedef enum channel_axis {
    CHANNELS_AUTO,
    CHANNELS_FIRST,
    CHANNELS_MIDDLE,
    CHANNELS_LAST,
} channel_axis;
#define CHANNEL_AXIS_NAMES "auto|first|middle|last"

/* Hashes of the names of a table's columns, in any order and in theirs; zeros if it has none. */
typedef struct column_names {
    uint64_t set, order;
} column_names;

typedef struct input_settings {
    const char *variable;       /* the array to take, or a table's columns: "C3,Cz,C4" */
    const char *label_variable; /* the array, or the column, that holds its labels */
    row_layout layout;
    label_origin labels;
    bool skip_invalid; /* leave out and count the matrices that are refused */

    size_t
        window; /* above 0, arrays are signals: samples per covariance; SIZE_MAX: a whole epoch */
    size_t hop; /* samples from one window to the next; 0: a window */
    channel_axis channels;
    bool fixed_shrinkage; /* use `shrinkage`, from 0 to 1, in place of each window's estimate */
    double shrinkage;
    double sample_rate; /* per second, which gives windows their times; 0 if unknown */

    size_t threads; /* for decoding video; 0: one per processor */
    pool *helpers;  /* for parsing and admitting; may be NULL */
    /* If set, asked while a reader waits or works; true ends the call with SPDLRR_CANCELLED. */
    bool (*interrupted)(void *listener);
    void *listener;
} input_settings;

#endif
