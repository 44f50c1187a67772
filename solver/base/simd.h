/* Vector types for the files in simd_sources, which are compiled once per instruction set. */
#ifndef SOLVER_BASE_SIMD_H
#define SOLVER_BASE_SIMD_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined __AVX512F__
#define SIMD_BYTES 64
#elif defined __AVX2__
#define SIMD_BYTES 32
#else
#define SIMD_BYTES 16
#endif

#if defined __AVX512F__ || defined __aarch64__
#define SIMD_REGISTERS 32
#else
#define SIMD_REGISTERS 16
#endif

#define SIMD_JOIN(name, suffix) name##_##suffix
#define SIMD_EXPAND(name, suffix) SIMD_JOIN(name, suffix)
#define SIMD_NAME(name) SIMD_EXPAND(name, SIMD_SUFFIX)

/* For a function whose callers pass constant sizes, so that its loops unroll. */
#define SIMD_INLINE static inline __attribute__((always_inline, unused))

enum {
    FLOAT_LANES = SIMD_BYTES / 4,
    DOUBLE_LANES = SIMD_BYTES / 8,
};

typedef float vfloat __attribute__((vector_size(SIMD_BYTES), may_alias));
typedef double vdouble __attribute__((vector_size(SIMD_BYTES), may_alias));
typedef int32_t vint __attribute__((vector_size(SIMD_BYTES), may_alias));
typedef int64_t vlong __attribute__((vector_size(SIMD_BYTES), may_alias));
/* As many floats as a vdouble has doubles. */
typedef float vnarrow __attribute__((vector_size(SIMD_BYTES / 2), may_alias));

/* The loads and stores take any alignment. */
SIMD_INLINE vfloat vfloat_load(const float *from) {
    vfloat value;
    memcpy(&value, from, sizeof value);
    return value;
}

SIMD_INLINE void vfloat_store(float *to, vfloat value) {
    memcpy(to, &value, sizeof value);
}

SIMD_INLINE vfloat vfloat_abs(vfloat x) {
    return (vfloat)((vint)x & INT32_MAX);
}

SIMD_INLINE vdouble vdouble_load(const double *from) {
    vdouble value;
    memcpy(&value, from, sizeof value);
    return value;
}

SIMD_INLINE void vdouble_store(double *to, vdouble value) {
    memcpy(to, &value, sizeof value);
}

SIMD_INLINE vdouble vdouble_widen(const float *from) {
    vdouble value = {0};
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        value[lane] = from[lane];
    return value;
}

SIMD_INLINE void vdouble_narrow(float *to, vdouble value) {
    vnarrow narrow = __builtin_convertvector(value, vnarrow);
    memcpy(to, &narrow, sizeof narrow);
}

SIMD_INLINE vdouble vdouble_splat(double x) {
    return x - (vdouble){0};
}

SIMD_INLINE vdouble vdouble_abs(vdouble x) {
    return (vdouble)((vlong)x & INT64_MAX);
}

/* `yes` in the lanes where the comparison `mask` holds, else `no`. */
SIMD_INLINE vdouble vdouble_select(vlong mask, vdouble yes, vdouble no) {
    return (vdouble)((mask & (vlong)yes) | (~mask & (vlong)no));
}

SIMD_INLINE vdouble vdouble_max(vdouble a, vdouble b) {
    return vdouble_select((vlong)(a > b), a, b);
}

SIMD_INLINE vdouble vdouble_sqrt(vdouble x) {
    vdouble root = {0};
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        root[lane] = sqrt(x[lane]);
    return root;
}

#endif
