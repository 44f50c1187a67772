/* Sockets and frames, as the server and its clients share them. */
#ifndef WORKERS_WIRE_H
#define WORKERS_WIRE_H

#include <jansson.h>
#include <stdbool.h>
#include <zmq.h>

#include "solver/base/error.h"

enum {
    WIRE_MAX_PARTS =
        5, /* an identity, a request's number, an empty frame, a header and a payload */
};

/* The frames of one message. */
typedef struct parts {
    zmq_msg_t frames[WIRE_MAX_PARTS];
    size_t count;
    size_t dropped; /* frames beyond those */
} parts;

/* False if no message is waiting. */
bool parts_receive(void *socket, parts *received);
void parts_clear(parts *held);
#define AUTO_PARTS __attribute__((cleanup(parts_clear)))
const void *parts_data(parts *held, size_t index);
size_t parts_size(const parts *held, size_t index);

/* A socket that waits at most `linger` milliseconds for what is unsent when it is closed. */
spdlrr_status wire_socket(void *context, int type, int linger, void **socket, spdlrr_error *error);
void wire_set(void *socket, int option, int value);
/* Closes the socket, if any, and leaves NULL. */
void wire_close(void **socket);
/* Ends the context, if any, once its sockets are closed. */
void wire_end(void *context);

/* None of these waits: the sockets queue without limit or drop. */
void wire_send(void *socket, const void *bytes, size_t size, bool more);
void wire_send_json(void *socket, const json_t *value, bool more);

/* {"error": message, "code": word}, and back. A reply without an error gives SPDLRR_OK. */
json_t *wire_error(spdlrr_status status, const spdlrr_error *error);
spdlrr_status wire_status(const json_t *reply, spdlrr_error *error);

#endif
