/* The paper's method beside its baselines, on labelled SPD points.
 *
 * A method is a view of the points, made from all of them without labels, and a learner on that
 * view. Classifiers are scored on stratified 50/50 splits, and choose among their variants by
 * cross-validation on the training half. Clusterings get the true number of classes, and a baseline
 * reports its best variant. LRR on the manifold has one variant: the defaults. */
#ifndef SOLVER_EVALUATE_EVALUATE_H
#define SOLVER_EVALUATE_EVALUATE_H

#include <stdint.h>

#include "solver/base/pool.h"

enum {
    EVALUATE_MAX_POINTS = 4096, /* some baselines are quadratic, so a larger set is sampled */
    EVALUATE_MAX_SPLITS = 100,
};

typedef struct evaluation evaluation;

typedef struct evaluation_settings {
    size_t splits;
    size_t atoms; /* the most; 0 for the dictionary's default */
    uint64_t seed;
} evaluation_settings;

typedef struct method_info {
    const char *name, *title;
    bool clusters; /* or classifies */
} method_info;

typedef struct method_score {
    double accuracy, deviation; /* the mean over the splits, from 0 to 1, and their spread */
} method_score;

/* The methods, by number from 0; NULL past the last. */
const method_info *evaluate_method(size_t method);

/* Copies those of `points` (count x d x d) that have a class in `labels`; -1 means none. */
spdlrr_status evaluation_new(pool *threads, size_t d, const double *points, const int *labels,
                             size_t count, const evaluation_settings *settings, evaluation **result,
                             spdlrr_error *error);
void evaluation_free(evaluation *set);
AUTO_DEFINE(evaluation, evaluation_free)

/* The points and the classes that are used. */
size_t evaluation_points(const evaluation *set);
size_t evaluation_classes(const evaluation *set);

/* What several methods share, such as a solve, is computed once. */
spdlrr_status evaluation_score(evaluation *set, size_t method, method_score *score,
                               spdlrr_error *error);

#endif
