/* Large arrays straight from the system: zeroed, on huge pages, and only paid for once touched. */
#ifndef SOLVER_BASE_PAGES_H
#define SOLVER_BASE_PAGES_H

#include <stddef.h>

#include "solver/base/pool.h"

/* NULL if the system refuses. pages_free takes the same size, or NULL. */
void *pages_new(size_t bytes);
void pages_free(void *array, size_t bytes);

/* Has the threads pay for an array that holds nothing yet, each for other pages. Threads that come
 * upon the same huge page at once would each clear one. */
spdlrr_status pages_touch(pool *threads, void *array, size_t bytes, spdlrr_error *error);

/* Not zeroed, on a 64-byte boundary, and for free(), so that one solve after another reuses the
 * same pages. */
void *pages_scratch(size_t bytes);

/* Gives back the whole pages of a part that will not be read again. */
void pages_discard(void *part, size_t bytes);

/* The bytes that this process may use: the least of the machine's memory, its control groups'
 * limits and its address-space limit. */
size_t pages_allowed(void);

#endif
