/* The features of each pixel. Y is luma, and ' marks a square root of the magnitude. */
#ifndef SOLVER_SEGMENT_PIXELS_H
#define SOLVER_SEGMENT_PIXELS_H

#include <stdbool.h>

#include "solver/base/error.h"
#include "solver/base/memory.h"

enum {
    PIXEL_FEATURES = 9,
};

typedef enum pixel_descriptor {
    /* Grey:   Y Yx Yy Yx' Yy' (Yxx + Yyy)' Yxx Yyy 1
     * Colour: Y Yx Yy Yx' Yy' (Yxx + Yyy)' B-Y R-Y 1
     * The constant puts the mean into a matrix of second moments. */
    PIXELS_RICH,
    PIXELS_PAPER, /* x y R G B |Yx| |Yy| |Yxx| |Yyy| */
} pixel_descriptor;

/* count x height x width. A picture has 1 plane (grey) or 3 (RGB), with white at 1. */
typedef struct planes {
    size_t count, width, height;
    const float *values;
} planes;

typedef struct pixel_features {
    size_t width, height;
    bool grey;
    bool derivative[PIXEL_FEATURES];
    double floors[PIXEL_FEATURES]; /* to add to the diagonal of any matrix of these features */
    float values[];                /* PIXEL_FEATURES x height x width */
} pixel_features;

/* The result is for free(). */
spdlrr_status pixels_describe(const planes *picture, pixel_descriptor kind, pixel_features **result,
                              spdlrr_error *error);

/* Adds the products of the features of `count` pixels in a row to a lower triangle. */
void pixels_add_products(const pixel_features *features, size_t first, size_t count, double *sums);

#endif
