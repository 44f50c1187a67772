/* One core's time to decode and to describe, beside its peak rate of multiply-adds.
 * Usage: bench-descriptors [VIDEO...]. Prints a JSON line per measurement. */
#include <stdio.h>

#include "ingest/vision/moment_kernel.h"
#include "ingest/vision/video.h"
#include "solver/base/clock.h"
#include "solver/base/parallel.h"
#include "solver/base/random.h"

enum {
    REPEATS = 20,
};

static spdlrr_status time_frame(const char *name, const frame *picture, size_t block, isa set,
                                spdlrr_error *error) {
    AUTO(describer) describer *scratch = NULL;
    TRY(describer_new(set, &scratch, error));
    for (descriptor_kind kind = DESCRIPTOR_TEXTURE; kind <= DESCRIPTOR_SCENE; kind++) {
        descriptor_settings settings = {.kind = kind, .block = block};
        descriptor_settle(&settings, picture);
        size_t d = descriptor_dimension(kind), count = descriptor_count(&settings, picture);
        AUTO_FREE double *matrices = NEW(double, count, d *d);
        if (!matrices)
            return FAIL_MEMORY(error);
        double best = INFINITY;
        for (size_t repeat = 0; repeat < REPEATS; repeat++) {
            double start = clock_seconds();
            TRY(describer_run(scratch, &settings, picture, matrices, error));
            best = fmin(best, clock_seconds() - start);
        }
        size_t pixels = block ? count * block * block : settings.area;
        size_t products = feature_count(kind) * (feature_count(kind) + 1) / 2;
        printf("{\"input\": \"%s\", \"width\": %zu, \"height\": %zu, \"block\": %zu, "
               "\"descriptor\": \"%s\", \"simd\": \"%s\", \"ms\": %.4f, \"gmacs\": %.1f}\n",
               name, frame_width(picture), frame_height(picture), block, descriptor_name(kind),
               isa_name(set), 1e3 * best, 1e-9 * pixels * products / best);
    }
    return SPDLRR_OK;
}

static spdlrr_status time_noise(size_t width, size_t height, size_t channels, size_t block,
                                spdlrr_error *error) {
    AUTO_FREE uint8_t *bytes = NEW(uint8_t, height, width * channels);
    if (!bytes)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < height * width * channels; k++)
        bytes[k] = random_hash(k);
    AUTO(frame) frame *picture = NULL;
    raw_pixels raw = {.data = bytes, .width = width, .height = height, .channels = channels};
    TRY(frame_wrap(&raw, NULL, NULL, &picture, error));
    for (isa set = ISA_BASELINE; set <= isa_best(); set++)
        TRY(time_frame(channels == 1 ? "grey" : "rgb", picture, block, set, error));
    return SPDLRR_OK;
}

static spdlrr_status time_video(const char *name, spdlrr_error *error) {
    AUTO(frame) frame *first = NULL;
    AUTO(video) video *reader = NULL;
    TRY(video_open(name, NULL, &reader, error));
    TRY(video_read(reader, &first, NULL, error));
    return time_frame("video", first, 0, isa_best(), error);
}

static spdlrr_status time_all(char **names, spdlrr_error *error) {
    if (*names) {
        for (; *names; names++)
            TRY(time_video(*names, error));
        return SPDLRR_OK;
    }
    TRY(time_noise(256, 256, 1, 32, error));
    TRY(time_noise(64, 64, 3, 0, error));
    TRY(time_noise(768, 576, 3, 0, error));
    TRY(time_noise(1920, 1080, 3, 0, error));
    return time_noise(3840, 2160, 3, 0, error);
}

int main(int count, char **words) {
    (void)count;
    spdlrr_error error;
    if (time_all(words + 1, &error) == SPDLRR_OK)
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
