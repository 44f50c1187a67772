/* What a server publishes. A subscriber reconnects by itself, and asks for a snapshot of the model
 * when it joins and whenever it has missed the epoch that codes belong to. One thread at a time may
 * use it. */
#ifndef WORKERS_SUBSCRIBER_H
#define WORKERS_SUBSCRIBER_H

#include "workers/client.h"

typedef struct subscriber subscriber;

/* `target` is a publishing endpoint or a store's name. NULL settings are the defaults. Waits until
 * the subscription is in force, so that no point sent afterwards is missed. The first message is a
 * model. */
spdlrr_status subscriber_open(const char *target, const link_settings *settings,
                              subscriber **result, spdlrr_error *error);
void subscriber_close(subscriber *self);
AUTO_DEFINE(subscriber, subscriber_close)

/* The next message, of type "code", "epoch" or "snapshot"; its header is NULL if none came within
 * `seconds`. Its payload has the header's "shape". Where the numbering shows that messages were
 * missed, the header also has "missed_epochs", a count, or "missed_ids", [first, last]. */
spdlrr_status subscriber_next(subscriber *self, double seconds, reply *received,
                              spdlrr_error *error);

#endif
