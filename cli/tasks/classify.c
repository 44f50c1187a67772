#include "cli/core/progress.h"
#include "cli/core/result.h"
#include "cli/tasks/known.h"
#include "cli/tasks/subject.h"

enum {
    MAX_PRINTED_CLASSES = 40, /* a wider confusion matrix fits no terminal */
};

static spdlrr_status write_table(const subject *task, const labeller *trained, const int *known,
                                 const char *path, spdlrr_error *error) {
    static const char *const columns[] = {POINT_COLUMNS, "label", "known", NULL};
    AUTO(table_writer) table_writer *table = NULL;
    TRY(table_writer_open(path, columns, &table, error));
    for (size_t i = 0; i < task->points->count; i++) {
        subject_put_point(task, table, i);
        table_put_text(table, labeller_name(trained, task->labels[i]));
        table_put_text(table, known[i] < 0 ? NULL : labeller_name(trained, known[i]));
    }
    return table_writer_commit(table, error);
}

static json_t *describe_validation(const validation *found) {
    json_t *confusion = json_array();
    for (size_t a = 0; a < found->classes; a++) {
        json_t *row = json_array();
        for (size_t b = 0; b < found->classes; b++)
            json_array_append_new(
                row, json_integer((json_int_t)found->confusion[a * found->classes + b]));
        json_array_append_new(confusion, row);
    }
    return json_pack("{sI sI so s{sf sf sf} so}", "trained", (json_int_t)found->trained, "tested",
                     (json_int_t)found->tested, "accuracy",
                     found->tested ? json_real(found->accuracy) : json_null(), "svm", "cost",
                     found->cost, "gamma", found->gamma, "whitening", found->whitening, "confusion",
                     confusion);
}

static spdlrr_status run_classify(invocation *call, spdlrr_error *error) {
    AUTO(subject) subject *task = NULL;
    TRY(subject_open(call, true, &task, error));
    const stored_points *points = task->points;
    AUTO_FREE int *known = NEW(int, 1, points->count);
    if (!known)
        return FAIL_MEMORY(error);
    g_auto(GStrv) names = NULL;
    TRY(known_labels(task, known, &names, error));

    TRY(subject_code(task, false, error));
    classify_settings settings = {known, g_strv_length(names), (const char *const *)names,
                                  option_count(call, "seed", 0), task->codes};
    AUTO_VALIDATION validation found = {0};
    AUTO(labeller) labeller *trained = NULL;
    progress_show("training", points->count, 0);
    TRY(labeller_classify(call->threads, task->fitted, points->matrices, points->count, &settings,
                          task->labels, &found, &trained, error));
    if (option_given(call, "output"))
        TRY(write_table(task, trained, known, option_text(call, "output", NULL), error));
    TRY(subject_save(task, STORE_CLASSIFIER, trained, error));
    json_object_set_new(call->result, "classes", subject_count_labels(task, trained));
    json_object_update_new(call->result, describe_validation(&found));
    return SPDLRR_OK;
}

/* The confusion matrix with its classes' names, by which rows are known and columns numbered. */
static void print_confusion(const json_t *classes, const json_t *confusion) {
    json_auto_t *table = json_pack("[[s s]]", "", "known");
    for (size_t c = 0; c < json_array_size(classes); c++) {
        json_t *row = json_pack("[o O]", json_sprintf("#%zu", c + 1),
                                json_object_get(json_array_get(classes, c), "label"));
        json_array_extend(row, json_array_get(confusion, c));
        json_array_append_new(table, row);
        json_array_append_new(json_array_get(table, 0), json_sprintf("#%zu", c + 1));
    }
    puts("cross-validated confusion, a column per prediction");
    result_print_table(table);
}

static void print_classify(const json_t *result) {
    json_auto_t *summary = json_copy((json_t *)result);
    json_object_del(summary, "confusion");
    result_print(summary);
    const json_t *classes = json_object_get(result, "classes");
    if (classes && json_array_size(classes) <= MAX_PRINTED_CLASSES)
        print_confusion(classes, json_object_get(result, "confusion"));
}

const command classify_command = {
    .name = "classify",
    .summary = "label every point from a few known labels",
    .usage = "STORE|INPUT... [--labels KNOWN.csv] [-o OUT.csv]",
    .details =
        "Trains an SVM on the points' representations, with its parameters chosen by "
        "cross-validation, and reports the cross-validated accuracy and confusion matrix.\n"
        "The classifier of a store is saved in it, and a server labels each new point with it.",
    .example = "spdlrr classify faces.db --labels known.csv -o people.csv",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .options = {known_options, training_options, subject_options, selection_options,
                descriptor_options, input_options},
    .run = run_classify,
    .print = print_classify,
};
