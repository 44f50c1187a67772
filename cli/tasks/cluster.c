#include "solver/tasks/cluster.h"

#include "cli/core/progress.h"
#include "cli/tasks/subject.h"

static const option options[] = {
    {"clusters", OPTION_COUNT, "N", .help = "how many clusters (default: auto)", .letter = 'k',
     .word = "auto", .least = 1, .most = CLUSTER_MAX_CLUSTERS},
    {"method", OPTION_CHOICE, "mixture|ncut",
     .help = "refined cuts of a neighbour graph, or the paper's normalised cuts of |W| + |W'| "
             "(default: mixture)"},
    {"renumber", OPTION_FLAG, .help = "number from 0, whatever the stored clustering's numbers"},
    {0},
};

static spdlrr_status write_table(const subject *task, const labeller *trained, const char *path,
                                 spdlrr_error *error) {
    static const char *const columns[] = {POINT_COLUMNS, "label", NULL};
    AUTO(table_writer) table_writer *table = NULL;
    TRY(table_writer_open(path, columns, &table, error));
    for (size_t i = 0; i < task->points->count; i++) {
        subject_put_point(task, table, i);
        table_put_text(table, labeller_name(trained, task->labels[i]));
    }
    return table_writer_commit(table, error);
}

static spdlrr_status run_cluster(invocation *call, spdlrr_error *error) {
    AUTO(subject) subject *task = NULL;
    AUTO(labeller) labeller *previous = NULL;
    TRY(subject_open(call, true, &task, error));
    TRY(subject_code(task, false, error));
    if (!option_given(call, "renumber"))
        TRY(subject_clustering(task, &previous, error));
    size_t count = task->points->count;
    cluster_settings settings = {
        .k = (size_t)option_number(call, "clusters", 0),
        .method = (cluster_method)option_count(call, "method", CLUSTER_MIXTURE),
        .seed = option_count(call, "seed", 0),
        .previous = previous,
        .codes = task->codes,
    };

    AUTO(labeller) labeller *trained = NULL;
    progress_show("clustering", count, 0);
    TRY(labeller_cluster(call->threads, task->fitted, task->points->matrices, count, &settings,
                         task->labels, &trained, error));
    json_t *clusters = subject_count_labels(task, trained);
    for (size_t c = json_array_size(clusters); c-- > 0;)
        if (json_integer_value(json_object_get(json_array_get(clusters, c), "points")) == 0)
            json_array_remove(clusters, c);
    size_t k = json_array_size(clusters);
    json_object_set_new(call->result, "k", json_integer((json_int_t)k));
    json_object_set_new(call->result, "clusters", clusters);
    if (k < settings.k)
        notice("the points part into only %zu of the %zu clusters", k, settings.k);
    if (option_given(call, "output"))
        TRY(write_table(task, trained, option_text(call, "output", NULL), error));
    return subject_save(task, STORE_CLUSTERING, trained, error);
}

const command cluster_command = {
    .name = "cluster",
    .summary = "group the points without labels",
    .usage = "STORE|INPUT... [-k N] [-o OUT.csv]",
    .details =
        "The clustering of a store is saved in it, and a server labels each new point with it. "
        "A cluster that matches one of the stored clustering keeps its number.",
    .example = "spdlrr cluster film.db -o scenes.csv\nspdlrr cluster textures/*.png --block 32 -k "
               "16 -o out.csv",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .options = {options, training_options, subject_options, selection_options, descriptor_options,
                input_options},
    .run = run_cluster,
};
