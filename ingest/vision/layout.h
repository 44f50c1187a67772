/* The inside of a frame, for the decoders that make one and the scaler that reads it. */
#ifndef INGEST_VISION_LAYOUT_H
#define INGEST_VISION_LAYOUT_H

#include <stdatomic.h>

#include "ingest/vision/frame.h"

/* Every frame is read as luma Y = LUMA_RED R + LUMA_GREEN G + LUMA_BLUE B, B - Y and R - Y. */
#define LUMA_RED 0.299
#define LUMA_GREEN 0.587
#define LUMA_BLUE 0.114

/* Sample (x, y) is at data + x step + y stride. Both are signed, so a rotation is only a view. */
typedef struct channel {
    const uint8_t *data;
    ptrdiff_t step, stride;
    size_t width, height;
} channel;

/* EXIF's numbering. */
typedef enum orientation {
    ORIENTATION_UPRIGHT = 1,
    ORIENTATION_MIRROR,
    ORIENTATION_HALF_TURN,
    ORIENTATION_FLIP,
    ORIENTATION_TRANSPOSE,
    ORIENTATION_TURN_RIGHT,
    ORIENTATION_TRANSVERSE,
    ORIENTATION_TURN_LEFT,
} orientation;

typedef struct layout {
    size_t count;        /* of channels: 1 or 3 */
    channel channels[3]; /* the first has the frame's size; the others may be subsampled */
    sample_type type;
    double mix[3][4]; /* (Y, B - Y, R - Y) = mix (first, second, third sample, 1) */
} layout;

struct frame {
    atomic_size_t references;
    layout pixels;
    bool footage;
    void (*release)(void *);
    void *owner;
};

/* Refuses an empty size, or one past `max_pixels` (0: FRAME_MAX_PIXELS) or FRAME_MAX_SIDE. */
spdlrr_status layout_check_size(size_t width, size_t height, size_t max_pixels,
                                spdlrr_error *error);

/* Sets the mix from the one that gives (R, G, B). */
void layout_set_colors(layout *pixels, double rgb[3][4]);

/* The layout of pixels whose channel count is valid. */
layout layout_of_raw(const raw_pixels *raw);

/* As frame_wrap, turned upright. An unknown orientation counts as upright. */
spdlrr_status frame_new(const layout *pixels, orientation turn, void (*release)(void *),
                        void *owner, frame **result, spdlrr_error *error);

#endif
