#include "tests/store/filling.h"

#include <sqlite3.h>

#include "tests/support/points.h"

store *make_store(void) {
    store *made = NULL;
    CHECK_OK(store_open("s.db", STORE_CREATE, &made, &failure));
    return made;
}

point_batch make_batch(const char *source, size_t count) {
    static double matrices[MOST_POINTS * AREA], keys[MOST_POINTS * AREA], times[MOST_POINTS];
    static uint64_t seed;
    AUTO_FREE double *made = points_random(++seed, D, count, 4, 1);
    memcpy(matrices, made, count * AREA * sizeof *made);
    for (size_t k = 0; k < count; k++)
        times[k] = (double)k;
    return (point_batch){count, D, matrices, keys, source, .times = times};
}

spdlrr_status append(store *target, point_batch *batch) {
    store_append(target, &batch, 1);
    failure = batch->error;
    return batch->status;
}

void fill(store *target, const char *source, size_t count) {
    point_batch batch = make_batch(source, count);
    CHECK_OK(append(target, &batch));
}

store_counts counts_of(store *target) {
    store_counts counts;
    CHECK_OK(store_count(target, &counts, &failure));
    return counts;
}

static int keep_value(void *result, int columns, char **values, char **names) {
    (void)columns, (void)names;
    *(int64_t *)result = values[0] ? g_ascii_strtoll(values[0], NULL, 10) : 0;
    return 0;
}

int64_t run_sql(const char *path, const char *statements) {
    sqlite3 *connection;
    int64_t result = 0;
    cr_assert_eq(sqlite3_open(path, &connection), SQLITE_OK);
    cr_assert_eq(sqlite3_exec(connection, statements, keep_value, &result, NULL), SQLITE_OK, "%s",
                 sqlite3_errmsg(connection));
    sqlite3_close(connection);
    return result;
}
