/* Blocks of 4 x 4 floats, which every instruction set transposes in its registers. */
#ifndef SOLVER_LRR_QUAD_H
#define SOLVER_LRR_QUAD_H

#include <stddef.h>
#include <string.h>

typedef float quad_row __attribute__((vector_size(16)));

typedef struct quad {
    quad_row rows[4];
} quad;

/* Of the block whose rows are `step` floats apart. */
static inline quad quad_load(const float *from, size_t step) {
    quad block;
    for (size_t i = 0; i < 4; i++)
        memcpy(&block.rows[i], from + i * step, sizeof(quad_row));
    return block;
}

static inline void quad_store(float *to, size_t step, quad block) {
    for (size_t i = 0; i < 4; i++)
        memcpy(to + i * step, &block.rows[i], sizeof(quad_row));
}

/* Interleaving the upper rows with the lower ones twice is a transposition. */
static inline quad quad_transpose(quad block) {
    for (int round = 0; round < 2; round++) {
        quad_row a = block.rows[0], b = block.rows[1], c = block.rows[2], d = block.rows[3];
        block = (quad){{{a[0], c[0], a[1], c[1]},
                        {a[2], c[2], a[3], c[3]},
                        {b[0], d[0], b[1], d[1]},
                        {b[2], d[2], b[3], d[3]}}};
    }
    return block;
}

#endif
