/* The thread that codes and labels new points, and owns the PUB socket. Codes and epochs leave by
 * this one way, so no message has an older epoch than the one before it. */
#include <math.h>

#include "solver/base/clock.h"
#include "solver/tasks/labeller.h"
#include "workers/server_state.h"

enum {
    UNSAVED_POINTS = 4096,
    LEAST_BATCH = 8,
};

static const double SAVE_SECONDS = 2;
/* An epoch waits for the batch that is being coded, so batches are sized to take about this long.
 */
static const double BATCH_SECONDS = 0.01;

typedef struct press {
    server *owner;
    epoch_model current;
    labeller *classifier, *clustering;
    size_t batch_size;
    GArray *unsaved; /* code sets, which own their arrays */
    size_t unsaved_points;
    double save_at;
} press;

static void narrow(const double *numbers, size_t count, float *floats) {
    for (size_t k = 0; k < count; k++)
        floats[k] = (float)numbers[k];
}

spdlrr_status epoch_encode(const epoch_model *epoch, const char *type, json_t *header,
                           void **payload, size_t *size, spdlrr_error *error) {
    const model *fitted = epoch->fitted;
    size_t each = fitted->atoms * fitted->rank;
    float *factors = NEW(float, 2, each);
    if (!factors)
        return FAIL_MEMORY(error);
    narrow(fitted->a, each, factors);
    narrow(fitted->b, each, factors + each);
    *payload = factors;
    *size = 2 * each * sizeof(float);
    json_t *ids = json_array();
    for (size_t k = 0; k < fitted->atoms; k++)
        json_array_append_new(ids, json_integer(fitted->ids[k]));
    json_object_set_new(header, "type", json_string(type));
    record_to_json(&epoch->record, header);
    json_object_update_new(
        header, json_pack("{so sI ss s[iII] so}", "seconds", json_number(fitted->info.seconds),
                          "covered", (json_int_t)epoch->record.covered, "dtype", "float32", "shape",
                          2, (json_int_t)fitted->atoms, (json_int_t)fitted->rank, "atom_ids", ids));
    return SPDLRR_OK;
}

static void publish(press *self, const void *topic, size_t length, const json_t *header,
                    const void *payload, size_t size) {
    wire_send(self->owner->publisher, topic, length, true);
    wire_send_json(self->owner->publisher, header, true);
    wire_send(self->owner->publisher, payload, size, false);
}

static void publish_model(press *self, const char *type, const void *topic, size_t length) {
    json_auto_t *header = json_object();
    AUTO_FREE void *payload = NULL;
    size_t size;
    if (self->current.fitted &&
        epoch_encode(&self->current, type, header, &payload, &size, NULL) == SPDLRR_OK)
        publish(self, topic, length, header, payload, size);
}

/* A subscription is a byte 1 and the topic. */
static bool subscribes_to(parts *received, const char *prefix) {
    const char *text = parts_data(received, 0);
    return parts_size(received, 0) > strlen(prefix) && text[0] == 1 &&
           memcmp(text + 1, prefix, strlen(prefix)) == 0;
}

/* "snapshot..." gets the model under that topic. So does "join...", which is answered even while
 * there is none. */
static void answer_subscriptions(press *self) {
    parts received;
    for (int turn = 0; turn < 64 && parts_receive(self->owner->publisher, &received); turn++) {
        const char *topic = (const char *)parts_data(&received, 0) + 1;
        size_t length = parts_size(&received, 0) - 1;
        bool joining = subscribes_to(&received, "join");
        if (joining && !self->current.fitted) {
            json_auto_t *header =
                json_pack("{ss ss s[i]}", "type", "empty", "dtype", "float32", "shape", 0);
            publish(self, topic, length, header, "", 0);
        } else if (joining || subscribes_to(&received, "snapshot")) {
            publish_model(self, "snapshot", topic, length);
        }
        parts_clear(&received);
    }
}

static void load_labeller(server *owner, const char *name, labeller **held) {
    labeller_free(TAKE(*held));
    AUTO_FREE void *bytes = NULL;
    size_t size;
    spdlrr_error error;
    spdlrr_status status = store_blob(owner->target, name, &bytes, &size, &error);
    if (status == SPDLRR_OK && bytes)
        status = labeller_decode(bytes, size, held, &error);
    if (status != SPDLRR_OK)
        observer_notice(&owner->settings.observer, "the stored %s is not used: %s", name,
                        error.message);
}

static spdlrr_status add_labels(press *self, const labeller *trained, const stored_points *points,
                                const char *field, json_t *header, spdlrr_error *error) {
    if (!trained || labeller_model(trained)->dimension != points->dimension)
        return SPDLRR_OK;
    AUTO_FREE int *labels = NEW(int, 1, points->count);
    if (!labels)
        return FAIL_MEMORY(error);
    TRY(labeller_label(trained, self->owner->settings.threads, points->matrices, points->count,
                       labels, error));
    json_t *names = json_array();
    for (size_t k = 0; k < points->count; k++) {
        json_t *name = json_string(labeller_name(trained, labels[k]));
        json_array_append_new(names, name ? name : json_null());
    }
    json_object_set_new(header, field, names);
    return SPDLRR_OK;
}

static json_t *codes_header(const stored_points *points, const code_set *set, int64_t from) {
    json_t *ids = json_array(), *sources = json_array(), *frames = json_array();
    json_t *times = json_array(), *scores = json_array();
    for (size_t k = 0; k < points->count; k++) {
        json_array_append_new(ids, json_integer(points->ids[k]));
        json_array_append_new(sources, json_string(points->sources[k]));
        json_array_append_new(frames, json_integer(points->frames[k]));
        json_array_append_new(times, json_number(points->times[k]));
        json_array_append_new(scores, json_number(set->scores[k]));
    }
    return json_pack("{ss sI sI ss s[II] so so so so so}", "type", "code", "epoch",
                     (json_int_t)set->epoch, "from", (json_int_t)from, "dtype", "float32", "shape",
                     (json_int_t)set->count, (json_int_t)set->rank, "ids", ids, "sources", sources,
                     "frames", frames, "times", times, "scores", scores);
}

static spdlrr_status publish_codes(press *self, const stored_points *points, const code_set *set,
                                   spdlrr_error *error) {
    AUTO_FREE float *payload = NEW(float, set->count, set->rank);
    if (!payload)
        return FAIL_MEMORY(error);
    narrow(set->codes, set->count * set->rank, payload);
    json_auto_t *header = codes_header(points, set, self->owner->coded);
    if (atomic_exchange(&self->owner->labellers_changed, false)) {
        load_labeller(self->owner, STORE_CLASSIFIER, &self->classifier);
        load_labeller(self->owner, STORE_CLUSTERING, &self->clustering);
    }
    TRY(add_labels(self, self->clustering, points, "clusters", header, error));
    if (self->clustering)
        json_object_set(header, "labels", json_object_get(header, "clusters"));
    TRY(add_labels(self, self->classifier, points, "labels", header, error));
    publish(self, "code", strlen("code"), header, payload, set->count * set->rank * sizeof(float));
    return SPDLRR_OK;
}

static void free_code_set(void *held) {
    code_set *set = held;
    free((void *)set->ids);
    free((void *)set->codes);
    free((void *)set->scores);
}

static spdlrr_status code_next_batch(press *self, spdlrr_error *error) {
    server *owner = self->owner;
    const model *fitted = self->current.fitted;
    selection fresh = selection_all();
    fresh.first = owner->coded;
    fresh.end = owner->stored;
    AUTO(stored_points) stored_points *points = NULL;
    TRY(store_read(owner->target, &fresh, self->batch_size, true, &points, error));
    size_t count = points->count;
    if (count == 0) {
        owner->coded = fresh.end;
        return SPDLRR_OK;
    }
    double start = clock_seconds();
    AUTO_FREE double *codes = NEW(double, count, fitted->rank);
    AUTO_FREE double *scores = NEW(double, count, 1);
    if (!codes || !scores)
        return FAIL_MEMORY(error);
    TRY(codes_compute(fitted, owner->settings.threads, points->ids, points->matrices, count, codes,
                      scores, error));
    code_set set = {self->current.record.epoch, count, fitted->rank, points->ids, codes, scores};
    TRY(publish_codes(self, points, &set, error));
    owner->coded = points->ids[count - 1] + 1;
    meter_add(owner, &owner->code_rate, count);
    double fitting = (double)count * BATCH_SECONDS / (clock_seconds() - start);
    self->batch_size =
        (size_t)fmin(fmax(fitting, LEAST_BATCH), (double)codes_batch_size(fitted->dimension));
    set.ids = TAKE(points->ids);
    set.codes = TAKE(codes);
    set.scores = TAKE(scores);
    g_array_append_val(self->unsaved, set);
    self->unsaved_points += count;
    return SPDLRR_OK;
}

/* Codes that cannot be written are computed again by whoever reads them. */
static void save_codes(press *self) {
    if (self->unsaved->len > 0)
        (void)store_save_codes(self->owner->target, (const code_set *)self->unsaved->data,
                               self->unsaved->len, self->owner->coded, NULL);
    g_array_set_size(self->unsaved, 0);
    self->unsaved_points = 0;
    self->save_at = clock_seconds() + SAVE_SECONDS;
}

static bool has_backlog(const press *self) {
    return self->current.fitted && self->owner->coded < self->owner->stored;
}

static void wait_for_news(press *self, bool failed) {
    server *owner = self->owner;
    long milliseconds = failed ? 100 : has_backlog(self) ? 0 : self->unsaved->len ? 250 : -1;
    zmq_pollitem_t items[] = {{.fd = owner->epochs.bell, .events = ZMQ_POLLIN},
                              {.socket = owner->publisher, .events = ZMQ_POLLIN}};
    zmq_poll(items, 2, owner->ended[STAGE_PUBLISHER] ? 0 : milliseconds);
    if (items[0].revents)
        mailbox_wait(&owner->epochs, 0);
}

static void publish_epochs(press *self) {
    for (epoch_letter *news; (news = mailbox_take(&self->owner->epochs)); g_free(news)) {
        epoch_model_clear(&self->current);
        self->current = news->epoch;
        publish_model(self, "epoch", "epoch", strlen("epoch"));
    }
}

void *publisher_run(void *argument) {
    server *owner = ((worker *)argument)->owner;
    g_autoptr(GArray) unsaved = g_array_new(FALSE, FALSE, sizeof(code_set));
    g_array_set_clear_func(unsaved, free_code_set);
    press self = {owner, .batch_size = LEAST_BATCH, .unsaved = unsaved};
    for (bool last = false, failed = false; !last;) {
        wait_for_news(&self, failed);
        bool ending = owner->ended[STAGE_PUBLISHER];
        publish_epochs(&self);
        answer_subscriptions(&self);
        failed = has_backlog(&self) && code_next_batch(&self, NULL) != SPDLRR_OK;
        last = ending &&
               (failed || !has_backlog(&self) || server_stopping(owner, STOP_WORK_AFTER / 2));
        if (last || self.unsaved_points >= UNSAVED_POINTS || clock_seconds() >= self.save_at)
            save_codes(&self);
    }
    epoch_model_clear(&self.current);
    labeller_free(self.classifier);
    labeller_free(self.clustering);
    return NULL;
}
