/* Moves between the lanes of vectors, for the kernels of this folder. */
#ifndef INGEST_VISION_LANES_H
#define INGEST_VISION_LANES_H

#include "solver/base/simd.h"

#define UNROLL _Pragma("GCC unroll 64")

/* The lanes that `indices` name, where those of `b` are counted on from those of `a`. */
SIMD_INLINE vfloat lanes_pick(vfloat a, vfloat b, vint indices) {
#ifdef __clang__
    vfloat picked;
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        picked[lane] = (indices[lane] & FLOAT_LANES ? b : a)[indices[lane] & (FLOAT_LANES - 1)];
    return picked;
#else
    return __builtin_shuffle(a, b, indices);
#endif
}

/* Every other lane from lane `first` on: two of `a`, two of `b`, and so on. */
SIMD_INLINE vfloat lanes_alternate(vfloat a, vfloat b, int first) {
    vint indices = {0};
    UNROLL for (int lane = 0; lane < FLOAT_LANES; lane++) {
        indices[lane] = (lane & 2 ? FLOAT_LANES : 0) + (lane & ~3) + 2 * (lane & 1) + first;
    }
    return lanes_pick(a, b, indices);
}

/* After lanes_alternate: first those of `a`, and then those of `b`. */
SIMD_INLINE vfloat lanes_in_order(vfloat x) {
    vint indices = {0};
    UNROLL for (int lane = 0; lane < FLOAT_LANES; lane++) {
        indices[lane] = 2 * (lane & ~1) % FLOAT_LANES + 2 * (2 * lane / FLOAT_LANES) + (lane & 1);
    }
    return lanes_pick(x, x, indices);
}

/* The vector at from + `shift`, for a shift below 4, made from those at `from` and at from + 4. */
SIMD_INLINE vfloat lanes_shifted(const float *from, int shift) {
    vint indices = {0};
    UNROLL for (int lane = 0; lane < FLOAT_LANES; lane++) {
        indices[lane] = lane + shift + (lane % 4 + shift < 4 ? 0 : FLOAT_LANES - 4);
    }
    return lanes_pick(vfloat_load(from), vfloat_load(from + 4), indices);
}

#endif
