#include "cli/core/inputs.h"

#include "cli/core/interrupt.h"
#include "cli/core/progress.h"

const option input_options[] = {
    {"variable", OPTION_TEXT, "NAME",
     .help = "the array to read from an .npz or .mat file, or a table's columns: C3,Cz or 'EXG*'"},
    {"label-variable", OPTION_TEXT, "NAME", .help = "the array or column that holds the labels"},
    {"labels-from", OPTION_CHOICE, LABEL_ORIGIN_NAMES,
     .help = "label points by the name of their folder or file (default: by the labels in the "
             "file, or by folder if there are several)"},
    {"layout", OPTION_CHOICE, LAYOUT_NAMES,
     .help = "what a row of a table holds (default: the reading that gives valid matrices)"},
    {"skip-invalid", OPTION_FLAG, .help = "leave out and count bad matrices, and go on"},
    {"window", OPTION_COUNT, "N",
     .help = "read arrays as signals, with a covariance per N samples or per whole epoch",
     .word = "all", .least = 2},
    {"hop", OPTION_COUNT, "N", .help = "samples from one window to the next (default: a window)",
     .least = 1},
    {"channels", OPTION_CHOICE, CHANNEL_AXIS_NAMES,
     .help = "the axis of a signal that holds its channels (default: the shorter of two, the "
             "middle of three)"},
    {"shrinkage", OPTION_NUMBER, "X",
     .help = "from 0 for the sample covariance to 1 for its diagonal (default: auto)",
     .word = "auto", .most = 1},
    {"sample-rate", OPTION_POSITIVE, "HZ", .help = "of a signal, to give its windows their times"},
    {0},
};

const option descriptor_options[] = {
    {"descriptor", OPTION_CHOICE, "auto|texture|color|face|rich|scene",
     .help = "what describes a picture: the paper's 5x5, 9x9 or 18x18, rich for grey "
             "textures, or scene for whole frames (default: by the format and size)"},
    {"block", OPTION_COUNT, "N", .help = "a point per N x N block (default: one per frame)",
     .least = DESCRIPTOR_MIN_BLOCK, .most = FRAME_MAX_SIDE},
    {"uncentred", OPTION_FLAG, .help = "the paper's second moments in place of covariances"},
    {0},
};

static bool is_interrupted(void *listener) {
    (void)listener;
    return interrupt_raised();
}

static input_settings inputs_settings(const invocation *call) {
    return (input_settings){
        .variable = option_text(call, "variable", NULL),
        .label_variable = option_text(call, "label-variable", NULL),
        .layout = (row_layout)option_count(call, "layout", LAYOUT_AUTO),
        .labels = (label_origin)option_count(call, "labels-from", LABELS_AUTO),
        .skip_invalid = option_given(call, "skip-invalid"),
        .window = option_count(call, "window", 0),
        .hop = option_count(call, "hop", 0),
        .channels = (channel_axis)option_count(call, "channels", CHANNELS_AUTO),
        .fixed_shrinkage = option_count(call, "shrinkage", SIZE_MAX) != SIZE_MAX,
        .shrinkage = option_number(call, "shrinkage", 0),
        .sample_rate = option_number(call, "sample-rate", 0),
        .threads = option_count(call, "threads", 0),
        .interrupted = is_interrupted,
    };
}

descriptor_settings inputs_descriptor(const invocation *call) {
    return (descriptor_settings){
        .kind = (descriptor_kind)option_count(call, "descriptor", DESCRIPTOR_AUTO),
        .block = option_count(call, "block", 0),
        .uncentred = option_given(call, "uncentred"),
    };
}

spdlrr_status inputs_list(invocation *call, input_list **result, spdlrr_error *error) {
    static const char *const for_signals[] = {"hop", "channels", "shrinkage", "sample-rate"};
    for (size_t k = 0; k < G_N_ELEMENTS(for_signals); k++)
        if (option_given(call, for_signals[k]) && !option_given(call, "window"))
            return USAGE(call, error, "--%s is for signals, which need --window", for_signals[k]);
    input_settings settings = inputs_settings(call);
    return input_list_new((const char *const *)call->arguments, call->argument_count, &settings,
                          result, error);
}

static void show_reading(size_t done, size_t total) {
    progress_show("reading", done, total);
}

spdlrr_status inputs_load(invocation *call, const input_list *list, descriptor_settings *descriptor,
                          point_set **result, spdlrr_error *error) {
    TRY(point_set_load(list, descriptor, call->threads, show_reading, result, error));
    for (char **warning = (*result)->warnings; *warning; warning++)
        notice("%s", *warning);
    return SPDLRR_OK;
}

spdlrr_status inputs_refuse_options(invocation *call, spdlrr_error *error) {
    static const char reason[] = "is for input files, not a store";
    TRY(invocation_refuse(call, input_options, reason, error));
    return invocation_refuse(call, descriptor_options, reason, error);
}
