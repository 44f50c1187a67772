/* A vector's direction is its latent position under probabilistic PCA, at length 1: an axis of
 * variance v is scaled by sqrt(v - noise) / v, the noise being the first axis that is left out. So
 * strong axes weigh alike, those near the noise hardly count, and an artefact weighs like any other
 * trial. k-means on the directions starts a mixture whose classes nearly share one covariance. */
#include "solver/tasks/overlap.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/tasks/cluster.h"
#include "solver/tasks/kmeans.h"
#include "solver/tasks/matching.h"
#include "solver/tasks/mixture.h"
#include "solver/tasks/neighbours.h"
#include "solver/tasks/scatter.h"
#include "solver/tasks/vectors.h"

enum {
    SPARE_AXES = 8, /* beyond k, for nuisances */
    STARTS = 8,
    REFINE_ROUNDS = 6,
    POOLING_PER_VECTOR = 2,
    PATIENCE = 3, /* counts of clusters in a row that may fail before the search ends */
};

/* Clusters are apart if their means account for this share of the variance, and clean if on average
 * less than this share of their edges leaves them. */
#define LEAST_EXPLAINED 0.5
#define BLURRED_CUT 0.15
/* What it takes to replace clusters that are apart. k-means maximises what is compared, so it
 * always leads a little. */
#define CLEAR_LEAD 1.08
/* Of the first axis's variance. Fainter axes are not magnified further. */
#define LEAST_VARIANCE 1e-4
/* In deviations. The halves of one Gaussian lie 2.65 apart. */
#define LEAST_SEPARATION 3.3
/* What chance adds to a squared separation, per axis: through the two means, over each one's size,
 * and through the search for the best direction, over the number of vectors. */
#define MEAN_NOISE 3.0
#define SEARCH_NOISE 55.0
/* Vectors are a cloud if, for most, the squared step to the nearest other is this share of their
 * squared length. A drifting scene lies along a curve, any two pieces of which look separate. */
#define LEAST_STEP 0.2

typedef struct challenger {
    pool *threads;
    const double *vectors;
    size_t count, dims;
    uint64_t seed;
    size_t k, kept; /* the clusters that it found, and the axes that it used */
    int *labels;
    double *directions; /* count x kept */
} challenger;

static spdlrr_status find_directions(const challenger *rival, spdlrr_error *error) {
    size_t count = rival->count, dims = rival->dims, kept = rival->kept;
    const double *vectors = rival->vectors;
    AUTO_FREE double *squares = NEW(double, 1, dims + 1);
    if (!squares)
        return FAIL_MEMORY(error);
    for (size_t at = 0; at < count * dims; at++)
        squares[at % dims] += vectors[at] * vectors[at];
    for (size_t i = 0; i < count; i++) {
        double *row = rival->directions + i * kept;
        for (size_t c = 0; c < kept; c++)
            row[c] = vectors[i * dims + c] * sqrt(fmax(squares[c] - squares[kept], 0)) /
                     (squares[c] + LEAST_VARIANCE * squares[0] + DBL_MIN);
        double length = sqrt(linalg_dot(kept, row, row)) + DBL_MIN;
        for (size_t c = 0; c < kept; c++)
            row[c] /= length;
    }
    return SPDLRR_OK;
}

static spdlrr_status propose(challenger *rival, size_t k, spdlrr_error *error) {
    int numbers[CLUSTER_MAX_CLUSTERS];
    rival->kept = size_min(rival->dims, k + SPARE_AXES);
    TRY(find_directions(rival, error));
    TRY(kmeans_fit(rival->threads, rival->directions, rival->count, rival->kept, k, STARTS,
                   rival->seed, rival->labels, NULL, error));
    rival->k = matching_renumber(rival->labels, rival->count, k, numbers);
    return mixture_refine(rival->vectors, rival->count, rival->dims, rival->k,
                          POOLING_PER_VECTOR * rival->count, REFINE_ROUNDS, rival->labels, error);
}

/* Whether each two means are further apart along the kept axes, in units of the scatter within
 * clusters, than cutting one cloud and the noise in the means would put them. */
static spdlrr_status check_separation(const challenger *rival, bool *separate,
                                      spdlrr_error *error) {
    size_t count = rival->count, dims = rival->dims, k = rival->k;
    AUTO_FREE double *axes = NEW(double, dims, dims), *means = NEW(double, 2 * k, dims);
    if (!axes || !means)
        return FAIL_MEMORY(error);
    double sizes[CLUSTER_MAX_CLUSTERS], *whitened = means + k * dims;
    vectors_class_means(rival->vectors, count, dims, rival->labels, k, sizes, means);
    TRY(scatter_within(rival->vectors, count, dims, rival->labels, k, axes, error));
    scatter_shrink(dims, LEAST_VARIANCE, axes);
    TRY(scatter_invert(dims, axes, error));
    linalg_multiply(PRODUCT_ABt, k, dims, dims, means, axes, 0, whitened);
    double freedom = (double)count - (double)(k + rival->kept);
    *separate = true;
    for (size_t a = 1; a < k; a++)
        for (size_t b = 0; b < a; b++) {
            double gap =
                freedom * vectors_gap(whitened + a * dims, whitened + b * dims, rival->kept);
            double noise = (double)rival->kept * (MEAN_NOISE / sizes[a] + MEAN_NOISE / sizes[b] +
                                                  SEARCH_NOISE / (double)count);
            *separate &= gap > LEAST_SEPARATION * LEAST_SEPARATION + noise;
        }
    return SPDLRR_OK;
}

static void adopt(const challenger *rival, grouping *held) {
    memcpy(held->labels, rival->labels, rival->count * sizeof *held->labels);
    held->k = rival->k;
    held->pooling = POOLING_PER_VECTOR * rival->count;
}

static spdlrr_status try_as_many(challenger *rival, double lead, grouping *held,
                                 spdlrr_error *error) {
    double before = 0, after = 0;
    TRY(propose(rival, held->k, error));
    TRY(scatter_explained(rival->directions, rival->count, rival->kept, held->labels, held->k,
                          &before, error));
    TRY(scatter_explained(rival->directions, rival->count, rival->kept, rival->labels, rival->k,
                          &after, error));
    if (rival->k == held->k && after > lead * before)
        adopt(rival, held);
    return SPDLRR_OK;
}

static spdlrr_status try_more(challenger *rival, size_t most, grouping *held, spdlrr_error *error) {
    size_t count = rival->count;
    AUTO(neighbours) neighbours *near = NULL;
    TRY(neighbours_of_vectors(rival->threads, rival->vectors, count, rival->dims, 1, &near, error));
    size_t alone = 0;
    for (size_t i = 0; i < count; i++) {
        const double *vector = rival->vectors + i * rival->dims;
        alone += pow(near->distances[i], 2) > LEAST_STEP * linalg_dot(rival->dims, vector, vector);
    }
    if (2 * alone <= count)
        return SPDLRR_OK;
    for (size_t k = held->k + 1; k <= size_min(most, held->k + PATIENCE); k++) {
        bool separate = false;
        TRY(propose(rival, k, error));
        TRY(check_separation(rival, &separate, error));
        if (separate && rival->k == k)
            adopt(rival, held);
    }
    return SPDLRR_OK;
}

spdlrr_status overlap_challenge(pool *threads, const double *vectors, size_t count, size_t dims,
                                size_t most, uint64_t seed, grouping *held, spdlrr_error *error) {
    AUTO_FREE int *labels = NEW(int, 1, count);
    AUTO_FREE double *directions = NEW(double, count, dims);
    if (!labels || !directions)
        return FAIL_MEMORY(error);
    challenger rival = {threads, vectors, count, dims, seed, 0, 0, labels, directions};
    double explained = 0;
    TRY(scatter_explained(vectors, count, dims, held->labels, held->k, &explained, error));
    bool apart = explained > LEAST_EXPLAINED, clean = held->cut < BLURRED_CUT * (double)held->k;
    if (held->k > 1 && !(apart && clean))
        TRY(try_as_many(&rival, apart ? CLEAR_LEAD : 1, held, error));
    return apart || most <= held->k ? SPDLRR_OK : try_more(&rival, most, held, error);
}
