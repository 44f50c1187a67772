/* The augmented Lagrangian iteration that solves a latent_problem. */
#ifndef SOLVER_LATENT_SPLITTING_H
#define SOLVER_LATENT_SPLITTING_H

#include "solver/base/threshold.h"
#include "solver/latent/anderson.h"
#include "solver/latent/problem.h"

/* One of A, B and E. Its arrays are all NULL if the model lacks it. */
typedef struct block {
    size_t size;
    double rho;       /* the weight of its augmentation */
    double *state;    /* t */
    double *sparse;   /* x: low in rank, or sparse */
    double *feasible; /* y: meets the constraint */
    double norm;      /* of x, as the objective counts it */
    spectrum kept;    /* of x, for A and B */
    /* x and its subgradient when rho was last balanced */
    double *old_sparse, *old_subgradient;
    /* With a penalty: the previous y, and the penalty's gradient there */
    double *anchor, *gradient;
} block;

typedef struct splitting {
    pool *threads;
    const latent_problem *problem;
    arithmetic mode;
    double lean; /* at the last measurement, the primal part of the gap over the dual part */
    double bias; /* at least 1: how much the rho of A and B is raised */
    block blocks[PART_COUNT];
    double *multiplier; /* Y, N x m */
    double *residual;   /* N x m */
    double *square;     /* m x m */
    double *vectors;    /* 3 x m */
    anderson *history;  /* NULL until acceleration begins */
    double *packed;     /* the point that it works on */
} splitting;

spdlrr_status splitting_new(pool *threads, const latent_problem *problem, splitting **result,
                            spdlrr_error *error);
void splitting_free(splitting *solver);
AUTO_DEFINE(splitting, splitting_free)

/* Leaves A and B in the blocks' `sparse` and `kept`. Sets all of `info` but the weights. */
spdlrr_status splitting_solve(splitting *solver, const latent_settings *settings, latent_info *info,
                              spdlrr_error *error);

/* steps.c: x from t, for every block. */
spdlrr_status splitting_shrink(splitting *solver, spdlrr_error *error);
/* y and the multiplier from x and t. */
spdlrr_status splitting_project(splitting *solver, spdlrr_error *error);
/* The objective at the A and B of x, with the E that makes them feasible, left in `residual`. */
spdlrr_status splitting_objective(splitting *solver, double *objective, spdlrr_error *error);

/* pace.c: after splitting_shrink, changes each rho and t so that x and g stay. The `first` call
 * only notes where they are. */
void splitting_balance(splitting *solver, bool first);
/* After an iteration, moves t to where the latest iterations are heading, if memory allows. */
spdlrr_status splitting_accelerate(splitting *solver, spdlrr_error *error);

#endif
