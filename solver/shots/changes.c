#include "solver/shots/changes.h"

#include <string.h>

/* In frames. */
enum {
    LONGEST_FLASH = 4,
    NEIGHBOURS = 8, /* the steps on each side that a cut is held against */
    MEMORY = 25,    /* how far to look on each side for the picture coming back */
    SHORTEST_SIDE = 4,
};

/* The least length of each kind of change, and by how much it must stand out from motion. */
#define CUT_LENGTH 0.3
#define CUT_CONTRAST 3.0
#define GRADUAL_LENGTH 0.5
#define GRADUAL_CONTRAST 4.0
/* The share of a change that must remain between the nearest frames before and after it. */
#define CUT_REMAINS 0.4
#define GRADUAL_REMAINS 0.5

static const size_t spans[] = {3, 5, 8, 12, 17, 24, 34, 48, 68};

typedef struct search {
    track *path;
    double cut_length, cut_contrast, gradual_length, gradual_contrast;
    uint8_t *marks;
} search;

/* A change from frame `from` to frame `to`, within the frames from `start` up to `end`. */
typedef struct candidate {
    size_t start, from, to, end;
    double contrast;
} candidate;

static void bridge(track *path, size_t from, size_t to) {
    size_t width = path->width;
    const double *first = path->vectors + from * width, *last = path->vectors + to * width;
    for (size_t t = from + 1; t < to; t++)
        for (size_t k = 0; k < width; k++)
            path->vectors[t * width + k] =
                first[k] + (last[k] - first[k]) * (t - from) / (to - from);
}

static void remove_flashes(const search *job) {
    track *path = job->path;
    for (size_t from = 0; from + 2 < path->count; from++) {
        double out = track_distance(path, from, from + 1);
        size_t end = out > job->cut_length ? size_min(path->count, from + LONGEST_FLASH + 2) : 0;
        for (size_t to = from + 2; to < end; to++)
            if (2 * track_distance(path, from, to) < fmin(out, track_distance(path, to - 1, to))) {
                bridge(path, from, to);
                break;
            }
    }
}

static int compare_lengths(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

/* The upper quartile of the steps into frames `first` to `end` - 1: it passes over another cut,
 * and is still a real step where each frame is shown three times. */
static double usual_step(const track *path, size_t first, size_t end) {
    double steps[NEIGHBOURS] = {0};
    for (size_t t = first; t < end; t++)
        steps[t - first] = track_distance(path, t - 1, t);
    qsort(steps, end - first, sizeof *steps, compare_lengths);
    return steps[(end - first) * 3 / 4];
}

static bool is_jump(const search *job, size_t t) {
    const track *path = job->path;
    double step = track_distance(path, t - 1, t);
    if (step <= job->cut_length)
        return false;
    double before = usual_step(path, t > NEIGHBOURS ? t - NEIGHBOURS : 1, t);
    double after = usual_step(path, t + 1, size_min(path->count, t + 1 + NEIGHBOURS));
    return step > job->cut_contrast * fmax(before, after);
}

static bool lasts(const track *path, candidate at, double share, double least) {
    double needed = fmax(least, share * track_distance(path, at.from, at.to));
    for (size_t a = at.from - size_min(MEMORY, at.from - at.start); a <= at.from; a++)
        for (size_t b = at.to; b < size_min(at.end, at.to + MEMORY + 1); b++)
            if (track_distance(path, a, b) <= needed)
                return false;
    return true;
}

/* The first cut after frame t, or the number of frames. */
static size_t next_cut(const search *job, size_t t) {
    do
        t++;
    while (t < job->path->count && job->marks[t] != CHANGE_CUT);
    return t;
}

static void mark_cuts(const search *job) {
    size_t count = job->path->count;
    for (size_t t = 1; t < count; t++)
        job->marks[t] = is_jump(job, t) ? CHANGE_CUT : CHANGE_NONE;
    for (size_t start = 0, t = next_cut(job, 0); t < count;) {
        size_t end = next_cut(job, t);
        if (!lasts(job->path, (candidate){start, t - 1, t, end, 0}, CUT_REMAINS, job->cut_length))
            job->marks[t] = CHANGE_NONE;
        start = t;
        t = end;
    }
}

/* How far frame t lies on average from the `count` frames before (-1) or after (1) it, per frame.
 */
static double drift(const track *path, size_t t, int direction, size_t count) {
    size_t stride = size_groups(count, NEIGHBOURS);
    double distance = 0, frames = 0;
    for (size_t k = stride; k <= count; k += stride) {
        distance += track_distance(path, t, direction < 0 ? t - k : t + k);
        frames += k;
    }
    return distance / frames;
}

/* The change's length against what the motion on its sides would give over the same span, which
 * lies between steady and random. A dip in the variances counts in its favour. */
static double contrast(const track *path, candidate at) {
    const double noise = 0.02;
    size_t span = at.to - at.from, side = size_max(6, span / 2);
    double rate = (drift(path, at.from, -1, size_min(side, at.from - at.start)) +
                   drift(path, at.to, 1, size_min(side, at.end - 1 - at.to))) /
                  2;
    double expected = rate * (side + 1) / 2 * sqrt(2.0 * span / side) + noise;
    double dip = fmin(fmax(track_dip(path, at.from, at.to), -M_LN2), 0);
    return track_distance(path, at.from, at.to) / expected * exp(-dip);
}

static candidate best_from(const search *job, size_t start, size_t from, size_t end) {
    candidate best = {0};
    for (size_t k = 0; k < sizeof spans / sizeof *spans; k++) {
        candidate at = {start, from, from + spans[k], end, 0};
        if (at.to + SHORTEST_SIDE >= end ||
            track_distance(job->path, from, at.to) <= job->gradual_length)
            continue;
        at.contrast = contrast(job->path, at);
        if (at.contrast > best.contrast)
            best = at;
    }
    return best;
}

/* Drops the frames at both ends that still look like their side. */
static candidate trim(const track *path, candidate at) {
    double near = 0.06 * track_distance(path, at.from, at.to);
    double before = near + track_distance(path, at.from, at.from - SHORTEST_SIDE);
    double after = near + track_distance(path, at.to, at.to + SHORTEST_SIDE);
    candidate inner = at;
    while (inner.from + 1 < inner.to && track_distance(path, at.from, inner.from + 1) < before)
        inner.from++;
    while (inner.from + 1 < inner.to && track_distance(path, at.to, inner.to - 1) < after)
        inner.to--;
    return inner;
}

static int compare_contrasts(const void *a, const void *b) {
    return compare_lengths(&((const candidate *)b)->contrast, &((const candidate *)a)->contrast);
}

static spdlrr_status mark_gradual(pool *threads, const search *job, spdlrr_error *error) {
    const track *path = job->path;
    AUTO_FREE candidate *found = NEW(candidate, 1, path->count);
    AUTO_FREE bool *taken = NEW(bool, 1, path->count);
    if (!found || !taken)
        return FAIL_MEMORY(error);
    size_t count = 0;
    for (size_t start = 0, end; start < path->count; start = end) {
        end = next_cut(job, start);
        for (size_t from = start + SHORTEST_SIDE; from < end; from++) {
            TRY(pool_check(threads, error));
            found[count] = best_from(job, start, from, end);
            count += found[count].contrast > job->gradual_contrast;
        }
    }
    qsort(found, count, sizeof *found, compare_contrasts);
    for (size_t k = 0; k < count; k++) {
        candidate at = found[k];
        if (memchr(taken + at.from, true, at.to - at.from + 1))
            continue;
        memset(taken + at.from + 1, true, at.to - at.from - 1);
        if (!lasts(path, at, GRADUAL_REMAINS, job->gradual_length))
            continue;
        at = trim(path, at);
        memset(job->marks + at.from + 1, CHANGE_GRADUAL, size_max(1, at.to - at.from - 1));
    }
    return SPDLRR_OK;
}

spdlrr_status changes_mark(pool *threads, track *path, double sensitivity, uint8_t *marks,
                           spdlrr_error *error) {
    search job = {.path = path,
                  .cut_length = CUT_LENGTH * path->richness / sensitivity,
                  .cut_contrast = 1 + (CUT_CONTRAST - 1) / sensitivity,
                  .gradual_length = GRADUAL_LENGTH * path->richness / sensitivity,
                  .gradual_contrast = 1 + (GRADUAL_CONTRAST - 1) / sensitivity,
                  .marks = marks};
    remove_flashes(&job);
    mark_cuts(&job);
    return mark_gradual(threads, &job, error);
}
