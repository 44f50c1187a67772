/* The result of a solve: W = A B', and all that is needed to code any other point.
 *
 * The columns of B are orthogonal, longest first. A point's *code* is its row a of A with each
 * entry times the length of that column, so codes have exactly the inner products of W's rows.
 * A model never changes, holds no pointer to the dictionary, and may be shared between threads. */
#ifndef SOLVER_LRR_MODEL_H
#define SOLVER_LRR_MODEL_H

#include <stdint.h>

#include "solver/base/pool.h"

/* How a solve ended. */
typedef struct solve_info {
    double objective;
    double gap;     /* (objective - a lower bound on the optimum) / that bound */
    bool converged; /* the gap reached the tolerance */
    size_t passes;  /* reads of all the logarithms, or of all the Q_i */
    double seconds;
} solve_info;

typedef struct model {
    size_t dimension, atoms, rank;
    double lambda;
    solve_info info;
    int64_t *ids;        /* atoms, rising: the order of all that follows */
    double *matrices;    /* atoms x d x d */
    double *a, *b;       /* atoms x rank */
    double *codes;       /* atoms x rank */
    double *multipliers; /* atoms */
} model;

/* Models are counted: each model_retain, and the call that made it, is matched by a release. */
model *model_retain(const model *fitted);
void model_release(model *fitted);
AUTO_DEFINE(model, model_release)

/* The position of atom `id`, or fitted->atoms if it is none. */
size_t model_find(const model *fitted, int64_t id);

/* Codes `count` points: `codes` is count x rank, and `costs` has each point's share of the
 * objective, |residual|^2 + lambda |a|^2, which is large where the model explains it badly.
 * Either may be NULL. An atom gets its own code, since it explains itself for free; where
 * `leave_out` (NULL, or an id per point) names an atom, that atom's column is left out instead. */
spdlrr_status model_code(const model *fitted, pool *threads, const double *points, size_t count,
                         const int64_t *leave_out, double *codes, double *costs,
                         spdlrr_error *error);

/* The rows of W (count x atoms) that `codes` stand for. */
spdlrr_status model_expand(const model *fitted, const double *codes, size_t count, double *rows,
                           spdlrr_error *error);

/* A model as checksummed bytes, for free(), and back. Damaged bytes give SPDLRR_INVALID. */
spdlrr_status model_encode(const model *fitted, void **bytes, size_t *size, spdlrr_error *error);
spdlrr_status model_decode(const void *bytes, size_t size, model **result, spdlrr_error *error);

#endif
