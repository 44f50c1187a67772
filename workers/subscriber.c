#include "workers/subscriber.h"

#include <math.h>

#include "solver/base/clock.h"
#include "workers/wire.h"

struct subscriber {
    server_link link;
    unsigned generation; /* of the socket that has the subscriptions */
    char wish[48];       /* the topic under which the snapshot is to come */
    double wished_at;
    bool joined;     /* a wish was answered, so the subscriptions before it are in force */
    reply first;     /* the snapshot that answered it, until it is taken */
    size_t backlog;  /* messages read since there last was a pause */
    int64_t epoch;   /* of the last model received, or 0 */
    int64_t next_id; /* after the last code received, or -1 */
};

static const double WISH_SECONDS = 1;
static const double JOIN_SECONDS = 10; /* after which the answer is taken for lost */
static const size_t BACKLOG_MESSAGES = 128;

static void wish_for_snapshot(subscriber *self) {
    void *socket = self->link.socket;
    if (self->wish[0])
        zmq_setsockopt(socket, ZMQ_UNSUBSCRIBE, self->wish, strlen(self->wish));
    g_snprintf(self->wish, sizeof self->wish, "join %08x%08x", g_random_int(), g_random_int());
    zmq_setsockopt(socket, ZMQ_SUBSCRIBE, self->wish, strlen(self->wish));
    self->wished_at = clock_seconds();
}

static void subscribe(subscriber *self) {
    if (!self->link.socket || self->generation == self->link.generation)
        return;
    self->generation = self->link.generation;
    self->wish[0] = '\0';
    zmq_setsockopt(self->link.socket, ZMQ_SUBSCRIBE, "code", strlen("code"));
    zmq_setsockopt(self->link.socket, ZMQ_SUBSCRIBE, "epoch", strlen("epoch"));
    wish_for_snapshot(self);
}

void subscriber_close(subscriber *self) {
    if (!self)
        return;
    link_close(&self->link);
    reply_clear(&self->first);
    g_free(self);
}

static json_int_t integer_of(const json_t *header, const char *name) {
    return json_integer_value(json_object_get(header, name));
}

static bool payload_fits(const json_t *header, size_t size) {
    const json_t *shape = json_object_get(header, "shape"), *ids = json_object_get(header, "ids");
    double bytes = sizeof(float);
    for (size_t axis = 0; axis < json_array_size(shape); axis++)
        bytes *= fmax((double)json_integer_value(json_array_get(shape, axis)), 0);
    bool rows_fit = json_array_size(shape) == 2 &&
                    (size_t)json_integer_value(json_array_get(shape, 0)) == json_array_size(ids);
    return bytes == (double)size && size > 0 && (ids ? rows_fit : json_array_size(shape) == 3);
}

static void follow_codes(subscriber *self, json_t *header) {
    const json_t *ids = json_object_get(header, "ids");
    json_int_t from = integer_of(header, "from");
    if (self->next_id >= 0 && from > self->next_id)
        json_object_set_new(header, "missed_ids",
                            json_pack("[II]", (json_int_t)self->next_id, from - 1));
    self->next_id = json_integer_value(json_array_get(ids, json_array_size(ids) - 1)) + 1;
    if (integer_of(header, "epoch") > self->epoch &&
        clock_seconds() > self->wished_at + WISH_SECONDS)
        wish_for_snapshot(self);
}

/* False for a model that is known already. */
static bool follow_model(subscriber *self, json_t *header) {
    json_int_t epoch = integer_of(header, "epoch"), missed = epoch - self->epoch - 1;
    if (self->epoch > 0 && missed > 0)
        json_object_set_new(header, "missed_epochs", json_integer(missed));
    self->epoch = epoch;
    self->wished_at = 0;
    return missed != -1;
}

static spdlrr_status take_message(subscriber *self, reply *received, spdlrr_error *error) {
    AUTO_PARTS parts frames = {0};
    if (!parts_receive(self->link.socket, &frames))
        return SPDLRR_OK;
    bool answer = parts_size(&frames, 0) == strlen(self->wish) &&
                  memcmp(parts_data(&frames, 0), self->wish, strlen(self->wish)) == 0;
    self->joined |= answer;
    if (!self->joined || (answer && frames.count == 3 && parts_size(&frames, 2) == 0))
        return SPDLRR_OK;
    json_auto_t *header = frames.count == 3
                              ? json_loadb(parts_data(&frames, 1), parts_size(&frames, 1), 0, NULL)
                              : NULL;
    if (!header || !payload_fits(header, parts_size(&frames, 2)))
        return FAIL(error, SPDLRR_IO, "%s does not publish as a spdlrr server", self->link.target);
    if (json_object_get(header, "ids"))
        follow_codes(self, header);
    else if (!follow_model(self, header))
        return SPDLRR_OK;
    received->size = parts_size(&frames, 2);
    if (!(received->payload = array_copy(parts_data(&frames, 2), received->size)))
        return FAIL_MEMORY(error);
    received->header = json_incref(header);
    return SPDLRR_OK;
}

static spdlrr_status attend(subscriber *self, double seconds, reply *received,
                            spdlrr_error *error) {
    bool readable;
    if (observer_interrupted(&self->link.settings.observer))
        return FAIL(error, SPDLRR_CANCELLED, "interrupted");
    TRY(link_wait(&self->link, seconds, &readable, error));
    subscribe(self);
    if (readable)
        TRY(take_message(self, received, error));
    /* After a backlog, the last messages may have been dropped with nothing to follow them. */
    else if (self->link.connected && self->backlog >= BACKLOG_MESSAGES)
        wish_for_snapshot(self);
    self->backlog = readable ? self->backlog + 1 : 0;
    return SPDLRR_OK;
}

spdlrr_status subscriber_open(const char *target, const link_settings *settings,
                              subscriber **result, spdlrr_error *error) {
    AUTO(subscriber) subscriber *self = g_new0(subscriber, 1);
    self->next_id = -1;
    TRY(link_open(&self->link, target, ZMQ_SUB, settings ? settings : &(link_settings){0}, error));
    subscribe(self);
    for (double patience = JOIN_SECONDS; !self->joined;) {
        TRY(attend(self, WISH_SECONDS, &self->first, error));
        if (self->joined || !self->link.connected || clock_seconds() < self->wished_at + patience)
            continue;
        /* A large model on a slow link may only be late. */
        patience *= 2;
        wish_for_snapshot(self);
    }
    *result = TAKE(self);
    return SPDLRR_OK;
}

spdlrr_status subscriber_next(subscriber *self, double seconds, reply *received,
                              spdlrr_error *error) {
    double deadline = clock_seconds() + seconds;
    *received = self->first;
    self->first = (reply){0};
    for (bool more = true; more && !received->header; more = clock_seconds() < deadline)
        TRY(attend(self, deadline - clock_seconds(), received, error));
    return SPDLRR_OK;
}
