#include "cli/core/interrupt.h"
#include "cli/core/progress.h"
#include "cli/core/result.h"
#include "cli/vision/commands.h"
#include "ingest/files/array_writer.h"
#include "ingest/files/output.h"
#include "ingest/vision/image.h"
#include "ingest/vision/segmenter.h"
#include "ingest/vision/video.h"

static const option options[] = {
    {"output", OPTION_OUTPUT, "LABELS.png", .help = "the label of each pixel, as its palette index",
     .letter = 'o', .required = true},
    {"regions", OPTION_COUNT, "N", .help = "how many regions (default: as many as stand out)",
     .letter = 'k', .least = 1, .most = SEGMENT_MAX_REGIONS},
    {"overlay", OPTION_OUTPUT, "FILE.png", .help = "also draw the regions over the image"},
    {"window", OPTION_COUNT, "PIXELS",
     .help = "the side of each covariance's window (default: 20 at 512x512, in proportion)",
     .least = 3, .most = SEGMENT_MAX_WINDOW},
    {"method", OPTION_CHOICE, "regions|lrr-ncut|ncut|euclidean-lrr-ncut|riemannian-ncut",
     .help = "the others are the paper's method and its baselines (default: regions)"},
    {"descriptor", OPTION_CHOICE, "rich|color", .help = "color is the paper's (default: rich)"},
    {"dictionary", OPTION_COUNT, "N", .help = "how many pixels become atoms (default: 96)",
     .word = "all", .least = 1},
    {"memory", OPTION_SIZE, "SIZE",
     .help = "for logarithms; the rest are computed again in each pass (default: what is safe)"},
    {"lambda", OPTION_POSITIVE, "X", .help = "the weight of the nuclear norm (default: auto)",
     .word = "auto"},
    {"tol", OPTION_POSITIVE, "X", .help = "the relative duality gap to reach (default: 1e-4)"},
    {"seed", OPTION_COUNT, "N", .help = "for the choice of atoms (default: 0)"},
    {"save-descriptors", OPTION_OUTPUT, "FILE",
     .help = "also write the cells' matrices, row by row: .npy, .npz, .mat or .csv"},
    {0},
};

static segment_settings read_settings(const invocation *call) {
    segment_settings settings = segment_defaults();
    settings.k = option_count(call, "regions", 0);
    settings.method = option_count(call, "method", SEGMENT_REGIONS);
    settings.descriptor = option_count(call, "descriptor", PIXELS_RICH);
    settings.window = option_count(call, "window", 0);
    settings.atoms = option_count(call, "dictionary", settings.atoms);
    settings.memory = option_count(call, "memory", 0);
    settings.seed = option_count(call, "seed", 0);
    settings.solve.lambda = option_number(call, "lambda", 0);
    settings.solve.tolerance = option_number(call, "tol", settings.solve.tolerance);
    settings.solve.progress = progress_solve;
    return settings;
}

static spdlrr_status check_usage(invocation *call, spdlrr_error *error) {
    const char *paths[] = {option_text(call, "output", NULL), option_text(call, "overlay", NULL)};
    for (size_t k = 0; k < 2 && paths[k]; k++) {
        g_autofree char *name = g_path_get_basename(paths[k]);
        const char *extension = strrchr(name, '.');
        if (extension && g_ascii_strcasecmp(extension, ".png") != 0)
            return USAGE(call, error, "%s: segment writes PNG, so end the name in .png", paths[k]);
    }
    if (option_count(call, "method", SEGMENT_REGIONS) != SEGMENT_REGIONS &&
        !option_given(call, "regions"))
        return USAGE(call, error, "--method %s needs -k", option_text(call, "method", NULL));
    const char *descriptors = option_text(call, "save-descriptors", NULL);
    return descriptors ? array_format_check(descriptors, error) : SPDLRR_OK;
}

static bool is_interrupted(void *listener) {
    (void)listener;
    return interrupt_raised();
}

static spdlrr_status read_picture(const char *name, frame **picture, spdlrr_error *error) {
    AUTO(video) video *reader = NULL;
    video_settings settings = {.threads = 1, .interrupted = is_interrupted};
    TRY(video_open(name, &settings, &reader, error));
    if (video_about(reader).frames > 1)
        notice("this is a video: segmenting its first frame");
    return video_read(reader, picture, NULL, error);
}

static spdlrr_status save_all(const invocation *call, const frame *picture,
                              const segmentation *found, spdlrr_error *error) {
    AUTO_FREE void *labels = NULL, *overlay = NULL;
    size_t size = 0, d = found->dimension;
    TRY(image_encode_labels(found->labels, found->width, found->height, found->count, &labels,
                            &size, error));
    TRY(output_save(option_text(call, "output", NULL), labels, size, error));
    if (option_given(call, "overlay")) {
        TRY(segmenter_overlay(picture, found, &overlay, &size, error));
        TRY(output_save(option_text(call, "overlay", NULL), overlay, size, error));
    }
    if (!option_given(call, "save-descriptors"))
        return SPDLRR_OK;
    named_array points = {
        "descriptors", 3, {found->rows * found->columns, d, d}, .values = found->points};
    return arrays_save(option_text(call, "save-descriptors", NULL), &points, 1, error);
}

static void describe(const segmentation *found, json_t *result) {
    json_int_t sizes[SEGMENT_MAX_REGIONS] = {0};
    for (size_t at = 0; at < found->width * found->height; at++)
        sizes[found->labels[at]]++;
    json_t *pixels = json_array();
    for (size_t label = 0; label < found->count; label++)
        json_array_append_new(pixels, json_integer(sizes[label]));
    json_object_update_new(
        result, json_pack("{si si si so si si si}", "width", (int)found->width, "height",
                          (int)found->height, "regions", (int)found->count, "pixels", pixels,
                          "window", (int)found->window, "points",
                          (int)(found->rows * found->columns), "dimension", (int)found->dimension));
    const model *fitted = found->fitted;
    if (fitted)
        json_object_update_new(
            result, json_pack("{si sf si so so sb si sf}", "atoms", (int)fitted->atoms, "lambda",
                              fitted->lambda, "rank", (int)fitted->rank, "objective",
                              result_number(fitted->info.objective), "gap",
                              result_number(fitted->info.gap), "converged", fitted->info.converged,
                              "passes", (int)fitted->info.passes, "held_share", found->held_share));
}

static spdlrr_status run_segment(invocation *call, spdlrr_error *error) {
    TRY(check_usage(call, error));
    segment_settings settings = read_settings(call);
    AUTO(frame) frame *picture = NULL;
    TRY(read_picture(call->arguments[0], &picture, error));
    AUTO(segmentation) segmentation *found = NULL;
    TRY(segmenter_run(call->threads, picture, &settings, &found, error));
    TRY(save_all(call, picture, found, error));
    describe(found, call->result);
    if (found->fitted && !found->fitted->info.converged)
        return FAIL(error, SPDLRR_NUMERIC,
                    "the labels are written, but the solve stopped at a gap of %.2g, above %g",
                    found->fitted->info.gap, settings.solve.tolerance);
    return SPDLRR_OK;
}

const command segment_command = {
    .name = "segment",
    .summary = "divide an image into regions of like texture and colour",
    .usage = "IMAGE [-k N] -o LABELS.png",
    .details = "LABELS.png has the image's size, and regions are numbered from 0. Images above a "
               "megapixel are analysed at that size.",
    .example = "spdlrr segment photo.jpg -k 4 -o labels.png --overlay overlay.png",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = {options},
    .run = run_segment,
};
