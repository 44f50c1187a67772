/* A queue from any threads to one, which can wait for it together with sockets. */
#ifndef WORKERS_MAILBOX_H
#define WORKERS_MAILBOX_H

#include <pthread.h>

#include "solver/base/error.h"

/* The first member of whatever is sent. */
typedef struct letter {
    struct letter *next;
} letter;

typedef struct mailbox {
    pthread_mutex_t lock;
    letter *first, *last;
    int bell; /* a descriptor that is readable from a ring until the next mailbox_wait */
} mailbox;

/* mailbox_close follows whether or not this succeeds. */
spdlrr_status mailbox_open(mailbox *box, spdlrr_error *error);
void mailbox_close(mailbox *box);

/* Queues the letter and rings. */
void mailbox_put(mailbox *box, void *sent);
void mailbox_ring(mailbox *box);

/* The oldest letter, or NULL. */
void *mailbox_take(mailbox *box);

/* Waits for a ring, at most `seconds`, and clears it. Take all letters after this, not before. */
void mailbox_wait(mailbox *box, double seconds);

#endif
