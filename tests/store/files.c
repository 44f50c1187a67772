#include <unistd.h>

#include "store/claim.h"
#include "store/models.h"
#include "store/settings.h"
#include "tests/store/filling.h"
#include "tests/store/syncs.h"

TestSuite(files, .init = folder_enter, .fini = folder_leave);

static void check_refused_untouched(const char *path, const char *words) {
    g_autofree char *before = NULL, *after = NULL;
    size_t size, size_after;
    cr_assert(g_file_get_contents(path, &before, &size, NULL));
    for (store_mode mode = STORE_READ; mode <= STORE_CREATE; mode++) {
        store *opened = NULL;
        CHECK_FAILS(store_open(path, mode, &opened, &failure), SPDLRR_INVALID, words);
    }
    cr_assert(g_file_get_contents(path, &after, &size_after, NULL));
    cr_assert(size == size_after && memcmp(before, after, size) == 0);
    cr_assert(unlink(path) == 0);
    g_autoptr(GDir) listing = g_dir_open(".", 0, NULL);
    cr_assert_null(g_dir_read_name(listing));
}

Test(files, what_is_not_a_store_is_refused_untouched) {
    static const char *const TEXTS[] = {"x", "some notes", "SQLite format 3"};
    for (size_t k = 0; k < G_N_ELEMENTS(TEXTS); k++) {
        cr_assert(g_file_set_contents("notes", TEXTS[k], -1, NULL));
        cr_assert_not(store_recognised("notes"));
        check_refused_untouched("notes", "not a spdlrr store");
    }
    run_sql("other.db", "PRAGMA journal_mode = WAL; CREATE TABLE points (x)");
    check_refused_untouched("other.db", "not a spdlrr store");
}

Test(files, a_newer_store_is_refused_untouched) {
    store_close(make_store());
    run_sql("s.db", "PRAGMA user_version = 2");
    cr_assert(store_recognised("s.db"));
    check_refused_untouched("s.db", "newer version");
}

Test(files, only_creating_makes_a_file) {
    store *opened = NULL;
    CHECK_FAILS(store_open("s.db", STORE_READ, &opened, &failure), SPDLRR_IO, "no store s.db");
    CHECK_FAILS(store_open("s.db", STORE_WRITE, &opened, &failure), SPDLRR_IO, "no store s.db");
    CHECK_FAILS(store_open("a/s.db", STORE_CREATE, &opened, &failure), SPDLRR_IO, "a/s.db");
    CHECK_FAILS(store_open(".", STORE_CREATE, &opened, &failure), SPDLRR_INVALID, "not a spdlrr");
    cr_assert(access("s.db", F_OK) != 0);
}

Test(files, any_name_is_a_file_name) {
    static const char *const NAMES[] = {":memory:", "file:a.db?mode=ro", "50% #1 \xc3\xa9.db"};
    for (size_t k = 0; k < G_N_ELEMENTS(NAMES); k++) {
        AUTO(store) store *made = NULL;
        CHECK_OK(store_open(NAMES[k], STORE_CREATE, &made, &failure));
        cr_assert(store_recognised(NAMES[k]));
    }
}

Test(files, one_writes_while_others_read) {
    AUTO(store) store *writer = make_store(), *reader = NULL, *second = NULL;
    CHECK_FAILS(store_open("./s.db", STORE_WRITE, &second, &failure), SPDLRR_BUSY, "in use");
    CHECK_OK(claim_leave_note(writer, "here", &failure));
    g_autofree char *note = claim_read_note("s.db");
    cr_assert_str_eq(note, "here");
    CHECK_OK(store_open("s.db", STORE_READ, &reader, &failure));
    store_set_bulk(writer, true);
    fill(writer, "a", 5);
    cr_assert_eq(counts_of(reader).points, 5);
    CHECK_FAILS(store_set_blob(reader, "x", "y", 1, &failure), SPDLRR_IO, "readonly");
    store_close(TAKE(writer));
    cr_assert_null(claim_read_note("s.db"));
    CHECK_OK(store_open("s.db", STORE_WRITE, &second, &failure));
}

Test(files, a_store_that_was_moved_takes_no_points_until_it_is_back) {
    AUTO(store) store *target = make_store();
    fill(target, "a", 5);
    point_batch batch = make_batch("a", 2);
    cr_assert_eq(rename("s.db", "moved.db"), 0);
    CHECK_FAILS(append(target, &batch), SPDLRR_IO, "s.db was moved or deleted");
    cr_assert_eq(rename("moved.db", "s.db"), 0);
    fill(target, "a", 1);
    cr_assert_eq(unlink("s.db"), 0);
    batch = make_batch("a", 2);
    CHECK_FAILS(append(target, &batch), SPDLRR_IO, "s.db was moved or deleted");
    cr_assert_eq(counts_of(target).points, 6);
}

Test(files, points_are_synced_before_they_count_as_stored) {
    AUTO(store) store *target = make_store();
    fill(target, "a", 1);
    for (int64_t round = 1; round <= 3; round++) {
        (void)syncs_take_count();
        CHECK_OK(store_save_codes(target, NULL, 0, round, &failure));
        cr_assert_eq(syncs_take_count(), 0);
        fill(target, "a", 1);
        cr_assert_eq(syncs_take_count(), 1);
    }
}

static spdlrr_status configure(store *target, const char *text) {
    json_auto_t *changes = json_loads(text, 0, NULL);
    return store_configure(target, changes, &failure);
}

Test(files, settings_are_remembered_and_the_points_fix_some) {
    AUTO(store) store *target = make_store();
    store_settings first = {.dimension = D, .descriptor = "color", .area = 100}, second = first,
                   found;
    second.area = 200;
    CHECK_OK(store_settle(target, &first, &found, &failure));
    CHECK_OK(store_settle(target, &second, &found, &failure));
    cr_assert_eq(found.area, 100);
    fill(target, "a", 1);
    CHECK_OK(configure(target, "{\"lambda\": 2, \"descriptor\": \"color\"}"));
    CHECK_FAILS(configure(target, "{\"lambda\": 3, \"block\": 8}"), SPDLRR_INVALID, "whole frames");
    CHECK_FAILS(configure(target, "{\"keep\": \"all\"}"), SPDLRR_INVALID, "keep");
    CHECK_FAILS(configure(target, "{\"tolerance\": 0}"), SPDLRR_INVALID, "tolerance");
    CHECK_FAILS(configure(target, "{\"colour\": 1}"), SPDLRR_INVALID, "no setting");
    store_close(target);
    CHECK_OK(store_open("s.db", STORE_READ, &target, &failure));
    CHECK_OK(store_get_settings(target, &found, &failure));
    cr_assert(found.lambda == 2 && found.block == 0 && found.area == 100);
}
