/* The features of pixels and the sums of their products, once per instruction set. */
#ifndef INGEST_VISION_MOMENT_KERNEL_H
#define INGEST_VISION_MOMENT_KERNEL_H

#include "ingest/vision/descriptor.h"

enum {
    /* Every kind's features end with the constant 1, whose products are the plain sums. */
    MAX_FEATURES = 10,
    MAX_PRODUCTS = MAX_FEATURES * (MAX_FEATURES + 1) / 2,
    PATCH_MAX_ROWS = 64,
};

/* Colour is summed as Y, U = B - Y and V = R - Y. Red, green and blue are so alike that single
 * precision would lose their differences.
 *
 *   texture  Y |Yx| |Yy| |Yxx| |Yyy| 1
 *   color    Y U V |Yx| |Yy| |Yxx| |Yyy| x y 1
 *   face     Y U V |Yx| |Yy| |sin + cos of the gradient's angle| |Hy| x y 1
 *   rich     Y Yx Yy Yxx Yyy, the square roots of the last four's magnitudes, 1
 */
static inline size_t feature_count(descriptor_kind kind) {
    return kind == DESCRIPTOR_TEXTURE ? 6 : 10;
}

/* Whether the features include U and V, and with them x and y. */
static inline bool has_color(descriptor_kind kind) {
    return kind == DESCRIPTOR_COLOR || kind == DESCRIPTOR_FACE;
}

/* A rectangle in planes that hold one more sample on every side, and have row margins. */
typedef struct patch {
    const float *planes[3]; /* its first pixel in Y, U and V */
    size_t pitch, width, height;
    float shifts[3]; /* taken off Y, U and V */
    float x_step;    /* x runs from -1/2 */
    float y_first, y_step;
} patch;

typedef struct moment_kernel {
    /* Adds the patch's sums of products to the lower triangle `sums`, row by row, but for
     * those among x, y and 1, which the size alone gives. */
    void (*accumulate)(descriptor_kind kind, const patch *region, double *sums);
} moment_kernel;

ISA_DECLARE(moment_kernel, moment_kernel);

#endif
