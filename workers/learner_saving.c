#include <math.h>
#include <pthread.h>

#include "workers/learner_state.h"

bool learner_is_saved(const learner *self) {
    return self->unsaved->len == 0;
}

spdlrr_status learner_save(learner *self, spdlrr_error *error) {
    if (learner_is_saved(self))
        return SPDLRR_OK;
    TRY(store_save_model(self->target, self->fitted, (const epoch_record *)self->unsaved->data,
                         self->unsaved->len, error));
    g_array_set_size(self->unsaved, 0);
    return SPDLRR_OK;
}

static uint64_t budget(int64_t setting) {
    return setting == SETTING_ALL ? UINT64_MAX : (uint64_t)setting;
}

static spdlrr_status write_caches(learner *self, const cache_job *job, bool with_grams,
                                  spdlrr_error *error) {
    bool fits;
    TRY(store_save_logs(self->target, job, budget(self->stored.log_cache), &fits, error));
    if (!fits && self->stored.log_cache != 0 && !self->settings.live)
        observer_notice(
            &self->settings.observer,
            "the logarithms are not cached: they would pass --log-cache or fill the disk");
    if (!with_grams || cache_job_is_over(job))
        return SPDLRR_OK;
    return store_save_grams(self->target, job, budget(self->stored.gram_cache), &self->gram_entries,
                            error);
}

void learner_save_caches(learner *self, const id_list *among, double deadline, bool bulk) {
    /* Without a rule, points were forgotten since the atoms were chosen. */
    if (!self->refreshed || !self->rule || dictionary_held_share(self->atoms) < 1)
        return;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    id_list loaded = ids_of(self->loaded);
    for (size_t k = 0; k < loaded.count; k++)
        if (ids_contain(ids_of(self->chosen), loaded.ids[k]) &&
            (!among || ids_contain(*among, loaded.ids[k])))
            g_array_append_vals(ids, &loaded.ids[k], 1);
    cache_job job = {
        .atoms = self->atoms,
        .dimension = (size_t)self->stored.dimension,
        .ids = ids_of(ids),
        .threads = isinf(deadline) ? self->settings.threads : NULL,
        .deadline = deadline,
        .bulk = bulk,
    };
    spdlrr_error error;
    bool whole = ids->len == loaded.count;
    spdlrr_status status = write_caches(self, &job, whole, &error);
    if (status != SPDLRR_OK && isinf(deadline) && store_mend_caches(self->target))
        status = write_caches(self, &job, whole, &error);
    if (status != SPDLRR_OK)
        observer_notice(&self->settings.observer, "a cache was not written: %s", error.message);
    store_set_bulk(self->target, false);
}

/* Codes the points of `batch` that are not atoms. */
static spdlrr_status code_batch(learner *self, stored_points *batch, spdlrr_error *error) {
    const model *fitted = self->fitted;
    size_t count = 0, area = fitted->dimension * fitted->dimension;
    int64_t end = batch->ids[batch->count - 1] + 1;
    for (size_t k = 0; k < batch->count; k++) {
        if (model_find(fitted, batch->ids[k]) < fitted->atoms)
            continue;
        memmove(batch->matrices + count * area, batch->matrices + k * area, area * sizeof(double));
        batch->ids[count++] = batch->ids[k];
    }
    AUTO_FREE double *codes = NEW(double, count, fitted->rank);
    AUTO_FREE double *scores = NEW(double, count, 1);
    if (!codes || !scores)
        return FAIL_MEMORY(error);
    if (count > 0)
        TRY(model_code(fitted, self->settings.threads, batch->matrices, count, NULL, codes, scores,
                       error));
    self->codes += count;
    code_set set = {self->record.epoch, count, fitted->rank, batch->ids, codes, scores};
    return store_save_codes(self->target, &set, 1, end, error);
}

spdlrr_status learner_code(learner *self, spdlrr_error *error) {
    const model *fitted = learner_model(self);
    if (!fitted)
        return SPDLRR_OK;
    code_set atoms = {self->record.epoch, fitted->atoms, fitted->rank,
                      fitted->ids,        fitted->codes, NULL};
    TRY(store_save_codes(self->target, &atoms, 1, 0, error));
    store_counts counts;
    TRY(store_count(self->target, &counts, error));
    selection rest = selection_all();
    for (rest.first = counts.coded;;) {
        AUTO(stored_points) stored_points *batch = NULL;
        TRY(store_read(self->target, &rest, codes_batch_size(fitted->dimension), true, &batch,
                       error));
        if (batch->count == 0)
            return SPDLRR_OK;
        observer_progress(&self->settings.observer, "coding", (size_t)(rest.first - counts.coded),
                          (size_t)(counts.next_id - counts.coded));
        rest.first = batch->ids[batch->count - 1] + 1;
        TRY(code_batch(self, batch, error));
    }
}

static void *save_all_caches(void *self) {
    learner_save_caches(self, NULL, INFINITY, true);
    return NULL;
}

/* Writing the caches mostly waits for the disk, so it runs beside the solve, unless the solve is
 * going to read them. */
static spdlrr_status solve_and_cache(learner *self, const solve_request *request,
                                     spdlrr_error *error) {
    TRY(learner_load(self, error));
    pthread_t writer;
    bool beside = !request->svt && pthread_create(&writer, NULL, save_all_caches, self) == 0;
    if (!beside)
        save_all_caches(self);
    AUTO(model) model *fitted = NULL;
    spdlrr_status status = learner_solve(self, request, &fitted, error);
    if (beside)
        pthread_join(writer, NULL);
    TRY(status);
    return learner_commit(self, fitted, error);
}

spdlrr_status learner_settle(learner *self, const solve_request *request, spdlrr_error *error) {
    bool stale;
    TRY(learner_choose(self, &stale, error));
    if (stale || (request->force && self->chosen->len > 0))
        TRY(solve_and_cache(self, request, error));
    TRY(learner_save(self, error));
    return learner_code(self, error);
}
