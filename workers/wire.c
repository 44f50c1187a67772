#include "workers/wire.h"

#include <errno.h>
#include <glib.h>

#include "solver/base/memory.h"

static const char *const STATUS_WORDS[] = {
    [SPDLRR_INVALID] = "invalid",   [SPDLRR_LIMIT] = "limit",
    [SPDLRR_NO_MEMORY] = "memory",  [SPDLRR_IO] = "io",
    [SPDLRR_BUSY] = "busy",         [SPDLRR_NUMERIC] = "numeric",
    [SPDLRR_CANCELLED] = "stopped",
};

static bool receive_frame(void *socket, zmq_msg_t *frame) {
    zmq_msg_init(frame);
    int outcome;
    do
        outcome = zmq_msg_recv(frame, socket, ZMQ_DONTWAIT);
    while (outcome < 0 && errno == EINTR);
    return outcome >= 0;
}

bool parts_receive(void *socket, parts *received) {
    received->count = received->dropped = 0;
    for (bool more = true; more;) {
        zmq_msg_t spare;
        bool kept = received->count < WIRE_MAX_PARTS;
        zmq_msg_t *frame = kept ? &received->frames[received->count] : &spare;
        if (!receive_frame(socket, frame))
            break;
        more = zmq_msg_more(frame);
        if (!kept)
            zmq_msg_close(frame);
        ++*(kept ? &received->count : &received->dropped);
    }
    return received->count > 0;
}

void parts_clear(parts *held) {
    while (held->count > 0)
        zmq_msg_close(&held->frames[--held->count]);
}

const void *parts_data(parts *held, size_t index) {
    const void *data = zmq_msg_data(&held->frames[index]);
    return data ? data : "";
}

size_t parts_size(const parts *held, size_t index) {
    return zmq_msg_size(&held->frames[index]);
}

void wire_set(void *socket, int option, int value) {
    zmq_setsockopt(socket, option, &value, sizeof value);
}

spdlrr_status wire_socket(void *context, int type, int linger, void **socket, spdlrr_error *error) {
    *socket = context ? zmq_socket(context, type) : NULL;
    if (!*socket)
        return FAIL(error, SPDLRR_IO, "a socket could not be made: %s", zmq_strerror(errno));
    wire_set(*socket, ZMQ_LINGER, linger);
    /* A peer that has lost power sends no goodbye. */
    wire_set(*socket, ZMQ_TCP_KEEPALIVE, 1);
    wire_set(*socket, ZMQ_TCP_KEEPALIVE_IDLE, 10);
    wire_set(*socket, ZMQ_TCP_KEEPALIVE_INTVL, 5);
    wire_set(*socket, ZMQ_TCP_KEEPALIVE_CNT, 4);
    return SPDLRR_OK;
}

void wire_close(void **socket) {
    if (*socket)
        zmq_close(*socket);
    *socket = NULL;
}

void wire_end(void *context) {
    while (context && zmq_ctx_term(context) != 0 && errno == EINTR)
        continue;
}

void wire_send(void *socket, const void *bytes, size_t size, bool more) {
    while (zmq_send(socket, bytes, size, ZMQ_DONTWAIT | (more ? ZMQ_SNDMORE : 0)) < 0 &&
           errno == EINTR)
        continue;
}

void wire_send_json(void *socket, const json_t *value, bool more) {
    AUTO_FREE char *text = json_dumps(value, JSON_COMPACT);
    wire_send(socket, text, text ? strlen(text) : 0, more);
}

json_t *wire_error(spdlrr_status status, const spdlrr_error *error) {
    g_autofree char *text = g_utf8_make_valid(error->message, -1);
    return json_pack("{ss ss}", "error", text, "code", STATUS_WORDS[status]);
}

spdlrr_status wire_status(const json_t *reply, spdlrr_error *error) {
    const char *text = json_string_value(json_object_get(reply, "error"));
    const char *word = json_string_value(json_object_get(reply, "code"));
    if (!text)
        return SPDLRR_OK;
    error_format(error, "%s", text);
    for (size_t status = SPDLRR_INVALID; status < G_N_ELEMENTS(STATUS_WORDS); status++)
        if (g_strcmp0(word, STATUS_WORDS[status]) == 0)
            return (spdlrr_status)status;
    return SPDLRR_INVALID;
}
