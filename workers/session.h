/* Work on a store by its name: through its server if one runs, and else directly. */
#ifndef WORKERS_SESSION_H
#define WORKERS_SESSION_H

#include "solver/lrr/team.h"
#include "workers/client.h"

/* store_set_blob. A server starts to use a new classifier or clustering at once. */
spdlrr_status session_set_blob(const char *path, const char *name, const void *bytes, size_t size,
                               spdlrr_error *error);

/* Opens a store for reading, after a server that runs on it has written down its newest model. */
spdlrr_status session_read(const char *path, store **result, spdlrr_error *error);

/* store_ask_gram. */
spdlrr_status session_ask_gram(const char *path, int64_t base, spdlrr_error *error);

/* Whether `target` is an endpoint, or a store on which a server of this user's runs. */
bool session_is_served(const char *target);

/* All zeros but the threads are the defaults. */
typedef struct session_settings {
    pool *threads;
    size_t memory; /* as for dictionary_new */
    link_settings link;
    const team *members; /* as in learner_settings; of no use if a server does the solve */
} session_settings;

/* Answers the op status, get, similar, solve or forget, and adds the fields to `answer`. The target
 * may also be an endpoint. */
spdlrr_status session_request(const char *target, const session_settings *settings,
                              const message *request, json_t *answer, spdlrr_error *error);

#endif
