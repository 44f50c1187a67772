/* The row operations behind scaler.h, once per instruction set. They work in whole vectors, so
 * every row of floats needs ROW_MARGIN spare floats on both sides. */
#ifndef INGEST_VISION_SCALE_KERNEL_H
#define INGEST_VISION_SCALE_KERNEL_H

#include "ingest/vision/layout.h"
#include "solver/base/isa.h"

enum {
    ROW_MARGIN = 64,
};

/* The floats from one row to the next, margins included. It is an odd number of cache lines, so
 * that a column spreads over the whole cache. */
static inline size_t row_pitch(size_t width) {
    return (size_groups(width, ROW_MARGIN) + 2) * ROW_MARGIN + 16;
}

/* Repeats the first and the last sample `count` times outwards. */
static inline void row_extend(float *row, size_t width, size_t count) {
    for (size_t k = 0; k < count; k++) {
        *(row - k - 1) = row[0];
        row[width + k] = row[width - 1];
    }
}

/* output[x] = sum over t < taps of weights[t pitch + x] input[starts[x] + t]. Along a row there
 * must be under two inputs per output, so that a vector of outputs reads from two of inputs, and
 * starts must follow one another within each `run` of the kernel. */
typedef struct filter {
    size_t taps, pitch;
    int32_t *starts;
    float *weights;
} filter;

typedef struct scale_kernel {
    size_t run;
    /* The weighted sum of `count` rows. */
    void (*blend)(const float *const *rows, const float *weights, size_t count, size_t width,
                  float *row);
    /* The means of `width` pairs of neighbours, in place. */
    void (*halve)(float *row, size_t width);
    /* Filters `count` rows, at most 3, that lie `pitch` apart in the input. */
    void (*resample)(const filter *across, size_t count, size_t pitch, const float *input,
                     size_t width, float *const *outputs);
    /* outputs = mix (inputs, 1), for 1 or 3 of each. They may be the same rows. */
    void (*mix)(const float mix[3][4], float *const *inputs, size_t input_count, size_t width,
                float *const *outputs, size_t output_count);
} scale_kernel;

ISA_DECLARE(scale_kernel, scale_kernel);

#endif
