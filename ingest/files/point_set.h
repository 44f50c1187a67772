/* Inputs read whole into memory, for work that needs no store. */
#ifndef INGEST_FILES_POINT_SET_H
#define INGEST_FILES_POINT_SET_H

#include "ingest/files/input.h"
#include "ingest/vision/descriptor.h"
#include "solver/base/pool.h"

/* Where a point lies in its input. */
typedef struct point_moment {
    size_t frame;
    double seconds; /* NAN if the input has no clock */
} point_moment;

typedef struct point_set {
    size_t dimension, count;
    double *matrices;      /* count x d x d, admitted */
    char **labels;         /* count, each NULL where a point has none */
    size_t *inputs;        /* count: the index in the list of each point's input */
    point_moment *moments; /* count */
    size_t repaired, rejected;
    char **warnings; /* for the user, ended by NULL */
} point_set;

/* Frames become points under `descriptor`, which the first frame settles. There is at least one
 * point. `progress` (may be NULL) hears how many inputs are done. */
spdlrr_status point_set_load(const input_list *list, descriptor_settings *descriptor, pool *threads,
                             void (*progress)(size_t done, size_t total), point_set **result,
                             spdlrr_error *error);
void point_set_free(point_set *points);
AUTO_DEFINE(point_set, point_set_free)

#endif
