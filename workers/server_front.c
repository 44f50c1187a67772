/* The thread that owns the ROUTER sockets: it hands out requests and sends their replies. While too
 * many bytes are under way it reads no more, and ZeroMQ then holds the producers back. */
#include "workers/server_state.h"

enum {
    QUEUE_BYTES = 8 << 20,
    JOB_OVERHEAD = 4096,
    JSON_EXPANSION = 8, /* a parsed header is this much larger than its text */
    READS_PER_TURN = 64,
};

void job_finish(server *self, job *done, spdlrr_status status, const spdlrr_error *error) {
    if (status != SPDLRR_OK) {
        json_decref(done->reply);
        done->reply = wire_error(status, error);
        free(TAKE(done->attachment));
    }
    mailbox_put(&self->replies, done);
}

spdlrr_status job_check_trust(const job *asked, spdlrr_error *error) {
    if (asked->trusted)
        return SPDLRR_OK;
    return FAIL(error, SPDLRR_INVALID,
                "this \"%s\" is taken only on the server's private socket: give the command the "
                "store's name, on the server's machine",
                asked->op);
}

/* REQ puts an empty frame after the identity, and with ZMQ_REQ_CORRELATE a number before that. */
static size_t envelope_length(parts *frames) {
    if (frames->count > 2 && parts_size(frames, 1) == 0)
        return 2;
    bool numbered = frames->count > 3 && parts_size(frames, 2) == 0 && parts_size(frames, 1) <= 8;
    return numbered ? 3 : 1;
}

static spdlrr_status open_request(job *received, spdlrr_error *error) {
    parts *frames = &received->frames;
    size_t header = received->envelope, count = frames->count + frames->dropped - header;
    if (count > 2)
        return FAIL(
            error, SPDLRR_INVALID,
            "too many frames: a request is a header and at most one payload, not %zu frames",
            count);
    if (count == 0)
        return FAIL(error, SPDLRR_INVALID, "the request has no header");
    message *request = &received->request;
    TRY(message_parse(parts_data(frames, header), parts_size(frames, header), &request->header,
                      error));
    received->bytes += JSON_EXPANSION * parts_size(frames, header);
    if (count == 2) {
        request->payload = parts_data(frames, header + 1);
        request->size = parts_size(frames, header + 1);
    }
    if (request->size > MESSAGE_MAX_PAYLOAD)
        return FAIL(error, SPDLRR_LIMIT,
                    "too large: the payload has %zu bytes, and the limit is %d", request->size,
                    MESSAGE_MAX_PAYLOAD);
    return field_text(request->header, "op", &received->op, error);
}

static bool receive_job(server *self, void *socket) {
    job *received = g_new0(job, 1);
    if (!parts_receive(socket, &received->frames)) {
        g_free(received);
        return false;
    }
    received->socket = socket;
    received->trusted = socket == self->private_socket;
    received->envelope = envelope_length(&received->frames);
    received->reply = json_object();
    received->bytes = JOB_OVERHEAD;
    for (size_t k = 0; k < received->frames.count; k++)
        received->bytes += parts_size(&received->frames, k);
    received->batch.status = open_request(received, &received->batch.error);
    self->queued_bytes += received->bytes;
    /* A bad request goes the way of points, to be counted and to be answered in its turn. */
    if (!received->op)
        intake_add(&self->lane, received);
    else
        mailbox_put(solver_handles(received->op) ? &self->orders : &self->queries, received);
    return true;
}

static void send_reply(server *self, job *done) {
    for (size_t k = 0; k < done->envelope; k++)
        wire_send(done->socket, parts_data(&done->frames, k), parts_size(&done->frames, k), true);
    wire_send_json(done->socket, done->reply, done->attachment != NULL);
    if (done->attachment)
        wire_send(done->socket, done->attachment, done->attachment_size, false);
    self->queued_bytes -= done->bytes;
    parts_clear(&done->frames);
    json_decref(done->request.header);
    json_decref(done->reply);
    free(done->attachment);
    g_free(done);
}

static bool has_room(const server *self) {
    return self->listening && self->queued_bytes < QUEUE_BYTES;
}

static void wait_for_work(server *self, void *const *routers) {
    zmq_pollitem_t items[4] = {{.fd = self->replies.bell, .events = ZMQ_POLLIN}};
    int count = 1;
    if (self->gate)
        items[count++] = (zmq_pollitem_t){.socket = self->gate, .events = ZMQ_POLLIN};
    for (size_t k = 0; k < 2 && routers[k] && has_room(self); k++)
        items[count++] = (zmq_pollitem_t){.socket = routers[k], .events = ZMQ_POLLIN};
    zmq_poll(items, count, -1);
    if (items[0].revents)
        mailbox_wait(&self->replies, 0);
    if (self->gate && items[1].revents)
        access_answer(self->gate, &self->rule);
}

void *front_run(void *argument) {
    server *self = ((worker *)argument)->owner;
    void *routers[2] = {self->private_socket, self->public_socket};
    size_t router_count = self->public_socket ? 2 : 1, turn = 0;
    for (bool last = false; !last;) {
        wait_for_work(self, routers);
        last = self->ended[STAGE_FRONT];
        if (server_stopping(self, 0))
            self->listening = false;
        for (job *done; (done = mailbox_take(&self->replies));)
            send_reply(self, done);
        for (size_t reads = 0, idle = 0;
             reads < READS_PER_TURN && idle < router_count && has_room(self); reads++)
            idle = receive_job(self, routers[turn++ % router_count]) ? 0 : idle + 1;
    }
    return NULL;
}
