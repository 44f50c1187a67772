/* Reading points, and what is kept beside them. */
#ifndef STORE_POINTS_H
#define STORE_POINTS_H

#include "store/store.h"

typedef struct selection {
    const char *source;  /* NULL: every source */
    double since, until; /* since <= time <= until; a point with no time passes only infinities */
    int64_t first, end;  /* first <= id < end */
} selection;

selection selection_all(void);

/* Points in order of id. Every array has `count` entries, and the set owns it all. */
typedef struct stored_points {
    size_t count, dimension;
    int64_t *ids;
    const char **sources; /* within a set, equal names are the same pointer */
    int64_t *frames;
    double *times;       /* seconds into a file, or since 1970 for a live source; NaN if none */
    const char **labels; /* NULL where there is none */
    double *matrices;    /* count x d x d, or NULL */
    void *text;
} stored_points;

void stored_points_free(stored_points *points);
AUTO_DEFINE(stored_points, stored_points_free)

/* The first `limit` (SIZE_MAX: all) selected points, with their matrices if asked. To read in
 * batches, move `first` past the last id until a set is empty. */
spdlrr_status store_read(store *self, const selection *chosen, size_t limit, bool with_matrices,
                         stored_points **result, spdlrr_error *error);

/* The point `id`, with its matrix. An unknown id is SPDLRR_INVALID, here and below. */
spdlrr_status store_read_one(store *self, int64_t id, stored_points **result, spdlrr_error *error);

/* The matrices (count x d x d) of any points, in any order. */
spdlrr_status store_matrices(store *self, const int64_t *ids, size_t count, double *matrices,
                             spdlrr_error *error);

/* SPDLRR_INVALID, with some of the names that there are, unless a point has this source. */
spdlrr_status store_check_source(store *self, const char *name, spdlrr_error *error);

/* Whether none of the points has been forgotten. */
spdlrr_status store_has_all(store *self, const int64_t *ids, size_t count, bool *found,
                            spdlrr_error *error);

/* Calls `visit` with each selected id, in order. */
spdlrr_status store_each_id(store *self, const selection *chosen,
                            void (*visit)(void *visitor, int64_t id), void *visitor,
                            spdlrr_error *error);

/* The ids and search keys (count x m: the packed logarithms) of the first `limit` selected points.
 * Moves chosen->first on; the selection is used up when that reaches chosen->end. */
spdlrr_status store_keys(store *self, selection *chosen, size_t dimension, size_t limit,
                         int64_t *ids, float *keys, size_t *count, spdlrr_error *error);

/* The thumbnail (an image file's bytes, for free()) of the frame nearest to point `id` that has
 * one and is of the same source, or NULL. `shown` (may be NULL) gets that frame's first point. */
spdlrr_status store_thumbnail(store *self, int64_t id, void **bytes, size_t *size, int64_t *shown,
                              spdlrr_error *error);

/* Sets all the labels or none. A NULL label removes the point's label. */
spdlrr_status store_set_labels(store *self, const int64_t *ids, const char *const *labels,
                               size_t count, spdlrr_error *error);

#endif
