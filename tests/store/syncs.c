#include "tests/store/syncs.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_size_t count;
static atomic_int spared; /* the one thread whose calls succeed, or 0 for all */

size_t syncs_take_count(void) {
    return atomic_exchange(&count, 0);
}

void syncs_fail_in_other_threads(bool on) {
    spared = on ? gettid() : 0;
}

__attribute__((visibility("default"))) int fdatasync(int fildes) {
    count++;
    if (spared == 0 || spared == gettid())
        return (int)syscall(SYS_fdatasync, fildes);
    errno = EIO;
    return -1;
}
