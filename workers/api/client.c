#include <math.h>
#include <string.h>

#include "solver/api/handles.h"
#include "workers/subscriber.h"

static link_settings link_of(spdlrr_context *context, const spdlrr_connection *connection) {
    const spdlrr_connection given = connection ? *connection : (spdlrr_connection){0};
    return (link_settings){
        .key = given.key,
        .server_key = given.server_key,
        .first_wait = given.wait,
        .observer = {.interrupted = context_is_cancelled, .listener = context},
    };
}

spdlrr_status spdlrr_client_open(spdlrr_context *context, const char *target,
                                 const spdlrr_connection *connection, spdlrr_client **result,
                                 spdlrr_error *error) {
    link_settings link = link_of(context, connection);
    client *opened;
    TRY(client_open(target, &link, &opened, error));
    *result = (spdlrr_client *)opened;
    return SPDLRR_OK;
}

spdlrr_status spdlrr_subscriber_open(spdlrr_context *context, const char *target,
                                     const spdlrr_connection *connection,
                                     spdlrr_subscriber **result, spdlrr_error *error) {
    link_settings link = link_of(context, connection);
    subscriber *opened;
    TRY(subscriber_open(target, &link, &opened, error));
    *result = (spdlrr_subscriber *)opened;
    return SPDLRR_OK;
}

void spdlrr_client_free(spdlrr_client *self) {
    if (self)
        client_close((client *)self);
}

void spdlrr_subscriber_free(spdlrr_subscriber *self) {
    if (self)
        subscriber_close((subscriber *)self);
}

spdlrr_status spdlrr_client_send(spdlrr_client *self, const spdlrr_points *points,
                                 const char *source, int64_t seq, int64_t *ids,
                                 spdlrr_error *error) {
    size_t count = points->count, d = points->dimension;
    json_auto_t *header = json_pack("{ss s[III] ss? so?}", "dtype", "float64", "shape",
                                    (json_int_t)count, (json_int_t)d, (json_int_t)d, "source",
                                    source, "seq", seq < 0 ? NULL : json_integer(seq));
    if (!header)
        return FAIL(error, SPDLRR_INVALID, "the source's name is not UTF-8");
    message request = {header, points->matrices, count * d * d * sizeof(double)};
    AUTO_REPLY reply answer = {0};
    TRY(client_request((client *)self, &request, INFINITY, &answer, error));
    const json_t *given = json_object_get(answer.header, "ids");
    for (size_t k = 0; ids && k < count; k++)
        ids[k] = json_integer_value(json_array_get(given, k));
    return SPDLRR_OK;
}

/* The struct, then the payload, which so is aligned for any number, and then the header. */
static spdlrr_status publish(const reply *received, spdlrr_message **result, spdlrr_error *error) {
    AUTO_FREE char *text = json_dumps(received->header, JSON_COMPACT);
    size_t size = received->payload ? received->size : 0, length = text ? strlen(text) + 1 : 0;
    spdlrr_message *block = text ? malloc(sizeof *block + size + length) : NULL;
    if (!block)
        return FAIL_MEMORY(error);
    char *rest = (char *)(block + 1);
    block->payload = received->payload ? memcpy(rest, received->payload, size) : NULL;
    block->header = memcpy(rest + size, text, length);
    block->size = size;
    *result = block;
    return SPDLRR_OK;
}

spdlrr_status spdlrr_client_request(spdlrr_client *self, const spdlrr_message *request,
                                    spdlrr_message **result, spdlrr_error *error) {
    json_auto_t *header = NULL;
    TRY(message_parse(request->header, strlen(request->header), &header, error));
    AUTO_REPLY reply answer = {0};
    TRY(client_request((client *)self, &(message){header, request->payload, request->size},
                       INFINITY, &answer, error));
    return publish(&answer, result, error);
}

spdlrr_status spdlrr_subscriber_next(spdlrr_subscriber *self, double seconds,
                                     spdlrr_message **result, spdlrr_error *error) {
    AUTO_REPLY reply received = {0};
    TRY(subscriber_next((subscriber *)self, seconds, &received, error));
    *result = NULL;
    return received.header ? publish(&received, result, error) : SPDLRR_OK;
}
