#include "workers/client.h"

#include <math.h>

#include "solver/base/clock.h"
#include "workers/wire.h"

enum {
    WINDOW_BYTES = 8 << 20,
    REQUEST_OVERHEAD = 1024,
};

static const double GRACE_SECONDS = 1.5;
static const double RETRY_SECONDS = 0.5;

/* A request that has no reply yet. Its number goes before the empty frame, and comes back. */
typedef struct pending {
    uint64_t number;
    char *header;
    void *payload;
    size_t size;
    size_t points; /* of an "input", for which a second reply lists no ids */
    bool repeatable;
    bool awaited;        /* by client_request */
    unsigned generation; /* of the socket that it was last sent on */
} pending;

struct client {
    server_link link;
    GQueue window;
    size_t window_bytes, acknowledged;
    uint64_t last_number;
    unsigned generation;   /* on which the whole window has been sent */
    double interrupted_at; /* 0 until then */
    double failing_since;  /* 0 while the server can write */
    reply answer;
};

void reply_clear(reply *held) {
    json_decref(held->header);
    free(held->payload);
    *held = (reply){0};
}

static size_t pending_bytes(const pending *request) {
    return strlen(request->header) + request->size + REQUEST_OVERHEAD;
}

static void pending_free(void *held) {
    pending *request = held;
    free(request->header);
    free(request->payload);
    g_free(request);
}

static void abandon_window(client *self) {
    g_queue_clear_full(&self->window, pending_free);
    self->window_bytes = 0;
}

spdlrr_status client_open(const char *target, const link_settings *settings, client **result,
                          spdlrr_error *error) {
    AUTO(client) client *self = g_new0(client, 1);
    TRY(link_open(&self->link, target, ZMQ_DEALER, settings ? settings : &(link_settings){0},
                  error));
    *result = TAKE(self);
    return SPDLRR_OK;
}

void client_close(client *self) {
    if (!self)
        return;
    abandon_window(self);
    reply_clear(&self->answer);
    link_close(&self->link);
    g_free(self);
}

static void transmit(client *self, pending *request) {
    void *socket = self->link.socket;
    request->generation = self->link.generation;
    wire_send(socket, &request->number, sizeof request->number, true);
    wire_send(socket, "", 0, true);
    wire_send(socket, request->header, strlen(request->header), request->payload != NULL);
    if (request->payload)
        wire_send(socket, request->payload, request->size, false);
}

/* On a new socket, sends the window again in its order. */
static spdlrr_status retransmit(client *self, spdlrr_error *error) {
    if (!self->link.socket || self->generation == self->link.generation)
        return SPDLRR_OK;
    self->generation = self->link.generation;
    for (GList *entry = self->window.head; entry; entry = entry->next) {
        pending *request = entry->data;
        if (request->generation > 0 && !request->repeatable && self->link.was_connected)
            return FAIL(error, SPDLRR_IO,
                        "the connection to %s was lost, and the points may or may not be stored; "
                        "with a \"seq\" they would be sent again safely",
                        self->link.target);
        transmit(self, request);
    }
    return SPDLRR_OK;
}

static spdlrr_status enqueue(client *self, const message *request, bool awaited,
                             spdlrr_error *error) {
    if (request->size > MESSAGE_MAX_PAYLOAD)
        return FAIL(error, SPDLRR_LIMIT,
                    "too large: the payload has %zu bytes, and the limit is %d", request->size,
                    MESSAGE_MAX_PAYLOAD);
    const json_t *header = request->header;
    pending *added = g_new(pending, 1);
    *added = (pending){
        .number = ++self->last_number,
        .header = json_dumps(header, JSON_COMPACT),
        .payload = request->payload ? array_copy(request->payload, request->size) : NULL,
        .size = request->size,
        .repeatable = json_object_get(header, "op") || json_object_get(header, "seq") ||
                      json_object_get(header, "input"),
        .points =
            json_object_get(header, "input")
                ? (size_t)json_integer_value(json_array_get(json_object_get(header, "shape"), 0))
                : 0,
        .awaited = awaited,
    };
    if (!added->header || (request->payload && !added->payload)) {
        pending_free(added);
        return FAIL(error, SPDLRR_INVALID, "the request could not be put together");
    }
    g_queue_push_tail(&self->window, added);
    self->window_bytes += pending_bytes(added);
    if (self->link.socket && self->generation == self->link.generation)
        transmit(self, added);
    return retransmit(self, error);
}

/* Whether to go on after the server failed to write. */
static bool keep_trying(client *self, const spdlrr_error *cause) {
    const link_settings *settings = &self->link.settings;
    if (self->failing_since == 0 && settings->wait > 0) {
        observer_notice(&settings->observer, "trying again after: %s", cause->message);
        self->failing_since = clock_seconds();
    }
    return clock_seconds() < self->failing_since + settings->wait;
}

static spdlrr_status settle(client *self, GList *entry, reply *answer, spdlrr_error *error) {
    pending *request = entry->data;
    spdlrr_error cause;
    spdlrr_status status = wire_status(answer->header, &cause);
    bool passing = status == SPDLRR_IO || status == SPDLRR_CANCELLED;
    if (passing && !request->awaited && request->repeatable && keep_trying(self, &cause)) {
        g_usleep((gulong)(RETRY_SECONDS * G_USEC_PER_SEC));
        return link_renew(&self->link, error);
    }
    if (status != SPDLRR_OK)
        return FAIL(error, status, "%s", cause.message);
    self->failing_since = 0;
    if (request->awaited) {
        self->answer = *answer;
        *answer = (reply){0};
    } else {
        self->acknowledged +=
            size_max(json_array_size(json_object_get(answer->header, "ids")), request->points);
    }
    self->window_bytes -= pending_bytes(request);
    g_queue_delete_link(&self->window, entry);
    pending_free(request);
    return SPDLRR_OK;
}

static spdlrr_status take_reply(client *self, spdlrr_error *error) {
    AUTO_PARTS parts frames = {0};
    uint64_t number;
    if (!parts_receive(self->link.socket, &frames) || frames.count < 3 ||
        parts_size(&frames, 0) != sizeof number)
        return SPDLRR_OK;
    memcpy(&number, parts_data(&frames, 0), sizeof number);
    GList *entry = self->window.head;
    while (entry && ((pending *)entry->data)->number != number)
        entry = entry->next;
    if (!entry)
        return SPDLRR_OK;
    AUTO_REPLY reply answer = {json_loadb(parts_data(&frames, 2), parts_size(&frames, 2), 0, NULL),
                               NULL, 0};
    if (!json_is_object(answer.header))
        return FAIL(error, SPDLRR_IO, "%s does not answer as a spdlrr server", self->link.target);
    if (frames.count > 3) {
        answer.size = parts_size(&frames, 3);
        if (!(answer.payload = array_copy(parts_data(&frames, 3), answer.size)))
            return FAIL_MEMORY(error);
    }
    return settle(self, entry, &answer, error);
}

static spdlrr_status check_interruption(client *self, spdlrr_error *error) {
    if (!observer_interrupted(&self->link.settings.observer)) {
        self->interrupted_at = 0;
        return SPDLRR_OK;
    }
    if (self->interrupted_at == 0)
        self->interrupted_at = clock_seconds();
    const pending *oldest = g_queue_peek_head(&self->window);
    bool over = oldest->awaited || clock_seconds() > self->interrupted_at + GRACE_SECONDS;
    return over ? FAIL(error, SPDLRR_CANCELLED, "interrupted") : SPDLRR_OK;
}

/* Takes the replies that are there, and waits for more until at most `bytes` are under way. */
static spdlrr_status shrink_window(client *self, size_t bytes, double deadline,
                                   spdlrr_error *error) {
    for (bool readable = true; self->window_bytes > (readable ? 0 : bytes);) {
        double left = self->window_bytes > bytes ? deadline - clock_seconds() : 0;
        if (left < 0)
            return FAIL(error, SPDLRR_BUSY, "%s did not answer in time", self->link.target);
        TRY(check_interruption(self, error));
        TRY(link_wait(&self->link, left, &readable, error));
        if (readable)
            TRY(take_reply(self, error));
        TRY(retransmit(self, error));
    }
    return SPDLRR_OK;
}

static spdlrr_status conclude(client *self, spdlrr_status status) {
    if (status != SPDLRR_OK)
        abandon_window(self);
    return status;
}

spdlrr_status client_request(client *self, const message *request, double seconds, reply *answer,
                             spdlrr_error *error) {
    TRY(client_flush(self, error));
    TRY(conclude(self, enqueue(self, request, true, error)));
    TRY(conclude(self, shrink_window(self, 0, clock_seconds() + seconds, error)));
    if (answer) {
        *answer = self->answer;
        self->answer = (reply){0};
    }
    reply_clear(&self->answer);
    return SPDLRR_OK;
}

spdlrr_status client_send(client *self, const message *request, spdlrr_error *error) {
    TRY(conclude(self, enqueue(self, request, false, error)));
    return conclude(self, shrink_window(self, WINDOW_BYTES, INFINITY, error));
}

spdlrr_status client_flush(client *self, spdlrr_error *error) {
    return conclude(self, shrink_window(self, 0, INFINITY, error));
}

size_t client_acknowledged(const client *self) {
    return self->acknowledged;
}
