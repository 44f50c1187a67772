/* Seeded pictures for the suite. */
#ifndef TESTS_VISION_PICTURES_H
#define TESTS_VISION_PICTURES_H

#include "ingest/vision/descriptor.h"

/* height x width x channels bytes, for free(): waves, plus uniform noise of +-`noise` levels. */
uint8_t *pictures_paint(uint64_t seed, size_t width, size_t height, size_t channels, double noise);

/* A frame over bytes, which must outlive it. */
frame *pictures_wrap(const uint8_t *bytes, size_t width, size_t height, size_t channels);

/* The frame's descriptors, for free(). What the settings leave out is settled on the frame. */
double *pictures_describe(const frame *picture, descriptor_settings settings, isa set);

/* The geodesic distance. It fails the test unless both matrices are positive definite. */
double pictures_distance(size_t d, const double *a, const double *b);

/* The mean difference in grey levels between a frame and bytes of its size. */
double pictures_difference(const frame *picture, const uint8_t *bytes, size_t channels);

#endif
