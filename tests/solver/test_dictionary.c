#include <pthread.h>
#include <sched.h>

#include "solver/base/random.h"
#include "solver/geometry/spd.h"
#include "tests/solver/problem.h"

enum {
    D = 4,
    M = 10,
    AREA = D * D,
};

static model *solve(dictionary *atoms, const model *previous, double tolerance) {
    model *fitted = NULL;
    solve_settings settings = {.tolerance = tolerance};
    CHECK_OK(solve_factored(atoms, &settings, previous, &fitted, &failure));
    cr_assert(fitted->info.converged, "gap %g", fitted->info.gap);
    return fitted;
}

static void check_same_as_cold(const model *fitted) {
    AUTO(model) model *cold = problem_solve(D, fitted->matrices, fitted->atoms, 1e-6);
    CHECK_NEAR(fitted->lambda / cold->lambda, 1, 1e-6);
    CHECK_NEAR(fitted->info.objective / cold->info.objective, 1, 2e-6);
    CHECK_NEAR(problem_difference(fitted, cold), 0, 2e-3);
}

Test(dictionary, a_new_atom_costs_its_own_row_and_column_and_a_few_passes) {
    AUTO_FREE double *points = points_random(1, D, 140, 6, 1);
    AUTO(dictionary) dictionary *atoms = problem_dictionary(D, points, 0, 120, 0);
    AUTO(model) model *previous = solve(atoms, NULL, 1e-4);
    for (size_t n = 120; n < 140; n++) {
        uint64_t before = dictionary_logs_computed(atoms);
        CHECK_OK(dictionary_add(atoms, (int64_t)n, points + n * AREA, &failure));
        model *fitted = solve(atoms, previous, 1e-4);
        cr_assert_eq(dictionary_logs_computed(atoms) - before, 2 * n);
        cr_assert_leq(fitted->info.passes, 5);
        model_release(previous);
        previous = fitted;
    }
}

Test(dictionary, a_distant_new_atom_costs_a_few_passes_too) {
    enum {
        N = 40
    };
    for (uint64_t seed = 0; seed < 4; seed++) {
        AUTO_FREE double *points = points_random(seed, D, N + 1, 2, 0.1);
        double *dark = points + (size_t)N * AREA;
        for (size_t k = 0; k < AREA; k++)
            dark[k] *= 1e-12;
        AUTO(dictionary) dictionary *atoms = problem_dictionary(D, points, 0, N, 0);
        AUTO(model) model *previous = solve(atoms, NULL, 1e-4);
        CHECK_OK(dictionary_add(atoms, N, dark, &failure));
        AUTO(model) model *fitted = solve(atoms, previous, 1e-4);
        cr_assert_leq(fitted->info.passes, 5);
    }
}

Test(dictionary, any_history_of_arrivals_and_departures_gives_the_same_w) {
    AUTO_FREE double *points = points_random(2, D, 400, 5, 1);
    /* Everything in memory, then only about two groups of rows. */
    for (size_t memory = 0; memory <= 120000; memory += 120000) {
        AUTO(dictionary) dictionary *atoms = problem_dictionary(D, points, 0, 1, memory);
        AUTO(model) model *previous = NULL;
        uint64_t state = 9;
        for (size_t round = 0, next = 1; round < 25; round++) {
            for (size_t tries = random_below(&state, round + 1); tries > 0; tries--)
                dictionary_remove(atoms, 1 + (int64_t)random_below(&state, next));
            for (size_t added = random_below(&state, 4) * (round % 4); added > 0; added--, next++)
                CHECK_OK(dictionary_add(atoms, (int64_t)next, points + next * AREA, &failure));
            model *fitted = solve(atoms, previous, 1e-6);
            check_same_as_cold(fitted);
            model_release(previous);
            previous = fitted;
        }
    }
}

Test(dictionary, a_quarter_of_the_memory_gives_the_same_w) {
    enum {
        N = 128
    };
    AUTO_FREE double *points = points_random(3, D, N, 5, 1);
    AUTO(dictionary) dictionary *atoms = problem_dictionary(D, points, 0, 0, (size_t)N * N * M);
    CHECK_OK(dictionary_reserve(atoms, N, &failure));
    for (size_t k = 0; k < N; k++)
        CHECK_OK(dictionary_add(atoms, (int64_t)k, points + k * AREA, &failure));
    CHECK_NEAR(dictionary_held_share(atoms), 0.25, 0);
    AUTO(model) model *fitted = solve(atoms, NULL, 1e-6);
    check_same_as_cold(fitted);
}

Test(dictionary, restored_logarithms_are_not_computed_again) {
    enum {
        N = 50,
        LOST = 23,
        BATCH = 10
    };
    AUTO_FREE double *points = points_random(4, D, N, 5, 1);
    AUTO(dictionary) dictionary *saved = problem_dictionary(D, points, 0, N, 0);
    AUTO(dictionary) dictionary *restored = problem_dictionary(D, points, 0, 0, 0);
    CHECK_OK(dictionary_refresh(saved, &failure));
    int64_t partners[N];
    float values[BATCH][N * 2 * M];
    cached_atom batch[BATCH];
    for (size_t first = 0; first < N; first += BATCH) {
        for (size_t k = first; k < first + BATCH; k++) {
            partners[k] = (int64_t)k;
            batch[k - first] =
                (cached_atom){partners[k], partners, k == LOST ? k / 2 : k, values[k - first]};
        }
        dictionary_save(saved, batch, BATCH);
        CHECK_OK(dictionary_restore(restored, batch, BATCH, points + first * AREA, &failure));
    }
    AUTO(model) model *fitted = solve(restored, NULL, 1e-6);
    cr_assert_eq(dictionary_logs_computed(restored), 2 * (N - 1));
    check_same_as_cold(fitted);
}

typedef struct bystander {
    dictionary *atoms;
    uint64_t cancel_at; /* logarithms computed */
    const int64_t *partners;
    size_t count;
    float *values;
} bystander;

static void *cancel_midway(void *argument) {
    const bystander *self = argument;
    while (dictionary_logs_computed(self->atoms) < self->cancel_at)
        sched_yield();
    pool_cancel(problem_pool(), true);
    return NULL;
}

Test(dictionary, a_cancelled_solve_can_be_repeated) {
    AUTO_FREE double *points = points_random(8, D, 300, 5, 1);
    AUTO(dictionary) dictionary *atoms = problem_dictionary(D, points, 0, 0, 0);
    for (size_t round = 0; round < 3; round++) {
        for (size_t k = 100 * round; k < 100 * (round + 1); k++)
            CHECK_OK(dictionary_add(atoms, (int64_t)k, points + k * AREA, &failure));
        for (size_t k = round; k < 100 * (round + 1); k += 7)
            dictionary_remove(atoms, (int64_t)k);
        bystander other = {.atoms = atoms, .cancel_at = dictionary_logs_computed(atoms) + 1000};
        pthread_t thread;
        cr_assert_eq(pthread_create(&thread, NULL, cancel_midway, &other), 0);
        AUTO(model) model *early = NULL;
        solve_settings settings = solve_defaults();
        spdlrr_status status = solve_factored(atoms, &settings, NULL, &early, &failure);
        pthread_join(thread, NULL);
        pool_cancel(problem_pool(), false);
        cr_assert_eq(status, early ? SPDLRR_OK : SPDLRR_CANCELLED);
    }
    AUTO(model) model *fitted = solve(atoms, NULL, 1e-6);
    check_same_as_cold(fitted);
}

static void *save_last(void *argument) {
    const bystander *self = argument;
    cached_atom last = {(int64_t)self->count, self->partners, self->count, self->values};
    dictionary_save(self->atoms, &last, 1);
    return NULL;
}

Test(dictionary, saving_may_run_beside_a_solve) {
    enum {
        N = 60
    };
    AUTO_FREE double *points = points_random(9, D, N + 1, 5, 1);
    AUTO(dictionary) dictionary *atoms = problem_dictionary(D, points, 0, N + 1, 0);
    int64_t partners[N];
    float alone[N * 2 * M], beside[N * 2 * M];
    for (size_t k = 0; k < N; k++)
        partners[k] = (int64_t)k;
    CHECK_OK(dictionary_refresh(atoms, &failure));
    dictionary_save(atoms, &(cached_atom){N, partners, N, alone}, 1);
    bystander other = {.atoms = atoms, .partners = partners, .count = N, .values = beside};
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, save_last, &other), 0);
    model_release(solve(atoms, NULL, 1e-4));
    pthread_join(thread, NULL);
    for (size_t k = 0; k < sizeof alone / sizeof *alone; k++)
        CHECK_NEAR(beside[k], alone[k], 0);
}

Test(dictionary, gram_entries_are_the_papers_traces) {
    enum {
        N = 70,
        BASE = 33,
        FIRST = 3
    };
    AUTO_FREE double *points = points_random(5, D, N, 5, 1);
    AUTO(dictionary) dictionary *atoms = problem_dictionary(D, points, 0, N, 0);
    int64_t order[N];
    double logarithms[N][AREA];
    float entries[N * N], *entry = entries;
    for (size_t k = 0; k < N; k++) {
        order[k] = (int64_t)(N - 1 - k);
        CHECK_OK(spd_log(D, points + (size_t)BASE * AREA, points + order[k] * AREA, logarithms[k],
                         &failure));
    }
    CHECK_OK(dictionary_refresh(atoms, &failure));
    CHECK_OK(dictionary_gram(atoms, BASE, order, N, FIRST, entries, &failure));
    for (size_t j = FIRST; j < N; j++)
        for (size_t k = 0; k <= j; k++)
            CHECK_NEAR(*entry++, linalg_dot(AREA, logarithms[j], logarithms[k]), 1e-5);
}

Test(model, an_atom_is_coded_as_its_own_row_and_a_stranger_costs_more) {
    enum {
        N = 70
    };
    AUTO_FREE double *points = points_random(6, D, N, 5, 1);
    AUTO(model) model *fitted = problem_solve(D, points, N, 1e-4);
    AUTO_FREE double *codes = NEW(double, N, fitted->rank);
    double costs[N], left_out[N];
    for (size_t count = 1; count <= N; count += N - 1) {
        CHECK_OK(model_code(fitted, problem_pool(), points, count, NULL, codes, costs, &failure));
        for (size_t k = 0; k < count * fitted->rank; k++)
            CHECK_NEAR(codes[k], fitted->codes[k], 1e-5);
    }
    CHECK_OK(model_code(fitted, problem_pool(), points, N, fitted->ids, NULL, left_out, &failure));
    for (size_t k = 0; k < N; k++) {
        CHECK_NEAR(costs[k] / fitted->multipliers[k], 1, 1e-4);
        cr_assert_gt(left_out[k], costs[k]);
    }
}

Test(model, bytes_read_back_and_damage_is_noticed) {
    AUTO_FREE double *points = points_random(7, D, 20, 5, 1);
    AUTO(model) model *fitted = problem_solve(D, points, 20, 1e-4);
    AUTO(model) model *copy = NULL;
    AUTO_FREE void *bytes = NULL;
    size_t size;
    CHECK_OK(model_encode(fitted, &bytes, &size, &failure));
    CHECK_OK(model_decode(bytes, size, &copy, &failure));
    CHECK_NEAR(problem_difference(fitted, copy), 0, 0);
    CHECK_NEAR(copy->info.gap, fitted->info.gap, 0);
    CHECK_FAILS(model_decode(bytes, size - 8, &copy, &failure), SPDLRR_INVALID, "damaged");
    ((char *)bytes)[size / 2] ^= 1;
    CHECK_FAILS(model_decode(bytes, size, &copy, &failure), SPDLRR_INVALID, "damaged");
}
