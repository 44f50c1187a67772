/* A picture in the form that it arrived in. A frame never changes and is counted, so it crosses
 * threads without a copy. Scaling, colour conversion and rotation happen when it is read. */
#ifndef INGEST_VISION_FRAME_H
#define INGEST_VISION_FRAME_H

#include <stdbool.h>
#include <stdint.h>

#include "solver/base/error.h"
#include "solver/base/memory.h"

enum {
    FRAME_MAX_PIXELS = 1 << 28,
    FRAME_MAX_SIDE = 1 << 16,
};

/* In the machine's byte order. Black is 0; white is 255, 65535 or 1.0. */
typedef enum sample_type {
    SAMPLE_UINT8,
    SAMPLE_UINT16,
    SAMPLE_FLOAT32,
    SAMPLE_FLOAT64,
} sample_type;

/* Interleaved rows, top first. Alpha is ignored. */
typedef struct raw_pixels {
    const void *data; /* any alignment */
    size_t width, height;
    size_t channels; /* 1 grey, 2 grey and alpha, 3 colour, 4 colour and alpha */
    size_t stride;   /* bytes from one row to the next; 0 if the rows are contiguous */
    sample_type type;
    bool bgr; /* blue comes first, as in OpenCV */
} raw_pixels;

typedef struct frame frame;

/* A frame over `pixels`, without a copy. `release(owner)` is called when the last reference goes,
 * or before this returns a failure. With a NULL `release` the pixels must outlive the frame. */
spdlrr_status frame_wrap(const raw_pixels *pixels, void (*release)(void *), void *owner,
                         frame **result, spdlrr_error *error);

/* Each frame_retain, and the call that made the frame, is matched by a release (NULL is fine). */
frame *frame_retain(const frame *picture);
void frame_release(frame *picture);
AUTO_DEFINE(frame, frame_release)

/* The size as shown, that is after rotation. */
size_t frame_width(const frame *picture);
size_t frame_height(const frame *picture);
/* Whether the pixel format has colour, whatever the content. */
bool frame_has_color(const frame *picture);

/* Footage is a frame of a video or from a camera. Only a frame's sole holder may mark it. */
void frame_mark_footage(frame *picture);
bool frame_is_footage(const frame *picture);

/* The upright picture at any size, as height x width x channels bytes: 1 for grey, 3 for RGB. */
spdlrr_status frame_to_bytes(const frame *picture, size_t width, size_t height, size_t channels,
                             uint8_t *bytes, spdlrr_error *error);
/* The same as channels x height x width floats, with white at 1. */
spdlrr_status frame_to_planes(const frame *picture, size_t width, size_t height, size_t channels,
                              float *planes, spdlrr_error *error);

#endif
