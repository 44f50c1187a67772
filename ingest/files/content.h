/* The bytes of a file or a pipe, and what kind of input they are. */
#ifndef INGEST_FILES_CONTENT_H
#define INGEST_FILES_CONTENT_H

#include <glib.h>
#include <stdint.h>

#include "ingest/files/settings.h"
#include "solver/base/error.h"
#include "solver/base/memory.h"

/* The most that is held in memory from a table, a pipe or an archive. A .npy file has no limit. */
#define CONTENT_MAX_BYTES ((size_t)8 << 30)

typedef enum content_kind {
    CONTENT_OTHER, /* for ingest/vision to try */
    CONTENT_NPY,
    CONTENT_NPZ,
    CONTENT_MAT,
    CONTENT_TABLE,
} content_kind;

typedef struct content {
    const char *path;
    const input_settings *settings;
    content_kind kind;
    bool regular; /* a file, as opposed to a pipe */
    int descriptor;
} content;

/* Looks at the first bytes without taking them from a pipe, and unpacks a table or a .npy file that
 * is compressed with gzip. Both arguments must outlive it. */
spdlrr_status content_open(const char *path, const input_settings *settings, content **result,
                           spdlrr_error *error);
void content_close(content *source);
AUTO_DEFINE(content, content_close)

/* All the bytes: a file is mapped, and a pipe read to its end. */
spdlrr_status content_load(content *source, GBytes **result, spdlrr_error *error);

/* Appends what has arrived, after waiting for some. At the end it appends nothing. */
spdlrr_status content_read_more(content *source, GString *bytes, spdlrr_error *error);

/* The kind that a file's extension promises. */
content_kind content_kind_of_name(const char *path);
/* Whether the extension is one of `extensions`, written as " png jpg ". Case does not matter. */
bool path_has_extension(const char *path, const char *extensions);
/* For g_free(). */
char *path_without_gz(const char *path);

/* SPDLRR_CANCELLED once the settings' listener says so. */
spdlrr_status check_interrupted(const input_settings *settings, spdlrr_error *error);

/* Whether the helpers, which may be NULL, did all the items. If not, the caller does them alone and
 * in order, so that the failure which it tells of is the first. */
bool try_together(pool *helpers, size_t count, pool_task *task, void *job);

/* Returns `status`, and begins the message of a failure with the input's name. */
spdlrr_status error_about(const char *name, spdlrr_status status, spdlrr_error *error);

#endif
