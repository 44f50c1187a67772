/* Borders to the pixel. A window blurs a border, and shifts it towards the plainer side. So each
 * region gets a Student law of its pixels' own features, and a pixel near a border goes to the
 * region with the largest sum of the local log likelihood and its share of the neighbourhood.
 * A last, short move goes by colour alone, since an edge shows in the derivatives on both sides. */
#ifndef SOLVER_SEGMENT_BORDERS_H
#define SOLVER_SEGMENT_BORDERS_H

#include <stdint.h>

#include "solver/base/pool.h"
#include "solver/segment/pixels.h"

/* Moves the borders in `labels` (the features' size, with `count` regions) by up to about the side
 * of the `window` that drew them. No region is lost. */
spdlrr_status borders_settle(pool *threads, const pixel_features *features, size_t window,
                             size_t count, uint8_t *labels, spdlrr_error *error);

#endif
