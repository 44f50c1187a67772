#include "solver/tasks/flatten.h"

#include "solver/geometry/tangent.h"
#include "solver/tasks/vectors.h"

enum {
    MEAN_SAMPLE = 512,
    MEAN_STEPS = 8,
};

spdlrr_status flatten_points(pool *threads, size_t d, const double *points, size_t count,
                             double *mean, double *vectors, spdlrr_error *error) {
    size_t sampled = size_min(count, MEAN_SAMPLE);
    AUTO_FREE uint32_t *chosen = vectors_sample(count, sampled, 0);
    AUTO_FREE double *sample = chosen ? vectors_gather(points, d * d, chosen, sampled) : NULL;
    if (!sample)
        return FAIL_MEMORY(error);
    TRY(tangent_mean(threads, d, sample, sampled, MEAN_STEPS, mean, error));
    return tangent_vectors(threads, d, mean, points, count, vectors, error);
}
