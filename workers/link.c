#include "workers/link.h"

#include <errno.h>
#include <math.h>

#include "solver/base/clock.h"
#include "workers/access.h"
#include "workers/wire.h"

enum {
    REFUSED = ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
              ZMQ_EVENT_HANDSHAKE_FAILED_AUTH,
    MOST_REFUSALS = 5,
};

static const double DEFAULT_WAIT = 3;
static const double TICK = 0.1;

static void drop_socket(server_link *self) {
    if (self->monitor)
        zmq_socket_monitor(self->socket, NULL, 0);
    wire_close(&self->monitor);
    wire_close(&self->socket);
    if (self->connected)
        self->lost_at = clock_seconds();
    self->connected = false;
}

static spdlrr_status watch_socket(server_link *self, spdlrr_error *error) {
    g_autofree char *name = g_strdup_printf("inproc://monitor-%u", self->generation);
    TRY(wire_socket(self->context, ZMQ_PAIR, 0, &self->monitor, error));
    int events = ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED | REFUSED;
    if (zmq_socket_monitor(self->socket, name, events) != 0 ||
        zmq_connect(self->monitor, name) != 0)
        return FAIL(error, SPDLRR_IO, "a socket cannot be watched: %s", zmq_strerror(errno));
    return SPDLRR_OK;
}

static spdlrr_status use_keys(server_link *self, spdlrr_error *error) {
    if (zmq_setsockopt(self->socket, ZMQ_CURVE_SERVERKEY, self->server_keys[0], KEY_TEXT_SIZE) !=
            0 ||
        zmq_setsockopt(self->socket, ZMQ_CURVE_PUBLICKEY, self->own.public_key, KEY_TEXT_SIZE) !=
            0 ||
        zmq_setsockopt(self->socket, ZMQ_CURVE_SECRETKEY, self->own.secret_key, KEY_TEXT_SIZE) != 0)
        return FAIL(error, SPDLRR_IO, "this ZeroMQ was built without CURVE");
    return SPDLRR_OK;
}

spdlrr_status link_renew(server_link *self, spdlrr_error *error) {
    drop_socket(self);
    bool named = access_is_endpoint(self->target);
    g_autofree char *endpoint =
        named ? g_strdup(self->target) : access_find(self->target, self->ending);
    if (!endpoint)
        return SPDLRR_OK;
    self->generation++;
    self->made_at = clock_seconds();
    TRY(wire_socket(self->context, self->type, 0, &self->socket, error));
    /* The client bounds what it has under way, in bytes. */
    wire_set(self->socket, ZMQ_SNDHWM, 0);
    wire_set(self->socket, ZMQ_RCVHWM, self->type == ZMQ_SUB ? 64 : 0);
    wire_set(self->socket, ZMQ_IPV6, strchr(endpoint, '[') != NULL);
    if (named && self->server_keys)
        TRY(use_keys(self, error));
    if (self->settings.context)
        self->connected = self->was_connected = true;
    else
        TRY(watch_socket(self, error));
    if (zmq_connect(self->socket, endpoint) != 0)
        return FAIL(error, SPDLRR_INVALID, "%s: %s; an endpoint is tcp://HOST:PORT or ipc://PATH",
                    endpoint, zmq_strerror(errno));
    return SPDLRR_OK;
}

spdlrr_status link_open(server_link *self, const char *target, int type,
                        const link_settings *settings, spdlrr_error *error) {
    *self = (server_link){
        .settings = *settings,
        .target = g_strdup(target),
        .ending = type == ZMQ_SUB ? ACCESS_PUBLICATIONS : ACCESS_REQUESTS,
        .type = type,
        .context = settings->context ? settings->context : zmq_ctx_new(),
        .lost_at = clock_seconds(),
    };
    if (!settings->key != !settings->server_key)
        return FAIL(error, SPDLRR_INVALID,
                    "CURVE needs both this client's --key and the --server-key");
    if (settings->key) {
        TRY(keys_read_pair(settings->key, &self->own, error));
        TRY(keys_read_public(settings->server_key, &self->server_keys, error));
    }
    return link_renew(self, error);
}

void link_close(server_link *self) {
    drop_socket(self);
    if (!self->settings.context)
        wire_end(self->context);
    g_strfreev(self->server_keys);
    g_free(self->target);
}

static spdlrr_status follow_event(server_link *self, spdlrr_error *error) {
    AUTO_PARTS parts event = {0};
    uint16_t kind = 0;
    if (parts_receive(self->monitor, &event))
        memcpy(&kind, parts_data(&event, 0), sizeof kind);
    if (kind == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) {
        if (self->was_connected && clock_seconds() > self->lost_at + 2 * TICK)
            observer_notice(&self->settings.observer, "connected to %s again", self->target);
        self->connected = self->was_connected = true;
        self->refusals = 0;
    } else if (kind == ZMQ_EVENT_DISCONNECTED && self->connected) {
        observer_notice(&self->settings.observer, "the connection to %s was lost", self->target);
        return link_renew(self, error);
    } else if (kind & REFUSED) {
        if (kind == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH || ++self->refusals >= MOST_REFUSALS)
            return FAIL(
                error, SPDLRR_INVALID,
                "%s refused the connection: check the endpoint, --key and --server-key, and "
                "that the server allows this key",
                self->target);
        /* ZeroMQ does not try again after a handshake that went wrong. */
        g_usleep((gulong)(TICK * G_USEC_PER_SEC));
        return link_renew(self, error);
    }
    return SPDLRR_OK;
}

static spdlrr_status check_patience(const server_link *self, spdlrr_error *error) {
    double first = self->settings.first_wait > 0 ? self->settings.first_wait : DEFAULT_WAIT;
    double patience = self->was_connected && self->settings.wait > 0 ? self->settings.wait : first;
    if (self->connected || clock_seconds() < self->lost_at + patience)
        return SPDLRR_OK;
    if (access_is_endpoint(self->target))
        return FAIL(error, SPDLRR_BUSY,
                    "no server answered at %s within %g s; is one running with that as its --%s?",
                    self->target, patience, self->type == ZMQ_SUB ? "publish" : "ingest");
    return FAIL(error, SPDLRR_BUSY, "no server of yours runs on %s; start one with 'spdlrr serve'",
                self->target);
}

spdlrr_status link_wait(server_link *self, double seconds, bool *readable, spdlrr_error *error) {
    zmq_pollitem_t items[] = {{.socket = self->socket, .events = ZMQ_POLLIN},
                              {.socket = self->monitor, .events = ZMQ_POLLIN}};
    zmq_poll(items, !!self->socket + !!self->monitor,
             (long)ceil(1000 * fmin(fmax(seconds, 0), TICK)));
    *readable = items[0].revents != 0;
    /* What arrived before a connection broke is read first. */
    if (*readable)
        return SPDLRR_OK;
    if (items[1].revents)
        return follow_event(self, error);
    TRY(check_patience(self, error));
    /* A server that starts on the store again may have its sockets in another folder. */
    bool stalled = !self->connected && !access_is_endpoint(self->target) &&
                   (!self->socket || clock_seconds() > self->made_at + 1);
    return stalled ? link_renew(self, error) : SPDLRR_OK;
}
