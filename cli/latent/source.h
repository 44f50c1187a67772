/* The samples that `decompose` and `project` work on, from whatever the arguments name. */
#ifndef CLI_LATENT_SOURCE_H
#define CLI_LATENT_SOURCE_H

#include "cli/core/command.h"
#include "ingest/files/point_set.h"
#include "ingest/files/samples.h"
#include "solver/latent/input.h"
#include "store/points.h"

/* --pixels and --normalise. */
extern const option source_options[];

/* How inputs became vectors. A saved projection keeps this, so that new inputs get the same. */
typedef struct recipe {
    size_t height, width; /* that pictures were scaled to; 0 if the samples were no pictures */
    size_t dimension;     /* of SPD matrices; 0 if the samples were none */
    const double *base;   /* where their tangent vectors were taken */
    bool normalised;
} recipe;

typedef struct source {
    latent_input input;
    recipe made;
    int64_t *ids;              /* a store's ids, or else positions */
    int64_t end;               /* of all ids, selected or not */
    const char *const *labels; /* those that came with the input, each maybe NULL */
    /* What the above point into: */
    sample_set *samples;
    point_set *points;
    stored_points *stored;
    latent_input *tangents;
} source;

/* Follows the recipe `earlier` if it is not NULL, and else the options. */
spdlrr_status source_load(invocation *call, const recipe *earlier, source **result,
                          spdlrr_error *error);
void source_free(source *from);
AUTO_DEFINE(source, source_free)

/* classes.c: a class or -1 for each sample, from --labels or else from the input. There are at
 * least two classes, and the call's result counts them. */
spdlrr_status source_classes(invocation *call, const source *from, int *classes,
                             spdlrr_error *error);

/* pictures.c: a sample of grey levels from 0 to 1 per image or frame, at the size in `made`. If
 * that is 0 it becomes the first picture's, reduced to at most `most_pixels`. The result is NULL if
 * the list holds matrices. */
spdlrr_status pictures_read(const input_list *list, size_t most_pixels, recipe *made,
                            sample_set **result, spdlrr_error *error);

#endif
