/* The arrays of a file of any format, and the choice of one with its labels. */
#ifndef INGEST_FILES_ARRAY_FILE_H
#define INGEST_FILES_ARRAY_FILE_H

#include "ingest/files/content.h"
#include "ingest/files/ndarray.h"

typedef struct array_file {
    content_kind kind;
    const input_settings *settings;
    GPtrArray *arrays; /* of ndarray */
    bool settled;      /* a table known to be samples x channels and nothing else */
} array_file;

/* With no arrays yet; NULL if memory runs out. */
array_file *array_file_new(content_kind kind, const input_settings *settings);
spdlrr_status array_file_read(content *source, array_file **result, spdlrr_error *error);
/* The same from bytes. Only a .mat file needs a `path`. */
spdlrr_status array_file_parse(content_kind kind, GBytes *bytes, const char *path,
                               const input_settings *settings, array_file **result,
                               spdlrr_error *error);
void array_file_free(array_file *file);
AUTO_DEFINE(array_file, array_file_free)

/* The readable array with this name, or whose name ends in this field. */
spdlrr_status array_file_find(const array_file *file, const char *name, ndarray **result,
                              spdlrr_error *error);

/* How well an array of numbers suits a purpose: 0 for not at all. */
typedef int array_fitness(const ndarray *array);

/* The array of numbers that the settings name, or the file's only one, or else the one fittest.
 * Otherwise the message lists the arrays and says that `wanted` was looked for. */
spdlrr_status array_file_choose(const array_file *file, array_fitness *fitness, const char *wanted,
                                ndarray **result, spdlrr_error *error);

/* The vector of `count` labels that goes with `data`, or NULL if there is none. */
spdlrr_status array_file_labels(const array_file *file, const ndarray *data, size_t count,
                                const ndarray **result, spdlrr_error *error);

/* An array that by its name holds the labels of `data`, but cannot be read; or NULL. */
const ndarray *array_file_lost_labels(const array_file *file, const ndarray *data);

/* How the first column of a table's numbers runs; each is a special case of the one before. */
typedef enum column_trend {
    TREND_NONE,
    TREND_RISING, /* over so many rows that it must be a clock */
    TREND_EVEN,   /* in equal steps */
    TREND_COUNTING,
} column_trend;

column_trend first_column_trend(const ndarray *rows);
void drop_first_column(ndarray *rows);

#endif
