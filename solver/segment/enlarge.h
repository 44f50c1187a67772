/* A label image at another size, with smooth borders in place of steps. */
#ifndef SOLVER_SEGMENT_ENLARGE_H
#define SOLVER_SEGMENT_ENLARGE_H

#include <stdint.h>

#include "solver/base/pool.h"

typedef struct label_image {
    size_t width, height;
    uint8_t *labels;
} label_image;

/* Each pixel of `to` takes the label with the most weight under a quadratic B-spline in `from`. */
spdlrr_status labels_enlarge(pool *threads, label_image from, label_image to, spdlrr_error *error);

#endif
