/* Requests to a server. The client reconnects by itself, and sends again whatever the server can
 * know again: an op, and points with a "seq" or an "input". One thread at a time may use it.
 *
 * Once the observer says that it is interrupted, a wait ends with SPDLRR_CANCELLED: at once for an
 * op, and after a moment for points, so that those under way can still be stored. */
#ifndef WORKERS_CLIENT_H
#define WORKERS_CLIENT_H

#include "workers/link.h"
#include "workers/message.h"

typedef struct client client;

/* `target` is an endpoint or a store's name. NULL settings are the defaults. Does not wait. */
spdlrr_status client_open(const char *target, const link_settings *settings, client **result,
                          spdlrr_error *error);
void client_close(client *self);
AUTO_DEFINE(client, client_close)

typedef struct reply {
    json_t *header;
    void *payload; /* NULL if there is none */
    size_t size;
} reply;

void reply_clear(reply *held);
#define AUTO_REPLY __attribute__((cleanup(reply_clear)))

/* Waits for the reply (`answer` may be NULL), and gives SPDLRR_BUSY after `seconds`, which may be
 * INFINITY. An error in the reply is the call's own. */
spdlrr_status client_request(client *self, const message *request, double seconds, reply *answer,
                             spdlrr_error *error);

/* Sends points, and waits only while many bytes are under way. This or a later call reports a
 * refusal, and drops what was sent after it. While the server's disk is full it keeps trying, for
 * as long as it would wait for the server. */
spdlrr_status client_send(client *self, const message *request, spdlrr_error *error);

/* Waits until all that was sent is on disk. */
spdlrr_status client_flush(client *self, spdlrr_error *error);

/* The points from client_send that are on disk so far. */
size_t client_acknowledged(const client *self);

#endif
