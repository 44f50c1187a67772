#include "ingest/vision/scaler.h"

#include <math.h>
#include <string.h>

enum {
    REACH = 8, /* how far the widest horizontal filter reads past a row's end */
};

/* The way from one channel to the output size: down the columns first, then along the row. */
typedef struct plan {
    size_t from_width, from_height, width, height;
    bool cubic;
    filter down, across;
    size_t group, halvings; /* rows are first averaged in groups, and columns in pairs */
    float *rows;            /* down.taps loaded rows, then the blended row, then the finished one */
    size_t pitch;
    size_t *loaded; /* the group that each of the loaded rows holds */
    const float **tap_rows;
    float *tap_weights;
} plan;

struct scaler {
    const scale_kernel *kernel;
    layout pixels;
    size_t outputs;
    plan plans[3];
};

static double filter_shape(double distance, bool cubic) {
    double x = fabs(distance);
    if (!cubic)
        return fmax(0, 1 - x);
    if (x < 1)
        return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

/* `ratio` is inputs per output. Starts reach past both ends, where the edge sample repeats. */
static bool filter_build(filter *made, double ratio, size_t count, bool cubic) {
    double stretch = fmax(ratio, 1), radius = ratio == 1 ? 0.5 : (cubic ? 2 : 1) * stretch;
    made->taps = (size_t)ceil(2 * radius);
    made->pitch = row_pitch(count);
    made->starts = NEW(int32_t, 1, made->pitch);
    made->weights = NEW(float, made->taps, made->pitch);
    if (!made->starts || !made->weights)
        return false;
    for (size_t x = 0; x < count; x++) {
        double centre = (x + 0.5) * ratio - 0.5, start = floor(centre - radius) + 1, total = 0;
        made->starts[x] = (int32_t)start;
        for (size_t t = 0; t < made->taps; t++)
            total += filter_shape((start + t - centre) / stretch, cubic);
        for (size_t t = 0; t < made->taps; t++)
            made->weights[t * made->pitch + x] =
                (float)(filter_shape((start + t - centre) / stretch, cubic) / total);
    }
    for (size_t x = count; x < made->pitch; x++)
        made->starts[x] = made->starts[count - 1];
    return true;
}

static void plan_clear(plan *way) {
    free(way->down.starts);
    free(way->down.weights);
    free(way->across.starts);
    free(way->across.weights);
    free(way->rows);
    free(way->loaded);
    free(way->tap_rows);
    free(way->tap_weights);
    *way = (plan){0};
}

static bool plan_build(plan *way) {
    double ratio = (double)way->from_width / way->width;
    while (ratio >= 2) {
        ratio /= 2;
        way->halvings++;
    }
    way->group = (size_t)1 << ilogb(fmax(1, (double)way->from_height / way->height));
    double groups = (double)way->from_height / way->group;
    if (!filter_build(&way->across, ratio, way->width, way->cubic) ||
        !filter_build(&way->down, groups / way->height, way->height, way->cubic))
        return false;
    size_t taps = way->down.taps;
    way->pitch = row_pitch(size_max(way->from_width, way->width));
    way->rows = NEW(float, taps + 2, way->pitch);
    way->loaded = NEW(size_t, 1, taps);
    way->tap_rows = NEW(const float *, 1, taps);
    way->tap_weights = NEW(float, 1, taps);
    return way->rows && way->loaded && way->tap_rows && way->tap_weights;
}

static spdlrr_status plan_start(plan *way, const channel *from, size_t width, size_t height,
                                bool cubic, spdlrr_error *error) {
    if (way->from_width != from->width || way->from_height != from->height || way->width != width ||
        way->height != height || way->cubic != cubic) {
        plan_clear(way);
        *way = (plan){.from_width = from->width,
                      .from_height = from->height,
                      .width = width,
                      .height = height,
                      .cubic = cubic};
        if (!plan_build(way)) {
            plan_clear(way);
            return FAIL_MEMORY(error);
        }
    }
    for (size_t t = 0; t < way->down.taps; t++)
        way->loaded[t] = SIZE_MAX;
    return SPDLRR_OK;
}

static float *plan_row(const plan *way, size_t index) {
    return way->rows + index * way->pitch + ROW_MARGIN;
}

static void scale_down(scaler *reader, size_t index, size_t y, float *row) {
    plan *way = &reader->plans[index];
    const channel *from = &reader->pixels.channels[index];
    const filter *down = &way->down;
    if (way->from_height == way->height) {
        reader->kernel->load(from, reader->pixels.type, y, 1, row);
        return;
    }
    size_t last = (from->height - 1) / way->group;
    for (size_t t = 0; t < down->taps; t++) {
        int32_t wanted = down->starts[y] + (int32_t)t;
        uint32_t source = wanted < 0 ? 0 : size_min(wanted, last);
        uint32_t slot = source % (uint32_t)down->taps;
        size_t first = source * way->group, count = size_min(way->group, from->height - first);
        if (way->loaded[slot] != source)
            reader->kernel->load(from, reader->pixels.type, first, count, plan_row(way, slot));
        way->loaded[slot] = source;
        way->tap_rows[t] = plan_row(way, slot);
        way->tap_weights[t] = down->weights[t * down->pitch + y] / count;
    }
    reader->kernel->blend(way->tap_rows, way->tap_weights, down->taps, from->width, row);
}

static float *scale_channel(scaler *reader, size_t index, size_t y) {
    const plan *way = &reader->plans[index];
    float *blended = plan_row(way, way->down.taps), *finished = plan_row(way, way->down.taps + 1);
    scale_down(reader, index, y, blended);
    size_t width = way->from_width;
    for (size_t k = 0; k < way->halvings; k++) {
        row_extend(blended, width, 1);
        width = size_groups(width, 2);
        reader->kernel->halve(blended, width);
    }
    if (way->across.taps == 1)
        return blended;
    row_extend(blended, width, REACH);
    reader->kernel->resample(&way->across, blended, way->width, finished);
    return finished;
}

spdlrr_status scaler_new(isa set, scaler **result, spdlrr_error *error) {
    scaler *reader = NEW(scaler, 1, 1);
    if (!reader)
        return FAIL_MEMORY(error);
    reader->kernel = ISA_SELECT(set, scale_kernel);
    *result = reader;
    return SPDLRR_OK;
}

void scaler_free(scaler *reader) {
    if (!reader)
        return;
    for (size_t k = 0; k < 3; k++)
        plan_clear(&reader->plans[k]);
    free(reader);
}

static void mix_to_rgb(double mix[3][4]) {
    for (size_t k = 0; k < 4; k++) {
        double luma = mix[0][k], blue = luma + mix[1][k], red = luma + mix[2][k];
        mix[0][k] = red;
        mix[1][k] = (luma - LUMA_RED * red - LUMA_BLUE * blue) / LUMA_GREEN;
        mix[2][k] = blue;
    }
}

spdlrr_status scaler_start(scaler *reader, const frame *picture, size_t width, size_t height,
                           scaler_output output, spdlrr_error *error) {
    layout *pixels = &reader->pixels;
    *pixels = picture->pixels;
    reader->outputs = output == SCALER_LUMA ? 1 : 3;
    if (output == SCALER_RGB)
        mix_to_rgb(pixels->mix);
    /* Most video has the luma that is wanted as its first channel. */
    if (output == SCALER_LUMA &&
        fabs(pixels->mix[0][1]) + fabs(pixels->mix[0][2]) < 1e-9 * pixels->mix[0][0])
        pixels->count = 1;
    for (size_t k = 0; k < pixels->count; k++) {
        const channel *from = &pixels->channels[k];
        bool full = from->width == frame_width(picture) && from->height == frame_height(picture);
        TRY(plan_start(&reader->plans[k], from, width, height, full, error));
    }
    return SPDLRR_OK;
}

void scaler_row(scaler *reader, size_t y, float *const *rows) {
    const layout *pixels = &reader->pixels;
    float *inputs[3] = {0};
    for (size_t k = 0; k < pixels->count; k++)
        inputs[k] = scale_channel(reader, k, y);
    reader->kernel->mix(pixels->mix, inputs, pixels->count, reader->plans[0].width, rows,
                        reader->outputs);
}
