/* What the functions of spdlrr.h share. A public handle is the internal object under another name.
 */
#ifndef SOLVER_API_HANDLES_H
#define SOLVER_API_HANDLES_H

#include "solver/lrr/model.h"

static inline pool *pool_of(spdlrr_context *context) {
    return (pool *)context;
}

static inline const model *model_of(const spdlrr_model *fitted) {
    return (const model *)fitted;
}

/* Fits the `interrupted` of a reader or a client. */
bool context_is_cancelled(void *context);

/* An admitted copy of the caller's points, for free(). They must have the dimension `d`, unless
 * that is 0. `repaired` (may be NULL) gets how many were lifted. */
spdlrr_status points_admitted(const spdlrr_points *points, size_t d, double **result,
                              size_t *repaired, spdlrr_error *error);

/* For callers in workers/ and ingest/: a public set that frees `owner` with `release`. */
spdlrr_status point_set_publish(spdlrr_point_set view, void *owner, void (*release)(void *),
                                spdlrr_point_set **result, spdlrr_error *error);

#endif
