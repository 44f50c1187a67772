#include "workers/lifeline.h"

#include <glib.h>
#include <xxhash.h>

#include "ingest/vision/image.h"
#include "solver/base/clock.h"

enum {
    HASHED_SIDE = 256,
    /* A recording that is sent without its length looks like a camera, but always begins alike. */
    MOST_REPLAYS = 3,
    PAUSE_TICKS = 10,
    TICK_MICROSECONDS = 50000,
};

static const double LEAST_WAIT = 3, MOST_WAIT = 3600;

static spdlrr_status hash_frame(const frame *picture, uint64_t *hash, spdlrr_error *error) {
    AUTO_FREE void *bytes = NULL;
    size_t size;
    TRY(image_thumbnail(picture, HASHED_SIDE, &bytes, &size, error));
    *hash = XXH3_64bits(bytes, size);
    return SPDLRR_OK;
}

static void count_frame(lifeline *self, input_batch *batch) {
    batch->index = self->frames++;
    batch->seconds = self->seconds = self->offset + batch->seconds;
}

spdlrr_status lifeline_read(lifeline *self, input *reader, input_batch *batch,
                            spdlrr_error *error) {
    TRY(input_read(reader, batch, error));
    if (batch->count == 0)
        return SPDLRR_OK;
    if (self->frames == 0) {
        self->started = clock_seconds();
        TRY(hash_frame(batch->picture, &self->first_frame, error));
    }
    count_frame(self, batch);
    return SPDLRR_OK;
}

static spdlrr_status pause_a_while(const lifeline *self, spdlrr_error *error) {
    for (int tick = 0; tick < PAUSE_TICKS; tick++) {
        TRY(pool_check(self->threads, error));
        g_usleep(TICK_MICROSECONDS);
    }
    return SPDLRR_OK;
}

static spdlrr_status begin_again(const lifeline *self, input **reader, input_batch *batch,
                                 uint64_t *hash, spdlrr_error *error) {
    TRY(input_open(self->inputs, self->index, reader, error));
    TRY(input_read(*reader, batch, error));
    if (!batch->picture)
        return FAIL(error, SPDLRR_INVALID, "it gives no frames");
    return hash_frame(batch->picture, hash, error);
}

spdlrr_status lifeline_reopen(lifeline *self, input **reader, input_batch *batch,
                              spdlrr_error *error) {
    const char *name = input_list_source(self->inputs, self->index);
    double lost = clock_seconds();
    double wait = self->wait > 0 ? self->wait : CLAMP(lost - self->started, LEAST_WAIT, MOST_WAIT);
    observer_notice(self->observer, "%s has stopped; trying to open it again for %.0f s", name,
                    wait);
    /* A camera cannot be open twice. */
    input_close(TAKE(*reader));
    spdlrr_error cause = {""};
    for (int replays = 0; replays < MOST_REPLAYS && clock_seconds() < lost + wait;) {
        TRY(pause_a_while(self, error));
        AUTO(input) input *again = NULL;
        input_batch first;
        uint64_t hash;
        spdlrr_status status = begin_again(self, &again, &first, &hash, &cause);
        if (status == SPDLRR_CANCELLED)
            return FAIL(error, status, "interrupted");
        if (status != SPDLRR_OK)
            continue;
        if (hash == self->first_frame) {
            error_format(&cause, "%s begins as it did before, so it is a recording", name);
            replays++;
            continue;
        }
        observer_notice(self->observer, "%s is back", name);
        self->first_frame = hash;
        self->offset = self->seconds + clock_seconds() - lost;
        *reader = TAKE(again);
        *batch = first;
        count_frame(self, batch);
        return SPDLRR_OK;
    }
    observer_notice(self->observer, "no more frames: %s", cause.message);
    return SPDLRR_OK;
}
