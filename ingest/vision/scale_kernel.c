#include "ingest/vision/scale_kernel.h"

#include "solver/base/simd.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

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

SIMD_INLINE void load_samples(const uint8_t *restrict at, sample_type type, ptrdiff_t step,
                              size_t width, float *restrict row) {
    for (size_t x = 0; x < width; x++)
        row[x] = read_sample(at + (ptrdiff_t)x * step, type);
}

SIMD_INLINE void add_samples(const uint8_t *restrict at, sample_type type, ptrdiff_t step,
                             size_t width, float *restrict row) {
    for (size_t x = 0; x < width; x++)
        row[x] += read_sample(at + (ptrdiff_t)x * step, type);
}

/* Rows of bytes are added as they lie, other channels and all, in 16 bits. */
SIMD_INLINE void load_bytes(const uint8_t *at, size_t step, ptrdiff_t stride, size_t count,
                            size_t width, float *row) {
    enum {
        CHUNK = 1024,
    };
    if (count == 1) {
        load_samples(at, SAMPLE_UINT8, step, width, row);
        return;
    }
    for (size_t x = 0; x < width; x += CHUNK) {
        size_t samples = size_min(CHUNK, width - x), length = (samples - 1) * step + 1;
        uint16_t sums[4 * CHUNK];
        const uint8_t *line = at + x * step;
        for (size_t k = 0; k < length; k++)
            sums[k] = line[k] + (line + stride)[k];
        for (size_t y = 2; y < count; y++)
            for (size_t k = 0; k < length; k++)
                sums[k] += (line + (ptrdiff_t)y * stride)[k];
        load_samples((const uint8_t *)sums, SAMPLE_UINT16, 2 * step, samples, row + x);
    }
}

/* The compiler vectorises the common layouts once it knows their step. */
static void load(const channel *from, sample_type type, size_t y, size_t count, float *row) {
    const uint8_t *at = from->data + (ptrdiff_t)y * from->stride;
    size_t width = from->width;
    ptrdiff_t byte_step = type == SAMPLE_UINT8 && count <= UINT16_MAX / UINT8_MAX ? from->step : 0;
    if (byte_step == 1)
        load_bytes(at, 1, from->stride, count, width, row);
    else if (byte_step == 2)
        load_bytes(at, 2, from->stride, count, width, row);
    else if (byte_step == 3)
        load_bytes(at, 3, from->stride, count, width, row);
    else if (byte_step == 4)
        load_bytes(at, 4, from->stride, count, width, row);
    if (byte_step >= 1 && byte_step <= 4)
        return;
    memset(row, 0, width * sizeof(float));
    for (ptrdiff_t k = 0; k < (ptrdiff_t)count; k++)
        if (type == SAMPLE_UINT16 && from->step == 2)
            add_samples(at + k * from->stride, SAMPLE_UINT16, 2, width, row);
        else if (type == SAMPLE_UINT8)
            add_samples(at + k * from->stride, SAMPLE_UINT8, from->step, width, row);
        else
            add_samples(at + k * from->stride, type, from->step, width, row);
}

static void blend(const float *const *rows, const float *weights, size_t count, size_t width,
                  float *row) {
    enum {
        VECTORS = 4,
    };
    for (size_t x = 0; x < width; x += VECTORS * FLOAT_LANES) {
        vfloat sums[VECTORS] = {0};
        for (size_t t = 0; t < count; t++)
            for (size_t k = 0; k < VECTORS; k++)
                sums[k] += weights[t] * vfloat_load(rows[t] + x + k * FLOAT_LANES);
        for (size_t k = 0; k < VECTORS; k++)
            vfloat_store(row + x + k * FLOAT_LANES, sums[k]);
    }
}

/* from[offsets], for offsets below twice the lanes. A permutation is far quicker than a gather. */
SIMD_INLINE vfloat pick(const float *from, vint offsets) {
#if defined __AVX512F__
    return _mm512_permutex2var_ps(vfloat_load(from), (__m512i)offsets,
                                  vfloat_load(from + FLOAT_LANES));
#elif defined __AVX2__
    return _mm256_blendv_ps(
        _mm256_permutevar8x32_ps(vfloat_load(from), (__m256i)offsets),
        _mm256_permutevar8x32_ps(vfloat_load(from + FLOAT_LANES), (__m256i)offsets),
        (__m256)(offsets >= (int)FLOAT_LANES));
#else
    return (vfloat){from[offsets[0]], from[offsets[1]], from[offsets[2]], from[offsets[3]]};
#endif
}

static void halve(float *row, size_t width) {
    vint even = {0};
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        even[lane] = 2 * lane;
    for (size_t x = 0; x < width; x += FLOAT_LANES)
        vfloat_store(row + x, 0.5F * (pick(row + 2 * x, even) + pick(row + 2 * x, even + 1)));
}

SIMD_INLINE void resample_taps(filter across, size_t taps, const float *input, size_t width,
                               float *output) {
    for (size_t x = 0; x < width; x += FLOAT_LANES) {
        vint offsets;
        memcpy(&offsets, across.starts + x, sizeof offsets);
        offsets -= across.starts[x];
        const float *from = input + across.starts[x];
        vfloat sum = {0};
        const float *weights = across.weights + x;
        /* Where two vectors hold the inputs of all taps, they are loaded once. */
        if (offsets[FLOAT_LANES - 1] + taps <= (size_t)2 * FLOAT_LANES)
            for (size_t t = 0; t < taps; t++)
                sum += vfloat_load(weights + t * across.pitch) * pick(from, offsets + (int)t);
        else
            for (size_t t = 0; t < taps; t++)
                sum += vfloat_load(weights + t * across.pitch) * pick(from + t, offsets);
        vfloat_store(output + x, sum);
    }
}

static void resample(const filter *across, const float *input, size_t width, float *output) {
    if (across->taps == 2)
        resample_taps(*across, 2, input, width, output);
    else if (across->taps == 5)
        resample_taps(*across, 5, input, width, output);
    else
        resample_taps(*across, across->taps, input, width, output);
}

static void mix(const double matrix[3][4], float *const *inputs, size_t input_count, size_t width,
                float *const *outputs, size_t output_count) {
    const float *first = inputs[0];
    for (size_t k = 0; k < output_count; k++) {
        float a = matrix[k][0], b = matrix[k][1], c = matrix[k][2], offset = matrix[k][3];
        float *output = outputs[k];
        if (input_count == 1) {
            for (size_t x = 0; x < width; x += FLOAT_LANES)
                vfloat_store(output + x, offset + a * vfloat_load(first + x));
            continue;
        }
        const float *second = inputs[1], *third = inputs[2];
        for (size_t x = 0; x < width; x += FLOAT_LANES)
            vfloat_store(output + x, offset + a * vfloat_load(first + x) +
                                         b * vfloat_load(second + x) + c * vfloat_load(third + x));
    }
}

const scale_kernel SIMD_NAME(scale_kernel) = {load, blend, halve, resample, mix};
