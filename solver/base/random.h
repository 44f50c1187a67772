/* Seeded random numbers (SplitMix64), the same on every machine. The state starts as the seed. */
#ifndef SOLVER_BASE_RANDOM_H
#define SOLVER_BASE_RANDOM_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t random_next(uint64_t *state) {
    uint64_t x = *state += 0x9e3779b97f4a7c15U;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

/* A one-to-one hash. */
static inline uint64_t random_hash(uint64_t value) {
    return random_next(&value);
}

/* In [0, 1). */
static inline double random_uniform(uint64_t *state) {
    return (double)(random_next(state) >> 11) * 0x1p-53;
}

/* In [0, count). */
static inline size_t random_below(uint64_t *state, size_t count) {
    return (size_t)(random_uniform(state) * (double)count);
}

static inline double random_normal(uint64_t *state) {
    double radius = sqrt(-2 * log(1 - random_uniform(state)));
    return radius * cos(2 * M_PI * random_uniform(state));
}

#endif
