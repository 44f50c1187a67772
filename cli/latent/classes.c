#include "cli/latent/source.h"
#include "ingest/files/labels.h"

spdlrr_status source_classes(invocation *call, const source *from, int *classes,
                             spdlrr_error *error) {
    size_t count = from->input.count, known = 0;
    const char *path = option_text(call, "labels", NULL);
    AUTO(label_file) label_file *file = NULL;
    if (path)
        TRY(label_file_read(path, &file, error));
    AUTO_FREE const char **labels = NEW(const char *, 1, count);
    if (!labels)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        labels[i] = file ? label_file_find(file, from->ids[i]) : from->labels[i];
        known += labels[i] != NULL;
    }
    if (file && !from->stored && known < file->count)
        return FAIL(error, SPDLRR_INVALID,
                    "%s labels id %" G_GINT64_FORMAT ", and the ids end at %zu", path,
                    file->ids[file->count - 1], count - 1);
    g_auto(GStrv) names = labels_number(labels, count, classes);
    guint distinct = g_strv_length(names);
    if (distinct < 2)
        return FAIL(error, SPDLRR_INVALID, "%s gives the samples %s, and it takes two to separate",
                    path ? path : call->arguments[0], distinct ? "one class" : "no class");
    json_object_set_new(call->result, "labelled", json_integer((json_int_t)known));
    json_object_set_new(call->result, "classes", json_integer(distinct));
    return SPDLRR_OK;
}
