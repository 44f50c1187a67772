/* Files that a test makes in a folder of its own, and what is read from them. */
#ifndef TESTS_FILES_READING_H
#define TESTS_FILES_READING_H

#include <glib.h>

#include "ingest/files/point_set.h"
#include "tests/support/check.h"
#include "tests/support/folder.h"

/* Makes the folders on the way too. Returns `path`. */
const char *put_text(const char *path, const char *text);
/* For g_free(). */
char *get_text(const char *path);

spdlrr_status read_points(const char *path, input_settings settings, point_set **result);

/* The file gives `count` matrices of size d with exactly these entries. */
void check_matrices(const char *path, input_settings settings, size_t count, size_t d,
                    const double *expected);
void check_refused(const char *path, input_settings settings, const char *words);

#define DEFAULTS ((input_settings){0})

#endif
