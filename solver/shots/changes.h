/* The frames of a track at which the picture changes for good. */
#ifndef SOLVER_SHOTS_CHANGES_H
#define SOLVER_SHOTS_CHANGES_H

#include <stdint.h>

#include "solver/shots/track.h"

typedef enum change {
    CHANGE_NONE,
    CHANGE_CUT, /* between the frame before and this one */
    CHANGE_GRADUAL,
} change;

/* Writes a change per frame to the zeroed `marks`. Flashes are smoothed out of the track. */
spdlrr_status changes_mark(pool *threads, track *path, double sensitivity, uint8_t *marks,
                           spdlrr_error *error);

#endif
