/* One thread's tools for turning a request's payload into points. */
#ifndef WORKERS_PREPARER_H
#define WORKERS_PREPARER_H

#include <stdatomic.h>

#include "workers/message.h"

typedef struct preparer preparer;

/* When each source last had a thumbnail made, by a hash of its name. Preparers may share one. */
typedef struct thumbnail_clock {
    atomic_int_least64_t tick[1024];
} thumbnail_clock;

spdlrr_status preparer_new(preparer **result, spdlrr_error *error);
void preparer_free(preparer *self);
AUTO_DEFINE(preparer, preparer_free)

/* A batch for store_append, for batch_clear whether or not this succeeds. It points into the header
 * and `texts`. The first frame settles how `target` turns frames into points. */
spdlrr_status preparer_batch(preparer *self, store *target, thumbnail_clock *clock,
                             const message *request, GStringChunk *texts, point_batch *batch,
                             spdlrr_error *error);

/* The one point (for free()) that a payload holds, to compare with those of `source`. */
spdlrr_status preparer_point(preparer *self, store *source, const message *request, double **matrix,
                             spdlrr_error *error);

#endif
