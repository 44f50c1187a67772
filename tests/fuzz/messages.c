/* Requests as they come from the wire: a header, then a zero byte and the payload if there is one.
 * Points go all the way into a store, and ops are answered from it. */
#include <math.h>
#include <unistd.h>

#include "workers/answers.h"
#include "workers/preparer.h"
#include "workers/wire.h"

enum {
    POINTS_PER_STORE = 200,
};

static char path[64];
static store *target;
static learner *solver;
static pool *threads;
static preparer *tools;

static void remove_store(void) {
    learner_free(TAKE(solver));
    store_close(TAKE(target));
    unlink(path);
}

/* A store takes one dimension and one descriptor, so a new one follows every so often. */
static void renew_store(void) {
    static size_t calls;
    store_counts counts = {0};
    if (target && store_count(target, &counts, NULL) == SPDLRR_OK &&
        counts.next_id < POINTS_PER_STORE && ++calls % 2000 != 0)
        return;
    if (!threads) {
        g_snprintf(path, sizeof path, "/dev/shm/spdlrr-fuzz-%d.db", getpid());
        if (pool_new(1, &threads, NULL) != SPDLRR_OK || preparer_new(&tools, NULL) != SPDLRR_OK ||
            atexit(remove_store) != 0)
            abort();
    }
    remove_store();
    json_auto_t *small = json_pack("{si}", "dictionary", 6);
    if (store_open(path, STORE_CREATE, &target, NULL) != SPDLRR_OK ||
        store_configure(target, small, NULL) != SPDLRR_OK ||
        learner_new(target, &(learner_settings){.threads = threads}, &solver, NULL) != SPDLRR_OK)
        abort();
}

static spdlrr_status take_points(const message *request, spdlrr_error *error) {
    static thumbnail_clock clock;
    g_autoptr(GStringChunk) texts = g_string_chunk_new(64);
    point_batch batch = {0};
    batch.status = preparer_batch(tools, target, &clock, request, texts, &batch, &batch.error);
    if (batch.status == SPDLRR_OK) {
        for (size_t k = 0; k < batch.count * batch.dimension * (batch.dimension + 1) / 2; k++)
            if (!isfinite(batch.keys[k]))
                abort();
        store_append(target, (point_batch *[]){&batch}, 1);
    }
    batch_clear(&batch);
    *error = batch.error;
    return batch.status;
}

static spdlrr_status take_op(const char *op, const message *request, spdlrr_error *error) {
    json_auto_t *reply = json_object();
    if (strcmp(op, "label") == 0)
        return answer_label(target, request, reply, error);
    if (strcmp(op, "forget") == 0)
        return answer_forget(target, solver, request, reply, error);
    if (strcmp(op, "configure") == 0) {
        store_settings settings = settings_defaults();
        return settings_apply(&settings, json_object_get(request->header, "settings"), error);
    }
    TRY(learner_update(solver, &(solve_request){0}, error));
    epoch_model current = {(model *)learner_model(solver), learner_record(solver)};
    return (strcmp(op, "get") == 0 ? answer_get : answer_similar)(target, &current, threads,
                                                                  request, reply, error);
}

static spdlrr_status take(const uint8_t *bytes, size_t size, spdlrr_error *error) {
    const uint8_t *split = memchr(bytes, 0, size);
    size_t length = split ? (size_t)(split - bytes) : size;
    json_auto_t *header = NULL;
    const char *op = NULL;
    TRY(message_parse(bytes, length, &header, error));
    TRY(field_text(header, "op", &op, error));
    message request = {header, split ? split + 1 : NULL, split ? size - length - 1 : 0};
    renew_store();
    return op ? take_op(op, &request, error) : take_points(&request, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    spdlrr_error error = {""};
    spdlrr_status status = take(bytes, size, &error);
    /* Every refusal must make a reply that names its cause. */
    json_auto_t *reply = status == SPDLRR_OK ? NULL : wire_error(status, &error);
    if (status != SPDLRR_OK && (!reply || !error.message[0]))
        abort();
    return 0;
}
