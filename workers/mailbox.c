#include "workers/mailbox.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

spdlrr_status mailbox_open(mailbox *box, spdlrr_error *error) {
    *box = (mailbox){PTHREAD_MUTEX_INITIALIZER, .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    return box->bell >= 0 ? SPDLRR_OK : FAIL(error, SPDLRR_IO, "eventfd: %s", g_strerror(errno));
}

void mailbox_close(mailbox *box) {
    if (box->bell >= 0)
        close(box->bell);
}

void mailbox_ring(mailbox *box) {
    eventfd_write(box->bell, 1);
}

void mailbox_put(mailbox *box, void *sent) {
    letter *added = sent;
    added->next = NULL;
    pthread_mutex_lock(&box->lock);
    *(box->first ? &box->last->next : &box->first) = added;
    box->last = added;
    pthread_mutex_unlock(&box->lock);
    mailbox_ring(box);
}

void *mailbox_take(mailbox *box) {
    pthread_mutex_lock(&box->lock);
    letter *taken = box->first;
    if (taken)
        box->first = taken->next;
    pthread_mutex_unlock(&box->lock);
    return taken;
}

void mailbox_wait(mailbox *box, double seconds) {
    if (seconds > 0)
        poll(&(struct pollfd){box->bell, POLLIN, 0}, 1, (int)ceil(1000 * fmin(seconds, 3600)));
    eventfd_t rings;
    eventfd_read(box->bell, &rings);
}
