#include "solver/shots/shots.h"

#include "solver/base/random.h"
#include "tests/support/check.h"
#include "tests/support/points.h"

enum {
    D = 9,
    SIZE = D * D,
    SCENES = 4,
    FRAMES = 240,
};

/* How much of each scene's picture a frame shows. */
typedef double script[FRAMES][SCENES];

static void show(script gains, size_t scene, size_t first, size_t end, double from, double to) {
    for (size_t t = first; t < end; t++)
        gains[t][scene] = from + (to - from) * (t - first + 1) / (end - first + 1);
}

/* Pictures add, so their covariances add with the squares of the gains. */
static shot_list *find(script gains, size_t count, double rate, double scale, uint64_t seed) {
    AUTO_FREE double *scenes = points_random(seed, D, SCENES, SCENES, 1);
    AUTO_FREE double *frames = NEW(double, count, SIZE);
    for (size_t t = 0; t < count; t++) {
        for (size_t scene = 0; scene < SCENES; scene++)
            for (size_t k = 0; k < SIZE; k++)
                frames[t * SIZE + k] += scale * pow(gains[t][scene], 2) * scenes[scene * SIZE + k];
        for (size_t k = 0; k < SIZE; k += D + 1)
            frames[t * SIZE + k] =
                frames[t * SIZE + k] * (1 + 0.003 * random_uniform(&seed)) + 1e-6 * scale;
    }
    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(1, &threads, &failure));
    shot_list *found = NULL;
    CHECK_OK(shots_find(threads, D, frames, count, rate, 1, &found, &failure));
    return found;
}

Test(shots, cuts_dissolves_and_fades_are_found_in_any_units) {
    script gains = {{0}};
    show(gains, 0, 0, 50, 1, 1);
    show(gains, 1, 50, 100, 1, 1);
    show(gains, 1, 100, 120, 1, 0);
    show(gains, 2, 100, 120, 0, 1);
    show(gains, 2, 120, 160, 1, 1);
    show(gains, 2, 160, 170, 1, 0);
    show(gains, 3, 185, 195, 0, 1);
    show(gains, 3, 195, FRAMES, 1, 1);
    static const shot_boundary truth[] = {{50, 50}, {100, 119}, {160, 194}};
    for (uint64_t seed = 0; seed < 6; seed++) {
        AUTO(shot_list) shot_list *found = find(gains, FRAMES, 25, seed % 2 ? 1e-20 : 1, seed);
        cr_assert_eq(found->count, 4);
        for (size_t k = 0; k < 3; k++) {
            CHECK_NEAR(found->boundaries[k].first, truth[k].first, k ? 4 : 0);
            CHECK_NEAR(found->boundaries[k].last, truth[k].last, k ? 4 : 0);
            cr_assert_eq(found->shots[k].last + 1, found->boundaries[k].first);
        }
        for (size_t k = 0; k < 4; k++)
            CHECK_NEAR(gains[found->shots[k].key][k], 1, 0);
    }
}

Test(shots, flashes_drift_and_black_ends_are_no_boundaries) {
    script gains = {{0}};
    show(gains, 0, 3, FRAMES - 3, 1, 2);
    show(gains, 1, 60, 61, 3, 3);
    show(gains, 2, 130, 134, 3, 3);
    AUTO(shot_list) shot_list *found = find(gains, FRAMES, 25, 1, 1);
    cr_assert(found->count == 1 && found->shots[0].last == FRAMES - 1);
}

Test(shots, a_quick_cutaway_gives_two_cuts) {
    script gains = {{0}};
    show(gains, 0, 0, 100, 1, 1);
    show(gains, 1, 100, 108, 1, 1);
    show(gains, 0, 108, FRAMES, 1, 1);
    AUTO(shot_list) shot_list *found = find(gains, FRAMES, 25, 1, 2);
    cr_assert(found->count == 3 && found->shots[1].first == 100 && found->shots[1].last == 107);
}

Test(shots, fast_video_keeps_exact_cuts_and_has_longer_flashes) {
    script gains = {{0}};
    show(gains, 0, 0, 151, 1, 1);
    show(gains, 2, 60, 72, 3, 3);
    show(gains, 1, 151, FRAMES, 1, 1);
    AUTO(shot_list) shot_list *found = find(gains, FRAMES, 120, 1, 3);
    cr_assert(found->count == 2 && found->boundaries[0].first == 151);
    cr_assert_eq(found->boundaries[0].last, 151);
}

Test(shots, any_edit_gives_shots_in_order_that_hold_their_key_frames) {
    for (uint64_t seed = 0; seed < 60; seed++) {
        uint64_t state = seed;
        script gains = {{0}};
        for (size_t first = 0, end; first < FRAMES; first = end) {
            end = size_min(FRAMES, first + 1 + random_below(&state, 30));
            show(gains, random_below(&state, SCENES), first, end, random_below(&state, 3) > 0,
                 random_below(&state, 3) > 0);
        }
        size_t count = seed < 12 ? seed + 1 : FRAMES, next = 0;
        AUTO(shot_list) shot_list *found = find(gains, count, seed % 5 * 30, 1, seed);
        for (const shot *at = found->shots; at < found->shots + found->count; at++) {
            cr_assert(next <= at->first && at->first <= at->key && at->key <= at->last);
            next = at->last + 1;
        }
        cr_assert(found->shots[0].first == 0 && next == count);
    }
}
