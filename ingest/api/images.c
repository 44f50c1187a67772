#include "ingest/api/images.h"

#include <string.h>

#include "ingest/vision/segmenter.h"
#include "solver/api/handles.h"

/* The frame borrows the pixels. */
static spdlrr_status frame_of_image(const spdlrr_image *image, frame **result,
                                    spdlrr_error *error) {
    static const sample_type types[] = {SAMPLE_UINT8, SAMPLE_UINT16, SAMPLE_FLOAT32,
                                        SAMPLE_FLOAT64};
    if ((size_t)image->type >= sizeof types / sizeof *types)
        return FAIL(error, SPDLRR_INVALID, "the type of the pixels is unknown");
    raw_pixels pixels = {
        image->pixels,    image->width, image->height, image->channels, .type = types[image->type],
        .bgr = image->bgr};
    return frame_wrap(&pixels, NULL, NULL, result, error);
}

spdlrr_status descriptor_of(const spdlrr_descriptor *given, descriptor_settings *settings,
                            spdlrr_error *error) {
    *settings = (descriptor_settings){0};
    if (!given)
        return SPDLRR_OK;
    if (given->area > DESCRIPTOR_MAX_AREA)
        return FAIL(error, SPDLRR_LIMIT, "the area is at most %d pixels", DESCRIPTOR_MAX_AREA);
    *settings = (descriptor_settings){DESCRIPTOR_AUTO, given->block, given->uncentred, given->area};
    return given->kind ? descriptor_parse(given->kind, &settings->kind, error) : SPDLRR_OK;
}

typedef struct describing {
    descriptor_settings settings;
    size_t count;
    frame **frames;
    size_t *starts; /* count + 1: each frame's first point */
    double *matrices;
    isa set;
    describer *scratch[POOL_MAX_THREADS];
} describing;

static void describing_clear(describing *job) {
    for (size_t k = 0; job->frames && k < job->count; k++)
        frame_release(job->frames[k]);
    for (size_t k = 0; k < POOL_MAX_THREADS; k++)
        if (job->scratch[k])
            describer_free(job->scratch[k]);
    free(job->frames);
    free(job->starts);
    free(job->matrices);
}

static spdlrr_status about_image(size_t index, spdlrr_status status, spdlrr_error *error) {
    if (status != SPDLRR_OK)
        error_prefix(error, "image %zu", index);
    return status;
}

static spdlrr_status describe_one(void *shared, size_t item, size_t worker, spdlrr_error *error) {
    describing *job = shared;
    if (!job->scratch[worker])
        TRY(describer_new(job->set, &job->scratch[worker], error));
    size_t d = descriptor_dimension(job->settings.kind);
    return about_image(item,
                       describer_run(job->scratch[worker], &job->settings, job->frames[item],
                                     job->matrices + job->starts[item] * d * d, error),
                       error);
}

spdlrr_status spdlrr_describe(spdlrr_context *context, const spdlrr_image *images, size_t count,
                              const spdlrr_descriptor *descriptor, spdlrr_point_set **result,
                              spdlrr_error *error) {
    if (count == 0)
        return FAIL(error, SPDLRR_INVALID, "there are no images");
    __attribute__((cleanup(describing_clear))) describing job = {
        .count = count,
        .frames = NEW(frame *, count, 1),
        .starts = NEW(size_t, count + 1, 1),
        .set = pool_isa(pool_of(context)),
    };
    if (!job.frames || !job.starts)
        return FAIL_MEMORY(error);
    TRY(descriptor_of(descriptor, &job.settings, error));
    for (size_t k = 0; k < count; k++) {
        TRY(about_image(k, frame_of_image(&images[k], &job.frames[k], error), error));
        descriptor_settle(&job.settings, job.frames[0]);
        job.starts[k + 1] = job.starts[k] + descriptor_count(&job.settings, job.frames[k]);
    }
    size_t d = descriptor_dimension(job.settings.kind);
    job.matrices = NEW(double, job.starts[count], d *d);
    if (!job.matrices)
        return FAIL_MEMORY(error);
    TRY(pool_run(pool_of(context), count, describe_one, &job, error));
    spdlrr_point_set view = {.points = {job.starts[count], d, job.matrices}};
    return point_set_publish(view, TAKE(job.matrices), free, result, error);
}

spdlrr_status spdlrr_segment(spdlrr_context *context, const spdlrr_image *image, size_t k,
                             uint64_t seed, uint8_t *labels, spdlrr_error *error) {
    AUTO(frame) frame *picture = NULL;
    TRY(frame_of_image(image, &picture, error));
    segment_settings settings = segment_defaults();
    settings.k = k;
    settings.seed = seed;
    AUTO(segmentation) segmentation *found = NULL;
    TRY(segmenter_run(pool_of(context), picture, &settings, &found, error));
    memcpy(labels, found->labels, found->width * found->height);
    return SPDLRR_OK;
}
