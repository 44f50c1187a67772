/* The suite's own fdatasync, which stands before the C library's for SQLite. */
#ifndef TESTS_STORE_SYNCS_H
#define TESTS_STORE_SYNCS_H

#include <stdbool.h>
#include <stddef.h>

/* The number of calls since this was last asked. */
size_t syncs_take_count(void);

/* While on, a call from any thread but this one fails with an I/O error. */
void syncs_fail_in_other_threads(bool on);

#endif
