/* Shot boundaries from the descriptors of consecutive frames, in linear time.
 *
 * A cut is a step far longer than those around it, and a gradual transition a stretch that moves
 * far while both its sides stay put. Either counts only if nothing shortly before it looks like
 * anything shortly after it, which rules out flashes, captions that blink and things that pass. */
#ifndef SOLVER_SHOTS_SHOTS_H
#define SOLVER_SHOTS_SHOTS_H

#include "solver/base/pool.h"

enum {
    SHOTS_MAX_DIMENSION = 32,
};

/* A cut has first == last, the first frame of the new shot; a gradual transition is its span. */
typedef struct shot_boundary {
    size_t first, last;
} shot_boundary;

/* The frames between two boundaries, and the one among them that is nearest their mean. */
typedef struct shot {
    size_t first, last, key;
} shot;

/* Boundary k lies between shots k and k + 1. */
typedef struct shot_list {
    size_t count; /* of shots, at least 1 */
    shot *shots;
    shot_boundary *boundaries;
} shot_list;

/* `frames` are count x d x d admitted matrices, with count >= 1, at `rate` frames a second (0 if
 * unknown). A `sensitivity` of 1 suits edited video; 2 finds changes half as large. */
spdlrr_status shots_find(pool *threads, size_t d, const double *frames, size_t count, double rate,
                         double sensitivity, shot_list **result, spdlrr_error *error);
void shot_list_free(shot_list *found);
AUTO_DEFINE(shot_list, shot_list_free)

#endif
