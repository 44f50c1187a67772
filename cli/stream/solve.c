#include "cli/query/commands.h"
#include "cli/stream/commands.h"
#include "cli/stream/ranks.h"
#include "cli/stream/shared.h"

static spdlrr_status solve(invocation *call, const team *members, spdlrr_error *error) {
    json_auto_t *changes = shared_changes(call);
    json_auto_t *header =
        json_pack("{ss sb ss sO*}", "op", "solve", "cold", option_given(call, "cold"), "method",
                  option_count(call, "method", 0) ? "svt" : "factored", "settings",
                  json_object_size(changes) ? changes : NULL);
    session_settings settings = stores_session(call);
    settings.members = members;
    TRY(session_request(call->arguments[0], &settings, &(message){.header = header}, call->result,
                        error));
    return shared_check_convergence(call, error);
}

static spdlrr_status lead(void *job, const team *members, const uint64_t *bytes,
                          spdlrr_error *error) {
    invocation *call = job;
    if (option_count(call, "method", 0))
        return USAGE(call, error, "--method svt runs on one process: start it without mpirun");
    if (session_is_served(call->arguments[0]))
        return FAIL(error, SPDLRR_BUSY,
                    "%s is being served: stop the server to solve it under mpirun",
                    call->arguments[0]);
    TRY(solve(call, members, error));
    json_object_set_new(call->result, "ranks", json_integer((json_int_t)members->members));
    json_object_set_new(call->result, "bytes_exchanged", json_integer((json_int_t)*bytes));
    return SPDLRR_OK;
}

static spdlrr_status run(invocation *call, spdlrr_error *error) {
    if (!ranks_launched())
        return solve(call, NULL, error);
    return ranks_run(lead, call, call->threads, stores_session(call).memory, error);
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
        "on the store, it does the solve.\n"
        "Under mpirun the ranks share the rows, and only rank 0 opens the store.",
    .example =
        "spdlrr solve clip.db --lambda 0.5\nspdlrr solve clip.db --dictionary all --tol 1e-6",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = {options, model_options, connection_options},
    .run = run,
    .print = status_print,
    .streams = true, /* only rank 0 has a result */
};
