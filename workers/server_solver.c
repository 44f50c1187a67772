/* The solver's thread. It takes all that has arrived, solves from the previous model and hands the
 * epoch on, so a burst costs one solve. Between solves it writes things down and forgets. */
#include <math.h>

#include "solver/base/clock.h"
#include "workers/server_state.h"

static const double DEFAULT_FLUSH_SECONDS = 300;
static const double RETRY_SECONDS = 1;
static const double WIPE_SECONDS = 60;
/* A model can be recomputed, so it is written no faster than this, but at least once a minute. */
static const double MODEL_BYTES_PER_SECOND = 100e3;

typedef struct schedule {
    server *owner;
    double solve_at, save_at, flush_at, retain_at; /* of clock_seconds */
    double wipe_at;   /* INFINITY while no forgotten point's bytes are left */
    GArray *veterans; /* the atoms as of the last flush */
} schedule;

bool solver_handles(const char *op) {
    static const char *const OPS[] = {"solve", "sync", "configure", "forget", NULL};
    return g_strv_contains(OPS, op);
}

static void announce(server *self) {
    const model *fitted = learner_model(self->solver);
    epoch_model next = {fitted ? model_retain(fitted) : NULL, learner_record(self->solver)};
    pthread_mutex_lock(&self->lock);
    AUTO_EPOCH epoch_model previous = self->current;
    self->current = next;
    pthread_mutex_unlock(&self->lock);
    if (previous.fitted == next.fitted)
        return;
    server_post_epoch(self);
    meter_add(self, &self->epoch_rate, 1);
}

static void note_outcome(server *self, spdlrr_status status, const spdlrr_error *error) {
    spdlrr_error problem =
        status == SPDLRR_OK || status == SPDLRR_CANCELLED ? (spdlrr_error){""} : *error;
    pthread_mutex_lock(&self->lock);
    bool changed = strcmp(problem.message, self->problem.message) != 0;
    self->problem = problem;
    pthread_mutex_unlock(&self->lock);
    if (changed && problem.message[0])
        observer_notice(&self->settings.observer, "the model cannot be updated: %s",
                        problem.message);
}

static void catch_up(schedule *plan) {
    server *self = plan->owner;
    spdlrr_error error;
    spdlrr_status status = learner_update(self->solver, &(solve_request){0}, &error);
    announce(self);
    note_outcome(self, status, &error);
    if (status == SPDLRR_OK)
        self->covered = learner_covered(self->solver);
    plan->solve_at = status == SPDLRR_OK ? INFINITY : clock_seconds() + RETRY_SECONDS;
}

static bool is_behind(const schedule *plan) {
    return isinf(plan->solve_at) ? plan->owner->stored > plan->owner->covered
                                 : clock_seconds() >= plan->solve_at;
}

static void save_model(schedule *plan) {
    const model *fitted = learner_model(plan->owner->solver);
    size_t numbers = fitted->atoms * (fitted->dimension * fitted->dimension + 3 * fitted->rank);
    double pause = fmin(fmax(8.0 * (double)numbers / MODEL_BYTES_PER_SECOND, 0.5), 60);
    (void)learner_save(plan->owner->solver, NULL);
    plan->save_at = clock_seconds() + pause;
}

static double flush_seconds(const server *self) {
    return self->settings.flush_seconds > 0 ? self->settings.flush_seconds : DEFAULT_FLUSH_SECONDS;
}

static void enlist_veterans(schedule *plan) {
    id_list atoms = learner_atoms(plan->owner->solver);
    g_array_set_size(plan->veterans, 0);
    g_array_append_vals(plan->veterans, atoms.ids, atoms.count);
    plan->flush_at = clock_seconds() + flush_seconds(plan->owner);
}

/* Only atoms that have lasted since the previous flush are written: the others may be gone soon. */
static void flush_caches(schedule *plan) {
    id_list veterans = {(const int64_t *)plan->veterans->data, plan->veterans->len};
    if (veterans.count > 0)
        learner_save_caches(plan->owner->solver, &veterans, INFINITY, false);
    enlist_veterans(plan);
}

/* Wiping holds up the writer, so it waits until there is a pause in the forgetting, or a minute. */
static void wipe_in_time(schedule *plan, bool forgetting) {
    if (forgetting)
        plan->wipe_at = fmin(plan->wipe_at, clock_seconds() + WIPE_SECONDS);
    if (isinf(plan->wipe_at) || (forgetting && clock_seconds() < plan->wipe_at))
        return;
    store_wipe_log(plan->owner->target);
    plan->wipe_at = INFINITY;
}

static spdlrr_status forget_expired(schedule *plan, spdlrr_error *error) {
    server *self = plan->owner;
    forget_rule rule = {selection_all(), INFINITY, .routine = true};
    forgotten outcome = {0};
    double age = self->settings.retain_age;
    plan->retain_at = clock_seconds() + (age > 0 ? fmin(fmax(age / 10, 0.5), 10) : 2);
    TRY(store_retention_end(self->target, age, self->settings.retain_bytes, &rule.chosen.end,
                            error));
    spdlrr_status status = learner_forget(self->solver, &rule, &outcome, error);
    if (outcome.points > 0) {
        /* The caches are gone, and would go again before they were of any use. */
        g_array_set_size(plan->veterans, 0);
        plan->solve_at = 0;
    }
    if (outcome.model)
        plan->save_at = 0;
    wipe_in_time(plan, outcome.points > 0);
    return status;
}

/* Does what is due, and returns the seconds until something next is. */
static double keep_up(schedule *plan) {
    server *self = plan->owner;
    spdlrr_error error;
    if (clock_seconds() >= plan->retain_at && forget_expired(plan, &error) == SPDLRR_IO)
        observer_notice(&self->settings.observer, "old points cannot be forgotten: %s",
                        error.message);
    if (is_behind(plan))
        catch_up(plan);
    if (!learner_is_saved(self->solver) && clock_seconds() >= plan->save_at)
        save_model(plan);
    if (clock_seconds() >= plan->flush_at && !server_stopping(self, 0))
        flush_caches(plan);
    double next = fmin(fmin(plan->solve_at, plan->flush_at), plan->retain_at);
    return (learner_is_saved(self->solver) ? next : fmin(next, plan->save_at)) - clock_seconds();
}

/* Whether the changes (may be NULL) are to no more than lambda and the tolerance. */
static bool only_tunes(const json_t *changes) {
    size_t tuned = !!json_object_get(changes, "lambda") + !!json_object_get(changes, "tolerance");
    return json_object_size(changes) == tuned;
}

static spdlrr_status obey(schedule *plan, job *order, spdlrr_error *error) {
    server *self = plan->owner;
    const json_t *settings = json_object_get(order->request.header, "settings");
    if (server_stopping(self, STOP_WORK_AFTER))
        return FAIL(error, SPDLRR_CANCELLED, "the server is stopping");
    if (!only_tunes(settings) || strcmp(order->op, "forget") == 0)
        TRY(job_check_trust(order, error));
    if (strcmp(order->op, "sync") == 0) {
        if (is_behind(plan))
            catch_up(plan);
        return learner_save(self->solver, error);
    }
    plan->solve_at = 0;
    if (strcmp(order->op, "solve") == 0)
        return answer_solve(self->target, self->solver, self->settings.embedded, &order->request,
                            order->reply, error);
    if (strcmp(order->op, "configure") == 0)
        return settings ? learner_configure(self->solver, settings, error) : SPDLRR_OK;
    spdlrr_status status =
        answer_forget(self->target, self->solver, &order->request, order->reply, error);
    self->labellers_changed = true;
    return status;
}

void *solver_run(void *argument) {
    server *self = ((worker *)argument)->owner;
    bool retains = self->settings.retain_age > 0 || self->settings.retain_bytes > 0;
    g_autoptr(GArray) veterans = g_array_new(FALSE, FALSE, sizeof(int64_t));
    schedule plan = {self, .retain_at = retains ? 0 : INFINITY, .wipe_at = INFINITY,
                     .veterans = veterans};
    double pause = 0;
    for (bool last = false; !last;) {
        mailbox_wait(&self->orders, pause);
        last = self->ended[STAGE_SOLVER];
        for (job *order; (order = mailbox_take(&self->orders));) {
            spdlrr_error error;
            spdlrr_status status = obey(&plan, order, &error);
            announce(self);
            job_finish(self, order, status, &error);
        }
        pause = self->settings.embedded ? INFINITY : keep_up(&plan);
    }
    spdlrr_error error;
    if (learner_save(self->solver, &error) != SPDLRR_OK)
        observer_notice(&self->settings.observer, "the last model was not saved: %s",
                        error.message);
    return NULL;
}
