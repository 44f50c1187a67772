#include "solver/segment/borders.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"

enum {
    D = PIXEL_FEATURES,
    TILE = 96,
    LABELS = 256,
};

#define FREEDOM 10.0F  /* the Student law's */
#define COHESION 3.5F  /* what a whole neighbourhood weighs against the log likelihood */
#define FOOTHOLD 0.02F /* the least share of the neighbourhood from which a region may claim */

#define DROWNING 1e6 /* a variance that leaves a feature no say */

/* |whitening (f - mean)|^2 is the Mahalanobis distance squared. */
typedef struct law {
    float mean[D], whitening[D][D], log_scale;
} law;

typedef struct box {
    size_t left, top, width, height;
} box;

typedef struct settling {
    const pixel_features *features;
    const law *laws;
    const uint8_t *labels;
    uint8_t *settled;
    size_t fit_radius, share_radius;
    size_t plane;   /* the floats of the largest box */
    float *scratch; /* per worker, 4 planes */
} settling;

typedef struct tally {
    double pixels, sums[D], products[D * (D + 1) / 2];
} tally;

static spdlrr_status fit_law(const tally *seen, const double *floors, law *fitted,
                             spdlrr_error *error) {
    double matrix[D][D] = {{0}}, share = 1 / fmax(seen->pixels, 1);
    for (size_t i = 0, k = 0; i < D; i++) {
        fitted->mean[i] = seen->sums[i] * share;
        for (size_t j = 0; j <= i; j++, k++)
            matrix[i][j] = (seen->products[k] - seen->sums[i] * seen->sums[j] * share) * share;
        matrix[i][i] += floors[i];
    }
    TRY(linalg_check(LAPACKE_dpotrf(LAPACK_ROW_MAJOR, 'L', D, matrix[0], D), "dpotrf", error));
    TRY(linalg_check(LAPACKE_dtrtri(LAPACK_ROW_MAJOR, 'L', 'N', D, matrix[0], D), "dtrtri", error));
    fitted->log_scale = 0;
    for (size_t i = 0; i < D; i++) {
        fitted->log_scale += log(matrix[i][i]);
        for (size_t j = 0; j <= i; j++)
            fitted->whitening[i][j] = matrix[i][j];
    }
    return SPDLRR_OK;
}

static spdlrr_status fit_laws(const pixel_features *features, const uint8_t *labels, size_t count,
                              bool colors_only, law *laws, spdlrr_error *error) {
    size_t area = features->width * features->height;
    AUTO_FREE tally *tallies = NEW(tally, 1, count);
    if (!tallies)
        return FAIL_MEMORY(error);
    for (size_t at = 0; at < area; at++) {
        tally *seen = &tallies[labels[at]];
        seen->pixels++;
        for (size_t k = 0; k < D; k++)
            seen->sums[k] += features->values[k * area + at];
        pixels_add_products(features, at, 1, seen->products);
    }
    double floors[D];
    for (size_t k = 0; k < D; k++)
        floors[k] = colors_only && features->derivative[k] ? DROWNING : features->floors[k];
    for (size_t label = 0; label < count; label++)
        TRY(fit_law(&tallies[label], floors, &laws[label], error));
    return SPDLRR_OK;
}

static void log_likelihoods(const pixel_features *features, const law *fitted, box part,
                            float *restrict plane) {
    size_t area = features->width * features->height;
    for (size_t y = 0; y < part.height; y++, plane += part.width) {
        const float *row = features->values + (part.top + y) * features->width + part.left;
        for (size_t x = 0; x < part.width; x++) {
            float gap = 0;
#pragma GCC unroll 9
            for (size_t i = 0; i < D; i++) {
                float along = 0;
#pragma GCC unroll 9
                for (size_t j = 0; j <= i; j++)
                    along += fitted->whitening[i][j] * (row[j * area + x] - fitted->mean[j]);
                gap += along * along;
            }
            plane[x] = 1 + gap / FREEDOM;
        }
        for (size_t x = 0; x < part.width; x++)
            plane[x] = fitted->log_scale - (FREEDOM + D) / 2 * logf(plane[x]);
    }
}

/* Box means down the columns of `from`, whose edge rows repeat. */
static void blur_down(const float *from, size_t width, size_t height, size_t radius,
                      float *restrict to) {
    float share = 1.0F / (2 * radius + 1);
    for (size_t x = 0; x < width; x++)
        to[x] = share * radius * from[x];
    for (size_t y = 0; y <= radius; y++)
        for (size_t x = 0; x < width; x++)
            to[x] += share * from[size_min(y, height - 1) * width + x];
    for (size_t y = 1; y < height; y++) {
        const float *enters = from + size_min(y + radius, height - 1) * width;
        const float *leaves = from + (y - size_min(y, radius + 1)) * width;
        for (size_t x = 0; x < width; x++)
            to[y * width + x] = to[(y - 1) * width + x] + share * (enters[x] - leaves[x]);
    }
}

/* A triangular blur that leaves the plane transposed, so that both passes run along vectors. */
static void blur_transposing(float *plane, box part, size_t radius, float *spare) {
    blur_down(plane, part.width, part.height, radius, spare);
    blur_down(spare, part.width, part.height, radius, plane);
    for (size_t x = 0; x < part.width; x++)
        for (size_t y = 0; y < part.height; y++)
            spare[x * part.height + y] = plane[y * part.width + x];
    blur_down(spare, part.height, part.width, radius, plane);
    blur_down(plane, part.height, part.width, radius, spare);
    memcpy(plane, spare, part.width * part.height * sizeof(float));
}

static box widen(const pixel_features *features, box part, size_t margin) {
    size_t left = part.left - size_min(part.left, margin),
           top = part.top - size_min(part.top, margin);
    return (box){left, top, size_min(part.left + part.width + margin, features->width) - left,
                 size_min(part.top + part.height + margin, features->height) - top};
}

/* Lets region `label` take the pixels of `tile` at which it beats the `best` score so far. */
static void claim(const settling *job, box tile, uint8_t label, float *best) {
    float *shares = best + job->plane, *fits = shares + job->plane, *spare = fits + job->plane;
    size_t width = job->features->width;
    box wide = widen(job->features, tile, 2 * job->share_radius);
    box near = widen(job->features, tile, 2 * job->fit_radius);
    for (size_t y = 0; y < wide.height; y++)
        for (size_t x = 0; x < wide.width; x++)
            shares[y * wide.width + x] =
                job->labels[(wide.top + y) * width + wide.left + x] == label;
    blur_transposing(shares, wide, job->share_radius, spare);
    log_likelihoods(job->features, &job->laws[label], near, fits);
    blur_transposing(fits, near, job->fit_radius, spare);
    for (size_t x = tile.left; x < tile.left + tile.width; x++)
        for (size_t y = tile.top; y < tile.top + tile.height; y++, best++) {
            float share = shares[(x - wide.left) * wide.height + y - wide.top];
            float score = fits[(x - near.left) * near.height + y - near.top] + COHESION * share;
            if (share > FOOTHOLD && score > *best) {
                *best = score;
                job->settled[y * width + x] = label;
            }
        }
}

static spdlrr_status settle_tile(void *context, size_t item, size_t worker, spdlrr_error *error) {
    (void)error;
    const settling *job = context;
    size_t width = job->features->width, across = size_groups(width, TILE);
    box tile =
        widen(job->features, (box){item % across * TILE, item / across * TILE, TILE, TILE}, 0);
    box wide = widen(job->features, tile, 2 * job->share_radius);
    bool present[LABELS] = {0};
    for (size_t y = 0; y < wide.height; y++)
        for (size_t x = 0; x < wide.width; x++)
            present[job->labels[(wide.top + y) * width + wide.left + x]] = true;
    if (memchr(present, true, LABELS) == memrchr(present, true, LABELS))
        return SPDLRR_OK;
    float *best = job->scratch + worker * 4 * job->plane;
    for (size_t k = 0; k < tile.width * tile.height; k++)
        best[k] = -INFINITY;
    for (size_t label = 0; label < LABELS; label++)
        if (present[label])
            claim(job, tile, label, best);
    return SPDLRR_OK;
}

/* A region that lost all its pixels gets them back, which may in turn empty another. */
static void restore_lost(const uint8_t *labels, size_t area, size_t count, uint8_t *settled) {
    for (bool restored = true; restored;) {
        restored = false;
        for (size_t label = 0; label < count; label++) {
            if (memchr(settled, label, area) || !memchr(labels, label, area))
                continue;
            for (size_t at = 0; at < area; at++)
                settled[at] = labels[at] == label ? label : settled[at];
            restored = true;
        }
    }
}

static spdlrr_status run_passes(pool *threads, const settling *job, size_t passes, size_t count,
                                uint8_t *labels, spdlrr_error *error) {
    size_t width = job->features->width, height = job->features->height;
    for (size_t pass = 0; pass < passes; pass++) {
        TRY(pool_run(threads, size_groups(width, TILE) * size_groups(height, TILE), settle_tile,
                     (void *)job, error));
        restore_lost(labels, width * height, count, job->settled);
        memcpy(labels, job->settled, width * height);
    }
    return SPDLRR_OK;
}

spdlrr_status borders_settle(pool *threads, const pixel_features *features, size_t window,
                             size_t count, uint8_t *labels, spdlrr_error *error) {
    size_t area = features->width * features->height;
    size_t share_radius = size_max(2, (3 * window + 5) / 10), side = TILE + 4 * share_radius;
    AUTO_FREE law *laws = NEW(law, 1, count);
    AUTO_FREE uint8_t *settled = array_copy(labels, area);
    AUTO_FREE float *scratch = NEW(float, 4 * pool_size(threads), side * side);
    if (!laws || !settled || !scratch)
        return FAIL_MEMORY(error);
    settling job = {features,     laws,        labels, settled, size_max(1, share_radius / 3),
                    share_radius, side * side, scratch};
    TRY(fit_laws(features, labels, count, false, laws, error));
    TRY(run_passes(threads, &job, 3, count, labels, error));

    job.share_radius = 2;
    job.fit_radius = 0;
    TRY(fit_laws(features, labels, count, true, laws, error));
    TRY(run_passes(threads, &job, 2, count, labels, error));

    /* Under equal laws the neighbours decide, which smooths what single pixels made ragged. */
    job.share_radius = 1;
    memset(laws, 0, count * sizeof *laws);
    return run_passes(threads, &job, 1, count, labels, error);
}
