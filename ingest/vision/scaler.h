/* Reads a frame row by row at any size, so that the work on it stays in cache. A large frame is
 * first halved by averaging until it is under twice the size. Then full-size channels go through a
 * Catmull-Rom filter and subsampled ones through a triangle, both widened when reducing. */
#ifndef INGEST_VISION_SCALER_H
#define INGEST_VISION_SCALER_H

#include "ingest/vision/scale_kernel.h"

typedef enum scaler_output {
    SCALER_LUMA,   /* Y */
    SCALER_CHROMA, /* Y, B - Y, R - Y */
    SCALER_RGB,
} scaler_output;

typedef struct scaler scaler;

spdlrr_status scaler_new(isa set, scaler **result, spdlrr_error *error);
void scaler_free(scaler *reader);
AUTO_DEFINE(scaler, scaler_free)

/* Turns to `picture`, which must stay alive while rows are read. Filters are kept while the sizes
 * stay the same. */
spdlrr_status scaler_start(scaler *reader, const frame *picture, size_t width, size_t height,
                           scaler_output output, spdlrr_error *error);

/* Writes row y of each output, with white at 1, to rows with margins. Quickest from the top down.
 */
void scaler_row(scaler *reader, size_t y, float *const *rows);

#endif
