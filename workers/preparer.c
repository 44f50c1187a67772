#include "workers/preparer.h"

#include "ingest/vision/image.h"
#include "solver/geometry/tangent.h"
#include "workers/recipe.h"

struct preparer {
    pool *alone;
    describer *scratch;
};

spdlrr_status preparer_new(preparer **result, spdlrr_error *error) {
    AUTO(preparer) preparer *self = g_new0(preparer, 1);
    TRY(pool_new(1, &self->alone, error));
    TRY(describer_new(pool_isa(self->alone), &self->scratch, error));
    *result = TAKE(self);
    return SPDLRR_OK;
}

void preparer_free(preparer *self) {
    if (!self)
        return;
    if (self->scratch)
        describer_free(self->scratch);
    pool_free(self->alone);
    g_free(self);
}

static spdlrr_status describe(preparer *self, const store_settings *settings, cargo *found,
                              spdlrr_error *error) {
    descriptor_settings recipe;
    TRY(recipe_from_settings(settings, &recipe, error));
    found->dimension = descriptor_dimension(recipe.kind);
    return recipe_describe(self->scratch, &recipe, found->picture, MESSAGE_MAX_POINTS,
                           &found->matrices, &found->count, error);
}

/* A frame settles the recipe only once it has given points, so that a bad one decides nothing. */
static spdlrr_status describe_for_store(preparer *self, store *target, cargo *found,
                                        store_settings *settings, spdlrr_error *error) {
    TRY(store_get_settings(target, settings, error));
    if (!settings_are_settled(settings)) {
        store_settings proposal = *settings;
        frame_mark_footage(found->picture);
        TRY(recipe_propose(&proposal, found->picture, error));
        TRY(describe(self, &proposal, found, error));
        free(TAKE(found->matrices));
        TRY(store_settle(target, &proposal, settings, error));
    }
    return describe(self, settings, found, error);
}

static spdlrr_status sample_thumbnail(thumbnail_clock *clock, const frame *picture, double now,
                                      point_batch *batch, spdlrr_error *error) {
    int64_t tick = (int64_t)(now * THUMBNAILS_PER_SECOND);
    atomic_int_least64_t *last =
        &clock->tick[g_str_hash(batch->source) % G_N_ELEMENTS(clock->tick)];
    if (batch->thumbnails || atomic_exchange(last, tick) == tick)
        return SPDLRR_OK;
    if (!(batch->thumbnails = NEW(thumbnail, 1, 1)))
        return FAIL_MEMORY(error);
    batch->thumbnail_count = 1;
    return image_thumbnail(picture, THUMBNAIL_SIDE, &batch->thumbnails->bytes,
                           &batch->thumbnails->size, error);
}

spdlrr_status preparer_batch(preparer *self, store *target, thumbnail_clock *clock,
                             const message *request, GStringChunk *texts, point_batch *batch,
                             spdlrr_error *error) {
    double now = 1e-6 * (double)g_get_real_time();
    AUTO_CARGO cargo found = {0};
    store_settings settings = {0};
    TRY(message_cargo(request, &found, error));
    if (found.picture)
        TRY(describe_for_store(self, target, &found, &settings, error));
    batch->count = found.count;
    batch->dimension = found.dimension;
    batch->repaired = found.repaired;
    batch->matrices = TAKE(found.matrices);
    batch->one_frame =
        found.picture || json_array_size(json_object_get(request->header, "shape")) == 2;
    TRY(message_details(request, now, texts, batch, error));
    if (settings.thumbnails > 0)
        TRY(sample_thumbnail(clock, found.picture, now, batch, error));
    if (!(batch->keys = NEW(double, batch->count, spd_packed_size(batch->dimension))))
        return FAIL_MEMORY(error);
    if (batch->count == 0)
        return SPDLRR_OK;
    return tangent_vectors(self->alone, batch->dimension, NULL, batch->matrices, batch->count,
                           batch->keys, error);
}

spdlrr_status preparer_point(preparer *self, store *source, const message *request, double **matrix,
                             spdlrr_error *error) {
    AUTO_CARGO cargo found = {0};
    store_settings settings;
    TRY(message_cargo(request, &found, error));
    TRY(store_get_settings(source, &settings, error));
    if (found.picture && !settings_are_settled(&settings))
        return FAIL(error, SPDLRR_INVALID,
                    "the store's points are not from images; give a matrix or an id");
    if (found.picture)
        TRY(describe(self, &settings, &found, error));
    if (found.count != 1)
        return FAIL(error, SPDLRR_INVALID,
                    "the query gives %zu points; give one matrix, frame or block", found.count);
    if (found.dimension != (size_t)settings.dimension)
        return FAIL(error, SPDLRR_INVALID,
                    "wrong dimension: the store holds %jdx%jd matrices, not %zux%zu",
                    (intmax_t)settings.dimension, (intmax_t)settings.dimension, found.dimension,
                    found.dimension);
    *matrix = TAKE(found.matrices);
    return SPDLRR_OK;
}
