#include <math.h>
#include <unistd.h>

#include "cli/core/inputs.h"
#include "cli/query/commands.h"
#include "cli/stream/commands.h"
#include "cli/stream/shared.h"
#include "workers/server.h"

static spdlrr_status configure(client *pipeline, json_t *changes, spdlrr_error *error) {
    json_auto_t *header = json_pack("{ss sO}", "op", "configure", "settings", changes);
    return client_request(pipeline, &(message){.header = header}, INFINITY, NULL, error);
}

/* Inputs that are refused leave the store's settings as they were. */
static spdlrr_status configure_and_feed(invocation *call, input_list *inputs, client *pipeline,
                                        json_t *counts, spdlrr_error *error) {
    json_auto_t *header = json_pack("{ss}", "op", "settings");
    AUTO_REPLY reply before = {0};
    TRY(client_request(pipeline, &(message){.header = header}, INFINITY, &before, error));
    json_auto_t *changes = shared_changes(call);
    TRY(configure(pipeline, changes, error));
    spdlrr_status status = shared_feed(call, inputs, pipeline, counts, error);
    if (status != SPDLRR_OK && status != SPDLRR_CANCELLED && client_acknowledged(pipeline) == 0 &&
        json_object_update_existing(changes, json_object_get(before.header, "settings")) == 0)
        (void)configure(pipeline, changes, NULL);
    return status;
}

static spdlrr_status feed_and_solve(invocation *call, input_list *inputs, client *pipeline,
                                    spdlrr_error *error) {
    json_auto_t *counts = json_object();
    TRY(configure_and_feed(call, inputs, pipeline, counts, error));
    json_auto_t *header = json_pack("{ss sb}", "op", "solve", "force", false);
    AUTO_REPLY reply answer = {0};
    spdlrr_status status =
        client_request(pipeline, &(message){.header = header}, INFINITY, &answer, error);
    if (status == SPDLRR_CANCELLED)
        error_format(error,
                     "interrupted with all points stored; the same command goes on from there");
    TRY(status);
    json_object_update(call->result, answer.header);
    json_object_update(call->result, counts);
    return shared_check_convergence(call, error);
}

static spdlrr_status run_through_server(invocation *call, input_list *inputs, const char *path,
                                        spdlrr_error *error) {
    link_settings link = shared_patient_link(call);
    AUTO(client) client *pipeline = NULL;
    TRY(client_open(path, &link, &pipeline, error));
    return feed_and_solve(call, inputs, pipeline, error);
}

static spdlrr_status run_embedded(invocation *call, input_list *inputs, const char *path,
                                  spdlrr_error *error) {
    session_settings session = stores_session(call);
    server_settings settings = {.store = path,
                                .threads = call->threads,
                                .memory = session.memory,
                                .embedded = true,
                                .observer = session.link.observer};
    AUTO(server) server *workers = NULL;
    AUTO(client) client *pipeline = NULL;
    TRY(server_start(&settings, &workers, error));
    session.link.context = server_context(workers);
    TRY(client_open(server_ingest_endpoint(workers), &session.link, &pipeline, error));
    return feed_and_solve(call, inputs, pipeline, error);
}

/* A first run that stored nothing leaves no file, and so no settings for the next to contradict. */
static void remove_if_empty(const char *path) {
    AUTO(store) store *made = NULL;
    store_counts counts;
    if (store_open(path, STORE_WRITE, &made, NULL) != SPDLRR_OK ||
        store_count(made, &counts, NULL) != SPDLRR_OK || counts.next_id > 0)
        return;
    store_close(TAKE(made));
    unlink(path);
}

static spdlrr_status run(invocation *call, spdlrr_error *error) {
    const char *path = option_text(call, "store", NULL);
    AUTO(input_list) input_list *inputs = NULL;
    TRY(inputs_list(call, &inputs, error));
    if (session_is_served(path))
        return run_through_server(call, inputs, path, error);
    bool existed = access(path, F_OK) == 0;
    spdlrr_status status = run_embedded(call, inputs, path, error);
    if (status != SPDLRR_OK && !existed)
        remove_if_empty(path);
    return status;
}

static const option options[] = {
    {"store", OPTION_PATH, "FILE", .help = "the store, which is made if need be", .required = true},
    {0},
};

const command run_command = {
    .name = "run",
    .summary = "read videos, images or matrices into a store, and solve",
    .usage = "INPUT... --store FILE",
    .details =
        "Adds to the store if it exists, and starts from its caches and its last model. A file "
        "is known by its content: after Ctrl-C the same command goes on where it stopped.\n"
        "The store remembers the options that say how points are made and solved.",
    .example = "spdlrr run clip.mp4 --store clip.db\n"
               "spdlrr run textures/*.png --block 32 --store textures.db\n"
               "spdlrr run covariances.npy --store eeg.db --tol 1e-6",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .options = {options, descriptor_options, model_options, feeding_options, input_options},
    .run = run,
    .print = status_print,
};
