#include "ingest/vision/scaler.h"

#include <math.h>
#include <string.h>

enum {
    MAX_TAPS = 8, /* of the cubic filter at just under two inputs per output */
};

/* The way from one channel to the output size: down the columns first, then along the row. */
typedef struct plan {
    size_t from_width, from_height, width, height;
    bool cubic;
    filter down, across;
    size_t group, halved_width; /* rows are first averaged in groups, and columns in pairs */
    float *rows; /* MAX_TAPS loaded rows, then the blended row, then the finished one */
    size_t pitch;
    size_t loaded[MAX_TAPS]; /* the group that each of the loaded rows holds */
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
    *way = (plan){0};
}

static bool plan_build(plan *way) {
    double ratio = (double)way->from_width / way->width;
    way->halved_width = way->from_width;
    while (ratio >= 2) {
        ratio /= 2;
        way->halved_width = size_groups(way->halved_width, 2);
    }
    way->group = (size_t)1 << ilogb(fmax(1, (double)way->from_height / way->height));
    double groups = (double)way->from_height / way->group;
    if (!filter_build(&way->across, ratio, way->width, way->cubic) ||
        !filter_build(&way->down, groups / way->height, way->height, way->cubic))
        return false;
    way->pitch = row_pitch(size_max(way->from_width, way->width));
    way->rows = NEW(float, MAX_TAPS + 2, way->pitch);
    return way->rows != NULL;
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
    for (size_t t = 0; t < MAX_TAPS; t++)
        way->loaded[t] = SIZE_MAX;
    return SPDLRR_OK;
}

static float *plan_row(const plan *way, size_t index) {
    return way->rows + index * way->pitch + ROW_MARGIN;
}

/* The sum of `count` rows from `first` on, halved along its length. */
static void load_halved(const scaler *reader, size_t index, size_t first, size_t count,
                        float *row) {
    const plan *way = &reader->plans[index];
    reader->kernel->load(&reader->pixels.channels[index], reader->pixels.type, first, count, row);
    for (size_t width = way->from_width; width > way->halved_width;) {
        row_extend(row, width, 1);
        width = size_groups(width, 2);
        reader->kernel->halve(row, width);
    }
}

static void scale_down(scaler *reader, size_t index, size_t y, float *row) {
    plan *way = &reader->plans[index];
    const filter *down = &way->down;
    if (way->from_height == way->height) {
        load_halved(reader, index, y, 1, row);
        return;
    }
    const float *tap_rows[MAX_TAPS];
    float weights[MAX_TAPS];
    size_t last = (way->from_height - 1) / way->group;
    for (size_t t = 0; t < down->taps; t++) {
        int32_t wanted = down->starts[y] + (int32_t)t;
        size_t source = wanted < 0 ? 0 : size_min(wanted, last), slot = source % MAX_TAPS;
        size_t first = source * way->group, count = size_min(way->group, way->from_height - first);
        if (way->loaded[slot] != source)
            load_halved(reader, index, first, count, plan_row(way, slot));
        way->loaded[slot] = source;
        tap_rows[t] = plan_row(way, slot);
        weights[t] = down->weights[t * down->pitch + y] / count;
    }
    reader->kernel->blend(tap_rows, weights, down->taps, way->halved_width, row);
}

static float *scale_channel(scaler *reader, size_t index, size_t y) {
    const plan *way = &reader->plans[index];
    float *blended = plan_row(way, MAX_TAPS), *finished = plan_row(way, MAX_TAPS + 1);
    scale_down(reader, index, y, blended);
    if (way->across.taps == 1)
        return blended;
    row_extend(blended, way->halved_width, MAX_TAPS);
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
