#include "cli/latent/source.h"
#include "ingest/files/labels.h"

spdlrr_status source_classes(invocation *call, const source *from, int *classes,
                             spdlrr_error *error) {
    size_t count = from->input.count, known = 0;
    const char *path = option_text(call, "labels", NULL);
    label_targets targets = {count, from->ids, from->labels, from->end};
    g_auto(GStrv) names = NULL;
    TRY(labels_assign(path, &targets, classes, &names, error));
    for (size_t i = 0; i < count; i++)
        known += classes[i] >= 0;
    guint distinct = g_strv_length(names);
    if (distinct < 2)
        return FAIL(error, SPDLRR_INVALID, "%s gives the samples %s, and it takes two to separate",
                    path ? path : call->arguments[0], distinct ? "one class" : "no class");
    json_object_set_new(call->result, "labelled", json_integer((json_int_t)known));
    json_object_set_new(call->result, "classes", json_integer(distinct));
    return SPDLRR_OK;
}
