#include "workers/session.h"

#include <math.h>

#include "store/claim.h"
#include "workers/access.h"
#include "workers/answers.h"

/* A reader waits this long for a busy server's newest model, and then takes the stored one. */
static const double SYNC_SECONDS = 3;
static const double FIRST_MODEL_SECONDS = 60;

bool session_is_served(const char *target) {
    g_autofree char *endpoint =
        access_is_endpoint(target) ? g_strdup(target) : access_find(target, ACCESS_REQUESTS);
    return endpoint != NULL;
}

static spdlrr_status ask_server(const char *target, const link_settings *settings,
                                const message *request, double seconds, json_t *fields,
                                spdlrr_error *error) {
    AUTO(client) client *server = NULL;
    AUTO_REPLY reply answer = {0};
    TRY(client_open(target, settings, &server, error));
    TRY(client_request(server, request, seconds, &answer, error));
    if (fields)
        json_object_update(fields, answer.header);
    return SPDLRR_OK;
}

spdlrr_status session_set_blob(const char *path, const char *name, const void *bytes, size_t size,
                               spdlrr_error *error) {
    if (session_is_served(path)) {
        json_auto_t *header = json_pack("{ss ss}", "op", "keep", "name", name);
        return ask_server(path, NULL, &(message){header, bytes, size}, INFINITY, NULL, error);
    }
    AUTO(store) store *target = NULL;
    TRY(store_open(path, STORE_WRITE, &target, error));
    return store_set_blob(target, name, bytes, size, error);
}

spdlrr_status session_ask_gram(const char *path, int64_t base, spdlrr_error *error) {
    if (session_is_served(path)) {
        json_auto_t *header = json_pack("{ss sI}", "op", "cache_gram", "id", (json_int_t)base);
        return ask_server(path, NULL, &(message){.header = header}, SYNC_SECONDS, NULL, error);
    }
    AUTO(store) store *target = NULL;
    TRY(store_open(path, STORE_WRITE, &target, error));
    return store_ask_gram(target, base, error);
}

spdlrr_status session_read(const char *path, store **result, spdlrr_error *error) {
    AUTO(store) store *source = NULL;
    TRY(store_open(path, STORE_READ, &source, error));
    if (session_is_served(path)) {
        epoch_record record;
        TRY(store_epoch(source, &record, error));
        json_auto_t *header = json_pack("{ss}", "op", "sync");
        (void)ask_server(path, NULL, &(message){.header = header},
                         record.epoch > 0 ? SYNC_SECONDS : FIRST_MODEL_SECONDS, NULL, NULL);
    }
    *result = TAKE(source);
    return SPDLRR_OK;
}

/* A server that was killed may have published later epochs than the stored one. The stored model
 * then goes by the number that the next writer will give it. */
static spdlrr_status number_after_crash(store *source, int64_t *epoch, spdlrr_error *error) {
    int64_t limit;
    g_autofree char *writer = claim_read_note(store_path(source));
    TRY(store_epoch_limit(source, &limit, error));
    if (!writer && *epoch < limit)
        *epoch = limit + (*epoch > 0);
    return SPDLRR_OK;
}

static spdlrr_status read_directly(const char *path, const char *op, pool *threads,
                                   const message *request, json_t *answer, spdlrr_error *error) {
    AUTO(store) store *source = NULL;
    AUTO_EPOCH epoch_model current = {0};
    TRY(store_open(path, STORE_READ, &source, error));
    TRY(store_epoch(source, &current.record, error));
    int64_t shown = current.record.epoch;
    TRY(number_after_crash(source, &shown, error));
    if (strcmp(op, "status") == 0) {
        current.record.epoch = shown;
        store_counts counts;
        TRY(store_count(source, &counts, error));
        TRY(answer_status(source, &current.record, counts.coded, answer, error));
        json_object_set_new(answer, "serving", json_false());
        return SPDLRR_OK;
    }
    if (current.record.epoch > 0)
        TRY(store_model(source, &current.fitted, &current.record.epoch, error));
    current.record.epoch = MAX(current.record.epoch, shown);
    return (strcmp(op, "get") == 0 ? answer_get : answer_similar)(source, &current, threads,
                                                                  request, answer, error);
}

static spdlrr_status write_directly(const char *path, const char *op,
                                    const session_settings *settings, const message *request,
                                    json_t *answer, spdlrr_error *error) {
    AUTO(store) store *target = NULL;
    AUTO(learner) learner *solver = NULL;
    TRY(store_open(path, STORE_WRITE, &target, error));
    learner_settings learning = {settings->threads, settings->memory,
                                 .observer = settings->link.observer, .members = settings->members};
    TRY(learner_new(target, &learning, &solver, error));
    if (strcmp(op, "solve") == 0)
        return answer_solve(target, solver, true, request, answer, error);
    TRY(answer_forget(target, solver, request, answer, error));
    learner_save_caches(solver, NULL, INFINITY, true);
    return learner_code(solver, error);
}

spdlrr_status session_request(const char *target, const session_settings *settings,
                              const message *request, json_t *answer, spdlrr_error *error) {
    static const char *const READS[] = {"status", "get", "similar", NULL};
    static const char *const WRITES[] = {"solve", "forget", NULL};
    const char *op = "";
    TRY(field_text(request->header, "op", &op, error));
    if (session_is_served(target))
        return ask_server(target, &settings->link, request, INFINITY, answer, error);
    if (g_strv_contains(READS, op))
        return read_directly(target, op, settings->threads, request, answer, error);
    if (g_strv_contains(WRITES, op))
        return write_directly(target, op, settings, request, answer, error);
    return FAIL(error, SPDLRR_INVALID, "the op \"%s\" needs a server", op);
}
