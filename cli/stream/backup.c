#include "cli/core/result.h"
#include "cli/query/stores.h"
#include "cli/stream/commands.h"

static spdlrr_status run(invocation *call, spdlrr_error *error) {
    if (option_given(call, "output") == (call->argument_count == 2))
        return USAGE(call, error, "name one file for the copy");
    const char *path = option_text(call, "output", call->arguments[1]);
    AUTO(store) store *source = NULL, *copy = NULL;
    store_counts counts;
    TRY(session_read(call->arguments[0], &source, error));
    TRY(store_backup(source, path, error));
    TRY(store_open(path, STORE_READ, &copy, error));
    TRY(store_count(copy, &counts, error));
    json_object_update_new(call->result, json_pack("{so sI}", "output", result_text(path), "points",
                                                   (json_int_t)counts.points));
    return SPDLRR_OK;
}

static const option options[] = {
    {"output", OPTION_OUTPUT, "FILE", .help = "the copy, if it is not the second argument",
     .letter = 'o'},
    {0},
};

const command backup_command = {
    .name = "backup",
    .summary = "copy a store as it is at one moment, also while a server runs",
    .usage = "STORE COPY",
    .details = "The copy is a store like any other. It appears whole or not at all, and overwrites "
               "nothing.",
    .example = "spdlrr backup cameras.db cameras-monday.db",
    .least_arguments = 1,
    .most_arguments = 2,
    .options = {options},
    .run = run,
};
