/* Frames as a path through a flat space in which distance measures change of content.
 *
 * A frame X becomes the tangent vector of X + 0.01 M at the mean frame M, so that a black frame is
 * not endlessly far away. Directions in which neighbouring frames flicker, as they do with a
 * codec's changing sharpness, are then shortened. */
#ifndef SOLVER_SHOTS_TRACK_H
#define SOLVER_SHOTS_TRACK_H

#include <math.h>

#include "solver/base/pool.h"
#include "solver/tasks/vectors.h"

typedef struct track {
    size_t count, width, d;
    double richness;   /* how far a change moves the frames, against colour video's 1 */
    double *vectors;   /* count x width */
    double *variances; /* count x d: the diagonal of X + 0.01 M, over M's */
} track;

spdlrr_status track_new(pool *threads, size_t d, const double *frames, size_t count, track **result,
                        spdlrr_error *error);
/* Every `stride`th frame of `path`. */
spdlrr_status track_thin(const track *path, size_t stride, track **result, spdlrr_error *error);
void track_free(track *path);
AUTO_DEFINE(track, track_free)

static inline double track_distance(const track *path, size_t a, size_t b) {
    size_t width = path->width;
    return sqrt(vectors_gap(path->vectors + a * width, path->vectors + b * width, width));
}

/* Whether next to nothing varies in the frame, as in the middle of a fade. */
bool track_is_blank(const track *path, size_t frame);

/* The mean log ratio of the variances halfway between two frames to those at both. Two pictures
 * average out in a dissolve, which gives down to -log 2; motion gives about 0. */
double track_dip(const track *path, size_t from, size_t to);

#endif
