#include "ingest/vision/scale_kernel.h"

#include "solver/base/simd.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

SIMD_INLINE void blend_rows(const float *const *rows, const float *weights, size_t count,
                            size_t width, float *restrict row) {
    for (size_t x = 0; x < width; x += FLOAT_LANES) {
        vfloat sum = {0};
        for (size_t t = 0; t < count; t++)
            sum += weights[t] * vfloat_load(rows[t] + x);
        vfloat_store(row + x, sum);
    }
}

static void blend(const float *const *rows, const float *weights, size_t count, size_t width,
                  float *row) {
    if (count == 2)
        blend_rows(rows, weights, 2, width, row);
    else if (count == 4)
        blend_rows(rows, weights, 4, width, row);
    else if (count == 5)
        blend_rows(rows, weights, 5, width, row);
    else if (count == 6)
        blend_rows(rows, weights, 6, width, row);
    else
        blend_rows(rows, weights, count, width, row);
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

SIMD_INLINE void resample_rows(filter across, size_t taps, size_t count, size_t pitch,
                               const float *restrict input, size_t width, float *restrict output) {
    for (size_t x = 0; x < width; x += FLOAT_LANES) {
        vint offsets;
        memcpy(&offsets, across.starts + x, sizeof offsets);
        offsets -= across.starts[x];
        const float *from = input + across.starts[x], *weights = across.weights + x;
        vfloat sums[3] = {0};
        /* Where two vectors hold the inputs of all taps, they are loaded once. */
        if (across.starts[x + FLOAT_LANES - 1] - across.starts[x] + taps <= (size_t)2 * FLOAT_LANES)
            for (size_t t = 0; t < taps; t++)
                for (size_t k = 0; k < count; k++)
                    sums[k] += vfloat_load(weights + t * across.pitch) *
                               pick(from + k * pitch, offsets + (int)t);
        else
            for (size_t t = 0; t < taps; t++)
                for (size_t k = 0; k < count; k++)
                    sums[k] += vfloat_load(weights + t * across.pitch) *
                               pick(from + k * pitch + t, offsets);
        for (size_t k = 0; k < count; k++)
            vfloat_store(output + k * pitch + x, sums[k]);
    }
}

SIMD_INLINE void resample_count(const filter *across, size_t count, size_t pitch,
                                const float *input, size_t width, float *output) {
    if (across->taps == 2)
        resample_rows(*across, 2, count, pitch, input, width, output);
    else if (across->taps == 6)
        resample_rows(*across, 6, count, pitch, input, width, output);
    else if (across->taps == 5)
        resample_rows(*across, 5, count, pitch, input, width, output);
    else
        resample_rows(*across, across->taps, count, pitch, input, width, output);
}

static void resample(const filter *across, size_t count, size_t pitch, const float *input,
                     size_t width, float *output) {
    if (count == 1)
        resample_count(across, 1, pitch, input, width, output);
    else if (count == 2)
        resample_count(across, 2, pitch, input, width, output);
    else
        resample_count(across, 3, pitch, input, width, output);
}

SIMD_INLINE void mix_rows(const float matrix[3][4], float *const *inputs, size_t input_count,
                          size_t width, float *const *outputs, size_t output_count) {
    /* Copies, which the stores cannot change. */
    float shares[3][4], *from[3], *to[3];
    memcpy(shares, matrix, sizeof shares);
    memcpy(from, inputs, input_count * sizeof *from);
    memcpy(to, outputs, output_count * sizeof *to);
    for (size_t x = 0; x < width; x += FLOAT_LANES) {
        vfloat sums[3];
        for (size_t k = 0; k < output_count; k++) {
            sums[k] = shares[k][3] - (vfloat){0};
            for (size_t j = 0; j < input_count; j++)
                sums[k] += shares[k][j] * vfloat_load(from[j] + x);
        }
        for (size_t k = 0; k < output_count; k++)
            vfloat_store(to[k] + x, sums[k]);
    }
}

static void mix(const float matrix[3][4], float *const *inputs, size_t input_count, size_t width,
                float *const *outputs, size_t output_count) {
    if (input_count == 3 && output_count == 3)
        mix_rows(matrix, inputs, 3, width, outputs, 3);
    else if (input_count == 3)
        mix_rows(matrix, inputs, 3, width, outputs, 1);
    else if (output_count == 3)
        mix_rows(matrix, inputs, 1, width, outputs, 3);
    else
        mix_rows(matrix, inputs, 1, width, outputs, 1);
}

const scale_kernel SIMD_NAME(scale_kernel) = {blend, halve, resample, mix};
