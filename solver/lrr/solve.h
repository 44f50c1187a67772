/* Low-rank representation on the SPD manifold:
 *
 *     minimise  1/2 sum_i w_i Q_i w_i' + lambda |W|_*   subject to  W 1 = 1,
 *
 * with Q_i[j,k] = tr(L_ij L_ik). Not reaching the tolerance is no failure: see model.info. */
#ifndef SOLVER_LRR_SOLVE_H
#define SOLVER_LRR_SOLVE_H

#include "solver/lrr/dictionary.h"
#include "solver/lrr/model.h"

enum {
    SOLVE_SVT_MAX_ATOMS = 512,
};

#define SOLVE_MIN_LAMBDA 1e-12
#define SOLVE_MAX_LAMBDA 1e15

typedef struct solve_settings {
    double lambda;     /* 0: follow the data's scale */
    double tolerance;  /* on the relative duality gap */
    size_t max_passes; /* 0: the method's own limit */
    /* If set, called on the solving thread now and then. Until the last call, the gap is a guess.
     */
    void (*progress)(void *listener, const solve_info *so_far);
    void *listener;
} solve_settings;

solve_settings solve_defaults(void);

/* Solves on the dictionary's atoms, of which there must be at least one. `previous` (NULL for a
 * cold start) may have other atoms and another lambda. */
spdlrr_status solve_factored(dictionary *atoms, const solve_settings *settings,
                             const model *previous, model **result, spdlrr_error *error);

/* The same problem by the paper's singular value thresholding, on explicit entries: `grams` has the
 * lower triangle of every Q_i, as dictionary_gram gives it, with i, j and k in order of id. */
spdlrr_status solve_svt(dictionary *atoms, const float *grams, const solve_settings *settings,
                        const model *previous, model **result, spdlrr_error *error);

/* A cold solve with `points` as the atoms, and their indices as ids. */
spdlrr_status solve_points(pool *threads, size_t d, const double *points, size_t count,
                           const solve_settings *settings, model **result, spdlrr_error *error);

#endif
