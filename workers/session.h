/* Changes to a store by its name: through its server if one runs, and else directly. */
#ifndef WORKERS_SESSION_H
#define WORKERS_SESSION_H

#include "store/store.h"

/* store_set_blob. A server starts to use a new classifier or clustering at once. */
spdlrr_status session_set_blob(const char *path, const char *name, const void *bytes, size_t size,
                               spdlrr_error *error);

/* store_set_labels. */
spdlrr_status session_set_labels(const char *path, const int64_t *ids, const char *const *labels,
                                 size_t count, spdlrr_error *error);

/* Opens a store for reading, after a server that runs on it has written down its newest model. */
spdlrr_status session_read(const char *path, store **result, spdlrr_error *error);

#endif
