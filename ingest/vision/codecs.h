/* What image.c needs of each format. */
#ifndef INGEST_VISION_CODECS_H
#define INGEST_VISION_CODECS_H

#include "ingest/vision/layout.h"

spdlrr_status decode_jpeg(const uint8_t *bytes, size_t size, size_t max_pixels, frame **result,
                          spdlrr_error *error);
spdlrr_status decode_png(const uint8_t *bytes, size_t size, size_t max_pixels, frame **result,
                         spdlrr_error *error);

/* The orientation in a JPEG file, or in an EXIF block that starts with "Exif". */
orientation read_orientation(const uint8_t *bytes, size_t size);

#endif
