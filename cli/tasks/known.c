#include "cli/tasks/known.h"

#include "ingest/files/labels.h"

const option known_options[] = {
    {"labels", OPTION_PATH, "FILE",
     .help = "a table with the columns id and label (default: the labels that the points came "
             "with)"},
    {0},
};

spdlrr_status known_labels(const subject *task, int *classes, char ***names, spdlrr_error *error) {
    const stored_points *points = task->points;
    const char *path = option_text(task->call, "labels", NULL);
    label_targets targets = {points->count, points->ids, points->labels, task->end};
    TRY(labels_assign(path, &targets, classes, names, error));
    if ((*names)[0])
        return SPDLRR_OK;
    if (path)
        return FAIL(error, SPDLRR_INVALID, "%s labels none of the selected points", path);
    return FAIL(error, SPDLRR_INVALID,
                "the points have no labels; give --labels FILE, or read them from a folder per "
                "class, with --labels-from file or with --label-variable NAME");
}
