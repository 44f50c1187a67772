#include "ingest/vision/layout.h"

#include <math.h>
#include <string.h>

static const size_t sample_bytes[] = {1, 2, 4, 8};
static const double sample_white[] = {255, 65535, 1, 1};

spdlrr_status layout_check_size(size_t width, size_t height, size_t max_pixels,
                                spdlrr_error *error) {
    size_t limit = max_pixels ? size_min(max_pixels, FRAME_MAX_PIXELS) : FRAME_MAX_PIXELS;
    if (width == 0 || height == 0)
        return FAIL(error, SPDLRR_INVALID, "the image is empty (%zux%zu)", width, height);
    if (width > FRAME_MAX_SIDE || height > FRAME_MAX_SIDE || width > limit / height)
        return FAIL(error, SPDLRR_LIMIT,
                    "the image is too large: %zux%zu, and the limit is %zu pixels and %d a side",
                    width, height, limit, FRAME_MAX_SIDE);
    return SPDLRR_OK;
}

void layout_set_colors(layout *pixels, double rgb[3][4]) {
    for (size_t k = 0; k < 4; k++) {
        double luma = LUMA_RED * rgb[0][k] + LUMA_GREEN * rgb[1][k] + LUMA_BLUE * rgb[2][k];
        pixels->mix[0][k] = luma;
        pixels->mix[1][k] = rgb[2][k] - luma;
        pixels->mix[2][k] = rgb[0][k] - luma;
    }
}

layout layout_of_raw(const raw_pixels *raw) {
    size_t sample = sample_bytes[raw->type], step = raw->channels * sample;
    size_t stride = raw->stride ? raw->stride : raw->width * step;
    layout pixels = {.count = raw->channels < 3 ? 1 : 3, .type = raw->type};
    for (size_t k = 0; k < pixels.count; k++)
        pixels.channels[k] = (channel){(const uint8_t *)raw->data + k * sample, (ptrdiff_t)step,
                                       (ptrdiff_t)stride, raw->width, raw->height};
    double rgb[3][4] = {{0}};
    for (size_t k = 0; k < 3; k++)
        rgb[k][pixels.count == 1 ? 0 : raw->bgr ? 2 - k : k] = 1 / sample_white[raw->type];
    layout_set_colors(&pixels, rgb);
    return pixels;
}

static channel turn_upright(channel view, orientation turn) {
    if (turn >= ORIENTATION_TRANSPOSE && turn <= ORIENTATION_TURN_LEFT) {
        view = (channel){view.data, view.stride, view.step, view.height, view.width};
        turn -= ORIENTATION_TRANSPOSE - ORIENTATION_UPRIGHT;
    }
    if (turn == ORIENTATION_MIRROR || turn == ORIENTATION_HALF_TURN) {
        view.data += (ptrdiff_t)(view.width - 1) * view.step;
        view.step = -view.step;
    }
    if (turn == ORIENTATION_FLIP || turn == ORIENTATION_HALF_TURN) {
        view.data += (ptrdiff_t)(view.height - 1) * view.stride;
        view.stride = -view.stride;
    }
    return view;
}

spdlrr_status frame_new(const layout *pixels, orientation turn, void (*release)(void *),
                        void *owner, frame **result, spdlrr_error *error) {
    frame *picture = malloc(sizeof *picture);
    if (!picture) {
        if (release)
            release(owner);
        return FAIL_MEMORY(error);
    }
    *picture = (frame){.references = 1, .pixels = *pixels, .release = release, .owner = owner};
    for (size_t k = 0; k < pixels->count; k++)
        picture->pixels.channels[k] = turn_upright(pixels->channels[k], turn);
    *result = picture;
    return SPDLRR_OK;
}

/* The bound leaves room for sums of squares in single precision. */
static spdlrr_status check_reals(const raw_pixels *raw, spdlrr_error *error) {
    const double largest = 1e12;
    layout pixels = layout_of_raw(raw);
    for (size_t y = 0; y < raw->height; y++)
        for (size_t k = 0; k < pixels.count; k++) {
            const channel *from = &pixels.channels[k];
            const uint8_t *at = from->data + (ptrdiff_t)y * from->stride;
            for (size_t x = 0; x < raw->width; x++, at += from->step) {
                float narrow;
                double value;
                if (raw->type == SAMPLE_FLOAT32) {
                    memcpy(&narrow, at, sizeof narrow);
                    value = narrow;
                } else {
                    memcpy(&value, at, sizeof value);
                }
                if (!(fabs(value) <= largest))
                    return FAIL(error, SPDLRR_INVALID,
                                "the pixel in row %zu, column %zu is %g; pixels run from 0 to 1", y,
                                x, value);
            }
        }
    return SPDLRR_OK;
}

static spdlrr_status check_raw(const raw_pixels *raw, spdlrr_error *error) {
    TRY(layout_check_size(raw->width, raw->height, 0, error));
    if (raw->channels < 1 || raw->channels > 4)
        return FAIL(error, SPDLRR_INVALID, "an image has 1 to 4 channels, not %zu", raw->channels);
    if (raw->stride && raw->stride < raw->width * raw->channels * sample_bytes[raw->type])
        return FAIL(error, SPDLRR_INVALID, "a stride of %zu bytes is shorter than a row",
                    raw->stride);
    return raw->type >= SAMPLE_FLOAT32 ? check_reals(raw, error) : SPDLRR_OK;
}

spdlrr_status frame_wrap(const raw_pixels *pixels, void (*release)(void *), void *owner,
                         frame **result, spdlrr_error *error) {
    spdlrr_status status = check_raw(pixels, error);
    if (status != SPDLRR_OK) {
        if (release)
            release(owner);
        return status;
    }
    layout view = layout_of_raw(pixels);
    return frame_new(&view, ORIENTATION_UPRIGHT, release, owner, result, error);
}

frame *frame_retain(const frame *picture) {
    frame *shared = (frame *)picture;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void frame_release(frame *picture) {
    if (!picture || atomic_fetch_sub(&picture->references, 1) > 1)
        return;
    if (picture->release)
        picture->release(picture->owner);
    free(picture);
}

size_t frame_width(const frame *picture) {
    return picture->pixels.channels[0].width;
}

size_t frame_height(const frame *picture) {
    return picture->pixels.channels[0].height;
}

bool frame_has_color(const frame *picture) {
    return picture->pixels.count == 3;
}

void frame_mark_footage(frame *picture) {
    picture->footage = true;
}

bool frame_is_footage(const frame *picture) {
    return picture->footage;
}
