/* Seeded SPD matrices for tests and benchmarks. */
#ifndef TESTS_SUPPORT_POINTS_H
#define TESTS_SUPPORT_POINTS_H

#include <stddef.h>
#include <stdint.h>

/* `count` sample covariances (count x d x d, for free()). Point k is of class k % classes, and
 * `separation` sets how far classes lie apart: 1 is about as far as textures do. */
double *points_random(uint64_t seed, size_t d, size_t count, size_t classes, double separation);

#endif
