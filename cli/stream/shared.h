/* What the commands that add points or solve share. */
#ifndef CLI_STREAM_SHARED_H
#define CLI_STREAM_SHARED_H

#include "cli/query/stores.h"
#include "ingest/files/input.h"

/* --dictionary, --keep, --lambda, --tol, the caches' budgets and --memory. */
extern const option model_options[];
/* --source and --every. */
extern const option feeding_options[];

/* The store's settings that the call's options change, as a new object. */
json_t *shared_changes(const invocation *call);

/* For a client that outlasts a restart of its server. */
link_settings shared_patient_link(const invocation *call);

/* Feeds the call's inputs, and puts the numbers "added" and "skipped" into `counts`. */
spdlrr_status shared_feed(invocation *call, input_list *inputs, client *server, json_t *counts,
                          spdlrr_error *error);

/* Fails if the call's result is a solve that did not converge. */
spdlrr_status shared_check_convergence(const invocation *call, spdlrr_error *error);

#endif
