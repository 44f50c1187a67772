/* Low-rank similarity preserving projections (LSPP), from the codes of LatLRR or rLRR. */
#ifndef SOLVER_LATENT_PROJECT_H
#define SOLVER_LATENT_PROJECT_H

#include "solver/latent/decompose.h"

typedef struct projection_settings {
    size_t dims;       /* at most the rank of the samples; 0 chooses */
    const int *labels; /* NULL, or a class from 0 for each sample, negative where unknown */
    double kappa;      /* the weight of the codes beside the labels; negative follows the data */
} projection_settings;

projection_settings projection_defaults(void);

enum {
    PROJECTION_MAX_STEPS = 50,
};

/* The first three fields are all that projection_apply needs, so they are all there is to save. */
typedef struct projection {
    size_t length, dims;
    double *matrix; /* P, length x dims, with P'P = I */
    double kappa;   /* as used */
    size_t steps;
    double ratios[PROJECTION_MAX_STEPS]; /* the trace ratio after each step; it never falls */
} projection;

/* `parts` is the decomposition of `input`. */
spdlrr_status projection_fit(pool *threads, const latent_input *input, const decomposition *parts,
                             const projection_settings *settings, projection **result,
                             spdlrr_error *error);
void projection_free(projection *map);
AUTO_DEFINE(projection, projection_free)

/* features (count x dims) = vectors (count x length) P. */
spdlrr_status projection_apply(pool *threads, const projection *map, const double *vectors,
                               size_t count, double *features, spdlrr_error *error);

#endif
