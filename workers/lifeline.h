/* Reads a camera or a stream across its drop-outs, as one input whose frames count on. */
#ifndef WORKERS_LIFELINE_H
#define WORKERS_LIFELINE_H

#include "ingest/files/input.h"
#include "solver/base/pool.h"
#include "workers/observer.h"

/* Set the first five, and leave the rest zero. */
typedef struct lifeline {
    const input_list *inputs;
    size_t index;
    const pool *threads; /* cancelling them ends a wait */
    const observer *observer;
    double wait; /* for it to come back; 0: as long as it has run, from 3 s to an hour */

    double started;       /* of clock_seconds */
    uint64_t first_frame; /* a hash of the one that it last began with */
    size_t frames;
    double seconds, offset; /* of the last frame; of the first one since it was last opened */
} lifeline;

/* As input_read, for an endless input. */
spdlrr_status lifeline_read(lifeline *self, input *reader, input_batch *batch, spdlrr_error *error);

/* After the end: replaces `reader` and reads its first frame, or leaves the batch empty if the
 * input stays away. */
spdlrr_status lifeline_reopen(lifeline *self, input **reader, input_batch *batch,
                              spdlrr_error *error);

#endif
