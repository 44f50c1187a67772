#include "solver/shots/track.h"

#include <string.h>

#include "solver/base/linalg.h"
#include "solver/geometry/tangent.h"

enum {
    BATCH = 1024,
    COORDINATES = 2, /* x and y, which vary even in a blank frame */
};

#define LIFT 0.01
#define BLANK 0.02
#define GREY_RICHNESS 0.6

void track_free(track *path) {
    if (!path)
        return;
    free(path->vectors);
    free(path->variances);
    free(path);
}

/* Grey video has 7 independent features in place of 9, so its distances are shorter. */
static spdlrr_status measure_richness(const double *mean, track *path, spdlrr_error *error) {
    size_t d = path->d, independent = 0;
    AUTO_FREE double *correlations = NEW(double, d, d), *values = NEW(double, 1, d);
    if (!correlations || !values)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j < d; j++)
            correlations[i * d + j] =
                mean[i * d + j] / sqrt(mean[i * (d + 1)]) / sqrt(mean[j * (d + 1)]);
    TRY(linalg_eigen(d, correlations, values, error));
    for (size_t k = 0; k < d; k++)
        independent += values[k] > 3e-4;
    path->richness = independent >= 8 ? 1 : GREY_RICHNESS;
    return SPDLRR_OK;
}

static spdlrr_status flatten(pool *threads, const double *frames, track *path,
                             spdlrr_error *error) {
    size_t d = path->d, size = d * d;
    AUTO_FREE double *mean = NEW(double, d, d), *lifted = NEW(double, BATCH, size);
    if (!mean || !lifted)
        return FAIL_MEMORY(error);
    vectors_mean(frames, path->count, size, mean);
    TRY(measure_richness(mean, path, error));
    for (size_t first = 0; first < path->count; first += BATCH) {
        size_t count = size_min(BATCH, path->count - first);
        for (size_t t = 0; t < count; t++) {
            for (size_t k = 0; k < size; k++)
                lifted[t * size + k] = frames[(first + t) * size + k] + LIFT * mean[k];
            for (size_t k = 0; k < d; k++)
                path->variances[(first + t) * d + k] =
                    lifted[t * size + k * (d + 1)] / mean[k * (d + 1)];
        }
        TRY(tangent_vectors(threads, d, mean, lifted, count, path->vectors + first * path->width,
                            error));
    }
    return SPDLRR_OK;
}

/* The scatter of the steps, each cut down to a typical length so that cuts do not count. */
static void step_scatter(const track *path, double *steps, double *scatter) {
    size_t width = path->width;
    double typical = 0;
    for (size_t t = 1; t < path->count; t++)
        typical += sqrt(track_distance(path, t - 1, t)) / (path->count - 1);
    for (size_t first = 1; first < path->count; first += BATCH) {
        size_t count = size_min(BATCH, path->count - first);
        for (size_t t = 0; t < count; t++) {
            const double *now = path->vectors + (first + t) * width, *before = now - width;
            double length = track_distance(path, first + t - 1, first + t);
            double scale = length > typical * typical ? typical * typical / length : 1;
            for (size_t k = 0; k < width; k++)
                steps[t * width + k] = scale * (now[k] - before[k]);
        }
        linalg_multiply(PRODUCT_AtB, width, width, count, steps, steps, 1, scatter);
    }
}

/* An axis along which steps vary by v, against a mean of u, shrinks by sqrt(1 + v / 2u). */
static spdlrr_status discount_flicker(track *path, spdlrr_error *error) {
    size_t width = path->width;
    AUTO_FREE double *batch = NEW(double, BATCH, width), *axes = NEW(double, width, width);
    AUTO_FREE double *values = NEW(double, 1, width);
    if (!batch || !axes || !values)
        return FAIL_MEMORY(error);
    step_scatter(path, batch, axes);
    TRY(linalg_eigen(width, axes, values, error));
    double mean = 0;
    vectors_mean(values, width, 1, &mean);
    if (!(mean > 0))
        return SPDLRR_OK;
    for (size_t k = 0; k < width * width; k++)
        axes[k] /= sqrt(1 + values[k / width] / (2 * mean));
    for (size_t first = 0; first < path->count; first += BATCH) {
        size_t count = size_min(BATCH, path->count - first);
        double *vectors = path->vectors + first * width;
        linalg_multiply(PRODUCT_ABt, count, width, width, vectors, axes, 0, batch);
        memcpy(vectors, batch, count * width * sizeof(double));
    }
    return SPDLRR_OK;
}

static track *track_empty(size_t d, size_t count) {
    AUTO(track) track *path = NEW(track, 1, 1);
    if (!path)
        return NULL;
    size_t width = spd_packed_size(d);
    *path = (track){count, width, d, 1, NEW(double, count, width), NEW(double, count, d)};
    return path->vectors && path->variances ? TAKE(path) : NULL;
}

spdlrr_status track_new(pool *threads, size_t d, const double *frames, size_t count, track **result,
                        spdlrr_error *error) {
    AUTO(track) track *path = track_empty(d, count);
    if (!path)
        return FAIL_MEMORY(error);
    TRY(flatten(threads, frames, path, error));
    TRY(discount_flicker(path, error));
    *result = TAKE(path);
    return SPDLRR_OK;
}

spdlrr_status track_thin(const track *path, size_t stride, track **result, spdlrr_error *error) {
    size_t width = path->width, d = path->d;
    track *thin = *result = track_empty(d, size_groups(path->count, stride));
    if (!thin)
        return FAIL_MEMORY(error);
    thin->richness = path->richness;
    for (size_t t = 0; t < thin->count; t++) {
        memcpy(thin->vectors + t * width, path->vectors + t * stride * width,
               width * sizeof(double));
        memcpy(thin->variances + t * d, path->variances + t * stride * d, d * sizeof(double));
    }
    return SPDLRR_OK;
}

bool track_is_blank(const track *path, size_t frame) {
    size_t varying = 0;
    for (size_t k = 0; k < path->d; k++)
        varying += path->variances[frame * path->d + k] > LIFT + BLANK;
    return varying <= size_min(COORDINATES, path->d / 4);
}

double track_dip(const track *path, size_t from, size_t to) {
    size_t d = path->d;
    const double *first = path->variances + from * d, *last = path->variances + to * d;
    const double *middle = path->variances + ((from + to) / 2 - 1) * d;
    double ratio = 1;
    for (size_t k = 0; k < d; k++)
        ratio *= (middle[k] + middle[d + k] + middle[2 * d + k]) / (1.5 * (first[k] + last[k]));
    return log(ratio) / d;
}
