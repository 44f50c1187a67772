/* What every command that takes a store shares. */
#ifndef CLI_QUERY_STORES_H
#define CLI_QUERY_STORES_H

#include "cli/core/command.h"
#include "store/models.h"
#include "store/points.h"
#include "workers/session.h"

/* --source, --since and --until. */
extern const option selection_options[];

/* What those options say; every point for a command that does not have them. */
spdlrr_status stores_selection(invocation *call, selection *chosen, spdlrr_error *error);

/* All the points that the call selects. That there are none is a failure. */
spdlrr_status stores_read(invocation *call, store *source, bool with_matrices,
                          stored_points **result, spdlrr_error *error);

/* The same for just their ids, which are added to an array of int64_t. */
spdlrr_status stores_ids(invocation *call, store *source, GArray *ids, spdlrr_error *error);

/* The point's id, source, frame and time, and its label if it has one, as a new object. */
json_t *stores_describe(const stored_points *points, size_t index);

/* --key, --server-key and --wait, for a command that may be given an endpoint. */
extern const option connection_options[];

/* What those options and --memory say, with progress and notices shown, and Ctrl-C obeyed. */
session_settings stores_session(const invocation *call);

/* Sends the request to the store or server that is the call's first argument, and takes the answer
 * as the call's result. */
spdlrr_status stores_request(invocation *call, const message *request, spdlrr_error *error);

/* An argument that must be a point's id. */
spdlrr_status stores_id(invocation *call, const char *text, int64_t *id, spdlrr_error *error);

#endif
