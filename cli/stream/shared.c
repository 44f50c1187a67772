#include "cli/stream/shared.h"

#include "cli/core/inputs.h"
#include "cli/core/progress.h"
#include "cli/query/commands.h"
#include "cli/stream/commands.h"
#include "solver/lrr/dictionary.h"
#include "store/settings.h"
#include "workers/feeder.h"

static const double PATIENCE_SECONDS = 3600;

const option model_options[] = {
    {"dictionary", OPTION_COUNT, "N",
     .help = "the most points to solve on; the others are coded against them (default: 1024, fewer "
             "for large matrices)",
     .word = "all", .least = 1, .most = DICTIONARY_MAX_ATOMS},
    {"keep", OPTION_CHOICE, "spread|recent|mixed",
     .help = "which points those are (default: spread for run, mixed for serve)"},
    {"lambda", OPTION_POSITIVE, "X", .help = "the weight of the nuclear norm (default: auto)",
     .word = "auto"},
    {"tol", OPTION_POSITIVE, "X", .help = "the relative duality gap to reach (default: 1e-4)"},
    {"gram-cache", OPTION_SIZE, "SIZE", .help = "for explicit entries of the Q_i (default: 8MiB)",
     .word = "all"},
    {"log-cache", OPTION_SIZE, "SIZE", .help = "for the logarithms (default: 4GiB)", .word = "all"},
    {"thumbnails", OPTION_SIZE, "SIZE", .help = "for pictures of sampled frames (default: 32MiB)",
     .word = "off"},
    {"memory", OPTION_SIZE, "SIZE",
     .help = "for logarithms; those that do not fit are recomputed in each pass (default: half of "
             "what the process may use)",
     .least = 1},
    {0},
};

const option feeding_options[] = {
    {"source", OPTION_TEXT, "NAME", .help = "the points' source (default: each input's name)"},
    {"every", OPTION_COUNT, "N", .help = "take only every Nth frame or matrix", .least = 1},
    {0},
};

/* `word` is what the option's word stands for. */
static void change_count(const invocation *call, const char *name, json_int_t word,
                         json_t *changes) {
    g_autofree char *setting = g_strdelimit(g_strdup(name), "-", '_');
    size_t count = option_count(call, name, 0);
    if (option_given(call, name))
        json_object_set_new(changes, setting,
                            json_integer(count == SIZE_MAX ? word : (json_int_t)count));
}

json_t *shared_changes(const invocation *call) {
    static const char *const POLICIES[] = {"spread", "recent", "mixed"};
    json_t *changes = json_object();
    descriptor_settings recipe = inputs_descriptor(call);
    change_count(call, "dictionary", SETTING_ALL, changes);
    change_count(call, "gram-cache", SETTING_ALL, changes);
    change_count(call, "log-cache", SETTING_ALL, changes);
    change_count(call, "thumbnails", 0, changes);
    change_count(call, "block", 0, changes);
    if (recipe.kind != DESCRIPTOR_AUTO)
        json_object_set_new(changes, "descriptor", json_string(descriptor_name(recipe.kind)));
    if (recipe.uncentred)
        json_object_set_new(changes, "uncentred", json_integer(1));
    if (option_given(call, "keep"))
        json_object_set_new(changes, "keep", json_string(POLICIES[option_count(call, "keep", 0)]));
    if (option_given(call, "lambda"))
        json_object_set_new(changes, "lambda", json_real(option_number(call, "lambda", 0)));
    if (option_given(call, "tol"))
        json_object_set_new(changes, "tolerance", json_real(option_number(call, "tol", 0)));
    return changes;
}

link_settings shared_patient_link(const invocation *call) {
    link_settings link = stores_session(call).link;
    link.wait = option_number(call, "wait", PATIENCE_SECONDS);
    return link;
}

spdlrr_status shared_feed(invocation *call, input_list *inputs, client *server, json_t *counts,
                          spdlrr_error *error) {
    feed_settings settings = {
        .threads = call->threads,
        .wanted = inputs_descriptor(call),
        .source = option_text(call, "source", NULL),
        .every = option_count(call, "every", 1),
        .realtime = option_given(call, "realtime"),
        .again = option_given(call, "again"),
        .reopen = call->command == &feed_command,
        .wait = option_number(call, "wait", 0),
        .observer = stores_session(call).link.observer,
    };
    if (settings.source && !g_utf8_validate(settings.source, -1, NULL))
        return USAGE(call, error, "--source must be UTF-8 text");
    size_t skipped = 0;
    spdlrr_status status = feed_inputs(server, inputs, &settings, &skipped, error);
    size_t added = client_acknowledged(server);
    json_object_set_new(counts, "added", json_integer((json_int_t)added));
    json_object_set_new(counts, "skipped", json_integer((json_int_t)skipped));
    if (skipped > 0 && status == SPDLRR_OK)
        notice("%zu points of these inputs were in the store already", skipped);
    if (status == SPDLRR_CANCELLED)
        error_format(error, "interrupted with %zu new points stored%s", added,
                     settings.again || input_list_is_live(inputs, 0)
                         ? ""
                         : "; the same command goes on from there");
    return status;
}

spdlrr_status shared_check_convergence(const invocation *call, spdlrr_error *error) {
    const json_t *result = call->result;
    if (json_is_true(json_object_get(result, "converged")))
        return SPDLRR_OK;
    double gap = json_number_value(json_object_get(result, "gap"));
    /* What a failed command leaves in its result is listed field by field. */
    if (!call->json) {
        progress_clear();
        status_print(result);
        json_object_clear(call->result);
    }
    return FAIL(
        error, SPDLRR_NUMERIC,
        "the solve did not converge: its gap is %.2g. The model is stored; 'spdlrr solve' goes "
        "on from it, and a larger --tol accepts it",
        gap);
}
