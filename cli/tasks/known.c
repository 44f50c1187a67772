#include "cli/tasks/known.h"

#include <inttypes.h>

#include "ingest/files/labels.h"

const option known_options[] = {
    {"labels", OPTION_PATH, "FILE",
     .help = "a table with the columns id and label (default: the labels that the points came "
             "with)"},
    {0},
};

spdlrr_status known_labels(const subject *task, int *classes, char ***names, spdlrr_error *error) {
    const stored_points *points = task->points;
    size_t count = points->count;
    const char *path = option_text(task->call, "labels", NULL);
    AUTO(label_file) label_file *file = NULL;
    if (path)
        TRY(label_file_read(path, &file, error));
    if (file && file->ids[file->count - 1] >= task->end)
        return FAIL(error, SPDLRR_INVALID,
                    "%s labels point %" PRId64 ", but the ids run from 0 to %" PRId64, path,
                    file->ids[file->count - 1], task->end - 1);
    g_autofree const char **labels = g_new(const char *, count);
    for (size_t i = 0; i < count; i++)
        labels[i] = file ? label_file_find(file, points->ids[i]) : points->labels[i];
    *names = labels_number(labels, count, classes);
    if ((*names)[0])
        return SPDLRR_OK;
    if (file)
        return FAIL(error, SPDLRR_INVALID, "%s labels none of the selected points", path);
    return FAIL(error, SPDLRR_INVALID,
                "the points have no labels; give --labels FILE, or read them from a folder per "
                "class or with --labels-from file");
}
