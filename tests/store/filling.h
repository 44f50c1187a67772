/* Stores to test on, in the test's own folder. */
#ifndef TESTS_STORE_FILLING_H
#define TESTS_STORE_FILLING_H

#include <glib.h>

#include "store/append.h"
#include "store/points.h"
#include "tests/support/check.h"
#include "tests/support/folder.h"

enum {
    D = 3,
    AREA = D * D,
    MOST_POINTS = 512,
};

/* A new store s.db. */
store *make_store(void);

/* A batch of `count` seeded points, whose times are 0, 1, 2 and so on. Its arrays last until the
 * next call. */
point_batch make_batch(const char *source, size_t count);

/* Appends the batch alone, and returns its status. */
spdlrr_status append(store *target, point_batch *batch);

/* Appends make_batch, which must succeed. */
void fill(store *target, const char *source, size_t count);

store_counts counts_of(store *target);

/* Runs SQL on a file as another program would, and returns the last row's first value. */
int64_t run_sql(const char *path, const char *statements);

#endif
