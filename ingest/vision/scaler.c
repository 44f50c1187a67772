#include "ingest/vision/scaler.h"

#include <math.h>
#include <string.h>

#include "ingest/vision/load_kernel.h"

enum {
    MAX_TAPS = 8, /* of the cubic filter at just under two inputs per output */
    /* The slots of a plan's rows: one for each tap, and then these. */
    BLENDED = MAX_TAPS,
    FINISHED,
    SLOTS,
};

/* The way from channels of one size to the output size: down the columns, then along the row. */
typedef struct plan {
    const channel *channels;
    size_t count;
    size_t from_width, from_height, width, height;
    bool cubic;
    filter down, across;
    size_t group, halvings,
        halved_width; /* rows are first averaged in groups, and columns in pairs */
    float *rows;      /* SLOTS x count x pitch */
    size_t pitch;
    size_t loaded[MAX_TAPS]; /* the group that each of the loaded rows holds */
} plan;

struct scaler {
    const scale_kernel *kernel;
    const load_kernel *loader;
    const packed_kernel *packed;
    layout pixels;
    float mix[3][4];
    size_t outputs, plan_count;
    plan plans[3];
    bool direct; /* one plane of bytes gives the one output, at its own size */
};

static double filter_shape(double distance, bool cubic) {
    double x = fabs(distance);
    if (!cubic)
        return fmax(0, 1 - x);
    if (x < 1)
        return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

/* `ratio` is inputs per output. Starts reach past both ends, where the edge sample repeats. Within
 * a `run` of outputs they follow one another, and the filter is wider by as much as they drift. */
static bool filter_build(filter *made, double ratio, size_t count, bool cubic, size_t run) {
    double stretch = fmax(ratio, 1), radius = ratio == 1 ? 0.5 : (cubic ? 2 : 1) * stretch;
    double drift = (run - 1) * (ratio - 1);
    made->taps = (size_t)ceil(2 * radius + fabs(drift));
    made->pitch = row_pitch(count);
    made->starts = NEW(int32_t, 1, made->pitch);
    made->weights = NEW(float, made->taps, made->pitch);
    if (!made->starts || !made->weights)
        return false;
    for (size_t x = 0; x < count; x++) {
        double centre = (x + 0.5) * ratio - 0.5, lead = (x - x % run + 0.5) * ratio - 0.5;
        double start = floor(lead + fmin(drift, 0) - radius) + 1 + x % run, total = 0;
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

static bool plan_build(plan *way, size_t run) {
    double ratio = (double)way->from_width / way->width;
    way->halved_width = way->from_width;
    while (ratio >= 2) {
        ratio /= 2;
        way->halvings++;
        way->halved_width = size_groups(way->halved_width, 2);
    }
    way->group = (size_t)1 << ilogb(fmax(1, (double)way->from_height / way->height));
    double groups = (double)way->from_height / way->group;
    if (!filter_build(&way->across, ratio, way->width, way->cubic, run) ||
        !filter_build(&way->down, groups / way->height, way->height, way->cubic, 1))
        return false;
    way->pitch = row_pitch(size_max(way->from_width, way->width));
    way->rows = NEW(float, SLOTS * way->count, way->pitch);
    return way->rows != NULL;
}

static spdlrr_status plan_start(plan *way, const channel *from, size_t count, size_t width,
                                size_t height, bool cubic, size_t run, spdlrr_error *error) {
    if (way->from_width != from->width || way->from_height != from->height || way->width != width ||
        way->height != height || way->cubic != cubic || way->count != count) {
        plan_clear(way);
        *way = (plan){.count = count,
                      .from_width = from->width,
                      .from_height = from->height,
                      .width = width,
                      .height = height,
                      .cubic = cubic};
        if (!plan_build(way, run)) {
            way->count = 0; /* so that it matches no frame */
            return FAIL_MEMORY(error);
        }
    }
    way->channels = from;
    for (size_t t = 0; t < MAX_TAPS; t++)
        way->loaded[t] = SIZE_MAX;
    return SPDLRR_OK;
}

static float *plan_row(const plan *way, size_t slot, size_t k) {
    return way->rows + (slot * way->count + k) * way->pitch + ROW_MARGIN;
}

/* Fills a slot with the sum of `height` rows from `top` on, halved along its length. */
static void load_halved(const scaler *reader, const plan *way, size_t top, size_t height,
                        size_t slot) {
    float *rows[3];
    for (size_t k = 0; k < way->count; k++)
        rows[k] = plan_row(way, slot, k);
    band from = {way->channels, way->count, reader->pixels.type, top, height};
    size_t width = reader->packed->load(&from, way->halvings, rows);
    if (width == 0)
        width = reader->loader->load(&from, way->halvings, rows);
    for (; width > way->halved_width; width = size_groups(width, 2))
        for (size_t k = 0; k < way->count; k++) {
            row_extend(rows[k], width, 1);
            reader->kernel->halve(rows[k], size_groups(width, 2));
        }
}

static void scale_down(const scaler *reader, plan *way, size_t y) {
    const filter *down = &way->down;
    if (way->from_height == way->height) {
        load_halved(reader, way, y, 1, BLENDED);
        return;
    }
    const float *tap_rows[3][MAX_TAPS];
    float weights[MAX_TAPS];
    size_t last = (way->from_height - 1) / way->group, taps = 0;
    for (size_t t = 0; t < down->taps; t++) {
        float weight = down->weights[t * down->pitch + y];
        if (weight == 0)
            continue;
        int32_t wanted = down->starts[y] + (int32_t)t;
        size_t source = wanted < 0 ? 0 : size_min(wanted, last), slot = source % down->taps;
        size_t top = source * way->group, height = size_min(way->group, way->from_height - top);
        if (way->loaded[slot] != source)
            load_halved(reader, way, top, height, slot);
        way->loaded[slot] = source;
        for (size_t k = 0; k < way->count; k++)
            tap_rows[k][taps] = plan_row(way, slot, k);
        weights[taps++] = weight / height;
    }
    for (size_t k = 0; k < way->count; k++)
        reader->kernel->blend(tap_rows[k], weights, taps, way->halved_width,
                              plan_row(way, BLENDED, k));
}

/* Makes row y at the output size, and points `rows` to it. The first `spare` of `outputs` may hold
 * it, which leaves more of the cache. */
static void scale_channels(const scaler *reader, plan *way, size_t y, float *const *outputs,
                           size_t spare, float **rows) {
    scale_down(reader, way, y);
    for (size_t k = 0; k < way->count; k++) {
        rows[k] = plan_row(way, BLENDED, k);
        if (way->across.taps == 1)
            continue;
        row_extend(rows[k], way->halved_width, MAX_TAPS);
        rows[k] = k < spare ? outputs[k] : plan_row(way, FINISHED, k);
    }
    if (way->across.taps > 1)
        reader->kernel->resample(&way->across, way->count, way->pitch, plan_row(way, BLENDED, 0),
                                 way->width, rows);
}

spdlrr_status scaler_new(isa set, scaler **result, spdlrr_error *error) {
    scaler *reader = NEW(scaler, 1, 1);
    if (!reader)
        return FAIL_MEMORY(error);
    reader->kernel = ISA_SELECT(set, scale_kernel);
    reader->loader = ISA_SELECT(set, load_kernel);
    reader->packed = ISA_SELECT(set, packed_kernel);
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

static bool same_size(const channel *a, const channel *b) {
    return a->width == b->width && a->height == b->height;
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
    for (size_t k = 0; k < 12; k++)
        reader->mix[k / 4][k % 4] = (float)pixels->mix[k / 4][k % 4];
    reader->direct = pixels->count == 1 && reader->outputs == 1 && pixels->type == SAMPLE_UINT8 &&
                     pixels->channels->step == 1 &&
                     same_size(pixels->channels, &(channel){.width = width, .height = height});
    reader->plan_count = 0;
    for (size_t k = 0, count; k < pixels->count; k += count) {
        const channel *from = &pixels->channels[k];
        for (count = 1; k + count < pixels->count && same_size(from, from + count);)
            count++;
        TRY(plan_start(&reader->plans[reader->plan_count++], from, count, width, height,
                       same_size(from, pixels->channels), reader->kernel->run, error));
    }
    return SPDLRR_OK;
}

void scaler_row(scaler *reader, size_t y, float *const *rows) {
    if (reader->direct) {
        const channel *plane = reader->pixels.channels;
        reader->loader->widen(plane->data + (ptrdiff_t)y * plane->stride, plane->width,
                              reader->mix[0][0], reader->mix[0][3], rows[0]);
        return;
    }
    float *inputs[3] = {0};
    size_t count = 0;
    for (plan *way = reader->plans; way < reader->plans + reader->plan_count; way++) {
        size_t taken = size_min(count, reader->outputs);
        scale_channels(reader, way, y, rows + taken, reader->outputs - taken, inputs + count);
        count += way->count;
    }
    reader->kernel->mix(reader->mix, inputs, count, reader->plans[0].width, rows, reader->outputs);
}
