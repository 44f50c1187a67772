/* The forms that the methods give to the points of an evaluation. */
#ifndef SOLVER_EVALUATE_VIEWS_H
#define SOLVER_EVALUATE_VIEWS_H

#include "solver/evaluate/evaluate.h"
#include "solver/latent/decompose.h"
#include "solver/lrr/model.h"

enum {
    PENALTIES = 3, /* the values of lambda that a baseline tries */
    SPARSE_PENALTIES = 2,
};

struct evaluation {
    pool *threads;
    evaluation_settings settings;
    size_t d, count, classes, atom_count;
    double *points;
    int *labels;
    const int *known; /* the training labels of the split at hand, for a supervised view */
    uint32_t *atoms;
    /* Each is NULL until a view needs it. */
    latent_input *tangents;
    double *distances;
    model *fitted;
    double *features;
    size_t feature_width;
    double *sparse[SPARSE_PENALTIES];
    decomposition *parts[LATENT_RLRR + 1][PENALTIES];
};

/* A row of `width` numbers per point, for free(). */
typedef struct view {
    size_t width;
    double *rows;
} view;

/* The rows are the caller's to free, also after a failure. */
typedef spdlrr_status view_maker(evaluation *set, size_t variant, view *result,
                                 spdlrr_error *error);

/* Vectors. The codes are the features without the residual. */
view_maker view_entries, view_tangents, view_codes, view_features;
/* These have PENALTIES variants. */
view_maker view_euclidean_codes, view_latlrr, view_rlrr, view_lspp, view_supervised_lspp;
/* 2 x SPARSE_PENALTIES variants: the codes, and what they rebuild, as for LRR's features. */
view_maker view_sparse_codes;

/* Square tables: geodesic distances, W on the manifold, and Z of Euclidean LRR (PENALTIES). */
view_maker view_distances, view_representation, view_euclidean_representation;

void views_release(evaluation *set);

#endif
