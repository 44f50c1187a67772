/* X = 1/N sum over a region's pixels of (f - mean)(f - mean)' + floor.
 *
 * The frame is scaled a strip of rows at a time, and each strip is summed while it is in cache. */
#include <math.h>
#include <string.h>

#include "ingest/vision/moment_kernel.h"
#include "ingest/vision/scaler.h"

enum {
    STRIP_PIXELS = 16384, /* of one region */
    FACE_HALF = 9,
    FEATURE_X = 7,
    SHIFT_SAMPLES = 8,
};

/* The variance of a quarter of a grey level, which a flat region has in every direction. */
#define FLOOR 1e-6
/* A share of each feature's sum of squares that is above all rounding in single precision. */
#define ROUNDING_GUARD 1e-5

/* The sums of one region so far. */
typedef struct moments {
    double sums[MAX_PRODUCTS];
    float shifts[3];
} moments;

struct describer {
    const moment_kernel *kernel;
    scaler *reader;
    float *strip;
    moments *regions; /* one row of them */
    size_t strip_capacity, region_capacity;

    /* The frame in hand. */
    descriptor_settings settings;
    size_t width, height, planes, pitch;
    size_t region_width, columns, strip_rows;
    size_t strip_used; /* the rows of the last strip; 0 before the first */
};

spdlrr_status describer_new(isa set, describer **result, spdlrr_error *error) {
    AUTO(describer) describer *scratch = NEW(describer, 1, 1);
    if (!scratch)
        return FAIL_MEMORY(error);
    scratch->kernel = ISA_SELECT(set, moment_kernel);
    TRY(scaler_new(set, &scratch->reader, error));
    *result = TAKE(scratch);
    return SPDLRR_OK;
}

void describer_free(describer *scratch) {
    if (!scratch)
        return;
    scaler_free(scratch->reader);
    free(scratch->strip);
    free(scratch->regions);
    free(scratch);
}

/* Row 0 is the one above the strip. */
static float *strip_row(const describer *job, size_t plane, size_t row) {
    return job->strip + (plane * (job->strip_rows + 2) + row) * job->pitch + ROW_MARGIN;
}

static void fill_row(describer *job, size_t row, size_t y) {
    float *rows[3];
    for (size_t k = 0; k < job->planes; k++)
        rows[k] = strip_row(job, k, row);
    scaler_row(job->reader, size_min(y, job->height - 1), rows);
    row_extend(strip_row(job, 0, row), job->width, 1);
}

/* Strips follow one another, so two rows of each are the last two of the one before. */
static void fill_strip(describer *job, size_t top, size_t rows) {
    for (size_t row = 0; row < 2; row++) {
        if (job->strip_used == 0)
            fill_row(job, row, 0);
        for (size_t k = 0; job->strip_used && k < job->planes; k++)
            memcpy(strip_row(job, k, row) - 1, strip_row(job, k, job->strip_used + row) - 1,
                   (job->width + 2) * sizeof(float));
    }
    for (size_t row = 2; row < rows + 2; row++)
        fill_row(job, row, top + row - 1);
    job->strip_used = rows;
}

/* Colours are summed about a mean along the region's first row, to keep their squares small. */
static void start_region(const describer *job, size_t column, moments *region) {
    *region = (moments){0};
    for (size_t k = 0; k < job->planes; k++) {
        const float *row = strip_row(job, k, 1) + column * job->region_width;
        float sum = 0;
        for (size_t sample = 0; sample < SHIFT_SAMPLES; sample++)
            sum += row[sample * job->region_width / SHIFT_SAMPLES];
        region->shifts[k] = sum / SHIFT_SAMPLES;
    }
}

/* Sums the row of regions that covers `height` rows from `top`. */
static void sum_regions(describer *job, size_t top, size_t height) {
    patch part = {.pitch = job->pitch,
                  .width = job->region_width,
                  .x_step = 1.0F / size_max(1, job->region_width - 1),
                  .y_step = 1.0F / size_max(1, height - 1)};
    for (size_t done = 0; done < height; done += part.height) {
        part.height = size_min(job->strip_rows, height - done);
        part.y_first = done * part.y_step - 0.5F;
        fill_strip(job, top + done, part.height);
        for (size_t column = 0; column < job->columns; column++) {
            moments *region = &job->regions[column];
            if (done == 0)
                start_region(job, column, region);
            for (size_t k = 0; k < job->planes; k++) {
                part.planes[k] = strip_row(job, k, 1) + column * job->region_width;
                part.shifts[k] = region->shifts[k];
            }
            job->kernel->accumulate(job->settings.kind, &part, region->sums);
        }
    }
}

/* The mean square of `count` even steps from -1/2 to 1/2. */
static double coordinate_variance(size_t count) {
    return count > 1 ? (count + 1.0) / (12 * (count - 1.0)) : 0;
}

/* The covariance, or the second moments, of the kernel's features. */
static void normalise(const describer *job, const moments *region, size_t height,
                      double matrix[MAX_FEATURES][MAX_FEATURES]) {
    descriptor_kind kind = job->settings.kind;
    size_t count = feature_count(kind) - 1;
    const double *totals = region->sums + count * (count + 1) / 2, *sum = region->sums;
    double share = 1.0 / (job->region_width * height), means[MAX_FEATURES] = {0};
    for (size_t i = 0; job->settings.uncentred && i < count; i++)
        means[i] = totals[i] * share + (i < job->planes                     ? region->shifts[i]
                                        : has_color(kind) && i >= FEATURE_X ? 0.5
                                                                            : 0);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j <= i; j++, sum++) {
            double moment = *sum * share * (i == j ? 1 + ROUNDING_GUARD : 1);
            matrix[i][j] = matrix[j][i] =
                moment - totals[i] * share * totals[j] * share + means[i] * means[j];
        }
    for (size_t i = FEATURE_X; has_color(kind) && i < count; i++)
        matrix[i][i] +=
            (1 + ROUNDING_GUARD) * coordinate_variance(i == FEATURE_X ? job->region_width : height);
}

/* A descriptor's feature is the kernel's feature `index`, plus shares of U and V. */
typedef struct recipe {
    size_t index;
    double u, v;
} recipe;

/* clang-format off */
#define RGB {0, 0, 1}, {0, -LUMA_BLUE / LUMA_GREEN, -LUMA_RED / LUMA_GREEN}, {0, 1, 0}
#define AS_IS(index) {(index), 0, 0}
static const recipe color_recipes[] = {
    AS_IS(7), AS_IS(8), RGB, AS_IS(3), AS_IS(4), AS_IS(5), AS_IS(6)};
static const recipe face_recipes[] = {
    AS_IS(7), RGB, AS_IS(0), AS_IS(3), AS_IS(4), AS_IS(5), AS_IS(6)};
/* clang-format on */

static double follow(recipe feature, const double *values) {
    return values[feature.index] + feature.u * values[1] + feature.v * values[2];
}

/* Writes a region's matrix, or one diagonal block of a face's, in rows of d. */
static void finish_region(const describer *job, const moments *region, size_t height, size_t d,
                          double *matrix) {
    descriptor_kind kind = job->settings.kind;
    double plain[MAX_FEATURES][MAX_FEATURES];
    normalise(job, region, height, plain);
    const recipe *recipes = kind == DESCRIPTOR_COLOR  ? color_recipes
                            : kind == DESCRIPTOR_FACE ? face_recipes
                                                      : NULL;
    for (size_t i = 0; i < (kind == DESCRIPTOR_FACE ? FACE_HALF : d); i++) {
        double row[MAX_FEATURES - 1];
        for (size_t j = 0; recipes && j < MAX_FEATURES - 1; j++)
            row[j] = follow(recipes[i], plain[j]);
        for (size_t j = 0; j <= i; j++)
            matrix[i * d + j] = matrix[j * d + i] = recipes ? follow(recipes[j], row) : plain[i][j];
        /* Luma is a blend of red, green and blue, so at any scale the floor must register. */
        double scaled = 1e-9 * matrix[i * d + i];
        matrix[i * d + i] += scaled > FLOOR ? scaled : FLOOR;
    }
}

static spdlrr_status choose_size(describer *job, const frame *picture, spdlrr_error *error) {
    size_t block = job->settings.block, area = job->settings.area;
    job->width = frame_width(picture);
    job->height = frame_height(picture);
    if (job->settings.kind == DESCRIPTOR_AUTO || (block == 0 && area == 0))
        return FAIL(error, SPDLRR_INVALID, "the descriptor's kind and area are not chosen yet");
    if (block && block < DESCRIPTOR_MIN_BLOCK)
        return FAIL(error, SPDLRR_INVALID, "a block has at least %d pixels a side, not %zu",
                    DESCRIPTOR_MIN_BLOCK, block);
    if (block > size_min(job->width, job->height))
        return FAIL(error, SPDLRR_INVALID, "the image is %zux%zu, smaller than a block of %zu",
                    job->width, job->height, block);
    if (block == 0) {
        double scale = sqrt((double)area / (job->width * job->height));
        job->width = (size_t)fmin(fmax(round(job->width * scale), 2), FRAME_MAX_SIDE);
        job->height = (size_t)fmin(fmax(round(job->height * scale), 2), FRAME_MAX_SIDE);
    }
    job->region_width = block ? block : job->width;
    job->columns = job->width / job->region_width;
    return SPDLRR_OK;
}

static spdlrr_status reserve(describer *job, size_t region_height, spdlrr_error *error) {
    job->pitch = row_pitch(job->width);
    job->strip_rows = size_min(size_min(PATCH_MAX_ROWS, region_height),
                               size_groups(STRIP_PIXELS, job->region_width));
    job->strip_used = 0;
    size_t floats = job->planes * (job->strip_rows + 2) * job->pitch;
    if (floats > job->strip_capacity) {
        free(job->strip);
        job->strip = NEW(float, 1, floats);
        job->strip_capacity = job->strip ? floats : 0;
    }
    if (job->columns > job->region_capacity) {
        free(job->regions);
        job->regions = NEW(moments, 1, job->columns);
        job->region_capacity = job->regions ? job->columns : 0;
    }
    return job->strip && job->regions ? SPDLRR_OK : FAIL_MEMORY(error);
}

spdlrr_status describer_run(describer *scratch, const descriptor_settings *settings,
                            const frame *picture, double *matrices, spdlrr_error *error) {
    describer *job = scratch;
    job->settings = *settings;
    if (settings->kind == DESCRIPTOR_SCENE)
        job->settings.kind = DESCRIPTOR_COLOR;
    TRY(choose_size(job, picture, error));
    bool face = settings->kind == DESCRIPTOR_FACE;
    job->planes = has_color(job->settings.kind) ? 3 : 1;
    size_t height = settings->block ? settings->block : job->height;
    TRY(reserve(job, height, error));
    TRY(scaler_start(job->reader, picture, job->width, job->height,
                     job->planes == 3 ? SCALER_CHROMA : SCALER_LUMA, error));

    size_t d = descriptor_dimension(settings->kind), parts = face ? 2 : 1;
    if (face)
        memset(matrices, 0, descriptor_count(settings, picture) * d * d * sizeof(double));
    for (size_t top = 0; top + height <= job->height; top += height) {
        for (size_t part = 0; part < parts; part++) {
            size_t first = part * height / parts, end = (part + 1) * height / parts;
            sum_regions(job, top + first, end - first);
            for (size_t column = 0; column < job->columns; column++)
                finish_region(job, &job->regions[column], end - first, d,
                              matrices + column * d * d + part * FACE_HALF * (d + 1));
        }
        matrices += job->columns * d * d;
    }
    return SPDLRR_OK;
}
