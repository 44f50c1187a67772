/* Whole frames as plain arrays. */
#include <string.h>

#include "ingest/vision/scaler.h"

static inline uint8_t to_byte(float value) {
    float level = 255 * value + 0.5F;
    level = level > 0 ? level : 0;
    return (uint8_t)(level < 255 ? level : 255);
}

static void interleave(float *const *rows, size_t width, size_t channels, uint8_t *restrict bytes) {
    const float *first = rows[0], *second = rows[1], *third = rows[2];
    if (channels == 1) {
        for (size_t x = 0; x < width; x++)
            bytes[x] = to_byte(first[x]);
        return;
    }
    for (size_t x = 0; x < width; x++) {
        bytes[3 * x] = to_byte(first[x]);
        bytes[3 * x + 1] = to_byte(second[x]);
        bytes[3 * x + 2] = to_byte(third[x]);
    }
}

/* Fills whichever of `bytes` and `planes` is given. */
static spdlrr_status convert(const frame *picture, size_t width, size_t height, size_t channels,
                             uint8_t *bytes, float *planes, spdlrr_error *error) {
    TRY(layout_check_size(width, height, 0, error));
    if (channels != 1 && channels != 3)
        return FAIL(error, SPDLRR_INVALID, "a frame converts to 1 or 3 channels, not %zu",
                    channels);
    AUTO(scaler) scaler *reader = NULL;
    TRY(scaler_new(isa_best(), &reader, error));
    TRY(scaler_start(reader, picture, width, height, channels == 1 ? SCALER_LUMA : SCALER_RGB,
                     error));
    size_t pitch = row_pitch(width);
    AUTO_FREE float *space = NEW(float, 3, pitch);
    if (!space)
        return FAIL_MEMORY(error);
    float *rows[3];
    for (size_t k = 0; k < 3; k++)
        rows[k] = space + k * pitch + ROW_MARGIN;
    for (size_t y = 0; y < height; y++) {
        scaler_row(reader, y, rows);
        if (bytes)
            interleave(rows, width, channels, bytes + y * width * channels);
        for (size_t k = 0; planes && k < channels; k++)
            memcpy(planes + (k * height + y) * width, rows[k], width * sizeof(float));
    }
    return SPDLRR_OK;
}

spdlrr_status frame_to_bytes(const frame *picture, size_t width, size_t height, size_t channels,
                             uint8_t *bytes, spdlrr_error *error) {
    return convert(picture, width, height, channels, bytes, NULL, error);
}

spdlrr_status frame_to_planes(const frame *picture, size_t width, size_t height, size_t channels,
                              float *planes, spdlrr_error *error) {
    return convert(picture, width, height, channels, NULL, planes, error);
}
