#include "solver/evaluate/evaluate.h"

#include <math.h>

#include "cli/core/progress.h"
#include "cli/core/result.h"
#include "cli/tasks/known.h"
#include "cli/tasks/noise.h"
#include "cli/tasks/subject.h"

enum {
    DEFAULT_SPLITS = 5,
};

static const option options[] = {
    {"methods", OPTION_TEXT, "NAME,...",
     .help = "methods by name, or classify or cluster for all of that task (default: all)"},
    {"noise", OPTION_TEXT, "SIGMA,...",
     .help = "repeat with Gaussian noise of each deviation added to the images, on a scale of 0 "
             "to 255 (default: 0)"},
    {"splits", OPTION_COUNT, "N", .help = "random halves to train on (default: 5)", .least = 1,
     .most = EVALUATE_MAX_SPLITS},
    {0},
};

/* What the options ask for. */
typedef struct plan {
    invocation *call;
    GArray *methods; /* size_t */
    GArray *levels;  /* double */
} plan;

static const char *task_of(const method_info *method) {
    return method->clusters ? "cluster" : "classify";
}

static spdlrr_status fail_method(invocation *call, const char *name, spdlrr_error *error) {
    g_autoptr(GString) names = g_string_new("classify, cluster");
    for (size_t k = 0; evaluate_method(k); k++)
        g_string_append_printf(names, ", %s", evaluate_method(k)->name);
    return USAGE(call, error, "--methods: '%s' is none of %s", name, names->str);
}

static spdlrr_status choose_methods(plan *asked, spdlrr_error *error) {
    g_auto(GStrv) names =
        g_strsplit(option_text(asked->call, "methods", "classify,cluster"), ",", 0);
    for (char **name = names; *name; name++) {
        size_t before = asked->methods->len;
        g_strstrip(*name);
        for (size_t k = 0; evaluate_method(k); k++)
            if (g_str_equal(*name, evaluate_method(k)->name) ||
                g_str_equal(*name, task_of(evaluate_method(k))))
                g_array_append_val(asked->methods, k);
        if (asked->methods->len == before)
            return fail_method(asked->call, *name, error);
    }
    return asked->methods->len ? SPDLRR_OK : fail_method(asked->call, "", error);
}

static spdlrr_status choose_levels(plan *asked, spdlrr_error *error) {
    static const option level = {"noise", OPTION_NUMBER, "SIGMA", .most = 255};
    g_auto(GStrv) words = g_strsplit(option_text(asked->call, "noise", "0"), ",", 0);
    for (char **word = words; *word; word++) {
        double deviation = 0;
        asked->call->misused = true;
        TRY(option_parse(&level, g_strstrip(*word), &deviation, error));
        asked->call->misused = false;
        g_array_append_val(asked->levels, deviation);
    }
    return asked->levels->len ? SPDLRR_OK : USAGE(asked->call, error, "--noise needs a number");
}

static bool has_noise(const plan *asked) {
    for (size_t k = 0; k < asked->levels->len; k++)
        if (g_array_index(asked->levels, double, k) > 0)
            return true;
    return false;
}

static spdlrr_status score_methods(const plan *asked, size_t d, const double *points,
                                   const int *labels, size_t count, size_t level,
                                   spdlrr_error *error) {
    invocation *call = asked->call;
    evaluation_settings settings = {option_count(call, "splits", DEFAULT_SPLITS),
                                    option_count(call, "dictionary", 0),
                                    option_count(call, "seed", 0)};
    AUTO(evaluation) evaluation *set = NULL;
    TRY(evaluation_new(call->threads, d, points, labels, count, &settings, &set, error));
    json_object_update_new(call->result,
                           json_pack("{sI sI sI sI}", "points", (json_int_t)evaluation_points(set),
                                     "dimension", (json_int_t)d, "classes",
                                     (json_int_t)evaluation_classes(set), "splits",
                                     (json_int_t)settings.splits));
    if (level == 0)
        json_object_set_new(call->result, "results", json_array());
    for (size_t k = 0, total = asked->methods->len; k < total; k++) {
        size_t number = g_array_index(asked->methods, size_t, k);
        const method_info *method = evaluate_method(number);
        method_score score;
        progress_show(method->name, level * total + k, asked->levels->len * total);
        TRY(evaluation_score(set, number, &score, error));
        json_array_append_new(
            json_object_get(call->result, "results"),
            json_pack("{sf ss ss ss sf so}", "noise", g_array_index(asked->levels, double, level),
                      "task", task_of(method), "method", method->name, "title", method->title,
                      "accuracy", score.accuracy, "deviation", result_number(score.deviation)));
    }
    return SPDLRR_OK;
}

/* Where the points have no labels but each of several sources gives many, a source is a class. */
static void label_by_source(stored_points *points) {
    g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < points->count; i++) {
        if (points->labels[i])
            return;
        g_hash_table_add(sources, (void *)points->sources[i]);
    }
    size_t count = g_hash_table_size(sources);
    for (size_t i = 0; count > 1 && 2 * count <= points->count && i < points->count; i++)
        points->labels[i] = points->sources[i];
}

static spdlrr_status score_levels(const plan *asked, spdlrr_error *error) {
    AUTO(subject) subject *task = NULL;
    TRY(subject_open(asked->call, true, &task, error));
    if (has_noise(asked) &&
        (task->descriptor.kind == DESCRIPTOR_AUTO || input_list_is_live(task->list, 0)))
        return USAGE(asked->call, error, "--noise needs image or video files");
    stored_points *points = task->points;
    g_auto(GStrv) names = NULL;
    label_by_source(points);
    TRY(known_labels(task, task->labels, &names, error));
    for (size_t level = 0; level < asked->levels->len; level++) {
        double deviation = g_array_index(asked->levels, double, level);
        if (has_noise(asked) && (deviation > 0 || level > 0))
            TRY(noise_reload(task, deviation, error));
        TRY(score_methods(asked, points->dimension, points->matrices, task->labels, points->count,
                          level, error));
    }
    return SPDLRR_OK;
}

static spdlrr_status run_evaluate(invocation *call, spdlrr_error *error) {
    g_autoptr(GArray) methods = g_array_new(false, false, sizeof(size_t));
    g_autoptr(GArray) levels = g_array_new(false, false, sizeof(double));
    plan asked = {call, methods, levels};
    TRY(choose_methods(&asked, error));
    TRY(choose_levels(&asked, error));
    return score_levels(&asked, error);
}

static json_t *percent(const json_t *share) {
    return json_is_real(share) ? json_sprintf("%.2f", 100 * json_real_value(share)) : json_null();
}

static void print_evaluate(const json_t *result) {
    json_auto_t *shown = json_deep_copy(result);
    json_t *rows = json_object_get(shown, "results");
    for (size_t k = 0; k < json_array_size(rows); k++) {
        json_t *row = json_array_get(rows, k);
        json_object_set_new(row, "accuracy", percent(json_object_get(row, "accuracy")));
        json_object_set_new(row, "deviation", percent(json_object_get(row, "deviation")));
    }
    result_print(shown);
}

const command evaluate_command = {
    .name = "evaluate",
    .summary = "compare the method with its baselines on labelled points",
    .usage = "STORE|INPUT... [--labels KNOWN.csv]",
    .details =
        "Classifiers train on half of each class and are tested on the rest. Clusterings get "
        "the number of classes and are scored under the best matching of labels.\n"
        "Labels come from --labels, from the inputs or from folder names. Failing those, "
        "each file is a class. Of more than 4096 points a sample is used.",
    .example = "spdlrr evaluate textures/*.png --block 32\n"
               "spdlrr evaluate faces --noise 0,10,30,50 --methods lrr-svm,tangent-svm",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .options = {known_options, options, subject_options, descriptor_options, input_options,
                selection_options},
    .run = run_evaluate,
    .print = print_evaluate,
};
