/* Known labels from a file: a table with the columns `id` and `label`, or one label per point in
 * a single column or an array. */
#ifndef INGEST_FILES_LABELS_H
#define INGEST_FILES_LABELS_H

#include <stdint.h>

#include "ingest/files/content.h"

typedef struct label_file {
    size_t count;  /* at least 1; rows with an empty label are left out */
    int64_t *ids;  /* rising, each once */
    char **labels; /* UTF-8 */
} label_file;

spdlrr_status label_file_read(const char *path, label_file **result, spdlrr_error *error);
/* The same from bytes. Only a .mat file needs a `path`. */
spdlrr_status label_file_parse(content_kind kind, GBytes *bytes, const char *path,
                               label_file **result, spdlrr_error *error);
void label_file_free(label_file *known);
AUTO_DEFINE(label_file, label_file_free)

/* The label of point `id`, or NULL. */
const char *label_file_find(const label_file *known, int64_t id);

/* Points that the labels are for. */
typedef struct label_targets {
    size_t count;
    const int64_t *ids;
    const char *const *labels; /* those that they came with, each maybe NULL */
    int64_t end;               /* no point, among these or not, has an id from here on */
} label_targets;

/* labels_number of the points' labels: those in the file `path`, or if that is NULL their own. */
spdlrr_status labels_assign(const char *path, const label_targets *points, int *classes,
                            char ***names, spdlrr_error *error);

/* Numbers the distinct labels from 0, in natural order: `classes` (count) gets each one's number,
 * or -1 for NULL. Returns their names, ended by NULL, for g_strfreev(). */
char **labels_number(const char *const *labels, size_t count, int *classes);

#endif
