#include "cli/core/progress.h"
#include "cli/core/result.h"
#include "cli/tasks/report_data.h"
#include "ingest/files/output.h"
#include "solver/tasks/cluster.h"

extern const char report_html[], report_css[], report_js[];

static const option options[] = {
    {"output", OPTION_OUTPUT, "FILE", .help = "the page", .letter = 'o', .required = true},
    {"clusters", OPTION_COUNT, "N",
     .help = "how many clusters (default: the stored clustering, or else auto)", .letter = 'k',
     .word = "auto", .least = 1, .most = CLUSTER_MAX_CLUSTERS},
    {0},
};

/* The stored clustering, unless there is none or the call asks for another. */
static spdlrr_status find_clusters(const subject *task, labeller **result, spdlrr_error *error) {
    const invocation *call = task->call;
    const stored_points *points = task->points;
    AUTO(labeller) labeller *stored = NULL;
    TRY(subject_clustering(task, &stored, error));
    progress_show("clustering", points->count, 0);
    if (stored && !option_given(call, "clusters")) {
        *result = TAKE(stored);
        return labeller_label_coded(*result, call->threads, points->matrices, points->count,
                                    task->fitted, task->codes, task->labels, error);
    }
    cluster_settings settings = {
        .k = (size_t)option_number(call, "clusters", 0), .previous = stored, .codes = task->codes};
    return labeller_cluster(call->threads, task->fitted, points->matrices, points->count, &settings,
                            task->labels, result, error);
}

static spdlrr_status write_page(const json_t *data, const char *path, spdlrr_error *error) {
    AUTO_FREE char *text = json_dumps(data, JSON_COMPACT | JSON_ENSURE_ASCII);
    if (!text)
        return FAIL_MEMORY(error);
    /* Without a "<", users' text can neither end the script element nor open a comment in it. */
    g_auto(GStrv) pieces = g_strsplit(text, "<", 0);
    g_autofree char *escaped = g_strjoinv("\\u003c", pieces);
    g_autoptr(GString) page = g_string_new(report_html);
    g_string_replace(page, "/*STYLE*/", report_css, 1);
    g_string_replace(page, "/*SCRIPT*/", report_js, 1);
    g_string_replace(page, "/*DATA*/", escaped, 1);
    return output_save(path, page->str, page->len, error);
}

static spdlrr_status run_report(invocation *call, spdlrr_error *error) {
    AUTO(subject) subject *task = NULL;
    AUTO(labeller) labeller *clustering = NULL;
    TRY(subject_open(call, true, &task, error));
    TRY(subject_code(task, true, error));
    TRY(find_clusters(task, &clustering, error));

    json_auto_t *data = json_object();
    const char *path = option_text(call, "output", NULL);
    TRY(report_data_fill(task, clustering, data, error));
    TRY(write_page(data, path, error));
    json_object_set_new(call->result, "k", json_integer((json_int_t)labeller_classes(clustering)));
    json_object_set_new(call->result, "report", result_text(path));
    return SPDLRR_OK;
}

const command report_command = {
    .name = "report",
    .summary = "write a page that shows the clusters, W, the outliers and the solves",
    .usage = "STORE -o REPORT.html",
    .details = "The page is one file and needs no network. The store is not changed.",
    .example = "spdlrr report film.db -o film.html",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = {options, selection_options},
    .run = run_report,
};
