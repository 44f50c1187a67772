#include "cli/core/inputs.h"
#include "cli/stream/commands.h"
#include "cli/stream/shared.h"

static spdlrr_status run(invocation *call, spdlrr_error *error) {
    link_settings link = shared_patient_link(call);
    AUTO(input_list) input_list *inputs = NULL;
    AUTO(client) client *server = NULL;
    TRY(inputs_list(call, &inputs, error));
    TRY(client_open(option_text(call, "to", NULL), &link, &server, error));
    json_auto_t *counts = json_object();
    spdlrr_status status = shared_feed(call, inputs, server, counts, error);
    if (status == SPDLRR_OK || client_acknowledged(server) > 0)
        json_object_update(call->result, counts);
    return status;
}

static const option options[] = {
    {"to", OPTION_TEXT, "ENDPOINT|STORE", .help = "the server, or the store that it runs on",
     .required = true},
    {"realtime", OPTION_FLAG, .help = "send a file at the pace at which it would play"},
    {"again", OPTION_FLAG, .help = "send files even if the store has them already"},
    {0},
};

const command feed_command = {
    .name = "feed",
    .summary = "send files, a camera, a stream or standard input to a server",
    .usage = "INPUT... --to ENDPOINT|STORE",
    .details =
        "An input is a file or a folder, a camera such as /dev/video0, an rtsp:// or http:// "
        "address, or - for standard input. Descriptors are computed here, with the server's "
        "settings. If the server goes away, feed waits for it and sends again what was not "
        "acknowledged, without duplicates. A camera or a stream that drops out is opened again.",
    .example = "spdlrr feed /dev/video0 --to cameras.db --source door\n"
               "spdlrr feed clip.mp4 --to tcp://127.0.0.1:5555 --realtime --every 5",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .options = {options, feeding_options, connection_options, descriptor_options, input_options},
    .run = run,
};
