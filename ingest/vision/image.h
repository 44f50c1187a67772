/* JPEG and PNG in memory. None of this loads FFmpeg, and any thread may call it. */
#ifndef INGEST_VISION_IMAGE_H
#define INGEST_VISION_IMAGE_H

#include "ingest/vision/frame.h"

/* Whether the bytes begin as a JPEG or a PNG does. */
bool image_recognised(const void *bytes, size_t size);

/* Decodes a JPEG or a PNG, and nothing else, with its EXIF rotation. An image of more than
 * `max_pixels` (0: FRAME_MAX_PIXELS) gives SPDLRR_LIMIT before any pixel is decoded. */
spdlrr_status image_decode(const void *bytes, size_t size, size_t max_pixels, frame **result,
                           spdlrr_error *error);

/* A JPEG, for free(), whose longer side is at most `side`. */
spdlrr_status image_thumbnail(const frame *picture, size_t side, void **bytes, size_t *size,
                              spdlrr_error *error);

/* A PNG, for free(), of height x width x channels bytes: 1 for grey, 3 for RGB. */
spdlrr_status image_encode_png(const uint8_t *pixels, size_t width, size_t height, size_t channels,
                               void **bytes, size_t *size, spdlrr_error *error);

/* A PNG whose palette indices are `labels` (height x width, each below `count`, at most 256). */
spdlrr_status image_encode_labels(const uint8_t *labels, size_t width, size_t height, size_t count,
                                  void **bytes, size_t *size, spdlrr_error *error);

#endif
