/* What the methods do with a view of the points. */
#ifndef SOLVER_EVALUATE_LEARNERS_H
#define SOLVER_EVALUATE_LEARNERS_H

#include "solver/evaluate/views.h"

enum {
    GRAPH_SIZES = 4, /* the numbers of neighbours that a graph baseline tries */
};

/* Fills `labels`, one per point. A classifier learns from set->known, and sets `loss` to its
 * cross-validated errors on those points. */
typedef spdlrr_status learner(const evaluation *set, const view *seen, size_t variant, int *labels,
                              double *loss, spdlrr_error *error);

/* Classifiers: on vectors, and on distances. */
learner learn_svm, learn_nearest;
/* Clusterings of vectors. */
learner learn_kmeans, learn_mixture;
/* Normalised cuts: of vectors and of distances (GRAPH_SIZES variants), and of a representation. */
learner learn_ncut_vectors, learn_ncut_distances, learn_ncut_representation;

#endif
