/* Shared by feeder.c, which goes through the inputs, and feeder_reading.c, which reads one. */
#ifndef WORKERS_FEEDER_STATE_H
#define WORKERS_FEEDER_STATE_H

#include "workers/feeder.h"
#include "workers/parcel.h"
#include "workers/recipe.h"

enum {
    INPUTS_PER_LOOKUP = 256,
    FRAMES_PER_THREAD = 16, /* in a round, which the threads describe side by side */
    BLOCK_FRAMES_PER_THREAD = 4,
};

/* A frame as points. */
typedef struct described {
    double *matrices; /* NULL if it was not reached, or failed */
    size_t count;
    int64_t frame;
    double time;
    char *label;
    void *thumbnail;
    size_t thumbnail_size;
    bool whole; /* it is all of its input */
} described;

typedef struct feeder {
    client *server;
    input_list *inputs;
    const feed_settings *settings;
    store_settings stored;
    descriptor_settings recipe; /* its kind is DESCRIPTOR_AUTO until it is settled */
    describer *scratch[POOL_MAX_THREADS];
    described *round;
    size_t round_size, skipped;

    size_t first; /* the input that parcels[0] is for */
    parcel parcels[INPUTS_PER_LOOKUP];
    bool complete[INPUTS_PER_LOOKUP];
} feeder;

void described_clear(described *points);

/* Describes a frame of input `index` on the pool's thread `worker`. The recipe must be settled. */
spdlrr_status feeder_describe(feeder *self, size_t index, size_t worker, const frame *picture,
                              bool with_thumbnail, described *points, spdlrr_error *error);
spdlrr_status feeder_add_frame(const feeder *self, parcel *out, const described *points,
                               spdlrr_error *error);

/* How many frames to describe side by side. */
size_t feeder_round_length(const feeder *self);

/* Sends what the store lacks of input `index`, whatever its kind. */
spdlrr_status feeder_read_input(feeder *self, size_t index, spdlrr_error *error);

#endif
