#include "store/caches.h"

#include "solver/base/random.h"
#include "solver/geometry/spd.h"
#include "tests/store/filling.h"

enum {
    POINTS = 40,
    TRIANGLE = POINTS * (POINTS + 1) / 2,
};

TestSuite(caches, .init = folder_enter, .fini = folder_leave);

/* A dictionary of `atoms`, from the cache as far as it goes. */
static dictionary *load(store *source, pool *threads, id_list atoms, size_t *damaged) {
    dictionary *loaded = NULL;
    CHECK_OK(dictionary_new(threads, D, 0, &loaded, &failure));
    if (damaged)
        CHECK_OK(store_load_logs(source, threads, D, atoms, loaded, damaged, &failure));
    for (size_t k = 0; k < atoms.count; k++) {
        double matrix[AREA];
        CHECK_OK(store_matrices(source, &atoms.ids[k], 1, matrix, &failure));
        if (!dictionary_has(loaded, atoms.ids[k]))
            CHECK_OK(dictionary_add(loaded, atoms.ids[k], matrix, &failure));
    }
    CHECK_OK(dictionary_refresh(loaded, &failure));
    return loaded;
}

/* Every Q_i, as cached and as the restored logarithms give it, is what a fresh dictionary gives. */
static void check_grams(store *source, pool *threads, const dictionary *restored, id_list atoms) {
    AUTO(dictionary) dictionary *fresh = load(source, threads, atoms, NULL);
    float expected[TRIANGLE], from_logs[TRIANGLE], cached[TRIANGLE];
    for (size_t k = 0, rows; k < atoms.count; k++) {
        int64_t base = atoms.ids[k];
        CHECK_OK(dictionary_gram(fresh, base, atoms.ids, atoms.count, 0, expected, &failure));
        CHECK_OK(dictionary_gram(restored, base, atoms.ids, atoms.count, 0, from_logs, &failure));
        CHECK_OK(store_load_gram(source, base, atoms, cached, &rows, &failure));
        size_t wrong = 0;
        for (size_t entry = 0; entry < spd_packed_size(atoms.count); entry++)
            wrong += !(fabsf(cached[entry] - expected[entry]) +
                           fabsf(from_logs[entry] - expected[entry]) <
                       2e-4F);
        cr_assert(rows == atoms.count && wrong == 0);
    }
}

Test(caches, only_what_is_new_is_computed_as_atoms_come_and_go) {
    AUTO(store) store *target = make_store();
    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(1, &threads, &failure));
    fill(target, "a", POINTS);
    bool was_atom[POINTS] = {0};
    for (uint64_t round = 0, state = 5; round < 12; round++) {
        int64_t ids[POINTS];
        size_t n = 0, kept = 0, damaged;
        for (size_t id = 0; id < POINTS; id++) {
            bool is_atom = random_uniform(&state) < (was_atom[id] ? 0.85 : 0.3);
            kept += is_atom && was_atom[id];
            was_atom[id] = is_atom;
            if (is_atom)
                ids[n++] = (int64_t)id;
        }
        AUTO(dictionary) dictionary *atoms = load(target, threads, (id_list){ids, n}, &damaged);
        cr_assert_eq(dictionary_logs_computed(atoms), n * (n - 1) - kept * (kept - 1));
        cache_job job = {atoms, D, {ids, n}, .deadline = INFINITY};
        uint64_t computed = 0;
        bool fits;
        CHECK_OK(store_save_logs(target, &job, UINT64_MAX, &fits, &failure));
        CHECK_OK(store_save_grams(target, &job, UINT64_MAX, &computed, &failure));
        cr_assert(fits && damaged == 0 &&
                  run_sql("s.db", "SELECT count(*) FROM logs") == (int64_t)n);
        check_grams(target, threads, atoms, job.ids);
    }
}

Test(caches, damage_of_any_kind_counts_as_missing) {
    static const char *const DAMAGE[] = {
        "UPDATE logs SET entries = substr(entries, 5) WHERE atom = 4",
        "UPDATE logs SET partners = zeroblob(length(partners)) WHERE atom = 4",
        "UPDATE logs SET entries = 'text', checksum = 0.5 WHERE atom = 4",
        "UPDATE logs SET atom = 5 WHERE atom = 4",
        "DELETE FROM logs WHERE atom = 4",
        "UPDATE gram_rows SET count = -1 WHERE base = 2",
        "UPDATE gram_rows SET first = 3 WHERE base = 2",
        "UPDATE grams SET atoms = substr(atoms, 9) WHERE base = 2",
        "DELETE FROM gram_rows WHERE base = 2",
    };
    AUTO(store) store *target = make_store();
    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(1, &threads, &failure));
    fill(target, "a", 8);
    id_list ids = {(int64_t[]){0, 1, 2, 3, 4, 5, 6, 7}, 8};
    for (size_t k = 0, damaged; k <= G_N_ELEMENTS(DAMAGE); k++) {
        AUTO(dictionary) dictionary *atoms = load(target, threads, ids, &damaged);
        cache_job job = {atoms, D, ids, .deadline = INFINITY};
        uint64_t computed = 0;
        bool fits;
        CHECK_OK(store_save_logs(target, &job, UINT64_MAX, &fits, &failure));
        CHECK_OK(store_save_grams(target, &job, UINT64_MAX, &computed, &failure));
        cr_assert(k == 0 || dictionary_logs_computed(atoms) + computed == (k <= 5 ? 2 * 7 : 36));
        check_grams(target, threads, atoms, ids);
        if (k < G_N_ELEMENTS(DAMAGE))
            run_sql("s.db", DAMAGE[k]);
    }
}
