#include <inttypes.h>
#include <math.h>

#include "solver/geometry/spd.h"
#include "workers/learner_state.h"

enum {
    LIVE_EPOCHS_AHEAD = 1000,
    MAX_UNSAVED_RECORDS = 2000,
};

static spdlrr_status take_epoch(learner *self, epoch_record *record, spdlrr_error *error) {
    if (self->last_epoch >= self->epoch_limit) {
        int64_t limit = self->last_epoch + (self->settings.live ? LIVE_EPOCHS_AHEAD : 1);
        TRY(store_set_epoch_limit(self->target, limit, error));
        self->epoch_limit = limit;
    }
    record->epoch = ++self->last_epoch;
    if (self->unsaved->len >= MAX_UNSAVED_RECORDS)
        g_array_remove_range(self->unsaved, 0, MAX_UNSAVED_RECORDS / 2);
    g_array_append_vals(self->unsaved, record, 1);
    return SPDLRR_OK;
}

static spdlrr_status resume(learner *self, spdlrr_error *error) {
    TRY(store_epoch_limit(self->target, &self->epoch_limit, error));
    self->last_epoch = self->epoch_limit;
    TRY(store_get_settings(self->target, &self->stored, error));
    epoch_record record;
    TRY(store_epoch(self->target, &record, error));
    if (record.epoch == 0)
        return SPDLRR_OK;
    if (store_model(self->target, &self->fitted, &record.epoch, NULL) != SPDLRR_OK) {
        observer_notice(&self->settings.observer,
                        "the stored model is damaged, and will be replaced");
        return SPDLRR_OK;
    }
    self->outdated = !(record.info.gap <= self->stored.tolerance) ||
                     (self->stored.lambda > 0 && self->stored.lambda != record.lambda);
    /* After a crash, later epochs than the stored one may have been shown. */
    if (record.epoch < self->last_epoch)
        TRY(take_epoch(self, &record, error));
    self->record = record;
    return SPDLRR_OK;
}

spdlrr_status learner_new(store *target, const learner_settings *settings, learner **result,
                          spdlrr_error *error) {
    AUTO(learner) learner *self = g_new(learner, 1);
    *self = (learner){
        .target = target,
        .settings = *settings,
        .chosen = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .loaded = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .unsaved = g_array_new(FALSE, FALSE, sizeof(epoch_record)),
    };
    TRY(resume(self, error));
    *result = TAKE(self);
    return SPDLRR_OK;
}

void learner_free(learner *self) {
    if (!self)
        return;
    if (self->last_epoch < self->epoch_limit)
        (void)store_set_epoch_limit(self->target, self->last_epoch, NULL);
    keeper_free(self->rule);
    if (self->atoms)
        dictionary_free(self->atoms);
    if (self->fitted)
        model_release(self->fitted);
    g_array_unref(self->chosen);
    g_array_unref(self->loaded);
    g_array_unref(self->unsaved);
    g_free(self);
}

const model *learner_model(const learner *self) {
    return self->withdrawn ? NULL : self->fitted;
}

epoch_record learner_record(const learner *self) {
    return learner_model(self) ? self->record : (epoch_record){.epoch = self->last_epoch};
}

learner_tally learner_count(const learner *self) {
    return (learner_tally){self->atoms ? dictionary_logs_computed(self->atoms) : 0,
                           self->gram_entries, self->codes};
}

id_list learner_atoms(const learner *self) {
    return ids_of(self->chosen);
}

int64_t learner_covered(const learner *self) {
    return self->covered;
}

static void start_choice_again(learner *self) {
    keeper_free(TAKE(self->rule));
}

spdlrr_status learner_configure(learner *self, const json_t *changes, spdlrr_error *error) {
    store_settings before = self->stored;
    TRY(store_configure(self->target, changes, error));
    TRY(store_get_settings(self->target, &self->stored, error));
    self->outdated |=
        before.lambda != self->stored.lambda || !(self->record.info.gap <= self->stored.tolerance);
    start_choice_again(self);
    return SPDLRR_OK;
}

spdlrr_status learner_forget(learner *self, const forget_rule *rule, forgotten *outcome,
                             spdlrr_error *error) {
    size_t before = outcome->points;
    spdlrr_status status = store_forget(self->target, rule, self->settings.threads, outcome, error);
    if (outcome->points == before)
        return status;
    start_choice_again(self);
    bool whole = false;
    if (learner_model(self))
        (void)store_has_all(self->target, self->fitted->ids, self->fitted->atoms, &whole, NULL);
    if (!whole) {
        self->withdrawn = true;
        g_array_set_size(self->unsaved, 0);
    }
    return status;
}

static spdlrr_status start_choice(learner *self, spdlrr_error *error) {
    const store_settings *stored = &self->stored;
    TRY(store_get_settings(self->target, &self->stored, error));
    self->size = stored->dictionary == SETTING_ALL ? DICTIONARY_MAX_ATOMS
                 : stored->dictionary > 0          ? (size_t)stored->dictionary
                                          : dictionary_default_size((size_t)stored->dimension);
    self->rule = keeper_new(self->size, stored->keep[0] ? stored->keep : stored->default_keep);
    self->covered = 0;
    return self->rule ? SPDLRR_OK : FAIL_MEMORY(error);
}

static bool model_has_atoms(const model *fitted, id_list atoms) {
    return fitted && fitted->atoms == atoms.count &&
           memcmp(fitted->ids, atoms.ids, atoms.count * sizeof *atoms.ids) == 0;
}

spdlrr_status learner_choose(learner *self, bool *stale, spdlrr_error *error) {
    store_counts counts;
    *stale = false;
    TRY(store_count(self->target, &counts, error));
    if (counts.next_id == 0)
        return SPDLRR_OK;
    if (!self->rule)
        TRY(start_choice(self, error));
    if (self->stored.dictionary == SETTING_ALL && counts.points > DICTIONARY_MAX_ATOMS)
        return FAIL(error, SPDLRR_LIMIT,
                    "%" PRId64 " points are more than the %d atoms that a dictionary holds; "
                    "give --dictionary a number",
                    counts.points, DICTIONARY_MAX_ATOMS);
    AUTO(keeper) keeper *rule = TAKE(self->rule);
    selection fresh = selection_all();
    fresh.first = self->covered;
    fresh.end = counts.next_id;
    TRY(store_each_id(self->target, &fresh, keeper_offer, rule, error));
    self->covered = counts.next_id;
    self->rule = TAKE(rule);
    g_array_set_size(self->chosen, self->size);
    g_array_set_size(self->chosen, keeper_list(self->rule, (int64_t *)self->chosen->data));
    *stale = self->chosen->len > 0 &&
             (self->outdated || !model_has_atoms(learner_model(self), ids_of(self->chosen)));
    return SPDLRR_OK;
}

/* Room made at once saves moving the logarithms. Without a bound the dictionary grows by itself. */
static size_t expected_atoms(const learner *self) {
    if (!self->settings.live)
        return self->chosen->len;
    return self->stored.dictionary != SETTING_ALL ? self->size
           : self->atoms                          ? 0
                                                  : self->chosen->len;
}

static spdlrr_status open_dictionary(learner *self, spdlrr_error *error) {
    size_t d = (size_t)self->stored.dimension, damaged = 0;
    AUTO(dictionary) dictionary *atoms = NULL;
    TRY(dictionary_new(self->settings.threads, d, self->settings.memory, &atoms, error));
    const team *members = self->settings.members;
    if (members)
        dictionary_share(atoms, members);

    TRY(dictionary_reserve(atoms, expected_atoms(self), error));
    if (!members)
        TRY(store_load_logs(self->target, self->settings.threads, d, ids_of(self->chosen), atoms,
                            &damaged, error));
    if (damaged > 0)
        observer_notice(&self->settings.observer,
                        "the cached logarithms of %zu atoms are damaged, and will be rebuilt",
                        damaged);
    self->atoms = TAKE(atoms);
    return SPDLRR_OK;
}

static spdlrr_status add_missing_atoms(learner *self, spdlrr_error *error) {
    size_t d = (size_t)self->stored.dimension, missing = 0;
    id_list chosen = ids_of(self->chosen);
    AUTO_FREE int64_t *ids = NEW(int64_t, 1, chosen.count);
    if (!ids)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < chosen.count; k++)
        if (!dictionary_has(self->atoms, chosen.ids[k]))
            ids[missing++] = chosen.ids[k];
    AUTO_FREE double *matrices = NEW(double, missing, d *d);
    if (!matrices)
        return FAIL_MEMORY(error);
    TRY(store_matrices(self->target, ids, missing, matrices, error));
    for (size_t k = 0; k < missing; k++)
        TRY(dictionary_add(self->atoms, ids[k], matrices + k * d * d, error));
    return SPDLRR_OK;
}

spdlrr_status learner_load(learner *self, spdlrr_error *error) {
    if (!self->atoms)
        TRY(open_dictionary(self, error));
    id_list chosen = ids_of(self->chosen), loaded = ids_of(self->loaded);
    self->refreshed = false;
    for (size_t k = 0; k < loaded.count; k++)
        if (!ids_contain(chosen, loaded.ids[k]) && dictionary_has(self->atoms, loaded.ids[k]))
            dictionary_remove(self->atoms, loaded.ids[k]);
    g_array_set_size(self->loaded, 0);
    g_array_append_vals(self->loaded, chosen.ids, chosen.count);
    TRY(dictionary_reserve(self->atoms, expected_atoms(self), error));
    TRY(add_missing_atoms(self, error));
    /* A team computes its logarithms in the solve, all members at once. */
    if (self->settings.members)
        return SPDLRR_OK;
    TRY(dictionary_refresh(self->atoms, error));
    self->refreshed = true;
    return SPDLRR_OK;
}

static void report_progress(void *listener, const solve_info *so_far) {
    learner *self = listener;
    const observer *watcher = &self->settings.observer;
    double held = self->atoms ? 1 - dictionary_recomputed_share(self->atoms) : 1;
    if (held < 1 && !self->warned && so_far->passes > 0) {
        double pass = so_far->seconds / (double)so_far->passes;
        observer_notice(watcher,
                        "only %.0f%% of the logarithms fit in memory, and each pass recomputes the "
                        "rest: %.2g s a pass, or about %.0f s for a typical 10 (see --memory)",
                        100 * held, pass, ceil(10 * pass));
        self->warned = true;
    }
    if (watcher->solving)
        watcher->solving(watcher->listener, so_far);
}

solve_settings learner_solve_settings(learner *self) {
    solve_settings settings = solve_defaults();
    settings.lambda = self->stored.lambda;
    settings.tolerance = self->stored.tolerance;
    settings.progress = report_progress;
    settings.listener = self;
    return settings;
}

static spdlrr_status gather_grams(learner *self, float **result, spdlrr_error *error) {
    id_list atoms = ids_of(self->loaded);
    size_t n = atoms.count, each = spd_packed_size(n), rows;
    if (n > SOLVE_SVT_MAX_ATOMS || !self->refreshed || dictionary_held_share(self->atoms) < 1)
        return FAIL(error, SPDLRR_LIMIT,
                    "--method svt takes at most %d atoms, with all their logarithms in memory, and "
                    "there are %zu; lower --dictionary",
                    SOLVE_SVT_MAX_ATOMS, n);
    AUTO_FREE float *grams = NEW(float, n, each);
    if (!grams)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < n; k++) {
        float *gram = grams + k * each;
        TRY(store_load_gram(self->target, atoms.ids[k], atoms, gram, &rows, error));
        if (rows < n)
            TRY(dictionary_gram(self->atoms, atoms.ids[k], atoms.ids, n, rows,
                                gram + spd_packed_size(rows), error));
        self->gram_entries += each - spd_packed_size(rows);
    }
    *result = TAKE(grams);
    return SPDLRR_OK;
}

spdlrr_status learner_solve(learner *self, const solve_request *request, model **result,
                            spdlrr_error *error) {
    solve_settings settings = learner_solve_settings(self);
    const model *previous = request->cold ? NULL : self->fitted;
    if (!request->svt)
        return solve_factored(self->atoms, &settings, previous, result, error);
    AUTO_FREE float *grams = NULL;
    TRY(gather_grams(self, &grams, error));
    return solve_svt(self->atoms, grams, &settings, previous, result, error);
}

spdlrr_status learner_commit(learner *self, const model *fitted, spdlrr_error *error) {
    epoch_record record = {
        .time = 1e-6 * (double)g_get_real_time(),
        .covered = self->covered,
        .atoms = fitted->atoms,
        .rank = fitted->rank,
        .lambda = fitted->lambda,
        .info = fitted->info,
    };
    TRY(take_epoch(self, &record, error));
    AUTO(model) model *previous = self->fitted;
    self->fitted = model_retain(fitted);
    self->record = record;
    self->withdrawn = self->outdated = false;
    return SPDLRR_OK;
}

spdlrr_status learner_update(learner *self, const solve_request *request, spdlrr_error *error) {
    bool stale;
    TRY(learner_choose(self, &stale, error));
    if (!stale && !(request->force && self->chosen->len > 0))
        return SPDLRR_OK;
    AUTO(model) model *fitted = NULL;
    TRY(learner_load(self, error));
    TRY(learner_solve(self, request, &fitted, error));
    return learner_commit(self, fitted, error);
}
