/* The thread for the requests that need no solver. It reads through a connection of its own, so
 * that a search and the writer do not wait for each other. */
#include <math.h>

#include "solver/base/clock.h"
#include "solver/geometry/spd.h"
#include "workers/recipe.h"
#include "workers/server_state.h"

static const double SECONDS_PER_DAY = 86400;
static const double FIRST_MODEL_SECONDS = 3;

typedef struct desk {
    server *owner;
    store *reader;        /* opened when it is first needed */
    double patience_ends; /* for the first model; 0 until it is waited for */
} desk;

static spdlrr_status open_reader(desk *self, spdlrr_error *error) {
    if (self->reader)
        return SPDLRR_OK;
    return store_open(store_path(self->owner->target), STORE_READ, &self->reader, error);
}

/* At the present rate; a point takes its matrix, its key, its code and three rows' overhead. */
static double days_until_full(server *owner, const json_t *status, double rate, size_t rank) {
    size_t d = (size_t)json_integer_value(json_object_get(status, "dimension"));
    double bytes = 12.0 * (double)spd_packed_size(d) + 4.0 * (double)rank + 80;
    double days = (double)store_free_space(owner->target) / (rate * bytes * SECONDS_PER_DAY);
    return rate > 1e-3 && !owner->settings.retain_bytes ? days : NAN;
}

static spdlrr_status tell_status(desk *self, job *asked, spdlrr_error *error) {
    server *owner = self->owner;
    int64_t coded = owner->coded, passed = MIN(owner->covered, coded);
    AUTO_EPOCH epoch_model current = server_current(owner);
    TRY(open_reader(self, error));
    TRY(answer_status(self->reader, &current.record, passed, asked->reply, error));
    double rate = meter_read(owner, &owner->point_rate);
    pthread_mutex_lock(&owner->lock);
    json_t *problem = owner->problem.message[0] ? json_string(owner->problem.message) : NULL;
    pthread_mutex_unlock(&owner->lock);
    json_object_update_new(
        asked->reply,
        json_pack("{sb so* so* sI sI sI so so so so so*}", "serving", true, "ingest",
                  json_string(owner->ingest_endpoint), "publish",
                  json_string(owner->publish_endpoint), "queued_bytes",
                  (json_int_t)(owner->queued_bytes - asked->bytes), "unsolved",
                  (json_int_t)MAX(owner->stored - owner->covered, 0), "uncoded",
                  (json_int_t)MAX(owner->stored - coded, 0), "points_per_second", json_number(rate),
                  "codes_per_second", json_number(meter_read(owner, &owner->code_rate)),
                  "epochs_per_second", json_number(meter_read(owner, &owner->epoch_rate)),
                  "days_until_full",
                  json_number(days_until_full(owner, asked->reply, rate, current.record.rank)),
                  "problem", problem));
    return SPDLRR_OK;
}

/* A query that follows the first points at once waits a little for their model. */
static epoch_model await_model(desk *self) {
    server *owner = self->owner;
    for (;; g_usleep(1000)) {
        bool solving = owner->stored > owner->covered && !server_stopping(owner, 0);
        epoch_model current = server_current(owner);
        if (current.fitted || !solving)
            return current;
        if (self->patience_ends == 0)
            self->patience_ends = clock_seconds() + FIRST_MODEL_SECONDS;
        if (clock_seconds() > self->patience_ends)
            return current;
    }
}

static spdlrr_status tell_point(desk *self, job *asked, spdlrr_error *error) {
    AUTO_EPOCH epoch_model current = await_model(self);
    TRY(open_reader(self, error));
    return (strcmp(asked->op, "get") == 0 ? answer_get : answer_similar)(
        self->reader, &current, self->owner->settings.threads, &asked->request, asked->reply,
        error);
}

static spdlrr_status tell_snapshot(desk *self, job *asked, spdlrr_error *error) {
    AUTO_EPOCH epoch_model current = await_model(self);
    if (!current.fitted)
        return FAIL(error, SPDLRR_BUSY, "there is no model yet");
    return epoch_encode(&current, "snapshot", asked->reply, &asked->attachment,
                        &asked->attachment_size, error);
}

/* With a "proposal", settles how frames become points unless that is done. */
static spdlrr_status tell_settings(desk *self, job *asked, spdlrr_error *error) {
    const json_t *proposed = json_object_get(asked->request.header, "proposal");
    store_settings settings, proposal = settings_defaults();
    descriptor_settings recipe;
    if (proposed) {
        TRY(settings_apply(&proposal, proposed, error));
        TRY(recipe_from_settings(&proposal, &recipe, error));
        proposal.dimension = (int64_t)descriptor_dimension(recipe.kind);
        if (proposal.dimension == 0 || !settings_are_settled(&proposal))
            return FAIL(error, SPDLRR_INVALID,
                        "a proposal needs a descriptor, and a block or an area");
        TRY(store_settle(self->owner->target, &proposal, &settings, error));
    } else {
        TRY(store_get_settings(self->owner->target, &settings, error));
    }
    json_object_set_new(asked->reply, "settings", settings_to_json(&settings));
    return SPDLRR_OK;
}

static spdlrr_status tell_position(desk *self, job *asked, spdlrr_error *error) {
    const json_t *hashes = json_object_get(asked->request.header, "hashes");
    json_t *inputs = json_array();
    json_object_set_new(asked->reply, "inputs", inputs);
    for (size_t k = 0; k < json_array_size(hashes); k++) {
        int64_t position;
        bool complete;
        TRY(store_input_position(self->owner->target, json_string_value(json_array_get(hashes, k)),
                                 &position, &complete, error));
        json_array_append_new(
            inputs, json_pack("{sI sb}", "points", (json_int_t)position, "complete", complete));
    }
    return SPDLRR_OK;
}

static spdlrr_status take_labels(desk *self, job *asked, spdlrr_error *error) {
    TRY(job_check_trust(asked, error));
    return answer_label(self->owner->target, &asked->request, asked->reply, error);
}

static spdlrr_status take_blob(desk *self, job *asked, spdlrr_error *error) {
    const char *name = NULL;
    TRY(job_check_trust(asked, error));
    TRY(field_text(asked->request.header, "name", &name, error));
    if (!name)
        return FAIL(error, SPDLRR_INVALID, "the request needs a \"name\"");
    TRY(store_set_blob(self->owner->target, name, asked->request.payload, asked->request.size,
                       error));
    self->owner->labellers_changed = true;
    return SPDLRR_OK;
}

static spdlrr_status take_gram_wish(desk *self, job *asked, spdlrr_error *error) {
    int64_t base = 0;
    TRY(job_check_trust(asked, error));
    TRY(field_count(asked->request.header, "id", &base, error));
    return store_ask_gram(self->owner->target, base, error);
}

static const struct {
    const char *op;
    spdlrr_status (*answer)(desk *self, job *asked, spdlrr_error *error);
} OPS[] = {
    {"status", tell_status},     {"get", tell_point},         {"similar", tell_point},
    {"snapshot", tell_snapshot}, {"settings", tell_settings}, {"resume", tell_position},
    {"label", take_labels},      {"keep", take_blob},         {"cache_gram", take_gram_wish},
};

static spdlrr_status answer(desk *self, job *asked, spdlrr_error *error) {
    if (server_stopping(self->owner, STOP_WORK_AFTER))
        return FAIL(error, SPDLRR_CANCELLED, "the server is stopping");
    for (size_t k = 0; k < G_N_ELEMENTS(OPS); k++)
        if (strcmp(asked->op, OPS[k].op) == 0)
            return OPS[k].answer(self, asked, error);
    return FAIL(error, SPDLRR_INVALID,
                "unknown op \"%.40s\"; try status, get, similar, solve or snapshot", asked->op);
}

void *queries_run(void *argument) {
    desk self = {.owner = ((worker *)argument)->owner};
    for (bool last = false; !last;) {
        mailbox_wait(&self.owner->queries, INFINITY);
        last = self.owner->ended[STAGE_QUERIES];
        for (job *asked; (asked = mailbox_take(&self.owner->queries));) {
            spdlrr_error error;
            job_finish(self.owner, asked, answer(&self, asked, &error), &error);
        }
    }
    store_close(self.reader);
    return NULL;
}
