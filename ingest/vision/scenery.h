/* The pictures of the demo clip. Each scene is a painted backdrop that the view pans across. */
#ifndef INGEST_VISION_SCENERY_H
#define INGEST_VISION_SCENERY_H

#include <stdint.h>

#include "ingest/vision/demo.h"

typedef struct scenery scenery;

/* For free(); NULL if memory runs out. */
scenery *scenery_new(void);

/* Draws a frame as limited-range YCbCr 4:2:0. */
void scenery_draw(const scenery *backdrops, size_t number, uint8_t *const *planes,
                  const int *strides);

#endif
