#include "ingest/vision/scale_kernel.h"

#include "ingest/vision/lanes.h"

enum {
    /* AVX-512 picks each output's inputs from two vectors in one instruction. Without it, a few
     * more taps on inputs as they lie are quicker. */
    RUN = FLOAT_LANES == 16 ? 1 : FLOAT_LANES,
};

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

static void halve(float *row, size_t width) {
    for (size_t x = 0; x < width; x += FLOAT_LANES) {
        vfloat a = vfloat_load(row + 2 * x), b = vfloat_load(row + 2 * x + FLOAT_LANES);
        vfloat sums = lanes_alternate(a, b, 0) + lanes_alternate(a, b, 1);
        vfloat_store(row + x, 0.5F * lanes_in_order(sums));
    }
}

/* from[offsets + tap + shift], for offsets below twice the lanes and a shift below 4. `near` if the
 * whole index is below that: then all taps share their loads. */
SIMD_INLINE vfloat pick(const float *from, vint offsets, size_t tap, int shift, bool near) {
    if (RUN == 1) {
        from += near ? 0 : tap + shift;
        return lanes_pick(vfloat_load(from), vfloat_load(from + FLOAT_LANES),
                          offsets + (near ? (int)tap + shift : 0));
    }
    /* Half of all loads of eight lanes would straddle two cache lines. */
    return RUN == 8 ? lanes_shifted(from + tap, shift) : vfloat_load(from + tap + shift);
}

SIMD_INLINE void add_taps(filter across, size_t taps, size_t x, vint offsets, bool near,
                          size_t count, size_t pitch, const float *from, vfloat *sums) {
    for (size_t tap = 0; tap < taps; tap += 4) {
        UNROLL for (int shift = 0; shift < 4; shift++) {
            if (tap + shift >= taps)
                continue;
            vfloat weight = vfloat_load(across.weights + (tap + shift) * across.pitch + x);
            for (size_t k = 0; k < count; k++)
                sums[k] += weight * pick(from + k * pitch, offsets, tap, shift, near);
        }
    }
}

SIMD_INLINE void resample_rows(filter across, size_t taps, size_t count, size_t pitch,
                               const float *restrict input, size_t width, float *const *outputs) {
    float *to[] = {outputs[0], outputs[count / 2], outputs[count - 1]};
    for (size_t x = 0; x < width; x += FLOAT_LANES) {
        vint offsets;
        memcpy(&offsets, across.starts + x, sizeof offsets);
        offsets -= across.starts[x];
        const float *from = input + across.starts[x];
        vfloat sums[3] = {0};
        if (RUN > 1 || offsets[FLOAT_LANES - 1] + taps <= (size_t)2 * FLOAT_LANES)
            add_taps(across, taps, x, offsets, true, count, pitch, from, sums);
        else
            add_taps(across, taps, x, offsets, false, count, pitch, from, sums);
        for (size_t k = 0; k < count; k++)
            vfloat_store(to[k] + x, sums[k]);
    }
}

SIMD_INLINE void resample_count(const filter *across, size_t count, size_t pitch,
                                const float *input, size_t width, float *const *outputs) {
    if (across->taps == 2)
        resample_rows(*across, 2, count, pitch, input, width, outputs);
    else if (across->taps == 6)
        resample_rows(*across, 6, count, pitch, input, width, outputs);
    else if (across->taps == 5)
        resample_rows(*across, 5, count, pitch, input, width, outputs);
    else
        resample_rows(*across, across->taps, count, pitch, input, width, outputs);
}

static void resample(const filter *across, size_t count, size_t pitch, const float *input,
                     size_t width, float *const *outputs) {
    if (count == 1)
        resample_count(across, 1, pitch, input, width, outputs);
    else if (count == 2)
        resample_count(across, 2, pitch, input, width, outputs);
    else
        resample_count(across, 3, pitch, input, width, outputs);
}

SIMD_INLINE void mix_rows(const float matrix[3][4], float *const *inputs, size_t input_count,
                          size_t width, float *const *outputs, size_t output_count) {
    /* Copies, which the stores cannot change. */
    float shares[3][4];
    for (size_t k = 0; k < 12; k++)
        shares[k / 4][k % 4] = matrix[k / 4][k % 4];
    float *from[] = {inputs[0], inputs[input_count / 2], inputs[input_count - 1]};
    float *to[] = {outputs[0], outputs[output_count / 2], outputs[output_count - 1]};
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

const scale_kernel SIMD_NAME(scale_kernel) = {RUN, blend, halve, resample, mix};
