/* Plain loops, which the compiler vectorises once it knows a layout's step. Rows of bytes are added
 * as they lie, other channels and all, in 16 bits, so that only their sum has to be taken apart. */
#include "ingest/vision/load_kernel.h"

#include "solver/base/simd.h"

enum {
    CHUNK = 384,    /* bytes; short, so that waiting for memory overlaps with work */
    WHOLE_RUN = 32, /* pixels that fill whole vectors of 16-bit sums */
};

typedef union byte_sums {
    _Alignas(SIMD_BYTES) uint16_t singles[CHUNK + BAND_MAX_STEP * WHOLE_RUN];
    uint32_t pairs[(CHUNK + BAND_MAX_STEP * WHOLE_RUN) / 2];
} byte_sums;

SIMD_INLINE float read_sample(const uint8_t *at, sample_type type) {
    union {
        uint16_t whole;
        float narrow;
        double wide;
    } sample;
    switch (type) {
    case SAMPLE_UINT8:
        return *at;
    case SAMPLE_UINT16:
        memcpy(&sample.whole, at, sizeof sample.whole);
        return sample.whole;
    case SAMPLE_FLOAT32:
        memcpy(&sample.narrow, at, sizeof sample.narrow);
        return sample.narrow;
    default:
        memcpy(&sample.wide, at, sizeof sample.wide);
        return (float)sample.wide;
    }
}

SIMD_INLINE void add_samples(const uint8_t *restrict at, sample_type type, ptrdiff_t step,
                             size_t width, float *restrict row) {
    for (size_t x = 0; x < width; x++)
        row[x] += read_sample(at + (ptrdiff_t)x * step, type);
}

/* In a frame that is turned on its side, the samples of one sum lie next to one another. */
static void load_turned(const band *from, const channel *samples, float *row) {
    size_t lowest = samples->stride > 0 ? from->top : from->top + from->height - 1;
    const uint8_t *start = samples->data + (ptrdiff_t)lowest * samples->stride;
    size_t gap = (size_t)labs(samples->stride), length = from->height * gap;
    for (size_t x = 0; x < samples->width; x++) {
        const uint8_t *at = start + (ptrdiff_t)x * samples->step;
        int32_t sum = 0;
        for (size_t k = 0; k < length; k += gap)
            sum += at[k];
        row[x] = (float)sum;
    }
}

static void load_any(const band *from, const channel *samples, float *row) {
    if (from->type == SAMPLE_UINT8 && from->height > 1 &&
        labs(samples->stride) < labs(samples->step)) {
        load_turned(from, samples, row);
        return;
    }
    memset(row, 0, samples->width * sizeof(float));
    for (size_t y = from->top; y < from->top + from->height; y++) {
        const uint8_t *at = samples->data + (ptrdiff_t)y * samples->stride;
        if (from->type == SAMPLE_UINT16 && samples->step == 2)
            add_samples(at, SAMPLE_UINT16, 2, samples->width, row);
        else if (from->type == SAMPLE_UINT8)
            add_samples(at, SAMPLE_UINT8, samples->step, samples->width, row);
        else
            add_samples(at, from->type, samples->step, samples->width, row);
    }
}

SIMD_INLINE void add_run(const uint8_t *restrict line, ptrdiff_t stride, int lines, bool first,
                         size_t length, uint16_t *restrict sums) {
    for (size_t k = 0; k < length; k++) {
        uint16_t sum = first ? 0 : sums[k];
        for (int y = 0; y < lines; y++)
            sum += (line + y * stride)[k];
        sums[k] = sum;
    }
}

SIMD_INLINE void add_lines(const uint8_t *line, ptrdiff_t stride, int lines, bool first,
                           ptrdiff_t ahead, size_t length, uint16_t *sums) {
    size_t k = 0;
    for (; k + CACHE_LINE <= length; k += CACHE_LINE) {
        for (int y = 0; y < lines; y++)
            band_prefetch(line + k + y * stride, ahead);
        add_run(line + k, stride, lines, first, CACHE_LINE, sums + k);
    }
    add_run(line + k, stride, lines, first, length - k, sums + k);
}

static void sum_lines(const uint8_t *line, ptrdiff_t stride, size_t lines, size_t length,
                      uint16_t *sums) {
    ptrdiff_t ahead = (ptrdiff_t)lines * stride;
    size_t done = lines >= 4 ? 4 : lines >= 2 ? 2 : 1;
    if (done == 4)
        add_lines(line, stride, 4, true, ahead, length, sums);
    else if (done == 2)
        add_lines(line, stride, 2, true, ahead, length, sums);
    else
        add_lines(line, stride, 1, true, ahead, length, sums);
    for (; done + 4 <= lines; done += 4)
        add_lines(line + (ptrdiff_t)done * stride, stride, 4, false, ahead, length, sums);
    for (; done < lines; done++)
        add_lines(line + (ptrdiff_t)done * stride, stride, 1, false, ahead, length, sums);
}

/* The sum at `index` within the two pixels of `pairs`. Vectors shuffle 32 bits far quicker. */
SIMD_INLINE int32_t single(const uint32_t *pairs, size_t index) {
    bool high = index % 2 == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    return (int32_t)(high ? pairs[index / 2] >> 16 : pairs[index / 2] & UINT16_MAX);
}

SIMD_INLINE float take_sum(const byte_sums *sums, size_t step, bool halve, size_t x) {
    if (!halve)
        return sums->singles[step * x];
    const uint32_t *pairs = sums->pairs + step * x;
    return 0.5F * (float)(single(pairs, 0) + single(pairs, step));
}

SIMD_INLINE void take_apart(const byte_sums *restrict sums, size_t step, bool halve, size_t width,
                            float *restrict row) {
    for (size_t x = 0; x < width; x++)
        row[x] = take_sum(sums, step, halve, x);
}

SIMD_INLINE void load_bytes(const band *from, const channel *samples, size_t step, bool halve,
                            float *row) {
    const uint8_t *line = samples->data + (ptrdiff_t)from->top * samples->stride;
    byte_sums sums;
    for (size_t x = 0; x < samples->width; x += CHUNK / step) {
        size_t width = size_min(CHUNK / step, samples->width - x), length = (width - 1) * step + 1;
        size_t whole = size_groups(width, WHOLE_RUN) * WHOLE_RUN;
        sum_lines(line + x * step, samples->stride, from->height, length, sums.singles);
        if (whole * step > length)
            memset(sums.singles + length, 0, WHOLE_RUN * step * sizeof(uint16_t));
        if (width % 2)
            sums.singles[width * step] = sums.singles[(width - 1) * step];
        if (halve)
            take_apart(&sums, step, true, whole / 2, row + x / 2);
        else
            take_apart(&sums, step, false, whole, row + x);
    }
}

static void widen(const uint8_t *restrict line, size_t width, float gain, float offset,
                  float *restrict row) {
    for (size_t x = 0; x < width; x++)
        row[x] = gain * line[x] + offset;
}

static void load_channel(const band *from, const channel *samples, bool halve, float *row) {
    if (samples->step == 1 && from->height == 1 && !halve)
        widen(samples->data + (ptrdiff_t)from->top * samples->stride, samples->width, 1, 0, row);
    else if (samples->step == 1)
        load_bytes(from, samples, 1, halve, row);
    else if (samples->step == 2)
        load_bytes(from, samples, 2, halve, row);
    else if (samples->step == 4)
        load_bytes(from, samples, 4, halve, row);
    else
        load_bytes(from, samples, samples->step, halve, row);
}

static size_t load(const band *from, size_t halvings, float *const *rows) {
    size_t width = from->channels->width;
    if (!band_is_dense_bytes(from)) {
        for (size_t k = 0; k < from->count; k++)
            load_any(from, &from->channels[k], rows[k]);
        return width;
    }
    for (size_t k = 0; k < from->count; k++)
        load_channel(from, &from->channels[k], halvings > 0, rows[k]);
    return halvings ? size_groups(width, 2) : width;
}

const load_kernel SIMD_NAME(load_kernel) = {load, widen};
