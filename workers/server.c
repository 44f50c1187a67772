#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "solver/base/clock.h"
#include "store/claim.h"
#include "workers/server_state.h"

enum {
    LINGER_MILLISECONDS = 150,
    /* ZeroMQ counts messages for each peer; the front's own queue is bounded in bytes. */
    REQUESTS_PER_PEER = 4,
    REPLIES_PER_PEER = 1 << 14,
    PUBLICATIONS_PER_PEER = 256,
};

/* Past this ZeroMQ drops the connection; up to it, a payload that is too large gets an answer. */
static const int64_t MAX_FRAME = 4 * (int64_t)MESSAGE_MAX_PAYLOAD;
static const int64_t MAX_SUBSCRIPTION = 4096;
static const double METER_SECONDS = 10;

epoch_model server_current(server *self) {
    pthread_mutex_lock(&self->lock);
    epoch_model current = self->current;
    if (current.fitted)
        model_retain(current.fitted);
    pthread_mutex_unlock(&self->lock);
    return current;
}

void server_post_epoch(server *self) {
    if (self->settings.embedded)
        return;
    epoch_letter *news = g_new(epoch_letter, 1);
    news->epoch = server_current(self);
    mailbox_put(&self->epochs, news);
}

bool server_stopping(const server *self, double seconds) {
    double since = self->stop_time;
    return since > 0 && clock_seconds() >= since + seconds;
}

void meter_add(server *self, meter *rate, size_t count) {
    pthread_mutex_lock(&self->lock);
    double now = clock_seconds();
    *rate = (meter){rate->level * exp((rate->time - now) / METER_SECONDS) + (double)count, now};
    pthread_mutex_unlock(&self->lock);
}

double meter_read(server *self, const meter *rate) {
    pthread_mutex_lock(&self->lock);
    double now = clock_seconds(), level = rate->level * exp((rate->time - now) / METER_SECONDS);
    pthread_mutex_unlock(&self->lock);
    return level / (-METER_SECONDS * expm1((self->started - now) / METER_SECONDS));
}

static spdlrr_status open_router(server *self, void **socket, spdlrr_error *error) {
    TRY(wire_socket(self->context, ZMQ_ROUTER, LINGER_MILLISECONDS, socket, error));
    zmq_setsockopt(*socket, ZMQ_MAXMSGSIZE, &MAX_FRAME, sizeof MAX_FRAME);
    wire_set(*socket, ZMQ_RCVHWM, REQUESTS_PER_PEER);
    wire_set(*socket, ZMQ_SNDHWM, REPLIES_PER_PEER);
    wire_set(*socket, ZMQ_ROUTER_HANDOVER, 1);
    return SPDLRR_OK;
}

static spdlrr_status bind_private(server *self, void *socket, const char *ending, char **bound,
                                  spdlrr_error *error) {
    g_autofree char *endpoint = g_strconcat("ipc://", self->stem, ending, NULL);
    return access_bind(socket, NULL, endpoint, bound, error);
}

static spdlrr_status bind_named(server *self, void *socket, const char *endpoint, char **bound,
                                spdlrr_error *error) {
    g_clear_pointer(bound, g_free);
    return access_bind(socket, &self->rule, endpoint, bound, error);
}

static spdlrr_status open_sockets(server *self, spdlrr_error *error) {
    const server_settings *settings = &self->settings;
    self->context = zmq_ctx_new();
    if (self->context && settings->embedded)
        zmq_ctx_set(self->context, ZMQ_IO_THREADS, 0);
    TRY(open_router(self, &self->private_socket, error));
    if (settings->embedded)
        return access_bind(self->private_socket, NULL, "inproc://ingest", &self->ingest_endpoint,
                           error);
    if (self->rule.allowed)
        TRY(access_open_gate(self->context, &self->gate, error));
    TRY(wire_socket(self->context, ZMQ_XPUB, LINGER_MILLISECONDS, &self->publisher, error));
    zmq_setsockopt(self->publisher, ZMQ_MAXMSGSIZE, &MAX_SUBSCRIPTION, sizeof MAX_SUBSCRIPTION);
    wire_set(self->publisher, ZMQ_SNDHWM, PUBLICATIONS_PER_PEER);
    wire_set(self->publisher, ZMQ_XPUB_VERBOSE, 1);
    TRY(access_make_stem(settings->store, &self->stem, error));
    TRY(bind_private(self, self->private_socket, ACCESS_REQUESTS, &self->ingest_endpoint, error));
    TRY(bind_private(self, self->publisher, ACCESS_PUBLICATIONS, &self->publish_endpoint, error));
    if (settings->ingest) {
        TRY(open_router(self, &self->public_socket, error));
        TRY(bind_named(self, self->public_socket, settings->ingest, &self->ingest_endpoint, error));
    }
    if (settings->publish)
        TRY(bind_named(self, self->publisher, settings->publish, &self->publish_endpoint, error));
    store_hold_ballast(self->target);
    return claim_leave_note(self->target, self->stem, error);
}

static spdlrr_status open_store(server *self, spdlrr_error *error) {
    const server_settings *settings = &self->settings;
    TRY(store_open(settings->store, STORE_CREATE, &self->target, error));
    learner_settings learning = {settings->threads, settings->memory, !settings->embedded,
                                 .observer = settings->observer};
    TRY(learner_new(self->target, &learning, &self->solver, error));
    json_auto_t *changes =
        json_pack("{ss}", "default_keep", settings->embedded ? "spread" : "mixed");
    json_object_update(changes, (json_t *)settings->changes);
    TRY(learner_configure(self->solver, changes, error));
    store_counts counts;
    TRY(store_count(self->target, &counts, error));
    self->stored = counts.next_id;
    self->coded = counts.coded;
    self->current.record = learner_record(self->solver);
    self->covered = self->current.record.covered;
    const model *fitted = learner_model(self->solver);
    self->current.fitted = fitted ? model_retain(fitted) : NULL;
    server_post_epoch(self);
    return SPDLRR_OK;
}

static spdlrr_status start_worker(server *self, stage part, void *(*run)(void *),
                                  spdlrr_error *error) {
    worker *added = &self->workers[self->worker_count];
    *added = (worker){.owner = self, .stage = part};
    if (run == ingest_run)
        TRY(preparer_new(&added->tools, error));
    int cause = pthread_create(&added->thread, NULL, run, added);
    if (cause != 0) {
        preparer_free(added->tools);
        return FAIL(error, SPDLRR_NO_MEMORY, "a thread could not start: %s", g_strerror(cause));
    }
    self->worker_count++;
    return SPDLRR_OK;
}

static spdlrr_status start_workers(server *self, spdlrr_error *error) {
    for (size_t k = 0; k < size_min(pool_size(self->settings.threads), SERVER_MAX_INGEST_WORKERS);
         k++)
        TRY(start_worker(self, STAGE_INTAKE, ingest_run, error));
    TRY(start_worker(self, STAGE_INTAKE, writer_run, error));
    TRY(start_worker(self, STAGE_QUERIES, queries_run, error));
    TRY(start_worker(self, STAGE_SOLVER, solver_run, error));
    if (self->publisher)
        TRY(start_worker(self, STAGE_PUBLISHER, publisher_run, error));
    self->listening = true;
    spdlrr_status status = start_worker(self, STAGE_FRONT, front_run, error);
    if (status != SPDLRR_OK)
        self->listening = false;
    return status;
}

static spdlrr_status start(server *self, spdlrr_error *error) {
    const server_settings *settings = &self->settings;
    TRY(mailbox_open(&self->replies, error));
    TRY(mailbox_open(&self->queries, error));
    TRY(mailbox_open(&self->orders, error));
    TRY(mailbox_open(&self->epochs, error));
    TRY(access_rule_load(settings->key, settings->allow, settings->open_to_all, &self->rule,
                         error));
    if (settings->ingest)
        TRY(access_check(&self->rule, settings->ingest, error));
    if (settings->publish)
        TRY(access_check(&self->rule, settings->publish, error));
    TRY(open_store(self, error));
    TRY(open_sockets(self, error));
    return start_workers(self, error);
}

spdlrr_status server_start(const server_settings *settings, server **result, spdlrr_error *error) {
    AUTO(server) server *self = g_new(server, 1);
    *self = (server){
        .settings = *settings,
        .started = clock_seconds(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .lane = {.lock = PTHREAD_MUTEX_INITIALIZER,
                 .claimable = PTHREAD_COND_INITIALIZER,
                 .writable = PTHREAD_COND_INITIALIZER},
        .replies.bell = -1,
        .queries.bell = -1,
        .orders.bell = -1,
        .epochs.bell = -1,
        .labellers_changed = true,
    };
    json_object_seed(0);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    spdlrr_status status = start(self, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    TRY(status);
    *result = TAKE(self);
    return SPDLRR_OK;
}

/* Waits for the stage's threads, and cancels what they are computing once its time is up. */
static void join_stage(server *self, stage part, mailbox *box) {
    self->ended[part] = true;
    if (box && box->bell >= 0)
        mailbox_ring(box);
    for (size_t k = 0; k < self->worker_count; k++) {
        worker *joined = &self->workers[k];
        if (joined->stage != part)
            continue;
        for (gulong pause = 50; pthread_tryjoin_np(joined->thread, NULL) != 0;
             pause = MIN(2 * pause, 5000)) {
            if (server_stopping(self, STOP_WORK_AFTER))
                pool_cancel(self->settings.threads, true);
            g_usleep(pause);
        }
        preparer_free(joined->tools);
    }
}

static void stop_workers(server *self) {
    bool was_cancelled = pool_check(self->settings.threads, NULL) != SPDLRR_OK;
    self->stop_time = clock_seconds();
    for (; self->listening; g_usleep(50))
        mailbox_ring(&self->replies);
    intake_close(&self->lane);
    join_stage(self, STAGE_INTAKE, NULL);
    join_stage(self, STAGE_QUERIES, &self->queries);
    join_stage(self, STAGE_SOLVER, &self->orders);
    join_stage(self, STAGE_PUBLISHER, &self->epochs);
    join_stage(self, STAGE_FRONT, &self->replies);
    pool_cancel(self->settings.threads, was_cancelled);
}

static void remove_socket_file(const char *stem, const char *ending) {
    g_autofree char *path = g_strconcat(stem, ending, NULL);
    unlink(path);
}

static void close_sockets(server *self) {
    wire_close(&self->private_socket);
    wire_close(&self->public_socket);
    wire_close(&self->publisher);
    wire_close(&self->gate);
    if (self->stem) {
        remove_socket_file(self->stem, ACCESS_REQUESTS);
        remove_socket_file(self->stem, ACCESS_PUBLICATIONS);
    }
}

void server_stop(server *self) {
    if (!self)
        return;
    stop_workers(self);
    close_sockets(self);
    if (self->solver && !self->settings.embedded)
        learner_save_caches(self->solver, NULL, self->stop_time + STOP_SAVING_AFTER, true);
    learner_free(self->solver);
    store_close(self->target);
    wire_end(self->context);
    for (epoch_letter *unsent; (unsent = mailbox_take(&self->epochs)); g_free(unsent))
        epoch_model_clear(&unsent->epoch);
    mailbox_close(&self->replies);
    mailbox_close(&self->queries);
    mailbox_close(&self->orders);
    mailbox_close(&self->epochs);
    epoch_model_clear(&self->current);
    g_strfreev(self->rule.allowed);
    g_free(self->stem);
    g_free(self->ingest_endpoint);
    g_free(self->publish_endpoint);
    g_free(self);
}

const char *server_ingest_endpoint(const server *self) {
    return self->ingest_endpoint;
}

const char *server_publish_endpoint(const server *self) {
    return self->publish_endpoint;
}

void *server_context(const server *self) {
    return self->context;
}
