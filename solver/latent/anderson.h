/* Anderson acceleration of a fixed-point iteration u <- G(u). */
#ifndef SOLVER_LATENT_ANDERSON_H
#define SOLVER_LATENT_ANDERSON_H

#include "solver/base/memory.h"

enum {
    ANDERSON_MAX_DEPTH = 20,
};

typedef struct anderson anderson;

/* For points of `size` numbers, remembering `depth` steps at two points' memory each. NULL if
 * memory runs out. */
anderson *anderson_new(size_t size, size_t depth);
void anderson_free(anderson *history);

/* For when G has changed. */
void anderson_forget(anderson *history);

/* `point` is G of what the previous call left there, and becomes the point to try next. */
void anderson_step(anderson *history, double *point);

#endif
