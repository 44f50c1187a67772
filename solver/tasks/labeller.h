/* A classifier or a clustering of SPD points. It keeps the model that it was trained on and codes
 * new points with that, so it outlives any change of the dictionary. It never changes, and may be
 * shared between threads. A label is an index into its names. */
#ifndef SOLVER_TASKS_LABELLER_H
#define SOLVER_TASKS_LABELLER_H

#include "solver/lrr/model.h"
#include "solver/tasks/classify.h"

typedef struct labeller labeller;

/* Stored labellers hold these numbers. */
typedef enum labeller_kind {
    LABELLER_CLASSIFIER,
    LABELLER_CLUSTERING,
} labeller_kind;

typedef enum cluster_method {
    CLUSTER_MIXTURE, /* the default: cluster.h */
    CLUSTER_NCUT,    /* the paper's: ncut.h on the atoms, and others follow the nearest */
} cluster_method;

typedef struct classify_settings {
    const int *known; /* with `classes`, as for classify_fit */
    size_t classes;
    const char *const *names; /* one per class, or NULL for "0", "1" and so on */
    uint64_t seed;
    const double *codes; /* NULL, or the points' codes under the model, which saves time */
} classify_settings;

typedef struct cluster_settings {
    size_t k; /* 0: choose */
    cluster_method method;
    uint64_t seed;
    const labeller *previous; /* NULL, or a clustering whose numbers matching clusters keep */
    const double *codes;      /* as for a classifier */
} cluster_settings;

/* Both train on `points` (count x d x d), atoms of `fitted` or not, and fill `labels` (count; may
 * be NULL) with what labeller_label gives for them. `found` is as for classify_fit. */
spdlrr_status labeller_classify(pool *threads, const model *fitted, const double *points,
                                size_t count, const classify_settings *settings, int *labels,
                                validation *found, labeller **result, spdlrr_error *error);

/* A cluster's name is its number as text. Without `previous` that is also its label. */
spdlrr_status labeller_cluster(pool *threads, const model *fitted, const double *points,
                               size_t count, const cluster_settings *settings, int *labels,
                               labeller **result, spdlrr_error *error);

void labeller_free(labeller *trained);
AUTO_DEFINE(labeller, labeller_free)

labeller_kind labeller_kind_of(const labeller *trained);
const model *labeller_model(const labeller *trained);
size_t labeller_classes(const labeller *trained);
const char *labeller_name(const labeller *trained, int label);

/* A label for each of `points` (count x d x d). */
spdlrr_status labeller_label(const labeller *trained, pool *threads, const double *points,
                             size_t count, int *labels, spdlrr_error *error);

/* The same, but quicker if `fitted`, under which the points have `codes`, is the labeller's own. */
spdlrr_status labeller_label_coded(const labeller *trained, pool *threads, const double *points,
                                   size_t count, const model *fitted, const double *codes,
                                   int *labels, spdlrr_error *error);

/* For a classifier (count x classes): by how much each class wins its closest contest with another,
 * negative if it loses one. For a mixture, each cluster's log density, up to a constant. */
spdlrr_status labeller_margins(const labeller *trained, pool *threads, const double *points,
                               size_t count, double *margins, spdlrr_error *error);

/* The softmax of those margins. */
spdlrr_status labeller_probabilities(const labeller *trained, pool *threads, const double *points,
                                     size_t count, double *probabilities, spdlrr_error *error);

/* A labeller as checksummed bytes, for free(), and back. Damaged bytes give SPDLRR_INVALID. */
spdlrr_status labeller_encode(const labeller *trained, void **bytes, size_t *size,
                              spdlrr_error *error);
spdlrr_status labeller_decode(const void *bytes, size_t size, labeller **result,
                              spdlrr_error *error);

#endif
