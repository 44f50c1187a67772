/* Making models, for the files of this folder. */
#ifndef SOLVER_LRR_MODEL_BUILD_H
#define SOLVER_LRR_MODEL_BUILD_H

#include <stdatomic.h>

#include "solver/lrr/model.h"

/* A model, and what coding needs of it. */
typedef struct model_body {
    model shown;
    atomic_size_t references;
    double *factors; /* the atoms' groups */
    float *b;        /* padded to whole groups */
    double *sums;    /* B'1 */
    double *lengths; /* of the columns of B */
} model_body;

/* A zeroed model. Fill in all but `codes`, then call model_finish. */
spdlrr_status model_new(size_t d, size_t atoms, size_t rank, model **result, spdlrr_error *error);
spdlrr_status model_finish(model *fitted, spdlrr_error *error);

#endif
