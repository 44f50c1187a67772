#include <poll.h>
#include <signal.h>

#include "cli/core/inputs.h"
#include "cli/core/interrupt.h"
#include "cli/core/progress.h"
#include "cli/core/result.h"
#include "cli/stream/commands.h"
#include "cli/stream/shared.h"
#include "workers/server.h"

/* A bare number or a bare m could be either, and a wrong guess would delete points. */
static spdlrr_status read_retention(invocation *call, server_settings *settings,
                                    spdlrr_error *error) {
    const char *text = option_text(call, "retain", NULL);
    if (!text)
        return SPDLRR_OK;
    double age = 0, bytes = 0;
    bool has_unit = *text && g_ascii_isalpha(text[strlen(text) - 1]);
    bool is_age = parse_age(text, &age) && age > 0,
         is_size = parse_size(text, &bytes) && bytes >= 1;
    if (is_size && g_str_has_suffix(text, "M"))
        is_age = false;
    if (!has_unit || is_age == is_size || g_str_has_suffix(text, "m"))
        return USAGE(call, error,
                     "--retain takes an age such as 30min or 7d, or a size such as 500MB, not '%s'",
                     text);
    settings->retain_age = is_age ? age : 0;
    settings->retain_bytes = is_size ? (uint64_t)bytes : 0;
    return SPDLRR_OK;
}

static void announce(const invocation *call, const server_settings *settings,
                     const server *running) {
    const char *ingest = server_ingest_endpoint(running),
               *publish = server_publish_endpoint(running);
    if (settings->open_to_all)
        notice("anyone who can reach the named endpoints may add and read points");
    notice("serving %s: ingest at %s, publishing at %s", settings->store, ingest, publish);
    json_auto_t *ready = json_pack("{so so so}", "store", result_text(settings->store), "ingest",
                                   result_text(ingest), "publish", result_text(publish));
    if (call->json)
        result_print_json(ready);
}

static spdlrr_status run(invocation *call, spdlrr_error *error) {
    session_settings session = stores_session(call);
    json_auto_t *changes = shared_changes(call);
    server_settings settings = {
        .store = option_text(call, "store", NULL),
        .changes = changes,
        .threads = call->threads,
        .memory = session.memory,
        .ingest = option_text(call, "ingest", NULL),
        .publish = option_text(call, "publish", NULL),
        .key = option_text(call, "key", NULL),
        .allow = option_text(call, "allow", NULL),
        .open_to_all = option_given(call, "open-to-all"),
        .flush_seconds = option_number(call, "flush-every", 0),
        .observer.notice = session.link.observer.notice,
    };
    TRY(read_retention(call, &settings, error));
    /* Neither a closed log nor a file at its size limit may end the service. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    AUTO(server) server *running = NULL;
    TRY(server_start(&settings, &running, error));
    announce(call, &settings, running);
    while (!interrupt_raised())
        poll(&(struct pollfd){interrupt_descriptor(), POLLIN, 0}, 1, -1);
    return SPDLRR_OK;
}

static const option options[] = {
    {"store", OPTION_PATH, "FILE", .help = "the store, which is made if need be", .required = true},
    {"ingest", OPTION_TEXT, "ENDPOINT", .help = "also take points and queries here"},
    {"publish", OPTION_TEXT, "ENDPOINT", .help = "also publish codes and epochs here"},
    {"key", OPTION_PATH, "FILE", .help = "the server's secret key, for CURVE on those two"},
    {"allow", OPTION_PATH, "FILE", .help = "the public keys of the clients, one a line"},
    {"open-to-all", OPTION_FLAG, .help = "let anyone on the network use them, without keys"},
    {"retain", OPTION_TEXT, "AGE|SIZE",
     .help = "forget the points that are older than this, or the oldest beyond this size (default: "
             "keep all)"},
    {"flush-every", OPTION_AGE, "AGE", .help = "how often to write the caches (default: 5min)"},
    {0},
};

const command serve_command = {
    .name = "serve",
    .summary = "take points from producers, keep the model up to date and publish codes",
    .usage = "--store FILE [--ingest ENDPOINT] [--publish ENDPOINT]",
    .details =
        "The server always listens on two sockets that only you can open, and the other commands "
        "find them from the store's name. A named endpoint that other machines can reach needs "
        "--key and --allow, or --open-to-all.\n"
        "A point is on disk before it is acknowledged. Ctrl-C or SIGTERM stops the server.",
    .example = "spdlrr serve --store cameras.db\n"
               "spdlrr serve --store cameras.db --ingest tcp://127.0.0.1:5555 --retain 30d",
    .options = {options, descriptor_options, model_options},
    .run = run,
    .streams = true,
    .drains = true,
};
