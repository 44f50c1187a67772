#include "cli/query/commands.h"
#include "cli/query/stores.h"

static spdlrr_status run(invocation *call, spdlrr_error *error) {
    int64_t id;
    TRY(stores_id(call, call->arguments[1], &id, error));
    json_auto_t *header = json_pack("{ss sI}", "op", "get", "id", (json_int_t)id);
    return stores_request(call, &(message){.header = header}, error);
}

const command get_command = {
    .name = "get",
    .summary = "show one point, with its code and outlier score under the current model",
    .usage = "STORE|ENDPOINT ID",
    .example = "spdlrr get clip.db 120",
    .least_arguments = 2,
    .most_arguments = 2,
    .options = {connection_options},
    .run = run,
};
