/* How frames become points, as a store's settings have it and as the descriptors take it. */
#ifndef WORKERS_RECIPE_H
#define WORKERS_RECIPE_H

#include "ingest/vision/descriptor.h"
#include "store/settings.h"

spdlrr_status recipe_from_settings(const store_settings *settings, descriptor_settings *recipe,
                                   spdlrr_error *error);

/* Fills in what `settings` leave open from the first frame, for store_settle. */
spdlrr_status recipe_propose(store_settings *settings, const frame *first, spdlrr_error *error);

/* The frame's points (count x d x d), for free(). More than `limit` are refused. */
spdlrr_status recipe_describe(describer *scratch, const descriptor_settings *recipe,
                              const frame *picture, size_t limit, double **matrices, size_t *count,
                              spdlrr_error *error);

enum {
    THUMBNAIL_SIDE = 128,
    THUMBNAILS_PER_SECOND = 2,
};

#endif
