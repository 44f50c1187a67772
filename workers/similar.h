/* The stored points whose codes are nearest to a query's, under one model.
 *
 * Coding every point would take seconds, but a code is nearly a linear function of the point's
 * search key. That function is fitted on the atoms near the query, shortlists the points by their
 * keys, and only the shortlist is coded. */
#ifndef WORKERS_SIMILAR_H
#define WORKERS_SIMILAR_H

#include "store/models.h"
#include "store/points.h"

enum {
    SIMILAR_MAX_COUNT = 10000,
};

typedef struct similar_query {
    const double *matrix;
    int64_t id; /* if the query is a stored point, which is then left out; else -1 */
    selection among;
    size_t count;
} similar_query;

typedef struct match {
    int64_t id;
    double distance; /* between the two codes, and so between the two rows of W */
} match;

/* At most query->count matches, nearest first, for free(). */
spdlrr_status similar_find(store *source, const model *fitted, int64_t epoch, pool *threads,
                           const similar_query *query, match **matches, size_t *count,
                           spdlrr_error *error);

#endif
