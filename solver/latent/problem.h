/* A latent model in the bases of its data, which is what makes it linear in the longer side.
 *
 * Let T be the samples, turned to be tall (N x m, N >= m) and divided by `unit`, and T = V S U' its
 * SVD. An optimum only has a part A V' T acting from the left and a part T U B U' acting from the
 * right, with A of N x m and B of m x m:
 *
 *   minimise |A|_* + |B|_* + lambda |E| + penalties   subject to (A S + V S B) U' + E = T
 *
 * If the rows of T are samples, Z' = A V' and L' = U B U'. If its columns are, L = A V' and
 * Z = U B U'. LRR lacks the part that stands for L. */
#ifndef SOLVER_LATENT_PROBLEM_H
#define SOLVER_LATENT_PROBLEM_H

#include <math.h>

#include "solver/base/parallel.h"
#include "solver/latent/decompose.h"
#include "solver/tasks/graph.h"

typedef enum latent_part {
    PART_A,
    PART_B,
    PART_E,
    PART_COUNT,
} latent_part;

/* One of rLRR's Laplacian terms: weight/2 times a quadratic form in A or B. */
typedef struct penalty {
    double weight;
    double *form;   /* m x m; NULL for the graph's Laplacian itself */
    double *bounds; /* m: per column of A or row of B, a diagonal that bounds weight x form */
} penalty;

typedef struct latent_problem {
    size_t rows, side; /* N and m */
    bool turned;       /* the columns of T are the samples */
    double unit;
    double *data;   /* T */
    double *left;   /* V */
    double *values; /* S */
    double *right;  /* U' */
    latent_part z, l;
    bool present[PART_COUNT];
    latent_norm norm;
    double lambda;  /* in T's units, like all of these */
    double cut;     /* about the singular value below which a direction is cheaper in E */
    double typical; /* the root mean square of S */
    graph *edges;   /* rLRR only */
    penalty penalties[PART_COUNT];
} latent_problem;

/* Checks the input and the settings, and chooses the weights that were left to the data. */
spdlrr_status latent_problem_new(pool *threads, const latent_input *input,
                                 const latent_settings *settings, latent_problem **result,
                                 spdlrr_error *error);
void latent_problem_free(latent_problem *problem);
AUTO_DEFINE(latent_problem, latent_problem_free)

static inline size_t part_rows(const latent_problem *problem, latent_part part) {
    return part == PART_B ? problem->side : problem->rows;
}

static inline double clamp(double value, double least, double most) {
    return fmin(fmax(value, least), most);
}

/* The least that counts as a part's size: what one direction more or less changes it by. */
static inline double least_size(const latent_problem *problem, latent_part part) {
    return part == PART_E ? fmin(problem->cut, problem->typical) : 1;
}

/* penalty.c: sets `edges` and `penalties`. */
spdlrr_status penalties_prepare(pool *threads, const latent_input *input,
                                const latent_settings *settings, latent_problem *problem,
                                spdlrr_error *error);

/* The gradient of a part's penalty at x. The penalty itself is half its dot product with x. */
spdlrr_status penalty_gradient(pool *threads, arithmetic mode, const latent_problem *problem,
                               latent_part part, const double *x, double *gradient,
                               spdlrr_error *error);

#endif
