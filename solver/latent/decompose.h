/* Euclidean low-rank models. With samples as the columns of X, and H the Laplacian of their
 * nearest-neighbour graph:
 *
 *   LRR     minimise |Z|_* + lambda |E|            subject to X = X Z + E
 *   LatLRR  minimise |Z|_* + |L|_* + lambda |E|    subject to X = X Z + L X + E
 *   rLRR    LatLRR + beta/2 tr(Z H Z') + gamma/2 tr(L X H X' L')
 *
 * Arrays here have a sample per ROW. Time and memory are linear in the longer side of X. */
#ifndef SOLVER_LATENT_DECOMPOSE_H
#define SOLVER_LATENT_DECOMPOSE_H

#include "solver/latent/input.h"

typedef enum latent_model {
    LATENT_LRR,
    LATENT_LATLRR,
    LATENT_RLRR,
} latent_model;

/* The norm of E. */
typedef enum latent_norm {
    LATENT_L1,  /* scattered entries are wrong */
    LATENT_L21, /* whole samples are wrong */
} latent_norm;

typedef struct latent_settings {
    latent_model model;
    latent_norm norm;
    double lambda;       /* 0 follows the data */
    double lambda_scale; /* multiplies the lambda that follows the data, for tuning */
    double beta, gamma;  /* rLRR's weights; a negative one follows the data */
    size_t neighbours;   /* of each sample in rLRR's graph */
    double tolerance;    /* the relative duality gap to reach; 0 for the default */
    size_t max_iterations;
    /* May be NULL. Called on the caller's thread whenever the gap has been measured. */
    void (*progress)(void *context, size_t iteration, double gap);
    void *context;
} latent_settings;

latent_settings latent_defaults(latent_model model);

typedef struct latent_info {
    double lambda, beta, gamma; /* as used */
    double objective;
    double gap; /* relative, with the dual residual counted in: see splitting.c */
    size_t iterations;
    bool converged;
} latent_info;

/* The matrix basis' weights' as factors. `basis` has orthonormal rows, so row j of `weights` stands
 * for column j of the matrix, with the same inner products. */
typedef struct latent_factors {
    size_t rank;
    double *basis;   /* rank x size */
    double *weights; /* size x rank */
} latent_factors;

typedef struct decomposition {
    size_t count, length;
    /* count x length each. They add up to the input. */
    double *principal; /* X Z */
    double *salient;   /* L X; zero for LRR */
    double *errors;    /* E */
    latent_factors z;  /* size = count; z.weights are the samples' codes */
    latent_factors l;  /* size = length; rank 0 for LRR */
    latent_info info;
} decomposition;

/* Missing the tolerance is no failure: see info.converged. */
spdlrr_status latent_decompose(pool *threads, const latent_input *input,
                               const latent_settings *settings, decomposition **result,
                               spdlrr_error *error);
void decomposition_free(decomposition *parts);
AUTO_DEFINE(decomposition, decomposition_free)

/* The salient features L x (count x length) of any vectors, seen or new. */
spdlrr_status latent_salient(pool *threads, const latent_factors *l, size_t length,
                             const double *vectors, size_t count, double *features,
                             spdlrr_error *error);

#endif
