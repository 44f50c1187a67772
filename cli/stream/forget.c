#include "cli/core/progress.h"
#include "cli/query/stores.h"
#include "cli/stream/commands.h"
#include "workers/answers.h"

static spdlrr_status add_range(invocation *call, const char *text, json_t *ids,
                               spdlrr_error *error) {
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    int64_t first, last;
    TRY(stores_id(call, ends[0] ? ends[0] : "", &first, error));
    TRY(stores_id(call, ends[ends[1] != NULL], &last, error));
    if (last < first)
        return USAGE(call, error, "the range %s runs backwards", text);
    json_array_append_new(ids, json_pack("[II]", (json_int_t)first, (json_int_t)last));
    return SPDLRR_OK;
}

/* No failure, since the same command may be run again; but a misspelt name must not pass unseen. */
static void mention_unknown_source(const char *path, const char *name) {
    AUTO(store) store *source = NULL;
    spdlrr_error error;
    if (store_open(path, STORE_READ, &source, NULL) == SPDLRR_OK &&
        store_check_source(source, name, &error) != SPDLRR_OK)
        notice("%s", error.message);
}

static spdlrr_status run(invocation *call, spdlrr_error *error) {
    selection chosen;
    json_auto_t *ids = json_array();
    TRY(stores_selection(call, &chosen, error));
    for (size_t k = 1; k < call->argument_count; k++)
        TRY(add_range(call, call->arguments[k], ids, error));
    json_auto_t *header =
        json_pack("{ss sO*}", "op", "forget", "ids", json_array_size(ids) ? ids : NULL);
    selection_to_json(&chosen, header);
    if (option_given(call, "older-than"))
        json_object_set_new(header, "older_than", json_real(option_number(call, "older-than", 0)));
    if (json_object_size(header) == 1)
        return USAGE(call, error,
                     "say what to forget: ids, --source, --since, --until or --older-than");
    TRY(stores_request(call, &(message){.header = header}, error));
    if (chosen.source && json_integer_value(json_object_get(call->result, "forgotten")) == 0)
        mention_unknown_source(call->arguments[0], chosen.source);
    if (json_is_true(json_object_get(call->result, "labellers_removed")))
        notice(
            "the stored classifier or clustering was derived from these points, and is gone too");
    return SPDLRR_OK;
}

static const option options[] = {
    {"older-than", OPTION_AGE, "AGE", .help = "only points that arrived longer ago than this"},
    {0},
};

const command forget_command = {
    .name = "forget",
    .summary = "delete points, with all that was derived from them",
    .usage = "STORE [ID|FIRST-LAST]...",
    .details =
        "Deletes the points that meet every condition given, with their codes and thumbnails, the "
        "caches, and a classifier or clustering made since they arrived. Then solves without "
        "them. Their ids are not used again.",
    .example = "spdlrr forget cameras.db 17 200-299\nspdlrr forget cameras.db --source door "
               "--older-than 30d",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .options = {options, selection_options},
    .run = run,
};
