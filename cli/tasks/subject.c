#include "cli/tasks/subject.h"

#include "cli/core/progress.h"
#include "cli/core/result.h"

const option seed_options[] = {
    {"seed", OPTION_COUNT, "N", .help = "for the random choices (default: 0)"},
    {0},
};

const option training_options[] = {
    {"output", OPTION_OUTPUT, "FILE", .help = "a CSV table with a row per point", .letter = 'o'},
    {"no-save", OPTION_FLAG, .help = "leave the store, and a server that runs on it, as they are"},
    {0},
};

void subject_free(subject *task) {
    g_clear_pointer(&task->points, stored_points_free);
    g_clear_pointer(&task->fitted, model_release);
    g_clear_pointer(&task->source, store_close);
    free(task->codes);
    free(task->scores);
    g_free(task);
}

spdlrr_status subject_open(invocation *call, bool with_matrices, subject **result,
                           spdlrr_error *error) {
    AUTO(subject) subject *task = g_new0(subject, 1);
    task->call = call;
    TRY(session_read(call->arguments[0], &task->source, error));
    TRY(stores_read(call, task->source, with_matrices, &task->points, error));
    TRY(store_model(task->source, &task->fitted, &task->epoch, error));
    json_object_set_new(call->result, "points", json_integer((json_int_t)task->points->count));
    json_object_set_new(call->result, "epoch", json_integer(task->epoch));
    *result = TAKE(task);
    return SPDLRR_OK;
}

spdlrr_status subject_code(subject *task, bool with_scores, spdlrr_error *error) {
    size_t count = task->points->count;
    task->codes = NEW(double, count, task->fitted->rank);
    task->scores = with_scores ? NEW(double, 1, count) : NULL;
    if (!task->codes || (with_scores && !task->scores))
        return FAIL_MEMORY(error);
    progress_show("coding", count, 0);
    return store_codes(task->source, task->fitted, task->epoch, task->call->threads,
                       task->points->ids, count, task->codes, task->scores, error);
}

spdlrr_status subject_clustering(const subject *task, labeller **result, spdlrr_error *error) {
    AUTO_FREE void *bytes = NULL;
    size_t size = 0;
    TRY(store_blob(task->source, STORE_CLUSTERING, &bytes, &size, error));
    spdlrr_status status = bytes ? labeller_decode(bytes, size, result, error) : SPDLRR_OK;
    if (status != SPDLRR_INVALID)
        return status;
    notice("the stored clustering cannot be used: %s", error->message);
    return SPDLRR_OK;
}

spdlrr_status subject_save(const subject *task, const char *name, const labeller *trained,
                           spdlrr_error *error) {
    bool saved = false;
    if (!option_given(task->call, "no-save")) {
        AUTO_FREE void *bytes = NULL;
        size_t size = 0;
        TRY(labeller_encode(trained, &bytes, &size, error));
        saved = session_set_blob(store_path(task->source), name, bytes, size, error) == SPDLRR_OK;
        if (!saved)
            notice("the %s was not saved in the store: %s", name, error->message);
    }
    json_object_set_new(task->call->result, "saved", json_boolean(saved));
    return SPDLRR_OK;
}

void subject_put_point(const subject *task, table_writer *table, size_t index) {
    table_put_integer(table, task->points->ids[index]);
    table_put_text(table, task->points->sources[index]);
    table_put_integer(table, task->points->frames[index]);
    table_put_number(table, task->points->times[index]);
}

json_t *subject_count_labels(const subject *task, const labeller *trained, const int *labels) {
    g_autofree json_int_t *sizes = g_new0(json_int_t, labeller_classes(trained));
    for (size_t i = 0; i < task->points->count; i++)
        sizes[labels[i]]++;
    json_t *list = json_array();
    for (size_t c = 0; c < labeller_classes(trained); c++)
        json_array_append_new(list, json_pack("{so sI}", "label",
                                              result_text(labeller_name(trained, (int)c)), "points",
                                              sizes[c]));
    return list;
}
