/* The scaler's first step, from a frame's samples to rows of floats, once per instruction set. */
#ifndef INGEST_VISION_LOAD_KERNEL_H
#define INGEST_VISION_LOAD_KERNEL_H

#include "ingest/vision/layout.h"
#include "solver/base/isa.h"

enum {
    BAND_MAX_STEP = 4,
    BAND_MAX_BYTES = UINT16_MAX / UINT8_MAX, /* in a sum of 16 bits */
    CACHE_LINE = 64,
};

/* `height` rows from `top` on, of one to three channels of the same size. */
typedef struct band {
    const channel *channels;
    size_t count;
    sample_type type;
    size_t top, height;
} band;

static inline bool band_is_dense_bytes(const band *from) {
    bool dense = from->type == SAMPLE_UINT8 && from->height <= BAND_MAX_BYTES;
    for (size_t k = 0; k < from->count; k++)
        dense &= from->channels[k].step >= 1 && from->channels[k].step <= BAND_MAX_STEP;
    return dense;
}

/* Fetches what lies `ahead`, in the next band, which may be past the frame. */
static inline void band_prefetch(const uint8_t *at, ptrdiff_t ahead) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)((uintptr_t)at + ahead), 0, 2);
}

typedef struct load_kernel {
    /* Writes the sum of each channel's rows to a row with margins. It may halve the rows by the
     * means of pairs of columns, up to `halvings` times. Returns the width that it wrote. */
    size_t (*load)(const band *from, size_t halvings, float *const *rows);
    /* row = gain line + offset, for bytes that lie side by side. */
    void (*widen)(const uint8_t *line, size_t width, float gain, float offset, float *row);
} load_kernel;

typedef struct packed_kernel {
    /* As the load above, in one pass, for bytes of RGB or BGR with or without alpha; 0 for other
     * layouts. */
    size_t (*load)(const band *from, size_t halvings, float *const *rows);
} packed_kernel;

ISA_DECLARE(load_kernel, load_kernel);
ISA_DECLARE(packed_kernel, packed_kernel);

#endif
