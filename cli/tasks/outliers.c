#include "solver/tasks/outliers.h"

#include "cli/core/result.h"
#include "cli/tasks/subject.h"

enum {
    DEFAULT_SHOWN = 10,
};

static const option options[] = {
    {"count", OPTION_COUNT, "N", .help = "how many to list (default: 10)", .letter = 'k',
     .word = "all"},
    {"output", OPTION_OUTPUT, "FILE", .help = "a CSV table with every point's score",
     .letter = 'o'},
    {0},
};

static bool is_atom(const subject *task, size_t index) {
    return model_find(task->fitted, task->points->ids[index]) < task->fitted->atoms;
}

static spdlrr_status write_table(const subject *task, const char *path, spdlrr_error *error) {
    static const char *const columns[] = {POINT_COLUMNS, "score", "atom", NULL};
    AUTO(table_writer) table_writer *table = NULL;
    TRY(table_writer_open(path, columns, &table, error));
    for (size_t i = 0; i < task->points->count; i++) {
        subject_put_point(task, table, i);
        table_put_number(table, task->scores[i]);
        table_put_integer(table, is_atom(task, i));
    }
    return table_writer_commit(table, error);
}

static spdlrr_status run_outliers(invocation *call, spdlrr_error *error) {
    AUTO(subject) subject *task = NULL;
    AUTO_FREE size_t *order = NULL;
    TRY(subject_open(call, false, &task, error));
    TRY(subject_code(task, true, error));
    size_t count = task->points->count;
    TRY(outliers_rank(task->scores, count, &order, error));
    if (option_given(call, "output"))
        TRY(write_table(task, option_text(call, "output", NULL), error));

    json_t *worst = json_array();
    for (size_t k = 0; k < size_min(count, option_count(call, "count", DEFAULT_SHOWN)); k++) {
        json_t *point = stores_describe(task->points, order[k]);
        json_object_set_new(point, "score", result_number(task->scores[order[k]]));
        json_array_append_new(worst, point);
    }
    json_object_set_new(call->result, "median", result_number(task->scores[order[count / 2]]));
    json_object_set_new(call->result, "p95", result_number(task->scores[order[count / 20]]));
    json_object_set_new(call->result, "outliers", worst);
    return SPDLRR_OK;
}

const command outliers_command = {
    .name = "outliers",
    .summary = "list the points that the model explains worst",
    .usage = "STORE|INPUT... [-k N] [-o OUT.csv]",
    .details = "A point's score is its share of the objective. An atom may not explain itself, so "
               "atoms and other points score alike. A server publishes each new point's score.",
    .example = "spdlrr outliers eeg.db -k 20",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .options = {options, subject_options, selection_options, descriptor_options, input_options},
    .run = run_outliers,
};
