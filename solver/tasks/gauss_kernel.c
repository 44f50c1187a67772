/* exp(-x) = 2^n exp(r), with n the integer nearest to -x / log 2, and a Taylor series for r. */
#include "solver/tasks/gauss_kernel.h"

#include "solver/base/simd.h"

enum {
    TERMS = 9,
    MANTISSA_BITS = 52,
};

/* LIBSVM caches floats, and is slow on those too small to be normal. */
#define FARTHEST 69.0
/* Adding it rounds a double to an integer, which then sits in the lowest bits. */
#define ROUNDER 0x1.8p52

SIMD_INLINE vdouble decay_lanes(vdouble gaps) {
    vdouble x = vdouble_max(-gaps, vdouble_splat(-FARTHEST));
    vdouble shifted = x * M_LOG2E + ROUNDER;
    vdouble r = x - (shifted - ROUNDER) * M_LN2, sum = vdouble_splat(1);
#pragma GCC unroll 9
    for (int term = TERMS; term > 0; term--)
        sum = 1 + sum * (r * (1.0 / term));
    return sum * (vdouble)((((vlong)shifted + 1023) & 0x7ff) << MANTISSA_BITS);
}

static void decay(double *gaps, size_t count) {
    size_t whole = count - count % DOUBLE_LANES;
    for (size_t k = 0; k < whole; k += DOUBLE_LANES)
        vdouble_store(gaps + k, decay_lanes(vdouble_load(gaps + k)));
    double rest[DOUBLE_LANES] = {0};
    memcpy(rest, gaps + whole, (count - whole) * sizeof *gaps);
    vdouble_store(rest, decay_lanes(vdouble_load(rest)));
    memcpy(gaps + whole, rest, (count - whole) * sizeof *gaps);
}

const gauss_kernel SIMD_NAME(gauss_kernel) = {decay};
