/* The inside of a predictor, for the files that train or store one. */
#ifndef SOLVER_TASKS_RULE_H
#define SOLVER_TASKS_RULE_H

#include <stdint.h>

#include "solver/tasks/predictor.h"

/* Stored labellers hold these numbers. */
typedef enum rule_kind {
    RULE_NEAREST = 0, /* the class of the nearest anchor */
    RULE_MIXTURE = 1, /* the likeliest component; an anchor is a class's centre */
    RULE_SVM = 2,     /* the winner of the pairwise contests; anchors are support vectors */
} rule_kind;

/* A vector x is first taken to z = axes (x - mean), and then compared with the anchors. */
struct predictor {
    rule_kind kind;
    size_t width, dims, classes, anchor_count;
    uint32_t *starts; /* classes + 1: the anchors lie class by class */
    size_t size;      /* of `numbers`, which holds all the arrays below */
    double *numbers;
    double *mean;    /* width */
    double *axes;    /* dims x width */
    double *anchors; /* anchor_count x dims */
    /* Mixture: per class, the inverse Cholesky factor of its covariance (dims x dims).
     * SVM: classes x anchor_count, each anchor's weight for its class against that of the row. */
    double *weights;
    /* Mixture: per class, the logarithm of its density at the centre.
     * SVM: classes x classes, the head start of the row's class against the column's. */
    double *offsets;
};

/* How many numbers a rule with the first five fields of `shape` holds. */
size_t rule_size(const predictor *shape);

/* A rule of that shape, all zeros. */
spdlrr_status rule_new(const predictor *shape, predictor **result, spdlrr_error *error);

/* The rule that gives a vector the label of the nearest of `vectors` (count x width). */
spdlrr_status rule_nearest(const double *vectors, size_t count, size_t width, const int *labels,
                           size_t classes, predictor **result, spdlrr_error *error);

/* Multiplies an SVM's margins by a positive `factor`. */
void rule_sharpen(predictor *rule, double factor);

/* For an SVM: by how much each vector's `known` class wins its closest contest, negative if it
 * loses one. Without `known`, the same for every class (count x classes). For a mixture, every
 * class's log density. Also fills `labels`, as predictor_label does. */
spdlrr_status rule_margins(const predictor *rule, pool *threads, const double *vectors,
                           size_t count, const int *known, int *labels, double *margins,
                           spdlrr_error *error);

#endif
