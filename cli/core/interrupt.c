#include "cli/core/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

static atomic_bool raised;
static _Atomic(pool *) cancelled_pool;
static atomic_int wakeup = -1;

static void on_signal(int number) {
    int saved = errno;
    if (atomic_exchange(&raised, true) && number == SIGINT) {
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    }
    pool *threads = cancelled_pool;
    if (threads)
        pool_cancel(threads, true);
    eventfd_write(wakeup, 1);
    errno = saved;
}

void interrupt_listen(pool *threads) {
    cancelled_pool = threads;
    if (wakeup < 0)
        wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct sigaction action = {.sa_handler = on_signal};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Past a file size limit a write then fails, and is reported like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

bool interrupt_raised(void) {
    return raised;
}

int interrupt_descriptor(void) {
    return wakeup;
}
