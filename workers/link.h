/* A client's connection to a server, which it finds by an endpoint or by the name of its store. */
#ifndef WORKERS_LINK_H
#define WORKERS_LINK_H

#include "workers/keys.h"
#include "workers/observer.h"

/* All zeros are the defaults. */
typedef struct link_settings {
    const char *key,
        *server_key;   /* the files for CURVE: this client's secret, the server's public */
    double first_wait; /* seconds to wait for a server at first; 0: three */
    double wait;       /* and for one that went away; 0: as at first */
    void *context;     /* that of an embedded server, which this then connects to */
    observer observer;
} link_settings;

typedef struct server_link {
    link_settings settings;
    char *target;
    const char *ending; /* access.h */
    int type;
    key_pair own;
    char **server_keys;

    void *context, *socket, *monitor; /* the socket is NULL while a store has no server */
    unsigned generation;              /* counts the sockets made */
    bool connected, was_connected;
    double made_at, lost_at; /* of clock_seconds */
    int refusals;            /* handshakes that failed in a row */
} server_link;

/* Does not wait. link_close follows whether or not this succeeds. */
spdlrr_status link_open(server_link *self, const char *target, int type,
                        const link_settings *settings, spdlrr_error *error);
void link_close(server_link *self);

/* Drops the socket with all that it has queued, and connects anew. */
spdlrr_status link_renew(server_link *self, spdlrr_error *error);

/* Waits for a message, at most `seconds` or a tenth of a second. If the connection broke, renews
 * the socket. Fails with SPDLRR_BUSY once the server has been away for too long. */
spdlrr_status link_wait(server_link *self, double seconds, bool *readable, spdlrr_error *error);

#endif
