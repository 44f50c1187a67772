/* As it loads, OpenBLAS starts a thread for each processor that the process may use, and these spin
 * for a tenth of a second, which is longer than many commands run. The pool never uses them. So the
 * process keeps to one processor while its libraries load. Setting OPENBLAS_NUM_THREADS this early
 * would not work, since libc takes up the environment only afterwards. */
#include <sched.h>
#include <stdbool.h>

static cpu_set_t allowed;
static bool narrowed;

static void narrow_processors(void) {
    int current = sched_getcpu();
    if (current < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(current, &one);
    narrowed = sched_setaffinity(0, sizeof one, &one) == 0;
}

/* Runs before the constructors of all libraries. */
__attribute__((section(".preinit_array"),
               used)) static void (*const first)(void) = narrow_processors;

/* Runs after them. */
__attribute__((constructor)) static void restore_processors(void) {
    if (narrowed)
        sched_setaffinity(0, sizeof allowed, &allowed);
}
