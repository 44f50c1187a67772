/* The scaler's first step, from a frame's samples to rows of floats, once per instruction set. */
#ifndef INGEST_VISION_LOAD_KERNEL_H
#define INGEST_VISION_LOAD_KERNEL_H

#include "ingest/vision/layout.h"
#include "solver/base/isa.h"

/* `height` rows from `top` on, of one to three channels of the same size. */
typedef struct band {
    const channel *channels;
    size_t count;
    sample_type type;
    size_t top, height;
} band;

typedef struct load_kernel {
    /* Writes the sum of each channel's rows to a row with margins. With `may_halve` it may write
     * the means of pairs of columns instead. Returns the width that it wrote. */
    size_t (*load)(const band *from, bool may_halve, float *const *rows);
} load_kernel;

ISA_DECLARE(load_kernel, load_kernel);

#endif
