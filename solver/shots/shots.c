#include "solver/shots/shots.h"

#include "solver/shots/changes.h"

enum {
    SHORTEST_SHOT = 5,  /* changes that are closer are one transition */
    LONGEST_PAUSE = 50, /* a blank stretch that is longer is a shot of its own */
};

/* The rules count frames, so faster video is searched at about this many a second. */
#define USUAL_RATE 27.0
#define HIGHEST_RATE 1000.0

void shot_list_free(shot_list *found) {
    if (!found)
        return;
    free(found->shots);
    free(found->boundaries);
    free(found);
}

/* Counts short blank stretches as changing, so that fading out and in again is one transition. */
static void mark_pauses(const track *path, uint8_t *marks) {
    for (size_t first = 0; first < path->count; first++) {
        size_t end = first;
        while (end < path->count && track_is_blank(path, end))
            end++;
        for (size_t t = first; t < end && end - first <= LONGEST_PAUSE; t++)
            marks[t] = CHANGE_GRADUAL;
        first = end;
    }
}

/* A change that leaves no shot before or after it, such as a fade from black, is no boundary. */
static size_t join_marks(const uint8_t *marks, size_t count, shot_boundary *boundaries) {
    size_t found = 0;
    for (size_t first = 0; first < count; first++) {
        if (marks[first] == CHANGE_NONE)
            continue;
        size_t last = first;
        for (size_t t = first; t < count && t < last + SHORTEST_SHOT; t++)
            last = marks[t] == CHANGE_NONE ? last : t;
        if (first > 1 && last + 1 < count)
            boundaries[found++] = (shot_boundary){first, last};
        first = last;
    }
    return found;
}

static size_t key_frame(const track *path, size_t first, size_t last, double *mean) {
    size_t width = path->width, key = first;
    vectors_mean(path->vectors + first * width, last - first + 1, width, mean);
    double nearest = INFINITY;
    for (size_t t = first; t <= last; t++) {
        double gap = vectors_gap(path->vectors + t * width, mean, width);
        if (gap < nearest)
            nearest = gap, key = t;
    }
    return key;
}

/* A boundary in every `stride`th frame, in all of them. A cut is the longest step that it hides. */
static shot_boundary widen(const track *path, shot_boundary thin, size_t stride) {
    shot_boundary full = {(thin.first - 1) * stride + 1, thin.last * stride};
    if (thin.first < thin.last)
        return full;
    for (size_t t = full.first + 1; t <= full.last; t++)
        if (track_distance(path, t - 1, t) > track_distance(path, full.first - 1, full.first))
            full.first = t;
    return (shot_boundary){full.first, full.first};
}

static spdlrr_status find_boundaries(pool *threads, const track *path, size_t stride,
                                     double sensitivity, shot_list *found, spdlrr_error *error) {
    AUTO(track) track *thin = NULL;
    TRY(track_thin(path, stride, &thin, error));
    AUTO_FREE uint8_t *marks = NEW(uint8_t, 1, thin->count);
    found->boundaries = NEW(shot_boundary, 1, thin->count / SHORTEST_SHOT + 2);
    if (!marks || !found->boundaries)
        return FAIL_MEMORY(error);
    TRY(changes_mark(threads, thin, sensitivity, marks, error));
    mark_pauses(thin, marks);
    found->count = 1 + join_marks(marks, thin->count, found->boundaries);
    for (size_t k = 0; k + 1 < found->count; k++)
        found->boundaries[k] = widen(path, found->boundaries[k], stride);
    return SPDLRR_OK;
}

static spdlrr_status list_shots(const track *path, shot_list *found, spdlrr_error *error) {
    found->shots = NEW(shot, 1, found->count);
    AUTO_FREE double *mean = NEW(double, 1, path->width);
    if (!found->shots || !mean)
        return FAIL_MEMORY(error);
    for (size_t k = 0, first = 0; k < found->count; k++) {
        shot_boundary next = found->boundaries[k];
        size_t last = (k + 1 < found->count ? next.first : path->count) - 1;
        found->shots[k] = (shot){first, last, key_frame(path, first, last, mean)};
        first = next.last + (next.last > next.first);
    }
    return SPDLRR_OK;
}

spdlrr_status shots_find(pool *threads, size_t d, const double *frames, size_t count, double rate,
                         double sensitivity, shot_list **result, spdlrr_error *error) {
    if (count == 0 || !(sensitivity > 0))
        return FAIL(error, SPDLRR_INVALID, "shots need a frame, and a sensitivity above 0");
    if (d > SHOTS_MAX_DIMENSION)
        return FAIL(error, SPDLRR_LIMIT, "shots take matrices up to %dx%d, and these are %zux%zu",
                    SHOTS_MAX_DIMENSION, SHOTS_MAX_DIMENSION, d, d);
    AUTO(track) track *path = NULL;
    TRY(track_new(threads, d, frames, count, &path, error));
    AUTO(shot_list) shot_list *found = NEW(shot_list, 1, 1);
    if (!found)
        return FAIL_MEMORY(error);
    size_t stride = rate > USUAL_RATE && rate <= HIGHEST_RATE ? lround(rate / USUAL_RATE) : 1;
    TRY(find_boundaries(threads, path, stride, sensitivity, found, error));
    TRY(list_shots(path, found, error));
    *result = TAKE(found);
    return SPDLRR_OK;
}
