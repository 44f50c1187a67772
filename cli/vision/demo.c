#include "ingest/vision/demo.h"

#include "cli/core/result.h"
#include "cli/vision/commands.h"
#include "ingest/files/output.h"

static const option options[] = {
    {"output", OPTION_OUTPUT, "FILE", .help = "the clip: .mp4, .mov or .mkv", .letter = 'o',
     .required = true},
    {0},
};

static spdlrr_status run_demo(invocation *call, spdlrr_error *error) {
    const char *path = option_text(call, "output", NULL);
    AUTO_FREE void *bytes = NULL;
    size_t size = 0;
    TRY(demo_encode(path, &bytes, &size, error));
    TRY(output_save(path, bytes, size, error));
    json_object_set_new(call->result, "output", result_text(path));
    json_object_set_new(call->result, "frames", json_integer(DEMO_FRAMES));
    json_object_set_new(call->result, "scenes", json_integer(DEMO_SCENES));
    return SPDLRR_OK;
}

const command demo_command = {
    .name = "demo",
    .summary = "generate a short video to try the other commands on",
    .usage = "-o FILE",
    .details = "The clip has six scenes of 50 frames each. The fourth begins with a dissolve, and "
               "the others with a cut.",
    .example = "spdlrr demo -o demo.mp4",
    .options = {options},
    .run = run_demo,
};
