/* Ctrl-C and SIGTERM. The first asks the command to stop, and a second Ctrl-C ends the process. */
#ifndef CLI_CORE_INTERRUPT_H
#define CLI_CORE_INTERRUPT_H

#include "solver/base/pool.h"

/* Starts to listen. A signal cancels `threads`, unless that is NULL; a later call replaces it.
 * Blocking calls are not restarted, so they return EINTR. */
void interrupt_listen(pool *threads);

/* Any thread may ask. */
bool interrupt_raised(void);

/* A descriptor for poll that turns readable, and stays so, at the first signal. */
int interrupt_descriptor(void);

#endif
