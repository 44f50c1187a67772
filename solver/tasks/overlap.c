/* A vector's direction is its latent position under probabilistic PCA, at length 1: an axis of
 * variance v is scaled by sqrt(v - noise) / v, the noise being the first axis that is left out. So
 * strong axes weigh alike, those near the noise hardly count, and an artefact weighs like any other
 * trial. k-means on the directions starts a mixture whose classes nearly share one covariance. */
#include "solver/tasks/overlap.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/tasks/kmeans.h"
#include "solver/tasks/matching.h"
#include "solver/tasks/mixture.h"
#include "solver/tasks/scatter.h"

enum {
    SPARE_AXES = 8, /* beyond k, for nuisances */
    STARTS = 8,
    REFINE_ROUNDS = 6,
    POOLING_PER_VECTOR = 2,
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

/* New directions (count x kept), or NULL. */
static double *find_directions(const double *vectors, size_t count, size_t dims, size_t kept) {
    AUTO_FREE double *squares = NEW(double, 1, dims + 1);
    double *directions = squares ? NEW(double, count, kept) : NULL;
    if (!directions)
        return NULL;
    for (size_t at = 0; at < count * dims; at++)
        squares[at % dims] += vectors[at] * vectors[at];
    for (size_t i = 0; i < count; i++) {
        double *row = directions + i * kept;
        for (size_t c = 0; c < kept; c++)
            row[c] = vectors[i * dims + c] * sqrt(fmax(squares[c] - squares[kept], 0)) /
                     (squares[c] + LEAST_VARIANCE * squares[0] + DBL_MIN);
        double length = sqrt(linalg_dot(kept, row, row)) + DBL_MIN;
        for (size_t c = 0; c < kept; c++)
            row[c] /= length;
    }
    return directions;
}

spdlrr_status overlap_challenge(pool *threads, const double *vectors, size_t count, size_t dims,
                                size_t k, double cut, uint64_t seed, int *labels, size_t *pooling,
                                spdlrr_error *error) {
    double explained = 0, held = 0, offered = 0;
    TRY(scatter_explained(vectors, count, dims, labels, k, &explained, error));
    bool apart = explained > LEAST_EXPLAINED;
    if (apart && cut < BLURRED_CUT * (double)k)
        return SPDLRR_OK;

    size_t kept = size_min(dims, k + SPARE_AXES), heavy = POOLING_PER_VECTOR * count;
    AUTO_FREE double *directions = find_directions(vectors, count, dims, kept);
    AUTO_FREE int *rival = NEW(int, 1, count), *numbers = NEW(int, 1, k);
    if (!directions || !rival || !numbers)
        return FAIL_MEMORY(error);
    TRY(kmeans_fit(threads, directions, count, kept, k, STARTS, seed, rival, NULL, error));
    if (matching_renumber(rival, count, k, numbers) < k)
        return SPDLRR_OK;
    TRY(mixture_refine(vectors, count, dims, k, heavy, REFINE_ROUNDS, rival, error));
    TRY(scatter_explained(directions, count, kept, labels, k, &held, error));
    TRY(scatter_explained(directions, count, kept, rival, k, &offered, error));
    if (offered > (apart ? CLEAR_LEAD : 1) * held) {
        memcpy(labels, rival, count * sizeof *labels);
        *pooling = heavy;
    }
    return SPDLRR_OK;
}
