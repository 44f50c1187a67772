#include "solver/segment/pixels.h"

#include <math.h>
#include <string.h>

#define PAPER_FLOOR 1e-5
/* Without a floor that follows the picture, the least change in a clear sky would outweigh all. */
#define FLOOR_SHARE 0.03
#define LEAST_FLOOR 1e-6

static void fill_luma(const planes *picture, float *luma) {
    size_t area = picture->width * picture->height;
    const float *red = picture->values;
    if (picture->count == 1) {
        memcpy(luma, red, area * sizeof(float));
        return;
    }
    for (size_t k = 0; k < area; k++)
        luma[k] = 0.299F * red[k] + 0.587F * red[area + k] + 0.114F * red[2 * area + k];
}

static void describe_pixel(const planes *picture, const float *luma, pixel_descriptor kind,
                           size_t x, size_t y, float *values) {
    size_t width = picture->width, height = picture->height, area = width * height;
    size_t at = y * width + x, step = picture->count == 1 ? 0 : area;
    float centre = luma[at], left = luma[at - (x > 0)], right = luma[at + (x + 1 < width)];
    float above = luma[y > 0 ? at - width : at], below = luma[y + 1 < height ? at + width : at];
    float dx = (right - left) / 2, dxx = left + right - 2 * centre;
    float dy = (below - above) / 2, dyy = above + below - 2 * centre;
    float red = picture->values[at], green = picture->values[at + step];
    float blue = picture->values[at + 2 * step];
    /* clang-format off */
    const float *features = kind == PIXELS_PAPER
        ? (float[]){(float)x / size_max(1, width - 1), (float)y / size_max(1, height - 1),
                    red, green, blue, fabsf(dx), fabsf(dy), fabsf(dxx), fabsf(dyy)}
        : (float[]){centre, dx, dy, sqrtf(fabsf(dx)), sqrtf(fabsf(dy)), sqrtf(fabsf(dxx + dyy)),
                    step ? blue - centre : dxx, step ? red - centre : dyy, 1};
    /* clang-format on */
    for (size_t k = 0; k < PIXEL_FEATURES; k++)
        values[k * area + at] = features[k];
}

static double variance(const float *values, size_t count) {
    double sum = 0, squares = 0;
    for (size_t k = 0; k < count; k++) {
        sum += values[k];
        squares += (double)values[k] * values[k];
    }
    return fmax(0, squares - sum * sum / count) / count;
}

/* A grey picture in a colour format is described as the grey picture that it is. */
static bool is_grey(const planes *picture) {
    size_t area = picture->width * picture->height;
    for (size_t k = area; k < picture->count * area; k++)
        if (fabsf(picture->values[k] - picture->values[k - area]) > 0.5F / 255)
            return false;
    return true;
}

spdlrr_status pixels_describe(const planes *picture, pixel_descriptor kind, pixel_features **result,
                              spdlrr_error *error) {
    planes shown = *picture;
    shown.count = is_grey(picture) ? 1 : 3;
    size_t area = shown.width * shown.height;
    AUTO_FREE float *luma = NEW(float, 1, area);
    AUTO_FREE pixel_features *features =
        array_new(1, 1, sizeof *features + PIXEL_FEATURES * area * sizeof(float));
    if (!luma || !features)
        return FAIL_MEMORY(error);
    features->width = shown.width;
    features->height = shown.height;
    features->grey = shown.count == 1;
    fill_luma(&shown, luma);
    for (size_t y = 0; y < shown.height; y++)
        for (size_t x = 0; x < shown.width; x++)
            describe_pixel(&shown, luma, kind, x, y, features->values);
    for (size_t k = 0; k < PIXEL_FEATURES; k++) {
        bool paper = kind == PIXELS_PAPER;
        features->derivative[k] = paper ? k >= 5 : k >= 1 && k <= (features->grey ? 7 : 5);
        features->floors[k] =
            paper ? PAPER_FLOOR
                  : LEAST_FLOOR + FLOOR_SHARE * variance(features->values + k * area, area);
    }
    *result = TAKE(features);
    return SPDLRR_OK;
}

void pixels_add_products(const pixel_features *features, size_t first, size_t count, double *sums) {
    size_t area = features->width * features->height;
    for (size_t at = first; at < first + count; at++) {
        double pixel[PIXEL_FEATURES], *restrict sum = sums;
        for (size_t k = 0; k < PIXEL_FEATURES; k++)
            pixel[k] = features->values[k * area + at];
#pragma GCC unroll 9
        for (size_t i = 0; i < PIXEL_FEATURES; i++)
            for (size_t j = 0; j <= i; j++)
                *sum++ += pixel[i] * pixel[j];
    }
}
