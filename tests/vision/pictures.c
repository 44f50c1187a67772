#include "tests/vision/pictures.h"

#include "solver/base/linalg.h"
#include "solver/base/random.h"
#include "solver/geometry/spd.h"
#include "tests/support/check.h"

uint8_t *pictures_paint(uint64_t seed, size_t width, size_t height, size_t channels, double noise) {
    uint8_t *bytes = NEW(uint8_t, height, width * channels);
    for (size_t k = 0; k < channels; k++) {
        double across = 3 + 9 * random_uniform(&seed), down = 3 + 9 * random_uniform(&seed);
        for (size_t y = 0; y < height; y++)
            for (size_t x = 0; x < width; x++) {
                double u = (x + 0.5) / width, v = (y + 0.5) / height;
                bytes[(y * width + x) * channels + k] =
                    128 + 40 * sin(across * u + k) + 40 * cos(down * v * (1 + u)) +
                    (noise ? noise * (2 * random_uniform(&seed) - 1) : 0);
            }
    }
    return bytes;
}

frame *pictures_wrap(const uint8_t *bytes, size_t width, size_t height, size_t channels) {
    raw_pixels raw = {.data = bytes, .width = width, .height = height, .channels = channels};
    frame *picture = NULL;
    CHECK_OK(frame_wrap(&raw, NULL, NULL, &picture, &failure));
    return picture;
}

double *pictures_describe(const frame *picture, descriptor_settings settings, isa set) {
    descriptor_settle(&settings, picture);
    size_t d = descriptor_dimension(settings.kind);
    double *matrices = NEW(double, descriptor_count(&settings, picture), d *d);
    AUTO(describer) describer *scratch = NULL;
    CHECK_OK(describer_new(set, &scratch, &failure));
    CHECK_OK(describer_run(scratch, &settings, picture, matrices, &failure));
    return matrices;
}

double pictures_distance(size_t d, const double *a, const double *b) {
    AUTO_FREE double *logarithm = NEW(double, d, d);
    CHECK_OK(spd_log(d, a, b, logarithm, &failure));
    double distance = sqrt(linalg_dot(d * d, logarithm, logarithm));
    cr_assert(isfinite(distance));
    return distance;
}

double pictures_difference(const frame *picture, const uint8_t *bytes, size_t channels) {
    size_t width = frame_width(picture), height = frame_height(picture);
    AUTO_FREE uint8_t *own = NEW(uint8_t, height, width * channels);
    CHECK_OK(frame_to_bytes(picture, width, height, channels, own, &failure));
    double sum = 0;
    for (size_t k = 0; k < width * height * channels; k++)
        sum += abs(own[k] - bytes[k]);
    return sum / (width * height * channels);
}
