#include "solver/api/handles.h"
#include "store/models.h"
#include "store/points.h"
#include "workers/session.h"

spdlrr_status spdlrr_store_open(const char *path, spdlrr_store **result, spdlrr_error *error) {
    store *opened;
    TRY(session_read(path, &opened, error));
    *result = (spdlrr_store *)opened;
    return SPDLRR_OK;
}

void spdlrr_store_free(spdlrr_store *self) {
    if (self)
        store_close((store *)self);
}

spdlrr_status spdlrr_store_count(spdlrr_store *self, int64_t *points, spdlrr_error *error) {
    store_counts counts;
    TRY(store_count((store *)self, &counts, error));
    *points = counts.points;
    return SPDLRR_OK;
}

static void release_points(void *points) {
    stored_points_free(points);
}

spdlrr_status spdlrr_store_read(spdlrr_store *self, const char *source, int64_t first, size_t limit,
                                spdlrr_point_set **result, spdlrr_error *error) {
    selection chosen = selection_all();
    chosen.source = source;
    chosen.first = first;
    stored_points *points;
    TRY(store_read((store *)self, &chosen, limit, true, &points, error));
    spdlrr_point_set view = {
        .points = {points->count, points->dimension, points->matrices},
        .labels = points->labels,
        .ids = points->ids,
        .frames = points->frames,
        .times = points->times,
        .sources = points->sources,
    };
    return point_set_publish(view, points, release_points, result, error);
}

spdlrr_status spdlrr_store_model(spdlrr_store *self, spdlrr_model **result, int64_t *epoch,
                                 spdlrr_error *error) {
    model *fitted;
    TRY(store_model((store *)self, &fitted, epoch, error));
    *result = (spdlrr_model *)fitted;
    return SPDLRR_OK;
}

spdlrr_status spdlrr_store_codes(spdlrr_context *context, spdlrr_store *self,
                                 const spdlrr_model *fitted, int64_t epoch, const int64_t *ids,
                                 size_t count, double *codes, spdlrr_error *error) {
    return store_codes((store *)self, model_of(fitted), epoch, pool_of(context), ids, count, codes,
                       NULL, error);
}
