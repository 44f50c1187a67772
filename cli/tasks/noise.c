#include "cli/tasks/noise.h"

#include "solver/base/random.h"

static spdlrr_status add_noise(const frame *picture, double deviation, uint64_t *random,
                               frame **result, spdlrr_error *error) {
    raw_pixels pixels = {.width = frame_width(picture),
                         .height = frame_height(picture),
                         .channels = frame_has_color(picture) ? 3 : 1};
    size_t size = pixels.width * pixels.height * pixels.channels;
    AUTO_FREE uint8_t *bytes = NEW(uint8_t, 1, size);
    if (!bytes)
        return FAIL_MEMORY(error);
    TRY(frame_to_bytes(picture, pixels.width, pixels.height, pixels.channels, bytes, error));
    for (size_t k = 0; k < size; k++)
        bytes[k] = (uint8_t)lrint(fmin(fmax(bytes[k] + deviation * random_normal(random), 0), 255));
    pixels.data = bytes;
    return frame_wrap(&pixels, free, TAKE(bytes), result, error);
}

spdlrr_status noise_reload(const subject *task, double deviation, spdlrr_error *error) {
    const input_list *list = task->list;
    const descriptor_settings *descriptor = &task->descriptor;
    const stored_points *points = task->points;
    pool *threads = task->call->threads;
    uint64_t seed = option_count(task->call, "seed", 0);
    AUTO(describer) describer *scratch = NULL;
    TRY(describer_new(pool_isa(threads), &scratch, error));
    size_t done = 0, size = points->dimension * points->dimension;
    for (size_t k = 0; k < input_list_size(list); k++) {
        AUTO(input) input *reader = NULL;
        TRY(input_open(list, k, &reader, error));
        for (input_batch batch;;) {
            TRY(pool_check(threads, error));
            TRY(input_read(reader, &batch, error));
            if (batch.count == 0)
                break;
            size_t count = batch.picture ? descriptor_count(descriptor, batch.picture) : 0;
            if (!batch.picture || done + count > points->count)
                return FAIL(error, SPDLRR_INVALID, "%s changed while it was being evaluated",
                            input_list_source(list, k));
            AUTO(frame) frame *noisy = NULL;
            TRY(add_noise(batch.picture, deviation, &seed, &noisy, error));
            TRY(describer_run(scratch, descriptor, noisy, points->matrices + done * size, error));
            done += count;
        }
    }
    return SPDLRR_OK;
}
