#include "solver/base/random.h"
#include "solver/lrr/solve.h"
#include "store/forget.h"
#include "store/models.h"
#include "store/settings.h"
#include "tests/store/filling.h"

TestSuite(points, .init = folder_enter, .fini = folder_leave);

Test(points, read_back_exactly) {
    AUTO(store) store *target = make_store();
    point_batch batch = make_batch("'; DROP TABLE sources; --", 3);
    batch.labels = (const char *[]){"cat", NULL, "\xe7\x8c\xab"};
    batch.times[1] = NAN;
    CHECK_OK(append(target, &batch));
    CHECK_FAILS(store_set_labels(target, (int64_t[]){0, 9}, batch.labels + 1, 2, &failure),
                SPDLRR_INVALID, "no point 9");
    selection all = selection_all();
    AUTO(stored_points) stored_points *found = NULL;
    CHECK_OK(store_read(target, &all, SIZE_MAX, true, &found, &failure));
    cr_assert(found->count == 3 && found->frames[2] == 2 && isnan(found->times[1]) &&
              !found->labels[1]);
    cr_assert_str_eq(found->sources[2], batch.source);
    cr_assert_str_eq(found->labels[0], "cat");
    cr_assert_str_eq(found->labels[2], batch.labels[2]);
    for (size_t k = 0; k < 3; k++)
        for (size_t i = 0; i < D; i++)
            for (size_t j = 0; j < D; j++)
                cr_assert_eq(found->matrices[k * AREA + i * D + j],
                             batch.matrices[k * AREA + MAX(i, j) * D + MIN(i, j)]);
}

Test(points, are_read_by_id_in_any_order) {
    AUTO(store) store *target = make_store();
    AUTO(stored_points) stored_points *all = NULL;
    selection chosen = selection_all();
    fill(target, "a", 9);
    CHECK_OK(store_read(target, &chosen, SIZE_MAX, true, &all, &failure));
    run_sql("s.db", "DELETE FROM point_data WHERE id = 5");
    const int64_t ids[] = {7, 8, 0, 1, 1, 2, 4, 6, 3};
    double matrices[9][AREA];
    CHECK_OK(store_matrices(target, ids, 9, matrices[0], &failure));
    for (size_t k = 0; k < 9 * (size_t)AREA; k++)
        CHECK_NEAR(matrices[k / AREA][k % AREA], all->matrices[ids[k / AREA] * AREA + k % AREA], 0);
    CHECK_FAILS(store_matrices(target, (int64_t[]){4, 5}, 2, matrices[0], &failure), SPDLRR_INVALID,
                "no point 5");
    CHECK_FAILS(store_matrices(target, (int64_t[]){8, 9}, 2, matrices[0], &failure), SPDLRR_INVALID,
                "no point 9");
}

Test(points, a_refused_batch_affects_no_other_of_its_group) {
    AUTO(store) store *target = make_store();
    point_batch first = make_batch("a", 4), wrong = first, repeated;
    first.numbered = true;
    repeated = first;
    wrong.dimension = 2;
    point_batch other = first;
    other.digest = 1;
    store_append(target, (point_batch *[]){&first, &wrong, &repeated, &other}, 4);
    cr_assert(wrong.status == SPDLRR_INVALID && repeated.known && !other.known);
    cr_assert(first.first_id == 0 && repeated.first_id == 0 && other.first_id == 4);
    cr_assert(counts_of(target).points == 8 && counts_of(target).rejected == 1);
}

static spdlrr_status append_span(store *target, int64_t from, int64_t to, bool last) {
    point_batch batch = make_batch("a", (size_t)(to - from));
    batch.span = (input_span){"hash", from, to, last};
    return append(target, &batch);
}

Test(points, a_file_is_stored_once_and_without_holes) {
    AUTO(store) store *target = make_store();
    CHECK_OK(append_span(target, 0, 5, false));
    CHECK_FAILS(append_span(target, 8, 9, false), SPDLRR_BUSY, "up to 5");
    CHECK_FAILS(append_span(target, 3, 9, false), SPDLRR_BUSY, "up to 5");
    CHECK_OK(append_span(target, 0, 5, false));
    CHECK_OK(append_span(target, 5, 8, false));
    CHECK_OK(append_span(target, 8, 8, true));
    int64_t position;
    bool complete;
    CHECK_OK(store_input_position(target, "hash", &position, &complete, &failure));
    cr_assert(position == 8 && complete && counts_of(target).points == 8);
}

static void count_id(void *sum, int64_t id) {
    *(int64_t *)sum += id + 1000000;
}

Test(points, selections_match_a_plain_filter_as_points_are_forgotten) {
    static const char *const SOURCES[] = {"a", "b", NULL};
    enum {
        BATCH = 25,
        TOTAL = 8 * BATCH
    };
    AUTO(store) store *target = make_store();
    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(1, &threads, &failure));
    for (size_t k = 0; k < TOTAL / BATCH; k++)
        fill(target, SOURCES[k % 2], BATCH);
    bool gone[TOTAL] = {0};
    for (uint64_t seed = 0, state = 1; seed < 40; seed++) {
        size_t source = random_below(&state, 3), expected = 0, left = 0;
        double since = (double)random_below(&state, BATCH);
        forget_rule rule = {
            {SOURCES[source], since, since + 3, (int64_t)random_below(&state, 90), 180},
            .arrived_before = INFINITY};
        AUTO(stored_points) stored_points *found = NULL;
        CHECK_OK(store_read(target, &rule.chosen, SIZE_MAX, false, &found, &failure));
        int64_t sum = 0, visited = 0, selected = 0;
        CHECK_OK(store_each_id(target, &rule.chosen, count_id, &selected, &failure));
        for (int64_t id = 0; id < TOTAL; id++) {
            double time = (double)(id % BATCH);
            if (!gone[id] && id >= rule.chosen.first && id < 180 && time >= since &&
                time <= since + 3 && (source == 2 || (size_t)id / BATCH % 2 == source)) {
                cr_assert(expected < found->count && found->ids[expected++] == id);
                gone[id] = true;
                selected -= id + 1000000;
            }
            left += !gone[id];
            sum += gone[id] || id < 7 ? 0 : id + 1000000;
        }
        forgotten outcome = {0};
        CHECK_OK(store_forget(target, &rule, threads, &outcome, &failure));
        selection later = selection_all();
        later.first = 7;
        CHECK_OK(store_each_id(target, &later, count_id, &visited, &failure));
        cr_assert_eq(selected, 0);
        cr_assert(found->count == expected && outcome.points == expected && visited == sum);
        cr_assert_eq(counts_of(target).points, (int64_t)left);
    }
}

Test(points, thumbnails_stay_within_their_budget_and_cover_the_history) {
    AUTO(store) store *target = make_store();
    json_auto_t *budget = json_pack("{si}", "thumbnails", 40 * sizeof(size_t));
    CHECK_OK(store_configure(target, budget, &failure));
    size_t frames[400];
    thumbnail pictures[400];
    point_batch batch = make_batch("a", 400);
    for (size_t k = 0; k < 400; k++) {
        frames[k] = k;
        pictures[k] = (thumbnail){k, &frames[k], sizeof(size_t)};
    }
    batch.thumbnails = pictures;
    batch.thumbnail_count = 400;
    CHECK_OK(append(target, &batch));
    fill(target, "b", 1);
    cr_assert_eq(run_sql("s.db", "SELECT count(*) FROM thumbnails"), 40);
    for (int64_t id = 0; id <= 400; id += 20) {
        AUTO_FREE void *bytes = NULL;
        size_t size;
        int64_t shown;
        CHECK_OK(store_thumbnail(target, id, &bytes, &size, &shown, &failure));
        cr_assert(id == 400 ? !bytes : llabs(shown - id) < 50 && *(size_t *)bytes == (size_t)shown);
    }
}

Test(points, codes_of_another_epoch_are_never_used) {
    AUTO(store) store *target = make_store();
    AUTO(pool) pool *threads = NULL;
    AUTO(model) model *fitted = NULL;
    point_batch batch = make_batch("a", 30);
    solve_settings settings = solve_defaults();
    CHECK_OK(append(target, &batch));
    CHECK_OK(pool_new(1, &threads, &failure));
    CHECK_OK(solve_points(threads, D, batch.matrices, 20, &settings, &fitted, &failure));
    double marked[32] = {7}, expected[32], codes[64], cost, costs[2];
    int64_t ids[] = {25, 3};
    cr_assert_leq(fitted->rank, 32);
    CHECK_OK(store_save_codes(target, &(code_set){4, 1, fitted->rank, ids, marked, marked}, 1, 26,
                              &failure));
    CHECK_OK(store_codes(target, fitted, 4, threads, ids, 2, codes, costs, &failure));
    cr_assert(codes[0] == 7 && costs[0] == 7 &&
              codes[fitted->rank] == fitted->codes[3 * fitted->rank]);
    CHECK_OK(store_codes(target, fitted, 5, threads, ids, 2, codes, costs, &failure));
    CHECK_OK(model_code(fitted, threads, batch.matrices + 25 * AREA, 1, NULL, expected, &cost,
                        &failure));
    CHECK_NEAR(codes[0], expected[0], 1e-6);
    CHECK_NEAR(costs[0], cost, 1e-6);
    cr_assert_eq(counts_of(target).coded, 26);
}
