/* The segmentation of a frame, and pictures of it. */
#ifndef INGEST_VISION_SEGMENTER_H
#define INGEST_VISION_SEGMENTER_H

#include "ingest/vision/frame.h"
#include "solver/segment/segment.h"

/* Labels every pixel of the upright frame. A large frame is analysed at SEGMENT_WORKING_AREA, and
 * the window in the settings and in the result is in pixels of that size. */
spdlrr_status segmenter_run(pool *threads, const frame *picture, const segment_settings *settings,
                            segmentation **result, spdlrr_error *error);

/* A PNG, for free(), of the frame tinted by its regions and with their borders drawn. */
spdlrr_status segmenter_overlay(const frame *picture, const segmentation *found, void **bytes,
                                size_t *size, spdlrr_error *error);

#endif
