#include "cli/query/commands.h"
#include "cli/stream/commands.h"
#include "cli/stream/shared.h"

static spdlrr_status run(invocation *call, spdlrr_error *error) {
    json_auto_t *changes = shared_changes(call);
    json_auto_t *header =
        json_pack("{ss sb ss sO*}", "op", "solve", "cold", option_given(call, "cold"), "method",
                  option_count(call, "method", 0) ? "svt" : "factored", "settings",
                  json_object_size(changes) ? changes : NULL);
    TRY(stores_request(call, &(message){.header = header}, error));
    return shared_check_convergence(call, error);
}

static const option options[] = {
    {"cold", OPTION_FLAG, .help = "do not start from the last model"},
    {"method", OPTION_CHOICE, "factored|svt",
     .help =
         "svt is the paper's own iteration, a slow cross-check for small dictionaries (default: "
         "factored)"},
    {0},
};

const command solve_command = {
    .name = "solve",
    .summary = "solve again, from the cached logarithms and the last model",
    .usage = "STORE|ENDPOINT",
    .details =
        "The result is a new epoch, and the store remembers the new settings. If a server runs "
        "on the store, it does the solve.",
    .example =
        "spdlrr solve clip.db --lambda 0.5\nspdlrr solve clip.db --dictionary all --tol 1e-6",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = {options, model_options, connection_options},
    .run = run,
    .print = status_print,
};
