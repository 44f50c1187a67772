#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>

#include "solver/base/clock.h"
#include "solver/base/random.h"
#include "store/database.h"
#include "store/models.h"
#include "store/room.h"
#include "tests/store/filling.h"
#include "tests/store/syncs.h"

enum {
    WORDS = 600000,
    BYTES = WORDS * sizeof(uint64_t),
};

TestSuite(bulk, .init = folder_enter, .fini = folder_leave);

static uint64_t *make_words(uint64_t seed) {
    uint64_t *words = NEW(uint64_t, 1, WORDS);
    for (size_t k = 0; k < WORDS; k++)
        words[k] = random_hash(seed * WORDS + k);
    return words;
}

/* As another reader finds it. */
static void check_whole(const char *name, const uint64_t *words, size_t size) {
    AUTO(store) store *reader = NULL;
    AUTO_FREE void *stored = NULL;
    size_t stored_size = 0;
    CHECK_OK(store_open("s.db", STORE_READ, &reader, &failure));
    CHECK_OK(store_blob(reader, name, &stored, &stored_size, &failure));
    cr_assert(stored && stored_size == size && memcmp(stored, words, size) == 0);
    cr_assert_eq(counts_of(reader).points, 50);
    cr_assert_eq(run_sql("s.db", "SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
}

static store *make_bulk_store(const uint64_t *words, size_t size) {
    store *target = make_store();
    fill(target, "a", 50);
    store_set_bulk(target, true);
    CHECK_OK(store_set_blob(target, "x", words, size, &failure));
    return target;
}

Test(bulk, a_write_that_runs_out_of_room_anywhere_changes_nothing) {
    AUTO_FREE uint64_t *old = make_words(1), *new = make_words(2);
    AUTO(store) store *target = make_bulk_store(old, 100000);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    size_t failures = 0;
    for (rlim_t limit = 400000;; limit += limit < BYTES ? 555555 : 12345) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, before.rlim_max});
        spdlrr_status status = store_set_blob(target, "x", new, BYTES, &failure);
        setrlimit(RLIMIT_FSIZE, &before);
        if (status == SPDLRR_OK)
            break;
        cr_assert_eq(status, SPDLRR_IO);
        check_whole("x", old, 100000);
        failures++;
    }
    cr_assert_gt(failures, 5);
    check_whole("x", new, BYTES);
}

Test(bulk, a_sync_that_fails_in_the_background_fails_the_commit) {
    AUTO_FREE uint64_t *old = make_words(1), *new = make_words(2);
    AUTO(store) store *target = make_bulk_store(old, 100000);
    syncs_fail_in_other_threads(true);
    CHECK_FAILS(store_set_blob(target, "x", new, BYTES, &failure), SPDLRR_IO, "s.db");
    syncs_fail_in_other_threads(false);
    check_whole("x", old, 100000);
    CHECK_OK(store_set_blob(target, "x", new, BYTES, &failure));
    check_whole("x", new, BYTES);
}

Test(bulk, another_program_may_switch_the_log_back_on) {
    AUTO_FREE uint64_t *old = make_words(1), *new = make_words(2);
    AUTO(store) store *target = make_bulk_store(old, 100000);
    sqlite3 *other = NULL;
    cr_assert_eq(sqlite3_open("s.db", &other), SQLITE_OK);
    cr_assert_eq(sqlite3_exec(other, "PRAGMA journal_mode = WAL", NULL, NULL, NULL), SQLITE_OK);
    CHECK_OK(store_set_blob(target, "x", new, 200000, &failure));
    /* Its read stops the checkpoint short of the end, and so of the sync. */
    cr_assert_eq(sqlite3_exec(other, "BEGIN; SELECT * FROM counters", NULL, NULL, NULL), SQLITE_OK);
    CHECK_OK(store_set_blob(target, "y", old, 8, &failure));
    room_recycle_log(target);
    store_set_bulk(target, false);
    sqlite3_close(other);
    check_whole("x", new, 200000);
}

Test(bulk, a_long_write_pauses_for_as_long_as_a_waiting_reader_sleeps) {
    AUTO(store) store *target = make_bulk_store(&(uint64_t){1}, 8);
    double start = clock_seconds();
    target->bulk_since = start - 60;
    CHECK_OK(store_set_blob(target, "x", "y", 1, &failure));
    cr_assert_geq(target->bulk_since, start + 0.1);
}
