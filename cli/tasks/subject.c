#include "cli/tasks/subject.h"

#include "cli/core/progress.h"
#include "cli/core/result.h"
#include "solver/lrr/match.h"
#include "solver/lrr/solve.h"
#include "solver/tasks/outliers.h"
#include "solver/tasks/vectors.h"

enum {
    /* Nothing is kept of a solve on files, and answers are no better with more atoms than this. */
    FILE_ATOMS = 256,
};

const option subject_options[] = {
    {"dictionary", OPTION_COUNT, "N",
     .help =
         "for input files, the most points to solve on (default: 256; for evaluate, as for run)",
     .word = "all", .least = 2},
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
    g_clear_pointer(&task->list, input_list_free);
    free(task->codes);
    free(task->scores);
    free(task->labels);
    free(task);
}

static spdlrr_status read_store(subject *task, bool with_matrices, spdlrr_error *error) {
    store_counts counts;
    TRY(session_read(task->call->arguments[0], &task->source, error));
    TRY(stores_read(task->call, task->source, with_matrices, &task->points, error));
    TRY(store_count(task->source, &counts, error));
    task->end = counts.next_id;
    return SPDLRR_OK;
}

/* Gives the points of `loaded` the ids and the form that they would have in a new store. */
static spdlrr_status take_points(subject *task, point_set *loaded, spdlrr_error *error) {
    size_t count = loaded->count;
    stored_points *points = task->points = g_new(stored_points, 1);
    *points = (stored_points){.count = count,
                              .dimension = loaded->dimension,
                              .ids = NEW(int64_t, 1, count),
                              .sources = NEW(const char *, 1, count),
                              .frames = NEW(int64_t, 1, count),
                              .times = NEW(double, 1, count),
                              .labels = NEW(const char *, 1, count),
                              .matrices = TAKE(loaded->matrices),
                              .text = g_string_chunk_new(BUFSIZ)};
    if (!points->ids || !points->sources || !points->frames || !points->times || !points->labels)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        points->ids[i] = (int64_t)i;
        points->sources[i] = input_list_source(task->list, loaded->inputs[i]);
        points->frames[i] = (int64_t)loaded->moments[i].frame;
        points->times[i] = loaded->moments[i].seconds;
        if (loaded->labels[i])
            points->labels[i] = g_string_chunk_insert_const(points->text, loaded->labels[i]);
    }
    task->end = (int64_t)count;
    return SPDLRR_OK;
}

static spdlrr_status read_files(subject *task, spdlrr_error *error) {
    AUTO(point_set) point_set *loaded = NULL;
    task->descriptor = inputs_descriptor(task->call);
    TRY(inputs_list(task->call, &task->list, error));
    TRY(inputs_load(task->call, task->list, &task->descriptor, &loaded, error));
    return take_points(task, loaded, error);
}

spdlrr_status subject_open(invocation *call, bool with_matrices, subject **result,
                           spdlrr_error *error) {
    AUTO(subject) subject *task = NEW(subject, 1, 1);
    if (!task)
        return FAIL_MEMORY(error);
    task->call = call;
    bool only_stores = call->command->most_arguments == 1;
    if (only_stores || (call->argument_count == 1 && store_recognised(call->arguments[0]))) {
        TRY(inputs_refuse_options(call, error));
        TRY(read_store(task, with_matrices, error));
    } else {
        TRY(invocation_refuse(call, selection_options, "selects from a store, not from files",
                              error));
        TRY(read_files(task, error));
    }
    task->labels = NEW(int, 1, task->points->count);
    if (!task->labels)
        return FAIL_MEMORY(error);
    *result = TAKE(task);
    return SPDLRR_OK;
}

static spdlrr_status code_stored(subject *task, bool with_scores, spdlrr_error *error) {
    size_t count = task->points->count;
    if (option_given(task->call, "dictionary"))
        return USAGE(task->call, error, "a store has its dictionary; 'spdlrr solve' changes it");
    TRY(store_model(task->source, &task->fitted, &task->epoch, error));
    json_object_set_new(task->call->result, "epoch", json_integer(task->epoch));
    task->codes = NEW(double, count, task->fitted->rank);
    if (!task->codes)
        return FAIL_MEMORY(error);
    return store_codes(task->source, task->fitted, task->epoch, task->call->threads,
                       task->points->ids, count, task->codes, with_scores ? task->scores : NULL,
                       error);
}

static spdlrr_status solve_sample(subject *task, spdlrr_error *error) {
    const stored_points *points = task->points;
    size_t d = points->dimension, usual = size_min(FILE_ATOMS, dictionary_default_size(d));
    size_t count = size_min(points->count, option_count(task->call, "dictionary", usual));
    AUTO_FREE uint32_t *chosen =
        vectors_sample(points->count, count, option_count(task->call, "seed", 0));
    if (!chosen)
        return FAIL_MEMORY(error);
    AUTO(dictionary) dictionary *atoms = NULL;
    TRY(dictionary_new(task->call->threads, d, 0, &atoms, error));
    TRY(dictionary_reserve(atoms, count, error));
    for (size_t k = 0; k < count; k++)
        TRY(dictionary_add(atoms, chosen[k], points->matrices + chosen[k] * d * d, error));
    solve_settings settings = solve_defaults();
    settings.progress = progress_solve;
    TRY(solve_factored(atoms, &settings, NULL, &task->fitted, error));
    if (!task->fitted->info.converged)
        notice("the solve stopped at a gap of %.1e, above its tolerance", task->fitted->info.gap);
    return SPDLRR_OK;
}

static spdlrr_status code_files(subject *task, bool with_scores, spdlrr_error *error) {
    const stored_points *points = task->points;
    pool *threads = task->call->threads;
    TRY(solve_sample(task, error));
    if (with_scores)
        return outliers_score(task->fitted, threads, points->matrices, points->ids, points->count,
                              task->scores, error);
    task->codes = NEW(double, points->count, task->fitted->rank);
    if (!task->codes)
        return FAIL_MEMORY(error);
    return model_code_matched(task->fitted, threads, points->matrices, points->count, task->codes,
                              error);
}

spdlrr_status subject_code(subject *task, bool with_scores, spdlrr_error *error) {
    size_t count = task->points->count;
    task->scores = NEW(double, with_scores, count);
    if (!task->scores)
        return FAIL_MEMORY(error);
    progress_show("coding", count, 0);
    TRY((task->source ? code_stored : code_files)(task, with_scores, error));
    json_object_set_new(task->call->result, "points", json_integer((json_int_t)count));
    json_object_set_new(task->call->result, "atoms", json_integer((json_int_t)task->fitted->atoms));
    return SPDLRR_OK;
}

spdlrr_status subject_clustering(const subject *task, labeller **result, spdlrr_error *error) {
    AUTO_FREE void *bytes = NULL;
    size_t size = 0;
    if (task->source)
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
    if (task->source && !option_given(task->call, "no-save")) {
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

json_t *subject_count_labels(const subject *task, const labeller *trained) {
    json_int_t sizes[CLASSIFY_MAX_CLASSES] = {0};
    for (size_t i = 0; i < task->points->count; i++)
        sizes[task->labels[i]]++;
    json_t *list = json_array();
    for (size_t c = 0; c < labeller_classes(trained); c++)
        json_array_append_new(list, json_pack("{so sI}", "label",
                                              result_text(labeller_name(trained, (int)c)), "points",
                                              sizes[c]));
    return list;
}
