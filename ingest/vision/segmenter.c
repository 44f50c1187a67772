#include "ingest/vision/segmenter.h"

#include <math.h>

#include "ingest/vision/image.h"
#include "ingest/vision/palette.h"

spdlrr_status segmenter_run(pool *threads, const frame *picture, const segment_settings *settings,
                            segmentation **result, spdlrr_error *error) {
    size_t width = frame_width(picture), height = frame_height(picture);
    double scale = fmin(1, sqrt((double)SEGMENT_WORKING_AREA / (width * height)));
    planes reduced = {.count = frame_has_color(picture) ? 3 : 1,
                      .width = size_max(1, (size_t)(width * scale)),
                      .height = size_max(1, (size_t)(height * scale))};
    AUTO_FREE float *values = NEW(float, reduced.count *reduced.height, reduced.width);
    if (!values)
        return FAIL_MEMORY(error);
    TRY(frame_to_planes(picture, reduced.width, reduced.height, reduced.count, values, error));
    reduced.values = values;
    return segment_planes(threads, &reduced, settings, width, height, result, error);
}

spdlrr_status segmenter_overlay(const frame *picture, const segmentation *found, void **bytes,
                                size_t *size, spdlrr_error *error) {
    AUTO_FREE uint8_t *rgb = NEW(uint8_t, found->height, 3 * found->width);
    if (!rgb)
        return FAIL_MEMORY(error);
    TRY(frame_to_bytes(picture, found->width, found->height, 3, rgb, error));
    palette_overlay(found->labels, found->width, found->height, rgb);
    return image_encode_png(rgb, found->width, found->height, 3, bytes, size, error);
}
