#include <math.h>
#include <pthread.h>

#include "ingest/vision/image.h"
#include "solver/base/clock.h"
#include "workers/feeder_state.h"
#include "workers/lifeline.h"

/* One input as it is read. The threads of a round take turns at it. */
typedef struct reading {
    feeder *owner;
    size_t index;
    input *reader; /* NULL once a camera or a stream has stayed away */
    parcel *out;
    pthread_mutex_t lock;
    size_t taken; /* the places of the round */
    bool ended;
    double started, next_thumbnail;
    int64_t position; /* the points up to the last frame read */
    lifeline *line;   /* NULL unless the input is opened again when it stops */
} reading;

void described_clear(described *points) {
    free(TAKE(points->matrices));
    free(TAKE(points->thumbnail));
    g_free(TAKE(points->label));
    points->whole = false;
}

static spdlrr_status fetch_settings(feeder *self, const store_settings *proposal,
                                    spdlrr_error *error) {
    json_auto_t *header = json_pack("{ss so*}", "op", "settings", "proposal",
                                    proposal ? settings_to_json(proposal) : NULL);
    AUTO_REPLY reply answer = {0};
    TRY(client_request(self->server, &(message){.header = header}, INFINITY, &answer, error));
    self->stored = settings_defaults();
    return settings_apply(&self->stored, json_object_get(answer.header, "settings"), error);
}

static spdlrr_status check_wishes(const feeder *self, spdlrr_error *error) {
    const descriptor_settings *wanted = &self->settings->wanted, *recipe = &self->recipe;
    if ((wanted->kind && wanted->kind != recipe->kind) ||
        (wanted->block && wanted->block != recipe->block) ||
        (wanted->uncentred && !recipe->uncentred))
        return FAIL(
            error, SPDLRR_INVALID,
            "the store's points are made with --descriptor %s and a block size of %zu%s; leave "
            "these options out, or use another store",
            descriptor_name(recipe->kind), recipe->block, recipe->uncentred ? ", uncentred" : "");
    return SPDLRR_OK;
}

static spdlrr_status settle_recipe(feeder *self, const frame *first, spdlrr_error *error) {
    const descriptor_settings *wanted = &self->settings->wanted;
    TRY(fetch_settings(self, NULL, error));
    if (!settings_are_settled(&self->stored)) {
        store_settings proposal = self->stored;
        if (wanted->kind)
            g_strlcpy(proposal.descriptor, descriptor_name(wanted->kind), SETTING_NAME_SIZE);
        proposal.block = wanted->block ? (int64_t)wanted->block : proposal.block;
        proposal.uncentred |= wanted->uncentred;
        TRY(recipe_propose(&proposal, first, error));
        if ((size_t)proposal.block > size_min(frame_width(first), frame_height(first)))
            return FAIL(error, SPDLRR_INVALID, "the first frame, %zux%zu, is smaller than a block",
                        frame_width(first), frame_height(first));
        TRY(fetch_settings(self, &proposal, error));
    }
    TRY(recipe_from_settings(&self->stored, &self->recipe, error));
    return check_wishes(self, error);
}

spdlrr_status feeder_describe(feeder *self, size_t index, size_t worker, const frame *picture,
                              bool with_thumbnail, described *points, spdlrr_error *error) {
    if (!self->scratch[worker])
        TRY(describer_new(pool_isa(self->settings->threads), &self->scratch[worker], error));
    if (with_thumbnail && self->stored.thumbnails > 0)
        TRY(image_thumbnail(picture, THUMBNAIL_SIDE, &points->thumbnail, &points->thumbnail_size,
                            error));
    spdlrr_status status = recipe_describe(self->scratch[worker], &self->recipe, picture, SIZE_MAX,
                                           &points->matrices, &points->count, error);
    if (status != SPDLRR_OK)
        error_prefix(error, "%s", input_list_source(self->inputs, index));
    return status;
}

spdlrr_status feeder_add_frame(const feeder *self, parcel *out, const described *points,
                               spdlrr_error *error) {
    size_t d = descriptor_dimension(self->recipe.kind);
    for (size_t k = 0; k < points->count; k++) {
        parcel_point point = {d,
                              points->matrices + k * d * d,
                              points->frame,
                              points->time,
                              points->label,
                              .thumbnail = k == 0 ? points->thumbnail : NULL,
                              .thumbnail_size = points->thumbnail_size};
        TRY(parcel_add(out, &point, error));
    }
    return SPDLRR_OK;
}

/* Whether the input comes as it happens, so that each point should leave at once. */
static bool is_prompt(const reading *state) {
    return state->owner->settings->realtime ||
           input_list_is_live(state->owner->inputs, state->index);
}

/* A camera or a stream goes by the time of day, a file or a pipe by its own clock. */
static double point_time(const reading *state, double seconds) {
    const input_list *inputs = state->owner->inputs;
    bool piped = strcmp(input_list_name(inputs, state->index), "-") == 0 && !isnan(seconds);
    bool by_day = input_list_is_live(inputs, state->index) && !piped;
    return by_day ? 1e-6 * (double)g_get_real_time() : seconds;
}

static spdlrr_status keep_pace(reading *state, double seconds, spdlrr_error *error) {
    const feed_settings *settings = state->owner->settings;
    if (!settings->realtime || isnan(seconds))
        return SPDLRR_OK;
    if (isnan(state->started))
        state->started = clock_seconds() - seconds;
    for (double left; (left = state->started + seconds - clock_seconds()) > 0;) {
        TRY(pool_check(settings->threads, error));
        g_usleep((gulong)(fmin(left, 0.05) * G_USEC_PER_SEC));
    }
    return SPDLRR_OK;
}

static bool is_taken(const feeder *self, size_t index) {
    return index % size_max(self->settings->every, 1) == 0;
}

static spdlrr_status read_frame(reading *state, input_batch *batch, spdlrr_error *error) {
    if (!state->line)
        return input_read(state->reader, batch, error);
    TRY(lifeline_read(state->line, state->reader, batch, error));
    if (batch->count > 0)
        return SPDLRR_OK;
    TRY(client_flush(state->owner->server, error));
    return lifeline_reopen(state->line, &state->reader, batch, error);
}

/* The next frame that the store lacks; none at the end. */
static spdlrr_status read_wanted(reading *state, input_batch *batch, spdlrr_error *error) {
    feeder *self = state->owner;
    for (;;) {
        TRY(pool_check(self->settings->threads, error));
        TRY(read_frame(state, batch, error));
        if (batch->count == 0)
            return SPDLRR_OK;
        if (!is_taken(self, batch->index))
            continue;
        if (!self->recipe.kind)
            TRY(settle_recipe(self, batch->picture, error));
        int64_t count = (int64_t)descriptor_count(&self->recipe, batch->picture);
        state->position += count;
        if (count == 0 || state->position > state->out->stored)
            return keep_pace(state, batch->seconds, error);
        state->out->position = state->position;
    }
}

static spdlrr_status describe_next_frame(void *job, size_t item, size_t worker,
                                         spdlrr_error *error) {
    reading *state = job;
    input_batch batch = {0};
    described *points = NULL;
    AUTO(frame) frame *picture = NULL;
    bool with_thumbnail = false;
    (void)item;
    pthread_mutex_lock(&state->lock);
    spdlrr_status status = state->ended ? SPDLRR_OK : read_wanted(state, &batch, error);
    state->ended = status != SPDLRR_OK || batch.count == 0;
    if (!state->ended) {
        picture = frame_retain(batch.picture);
        points = &state->owner->round[state->taken++];
        *points = (described){.frame = (int64_t)batch.index,
                              .time = point_time(state, batch.seconds),
                              .label = g_strdup(batch.labels[0])};
        with_thumbnail = !(batch.seconds < state->next_thumbnail);
        if (with_thumbnail)
            state->next_thumbnail = batch.seconds + 1.0 / THUMBNAILS_PER_SECOND;
    }
    pthread_mutex_unlock(&state->lock);
    if (!picture)
        return status;
    return feeder_describe(state->owner, state->index, worker, picture, with_thumbnail, points,
                           error);
}

size_t feeder_round_length(const feeder *self) {
    return self->recipe.block ? self->round_size * BLOCK_FRAMES_PER_THREAD / FRAMES_PER_THREAD
                              : self->round_size;
}

static spdlrr_status feed_frames(reading *state, spdlrr_error *error) {
    feeder *self = state->owner;
    while (!state->ended) {
        size_t length = is_prompt(state) || !self->recipe.kind ? 1 : feeder_round_length(self);
        state->taken = 0;
        spdlrr_status status =
            pool_run(self->settings->threads, length, describe_next_frame, state, error);
        spdlrr_status sent = SPDLRR_OK;
        for (size_t k = 0; k < state->taken && self->round[k].matrices && sent == SPDLRR_OK; k++)
            sent = feeder_add_frame(self, state->out, &self->round[k], error);
        if (state->taken > 0)
            observer_progress(&self->settings->observer, state->out->source,
                              (size_t)self->round[state->taken - 1].frame + 1,
                              input_about(state->reader).count);
        for (size_t k = 0; k < state->taken; k++)
            described_clear(&self->round[k]);
        TRY(sent);
        if (!state->ended || status != SPDLRR_OK)
            TRY(parcel_send(state->out, error));
        TRY(status);
    }
    return SPDLRR_OK;
}

static spdlrr_status add_matrices(reading *state, const input_batch *batch, spdlrr_error *error) {
    input_info about = input_about(state->reader);
    size_t d = about.dimension;
    for (size_t k = 0; k < batch->count; k++) {
        if (!is_taken(state->owner, batch->index + k))
            continue;
        double seconds = k == 0           ? batch->seconds
                         : about.rate > 0 ? batch->seconds + (double)k / about.rate
                                          : NAN;
        if (state->out->position >= state->out->stored)
            TRY(keep_pace(state, seconds, error));
        parcel_point point = {d,
                              batch->matrices + k * d * d,
                              (int64_t)(batch->index + k),
                              point_time(state, seconds),
                              batch->labels[k],
                              .repaired = batch->repaired[k]};
        TRY(parcel_add(state->out, &point, error));
        if (state->owner->settings->realtime || (is_prompt(state) && k + 1 == batch->count))
            TRY(parcel_send(state->out, error));
    }
    return SPDLRR_OK;
}

static spdlrr_status feed_matrices(reading *state, spdlrr_error *error) {
    const feed_settings *settings = state->owner->settings;
    for (input_batch batch;;) {
        TRY(pool_check(settings->threads, error));
        TRY(input_read(state->reader, &batch, error));
        if (batch.count == 0)
            return SPDLRR_OK;
        TRY(add_matrices(state, &batch, error));
        observer_progress(&settings->observer, state->out->source, batch.index + batch.count,
                          input_about(state->reader).count);
    }
}

static spdlrr_status feed_input(reading *state, spdlrr_error *error) {
    TRY((input_about(state->reader).dimension ? feed_matrices : feed_frames)(state, error));
    if (!state->reader)
        return SPDLRR_OK;
    if (input_warning(state->reader))
        observer_notice(&state->owner->settings->observer, "%s", input_warning(state->reader));
    return parcel_finish(state->out, input_rejected(state->reader), error);
}

spdlrr_status feeder_read_input(feeder *self, size_t index, spdlrr_error *error) {
    const feed_settings *settings = self->settings;
    reading state = {self,
                     index,
                     .out = &self->parcels[index - self->first],
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .started = NAN,
                     .next_thumbnail = -INFINITY};
    TRY(input_open(self->inputs, index, &state.reader, error));
    bool endless = input_about(state.reader).endless;
    if (endless && index + 1 < input_list_size(self->inputs))
        observer_notice(&settings->observer,
                        "the other inputs wait until %s ends; give each camera a feed of its own",
                        input_list_source(self->inputs, index));
    lifeline line = {self->inputs, index, settings->threads, &settings->observer,
                     .wait = settings->wait};
    state.line = endless && settings->reopen ? &line : NULL;
    spdlrr_status status = feed_input(&state, error);
    g_clear_pointer(&state.reader, input_close);
    return status;
}
