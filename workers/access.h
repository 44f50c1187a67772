/* Where a server listens, and who may connect. */
#ifndef WORKERS_ACCESS_H
#define WORKERS_ACCESS_H

#include "workers/keys.h"

/* Every server has two sockets in a folder that only its user can open. Their endpoints are a stem,
 * which is the note on the store's claim, and these endings. */
#define ACCESS_REQUESTS ".ingest"
#define ACCESS_PUBLICATIONS ".publish"

/* Makes the folder, and gives the stem's path, for g_free(). It is the same after a restart. */
spdlrr_status access_make_stem(const char *store_name, char **stem, spdlrr_error *error);

/* The endpoint, for g_free(), of the server that runs on a store; NULL if there is none or it is
 * another user's. */
char *access_find(const char *store_name, const char *ending);

/* Whether `target` is an endpoint, not a store's name. */
bool access_is_endpoint(const char *target);

/* The rule for endpoints that the user names. */
typedef struct access_rule {
    bool open_to_all;
    key_pair own;
    char **allowed; /* the clients' public keys; NULL without CURVE */
} access_rule;

/* `key` and `allow` name files, and are both NULL or neither. */
spdlrr_status access_rule_load(const char *key, const char *allow, bool open_to_all,
                               access_rule *rule, spdlrr_error *error);

/* Refuses an endpoint that other machines can reach, unless the rule has keys or is open to all. */
spdlrr_status access_check(const access_rule *rule, const char *endpoint, spdlrr_error *error);

/* Binds, under CURVE if `rule` (may be NULL) has keys. `bound`, for g_free(), has the real port. */
spdlrr_status access_bind(void *socket, const access_rule *rule, const char *endpoint, char **bound,
                          spdlrr_error *error);

/* ZeroMQ lets in any client unless a socket of the context answers for them. This is that socket:
 * open it before any other is bound, close it last, and call access_answer when it is readable. */
spdlrr_status access_open_gate(void *context, void **gate, spdlrr_error *error);
void access_answer(void *gate, const access_rule *rule);

#endif
